"""Street addresses, from the house number to the postcode, and post office boxes.

An address is a number, a street's name and a word such as "Road". Many of those words have other
senses, as in "2 hard drives" and "a 3 way call". They count only with capitals, after words such as
"I live at", or with a flat or a postcode behind them. In other languages the street's name shows
what it is, or else the postcode and town that follow.
"""

import re
from collections.abc import Iterator

from coarsen.cleaning.masking.spans import DIGIT, Finder, Span, before, spans_of, verbose
from coarsen.cleaning.masking.words import fold, is_any_word, is_technical, word_set

_SURE = (
    "street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|parkway|pkwy|highway|hwy|crescent|terrace"
)
_INDIAN = "marg|nagar|chowk|ganj|colony|vihar|layout"
_DOUBTFUL = (
    "drive|dr|way|close|court|ct|place|pl|square|sq|circle|cir|gardens|grove|park|hill|row|walk|av"
    "|trail|plaza|parade|green|view|rise|loop|alley|pike|broadway|quay|wharf|heights|ridge|mews"
    f"|{_INDIAN}"
)
_STATES = (
    "A[AEKLPRSZ]|C[AOT]|D[CE]|F[LM]|G[AU]|HI|I[ADLN]|K[SY]|LA|M[ADEHINOPST]|N[CDEHJMVY]|O[HKR]"
    "|P[ARW]|RI|S[CD]|T[NX]|UT|V[AIT]|W[AIVY]"
)
_FRENCH = "rue|avenue|boulevard|chemin|allée|impasse|quai"
_SOUTHERN = r"Via|Viale|Piazza|Corso|Calle|Avenida|Av\.|Carrer|Paseo|Rua|ul\.|ulica"
_NORTHERN = (
    r"[sS]tra(?:ß|ss)e|[sS]tr\.|[wW]eg|[pP]latz|[gG]asse|[aA]llee|straat|laan|gracht|gatan|vägen"
    "|vej|veien|katu"
)

_NUMBER = (
    r"(?i: (?<![\w$£€\#.,:/-]) (?: (?:h\.)? no\.?[ ]? | \# )?"
    r"\d{1,6}[a-z]? (?:[-/]\d{1,4}[a-z]?)? ,? (?: [ ]+ | \n ) )"
)
_LETTER = r"(?: \w | ['’](?=\w) | (?<=s)['’](?=[ ]) | -(?!\d) )"
_WORD = rf"(?: [^\W\d_]{{1,3}}\. | [^\W\d_] {_LETTER}{{0,24}}+ | \d{{1,3}}(?:st|nd|rd|th) )"
_PLACE = rf"(?: (?![a-z]) {_WORD} (?: [ ] (?![a-z]) {_WORD} ){{0,2}} )"
_UNITS = "apt|apartment|flat|suite|ste|unit|floor|fl|level|room|studio|bldg"
_UNIT = rf"""(?i: (?: (?:{_UNITS}) \.? [ ]? \#? | \# )
                  (?: \d{{1,5}}[a-z]? | (?<=\W) [a-z]\d{{0,4}} ) \b )"""
_GAP = r"(?: ,? [ ]? \r?\n | ,[ ]{0,3} | [ ]{1,3} )"
# 4GB and its like would pass for a British postcode's second half.
_BRITISH = r"[A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? [ ]? \d (?![GT]B|HZ|ST|RD|ND|TH) [ABD-HJLNP-UW-Z]{2}"
_POSTCODE = rf"""(?: (?i: {_BRITISH} | [A-Z]{{1,2}}\d[A-Z\d]? [ ] \d[A-Z]{{2}} )
    | [A-Z]\d[A-Z] [ ]? \d[A-Z]\d  # Canada
    | [AC-FHKNPRTV-Y]\d[\dW] [ ]? [\dAC-FHKNPRTV-Y]{{4}}  # Ireland
    | (?:NSW|VIC|QLD|SA|WA|TAS|NT|ACT) ,? [ ] \d{{4}}
    | (?i:{_STATES}) ,? [ ]+ \d{{5}} (?:-\d{{4}})? ) \b"""

_STREET = verbose(
    rf"""(?: \b {_UNIT} ,? \s+ )? {_NUMBER} (?P<name> (?: {_WORD} [ ]{{1,3}} ){{1,4}}? )
         (?i: (?P<sure> {_SURE} ) | (?P<doubtful> {_DOUBTFUL} ) ) (?![\w'’-])
         (?i: [ ] (?:{_SURE}) \b )?
         (?: \.? [ ] (?: (?i:[NS][EW]) | [NSEW] | North | South | East | West ) \b (?![-'’/]) )?"""
)
_ZIP = r"(?<=\w[\w,][ ]) \d{5,6} (?:-\d{4})? \b (?![ ][a-z])"
_TAIL = verbose(
    rf"""(?: \.? {_GAP} {_UNIT} )?
         (?: \.? (?: {_GAP} (?:in[ ])? (?!post|zip) (?: {_PLACE} | [a-z]{{3,20}} ) ){{0,3}}?
             (?: {_GAP} (?: {_POSTCODE} | {_ZIP} ) | [ ]?-[ ]? \d{{6}} \b
               | (?:,[ ]|\r?\n) {_PLACE} [ ] (?!19|20) \d{{4,6}} \b ) )?"""
)
# Whatever the street is called, a town and a postcode show what it is.
_BEFORE_A_POSTCODE = verbose(
    rf"""(?: \b {_UNIT} ,? \s+ {_NUMBER}? | {_NUMBER} ) {_PLACE} (?: [ ] [a-z]{{3,12}} )?
         (?: {_GAP} {_UNIT} )? (?: {_GAP} {_PLACE} ){{1,2}}? {_GAP} {_POSTCODE}
       | \b (?: (?:PSC|CMR|Unit) [ ] \d+ ,? [ ] Box [ ] \d+ | US[A-Z]{{1,3}} [ ] {_PLACE} )
         {_GAP} [AFD]PO {_GAP} {_POSTCODE}  # The US forces"""
)
_ANY_STREET = verbose(rf"{_NUMBER} {_PLACE}")
_BOX = re.compile(r"(?i)\b(?:p\.? ?o\.?|post office|gpo) ?box #?\d{1,6}\b")
_HOUSE = r"\d{1,4} (?: [a-zA-Z] | [ ][A-Z](?=[,\n]) )? (?:[-/]\d{1,4})? \b (?![.:]\d)"
_PARTICLE = r"(?: (?: d[aeiou]s? | del(?:la)? | de[mnr] | l[aeo]s? | van ) [ ] | [dl]['’] )"
_CAPITALIZED = rf"[^\W\d_a-z] {_LETTER}{{1,40}}+"
_NAME_ABROAD = (
    rf"(?: {_PARTICLE}{{0,3}} {_CAPITALIZED} (?: [ ] (?={_PARTICLE}|[^\W\d_a-z]) )? ){{1,4}}"
)
# Most of Europe and Latin America put the postcode before the town.
_TOWN = rf"""(?: [A-Z]{{1,2}}- )?
    (?: \d{{5}} (?:-\d{{3}})? | \d{{4}} (?: [ ]?[A-Z]{{2}} | -\d{{3}} ) | (?!19|20) \d{{4}}
      | \d\d-\d{{3}} | \d{{3}}[ ]\d\d ) ,? [ ]
    (?: (?: Bad | Den | L[ae]s? | S[aã]n?t?[ao]? | Sainte? ) [ ] )? (?P<town> {_CAPITALIZED} )"""
_ABROAD = verbose(
    rf"""(?: \b \d{{1,4}} (?:[ ]?bis)? ,? [ ] (?i:{_FRENCH}) [ ] {_NAME_ABROAD}
           | \b (?:{_SOUTHERN}) [ ] {_NAME_ABROAD} ,? [ ] {_HOUSE}
           | \b [^\W\d_a-z] [\w-]{{1,40}}? [ ]? (?:{_NORTHERN}) [ ] {_HOUSE} )
         (?: ,? \s {_TOWN} )?"""
)
_BEFORE_A_TOWN = verbose(
    rf"""(?<![\w-]) (?:
           (?P<name> {_NAME_ABROAD} ) ,? [ ] {_HOUSE}
         | (?: \d{{1,4}} ,? [ ] )? (?i: {_FRENCH} | place | route | cours ) [ ] {_NAME_ABROAD} )
        (?: ,[ ]? | ,?[ ]?\r?\n ) {_TOWN}"""
)
_LONE_POSTCODE = verbose(rf"(?<![\w-]) (?=\w{{2,4}}[ ]) {_BRITISH} (?![\w-])")
_LABELLED_POSTCODE = verbose(
    r"""(?i) \b (?: zip[ _]?code | post(?:al)?[ _]?code | my[ ]zip ) (?:[ ]is)? [\s"':=]{1,5}
        (?P<code> \d{4,6} (?:-\d{4})? | [a-z]{1,2}\d[a-z\d]? [ ]? \d[a-z][a-z\d] ) \b"""
)
_ADDRESS_BEFORE = verbose(
    r"""(?i) (?: (?<!ip[ ]) (?<!mac[ ]) (?<!mail[ ]) address (?:[ ](?:is|to))?
               | (?: lives? | living | located | resides? ) [ ] (?:at|on)
               | (?: deliver\w* | ship\w* | moved ) [ ] (?:\w+[ ])? to ) [\s"'*:=,-]{1,6} $"""
)
_NO_STREET = word_set("""
    a about after all also am an and any are as at be because been blocks but by can car cars day
    days different down each feet for from ft get gig go had hard has have hour hours hrs i if in
    into is it just km lane meters mi mile miles min mins minute minutes month months more my next
    night no not of off on onto only or other our out over people per pm same seconds so star stars
    stops than that the their them then there they this time times to up us was way we week weeks
    were when will with would year years you your yr
""")
_MONTH = re.compile(r"\b(?:\w+uary|March|April|May|June|July|August|\w+[mo]ber)$")
_DEVICE = re.compile(
    r"(?i)\b(?:sata|ide|scsi|ssd|usb|dvd|cd|flash|disk|\w\wternal|google|wheel|[kmgt]i?b)\b"
)


def find_streets(text: str) -> Iterator[Span]:
    position = 0
    while match := _STREET.search(text, position):
        position, end = match.start("name"), _find_end(text, match.end())
        if _is_a_street(match, has_a_tail=end > match.end()):
            yield match.start(), (position := end)


def _is_a_street(match: re.Match[str], has_a_tail: bool) -> bool:
    words, lead = match["name"].split(), before(match.string, match.start())
    if _DEVICE.search(match["name"]):
        return False
    if has_a_tail and words[0][0].isupper():
        return True
    if not _NO_STREET.isdisjoint(map(fold, words)):
        return False
    if has_a_tail or _ADDRESS_BEFORE.search(lead):
        return True
    if re.match(r"(?:19|20)\d\d ", match[0]) and re.search(r"(?i)\b(?:the|in|a|my) $", lead):
        return False  # The 1929 Wall Street crash
    if re.search(r"(?i)\b(?:top|windows|version|iphone) $", lead):
        return False
    has_capitals = not any(word[0].islower() for word in words)
    if match["sure"]:
        return has_capitals or len(words) <= 2
    return has_capitals and match["doubtful"][0].isupper()


def find_announced_streets(text: str) -> Iterator[Span]:
    """Find a number and a name after words such as "my address is", whatever the name ends in."""
    for match in _ANY_STREET.finditer(text):
        if _ADDRESS_BEFORE.search(before(text, match.start())) and not _DEVICE.search(match[0]):
            yield match.start(), _find_end(text, match.end())


def find_by_postcode(text: str) -> Iterator[Span]:
    yield from ((box.start(), _find_end(text, box.end())) for box in _BOX.finditer(text))
    yield from spans_of(_BEFORE_A_POSTCODE, text)
    yield from spans_of(_LONE_POSTCODE, text)
    yield from spans_of(_LABELLED_POSTCODE, text, "code")


def find_by_town(text: str) -> Iterator[Span]:
    """Find `Am Markt 12, 28195 Bremen`, but not `Radeon 7, 16384 Megabytes`."""
    for match in _BEFORE_A_TOWN.finditer(text):
        name, town = match["name"], match["town"]
        is_a_word = is_any_word(fold(town)) or not town.istitle()
        if not name or not (is_a_word or is_technical(fold(name)) or _MONTH.search(name)):
            yield match.span()


def _find_end(text: str, end: int) -> int:
    """Return where the flat, town and postcode end that follow a street."""
    tail = _TAIL.match(text, end)
    return tail.end() if tail else end


FINDERS = (
    Finder((DIGIT, rf"(?i) (?:{_SURE}|{_DOUBTFUL})\b"), find_streets),
    Finder(
        (
            DIGIT,
            r"(?i)address|liv(?:es?|ing)|located|reside|deliver|ship|moved",
            r"\d\w?,? +[^a-z]",
        ),
        find_announced_streets,
    ),
    Finder(
        (
            DIGIT,
            r"(?i:box #?\d|\b[a-z]{1,2}\d[a-z\d]? ?\d[a-z][a-z\d]\b|zip|post\w*[ _]?code)"
            r"|\b[A-Z]{2,3},? +\d{4}",
        ),
        find_by_postcode,
    ),
    Finder(
        (DIGIT, rf"(?i:\b(?:{_FRENCH}) )|(?:{_SOUTHERN}) |(?:{_NORTHERN}) \d"),
        lambda text: spans_of(_ABROAD, text),
    ),
    Finder(
        (DIGIT, r"\d\d ?(?:[A-Z]{2})?,? [^\x00-@_-~]", r"[,\n] ?[A-Z-]{0,3}\d\d[ -]?\d\d"),
        find_by_town,
    ),
)
