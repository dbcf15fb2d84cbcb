"""Order, booking, tracking and account numbers, user names and passwords.

These have no form of their own, so the words beside them must say what they are. What follows such
words is still often no value: "order by 1", "my password is wrong", `password = getpass()`.
"""

import re
from collections.abc import Iterator

from coarsen.cleaning.masking.spans import DIGIT, Finder, Span, after, before, spans_of, verbose
from coarsen.cleaning.masking.words import (
    SYSTEM_WORDS,
    fold,
    is_any_word,
    is_everyday,
    is_made_of_words,
    is_technical,
    word_set,
)

_CLEAR_THINGS = (
    "order|booking|reservation|confirmation|tracking|account|acct|a/c|invoice|claim|membership|pnr"
    "|locator|itinerary|parcel|shipment|consignment|awb|waybill|transaction|receipt|imei|passport"
    "|sort[ _]code|gift[ _]?card|voucher|rma|skymiles|clubcard|case|ticket|reference|ref|policy"
)
THINGS = (
    f"{_CLEAR_THINGS}|conf|acc|customer|member|loyalty|rewards|fl[iy]er|package|txn|payment|serial"
    "|complaint|subscriber|licen[cs]e|routing|patient|employee|student|user|trip|insurance|tax"
)
"""What has a number. All but the clear ones need a word such as "number" after them."""
NUMBER_WORDS = "numbers?|num|nbr|nr|no|ids?|codes?|ref|reference"
USER_WORDS = (
    "user[ _-]?names?|user[ _-]?id|log[ -]?in[ _](?:name|id)|gamer[ _]?tag|screen[ _]?name"
    "|account[ _]name|(?:psn|apple|online|skype|steam|adobe|ebay|xbox)[ _](?:id|name)"
)
PASSWORD_WORDS = "pass[ _]?(?:word|wd|phrase|code)|psk"
PIN_WORDS = "pin|otp|(?:verification|security|access|one[ -]time|2fa|authentication|login)[ _]code"
_VAGUE_WORDS = "user|login|handle|pass|pwd?"
_SHOP_WORDS = "order|booking|reservation|parcel|deliver|refund|tracking|shipped|shipment|courier"

_START = r"(?: (?<![^\W_]) | (?-i: (?<=[a-z]) (?=[A-Z]) ) )"
# Groups with digits belong together, as in "1Z 999 AA1 01 2345 6784".
_CODE = r"""(?P<code> (?-i: (?!ID|NO|PNR|REF) [A-Z]{2,4} [ ] (?=\d{4}) )?
    [^\W_]{1,40}+ (?: [-_/] [^\W_]{1,40}+ ){0,8}+
    (?-i: (?: (?<=\d) | (?<=\d[A-Z]) ) [ ] (?=[A-Z]{0,3}\d) [A-Z\d]{2,6}+
          (?! [\w/%] | [-.,:]\d | [ ] (?:days|hours|times|weeks) ) ){0,7} )"""
_LINK = r"""(?: [\s"'`*:=\#.,(\[-]{0,8}+ (?: is | was | are | being | it['’]?s | reads ) \b )?
            [\s"'`*:=\#.(\[-]{0,8}+"""
_LABELLED = verbose(
    rf"""(?i) {_START} (?P<thing> {THINGS} ) s?
         (?P<says> (?: [ _-]? (?:{NUMBER_WORDS}) (?![a-z]) ){{1,2}} | [ ]?\# )?+
         (?: (?<=\#) | (?![a-z]) )
         (?: (?(says)|(?!)) [ ] (?:for|of|on|with) (?:[ ][a-z]{{1,12}}){{1,3}}? (?=[ ]is\b|:) )?
         {_LINK} (?={_CODE})"""
)
_NUMBER_BEFORE = verbose(rf"(?i) (?: \b (?:number|id|no\.) {_LINK} | (?<![\w&]) \# [ ]? ) \Z")
_ANY_CODE = verbose(rf"(?<![\w./:=$£€@%+-]) (?<!\d,) {_CODE}")
_WITH_DIGITS = verbose(rf"(?= (?:[A-Za-z-]{{1,8}}+ | [A-Z]{{2,4}}[ ])? \d ) {_ANY_CODE.pattern}")
_NEARBY = 280
_NEXT_CODE = verbose(
    rf"""[*"'`]{{0,2}} (?: ,?[ ](?:and|or|&)[ ] | ,[ ]? | \n[ ]*[-*][ ] ) [*"'`\#]{{0,3}} {_CODE}"""
)
_IS_MINE = re.compile(rf"(?i) is (?:my|the|our) (?:\w+ )?(?:{_CLEAR_THINGS})\b")
_OF_A_SHOP = re.compile(rf"(?i)\b(?<!in )(?!order of)(?:{_SHOP_WORDS})")
_OF_ANOTHER_THING = verbose(
    r"""(?i) \b (?: bug | lp | issue | pr | error | version | build | port | line | commit | process
                  | device | vendor | model | part | item | product | store | flight | train
                  | phone | call )
        s? (?: [ ] (?:number|no|id|code|is|us|at|on) ){0,2} \W{0,3} $"""
)
_OF_A_JOURNEY = re.compile(r"(?i)booking|reservation")
# Letters and then digits make a flight's number.
_LOCATOR = re.compile(r"(?![A-Z]{2,3}\d+$|\d+$)[A-Z\d]{6}")
_AMAZONS_ORDER = re.compile(r"[\dD]\d\d-\d{7}-\d{7}")
_PARCEL = re.compile(r"1Z[0-9A-Z]{16}|[A-Z]{2}\d{9}[A-Z]{2}|TBA\d{12}")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NO_CODE = verbose(
    rf"""(?i) (?:19|20)\d\d (?:[-/]\d\d?){{0,2}} (?:T\d\d)?
       | [0-3]?\d [-/] [0-3]?\d (?:[-/](?:\d\d){{1,2}})? | \d\d?/\d\d? - \d\d?/\d\d?
       | \d\d? (?:st|nd|rd|th)? -? {_MONTH} -? \d* | {_MONTH} -? \d{{1,4}} (?:st|nd|rd|th)?
       | \d{{1,4}} (?:[-/]\d{{1,3}})? -?
         (?: st | nd | rd | th | [ap]m | [hkpxs] | [kmgt]i?b(?:ps)? | [kmg]?hz | usd | gbp | eur
           | kg | inch | ish | (?:hr|hour|min|minute|day|week|month|year|yr|bit|time|lb|digit) s? )
       | 0x[0-9a-f]+ | \d+x\d+ | v\d+ | [1-9]0{{3,}} | (?:rs|usd|gbp|eur|aud|inr) [ ]? \d+"""
)
_AMOUNT_AFTER = re.compile(
    r"(?i)[.,:]\d|[%(]| ?(?:dollars|pounds|euros|rupees|usd|points|miles|times|days|digits|bytes)\b"
)

_PIN = verbose(
    rf"""(?i) {_START} (?:{PIN_WORDS}) (?:[ _]?(?:code|number))? (?![a-z]) {_LINK}
         (?P<code> \d{{4,8}} | \d{{3}}[ -]\d{{3}} ) \b (?!\.\d)"""
)
_CREDENTIAL = verbose(
    rf"""(?i) {_START}
         (?: (?P<user> {USER_WORDS} ) | {PASSWORD_WORDS} | (?P<vague> {_VAGUE_WORDS} ) )
         (?![^\W_]) (?: [ ] (?:for|on|of|at|to) (?:[ ][\w.@-]{{1,30}}+){{1,3}}? (?=[ ]is\b|:) )?
         (?: (?P<assigned> ["'`*\]]{{0,2}} [ ]{{0,12}}
             (?: => | := | [:=](?!=) | [ ]-[ ] | >(?=\S{{1,64}}</) )
             \*{{0,2}} [ \t]{{0,12}} )
           | (?P<stated> [ ] (?:is|was|will[ ]be) (?:[ ](?:now|just|still))? :? [ ]+ )
           | (?:[ ](?:to|as))? [ ]+ )
         (?= (?P<quote> ["'`“‘] | \*\* )?
             (?P<value> (?(quote) [^\n"'`”’*]{{1,64}} (?=["'`”’*]) | [^\s"'`]{{1,64}}+ ) ) )"""
)
_IN_A_COMMAND = verbose(
    r"""(?: (?i: (?: nickserv | \bns ) ,? [ ]+ | ^ [ ]* /? (?=identify [ ] \S*\d) )
            (?i: identify | register | ghost [ ]+ \S+ ) [ ]+ (?: \S+ [ ]+ (?=[^\s@]+$) )?
          | \b sshpass [ ]+ -p [ ]* | \b mysql\w* [ ]+ (?:\S+[ ]+){0,6}? -p )
        ["']? (?P<value> [^\s"']{3,64} )"""
)
_STANDS_FOR_ONE = verbose(
    r"""(?i) [$%<{\[(\\/~-].* | \w[\w.]*[(\[].* | [*x.•_?]+ | \w+://.* | your[ _-].*
      | (?: self | os | args | req\w* | config | this | process | \w*env ) \..*
      | (?: (?:your|my|the|some|new|old|db|enter|example|root|admin|actual|hashed) [ _-]? )*
        (?: user[ _-]?(?:name|id)? | (?:group|nick|host)?name | nick | login
          | pass(?:[ _]?word|wd|phrase)? | pwd? ) (?:[ _-]?here)?
      | str(?:ing)? | text | none | null | nil | true | false | foo | bar | varchar | optional"""
)
_SAID_OF_ONE = word_set("""
    absent alphanumeric bad blank broken case correct default different empty fine forgotten good
    gone hidden identical incorrect insecure invalid known lost mandatory necessary okay plain
    plaintext random reset right safe secure sensitive sent set setup short shown simple stolen
    strong taken unique unknown useless valid weak written wrong
""")
_HAS_ODD_SIGNS = re.compile(r"[a-z].*\d|\d.*[a-z]|^\d{4,}$|\w[!@#$%^&*]+\w")
_PAUSE = re.compile(r"[.,;!)&]|\s*$|\s*\n|\s+(?:and|but|pass|pw)\b")
_PASSWORD_NEXT = re.compile(r"(?i)\s+(?:and |/ )?(?:pass(?:word|wd)?|pwd?)\b")
_SAID_AFTERWARDS = verbose(
    rf"""(?i) (?<!\S) ["']? (?P<value> [^\s"']{{4,64}}+ ) ["']? [ ]is[ ]my[ ] (?:\w+[ ])?
         (?: {USER_WORDS} | {PASSWORD_WORDS} ) \b"""
)
_MY = re.compile(r"(?i)\bmy (?:\w+ )?$")


def find_labelled_numbers(text: str) -> Iterator[Span]:
    """Find the number after "order" or "account no.", and those that are listed with it."""
    for match in _LABELLED.finditer(text):
        listed = match if _is_its_number(match) else None
        while listed:
            yield listed.span("code")
            listed = _NEXT_CODE.match(text, listed.end("code"))
            is_alike = listed and len(listed["code"]) == len(match["code"])
            listed = listed if listed and is_alike and _is_code(listed, or_letters=True) else None


def _is_its_number(match: re.Match[str]) -> bool:
    code, thing = match["code"], fold(match["thing"])
    if match["says"]:
        return len(code) >= 4 and _is_code(match, or_letters=True)
    if len(code) < 5 or code[0].islower() or not re.fullmatch(_CLEAR_THINGS, thing):
        return False
    return _is_code(match, or_letters=thing in ("booking", "reservation", "pnr", "locator", "ref"))


def find_loose_numbers(text: str) -> Iterator[Span]:
    """Find the numbers that are named further off: "my order is late, the number is 7734410"."""
    for match in _WITH_DIGITS.finditer(text):
        code, lead, rest = match[0], before(text, match.start()), after(text, match.end())
        if len(code) < 4 or not _is_code(match):
            continue
        is_alone = not re.sub(r"@\w+|\W", "", lead + rest)
        has_its_form = _PARCEL.fullmatch(code) or (is_alone and _AMAZONS_ORDER.fullmatch(code))
        if has_its_form or (_is_named_nearby(match, lead) and not _OF_ANOTHER_THING.search(lead)):
            yield match.span()


def _is_named_nearby(match: re.Match[str], lead: str) -> bool:
    nearby = match.string[max(match.start() - _NEARBY, 0) : match.end() + _NEARBY]
    if _IS_MINE.match(match.string, match.end()):
        return True
    if _LOCATOR.fullmatch(match[0]) and _OF_A_JOURNEY.search(nearby):
        return True
    fewest_digits = 5 if _NUMBER_BEFORE.search(lead) else 9
    return sum(map(str.isdigit, match[0])) >= fewest_digits and bool(_OF_A_SHOP.search(nearby))


def find_codes(text: str, shortest: int = 5) -> Iterator[Span]:
    """Find whatever could be such a number, in a text that is known to hold one."""
    for match in _ANY_CODE.finditer(text):
        is_code = len(match[0]) >= shortest and _is_code(match, or_letters=True)
        if is_code and not _OF_ANOTHER_THING.search(before(text, match.start())):
            yield match.span()


def _is_code(match: re.Match[str], *, or_letters: bool = False) -> bool:
    """Whether the match's `code` is no word, date, amount or version.

    A booking's may be six capitals without a digit, which `or_letters` allows.
    """
    code = match["code"]
    if not any(map(str.isdigit, code)):
        is_locator = len(code) == 6 and code.isupper() and code.isalpha()
        return or_letters and is_locator and not is_any_word(fold(code), also_proper=True)
    is_other = _NO_CODE.fullmatch(code) or _AMOUNT_AFTER.match(match.string, match.end("code"))
    return not is_other and not is_technical(fold(code))


def find_credentials(text: str) -> Iterator[Span]:
    """Find user names, passwords and PINs."""
    yield from spans_of(_PIN, text, "code")
    for match in _SAID_AFTERWARDS.finditer(text):
        if is_credential(match["value"]) and not is_any_word(fold(match["value"])):
            yield match.span("value")
    for match in _IN_A_COMMAND.finditer(text):
        if is_credential(match["value"]) and not is_everyday(fold(match["value"])):
            yield match.span("value")
    for match in _CREDENTIAL.finditer(text):
        start, value = match.start("value"), match["value"]
        if not match["quote"]:
            value = re.split(r"[&;,]\w+=|</", value)[0].rstrip(".,;:?)}]>")
            value = value.rstrip("!") if match["user"] else value
        if is_credential(value) and _gives_it(match, value):
            yield start, start + len(value)


def is_credential(value: str) -> bool:
    """Whether this could be a user name or a password, and does not only stand for one."""
    if len(value) < 3 or fold(value) in SYSTEM_WORDS or fold(value) in _SAID_OF_ONE:
        return False
    return any(map(str.isalnum, value)) and not _STANDS_FOR_ONE.fullmatch(value)


def _gives_it(match: re.Match[str], value: str) -> bool:
    """Whether the words after "password" or "user name" give it, and do not only speak of it."""
    text, word, assigned = match.string, fold(value), match["assigned"] or ""
    is_mine, is_linked = (
        bool(_MY.search(before(text, match.start()))),
        bool(assigned or match["stated"]),
    )
    is_odd = bool(_HAS_ODD_SIGNS.search(word)) and not (
        _NO_CODE.fullmatch(word) or is_technical(word)
    )
    # As in `chown user:group`, `http://user:pass@host` and a line of /etc/passwd.
    if value.count(":") > 2 or (assigned == ":" and match["vague"] and not match["quote"]):
        return False
    if match["vague"] and not is_mine:
        has_a_password = _PASSWORD_NEXT.match(text, match.end("value"))
        is_name = (match["quote"] or has_a_password) and not is_made_of_words(word)
        return bool(is_linked or has_a_password) and " " not in value and bool(is_odd or is_name)
    if match["quote"]:
        return " " not in value or (is_linked and value == value.strip(": "))
    if is_odd:
        return is_linked or not re.search(r"\.\d|/", word)
    is_variable = "=" in assigned and (" " in assigned or bool(re.search(r"[a-z][_.]", value)))
    is_talk = (
        is_everyday(word) or is_technical(word) or word.endswith(("ed", "ing", "ly", "'t", "ble"))
    )
    if is_variable or is_talk or not is_linked:
        return False
    pauses = assigned == "=" or bool(_PAUSE.match(text, match.start("value") + len(value)))
    if not is_made_of_words(word) or (match["user"] and not word.isalpha()):
        return pauses or is_mine
    return pauses and (is_mine or bool(assigned) or not match["user"])


FINDERS = (
    Finder(
        (r"(?:^|[^@\d])\d\w*\d|\d[A-Za-z]|[A-Z]{2}\d|\b[A-Z]{6}\b", f"(?i){THINGS}"),
        find_labelled_numbers,
    ),
    Finder(
        (
            DIGIT,
            r"(?:^|[^@\d])\d[\dA-Z-]{3}|[A-Z]\d[\dA-Z]|[A-Z]{2}\d",
            rf"(?i){_SHOP_WORDS}| is (?:my|the|our) |\d{{7}}|\b1Z",
        ),
        find_loose_numbers,
    ),
    Finder(
        (
            r"(?i)user|log.?in|pass|pw|psk|handle|tag|name|[ _]id|pin|otp|code|serv|mysql|^.?id",
            rf"(?i)(?:{USER_WORDS}|{PASSWORD_WORDS}|\b(?:{PIN_WORDS}))(?:[^a-z]|$)"
            r"|identify|nickserv| -p"
            rf"|(?:{_VAGUE_WORDS})(?:\W*[:=]| (?:is|was|-) )|my (?:{_VAGUE_WORDS})",
        ),
        find_credentials,
    ),
)
