"""The names that their form gives away: handles, home folders, shell prompts and quoted log lines.

Code uses the same signs, as in `@dataclass` and `@types/node`, and it stays.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator

from coarsen.cleaning.masking.spans import Finder, Span, after, before, verbose
from coarsen.cleaning.masking.words import (
    fold,
    is_any_word,
    is_everyday,
    is_made_of_words,
    word_set,
)

_HANDLE = verbose(
    r"""(?<![\w@]) (?<!\w[.+-](?=@[\w-]{1,63}\.\w))  # No e-mail address
        @ (?P<handle> \w++ (?:-\w++)*+ ) (?P<dotted> (?:\.[a-z]\w*+)++ )?
        (?: [:@] \w[\w-]*+ (?:\.[\w-]++)++ | \#\d{4}\b )?  # Matrix, Mastodon, Discord
      | <@ !? \w{5,30} (?: \| [^<>\n]{1,80} )? >  # Discord and Slack"""
)
_PLAIN_HANDLE = re.compile(r"(@(\d{5,}|[A-Za-z]\w+)) +(?=[@\w])")
_NO_HANDLE = re.compile(r"(?i)\D|\d+(?:[kmg]?hz|[ap]m|dpi|fps|[kmg]?bps|x|p|k|ish)|_+")
_NOT_PEOPLE = word_set("""
    abstractmethod all api app apply argv async asynccontextmanager author autowired bean before
    beforeeach cache cached cached_property channel charset classmethod click column component
    computed configuration container context contextmanager controller csrf_exempt daily dataclass
    dataclasses decorator deprecated echo entity environmentobject escaping everyone extend
    field_validator fixture font-face functools getmapping graph here home hourly id import inc
    include inject injectable input interface jit keyframes latest layer link localhost
    login_required lru_cache media mixin mock model_validator monthly ngmodule njit nullable objc
    observable odata output overload override param patch postmapping property published pytest
    reboot repository requestmapping restcontroller retry return returns router see service since
    singledispatch state staticmethod supports suppresswarnings tailwind task test tf throws
    timestamp todo tool torch total_ordering transactional ts-ignore type types typing unittest
    validator value weekly work wraps yearly
""")
_CODE_AFTER = re.compile(r"\(|/[a-z*][\w.-]*|\.\d| ?[-+|:]?=(?![()DP])|\[|\.(?:[A-Z]\w*\()")
_DECORATES = re.compile(
    r"[ \t]*\r?\n\s*(?:@\w|(?:async|def|class|public|private|protected|export|func?|void|var) )"
    r"| (?:(?:decorator|annotation|directive)s?\b|(?:class|struct) [A-Z]|(?:weak |private )?var )"
)
_CODE_BEFORE = re.compile(r"\b(?:DECLARE|SELECT|WHERE|print) $")
_DOMAIN_END = re.compile(r"\.(?:com|org|net|edu|gov|io|co|uk|de)$")
_OPENING_RUN = re.compile(
    r"(?:RT |\.)?\s*(?:@\w+[,:]?\s+)*|.*\b(?i:hi|hey|hello|thanks|dear|cc),? "
)
_HOURS = 24
_CODE = re.compile(r"```.*?(?:```|\Z)|`(?<!\w`)[^`\n]{1,200}+`", re.DOTALL)

_USER = r"(?P<user> [^\W\d] [\w.-]{1,31}+ )"
_NICK = r"(?P<user> [^\W\d] [\w\[\]^`|{}-]{2,31}+ )"
_HOME = verbose(
    rf"""(?: (?: (?<![\w.]) | /(?:mnt/\w|var|usr|export) ) /(?:home|Users)/
           | (?i: \b [a-z]: \\+ users \\+ ) ) {_USER}"""
)
_PROMPT = verbose(
    rf"""(?<![\w.-]) {_USER} @ [\w.-]{{1,64}}+
         (?: :/ | [ ]?:[ ]?~ | [ ] [~/\w]\S{{0,80}} \][\#$] | [ ]~[ ]?[\#$%] )"""
)
_HOST_MASK = verbose(rf"(?<![^\s<(\[:]) {_NICK} ! (?:[ni]=|~)? [\w.-]{{1,32}}+ @ [\w./:-]")
_QUOTED_LINE = verbose(rf"(?: \d:\d\d [\])]? | ^ ) [ ]? < [@+]? {_NICK} >[ ] (?!.{{0,300}}</)")
_PROFILE = verbose(
    rf"""(?i) (?: (?: (?<!pic\.)twitter | /x | instagram | facebook ) \.com/ | linkedin\.com/in/
                | reddit\.com/u(?:ser)?/ | \w/~ | (?<![\w/.]) /?u/ ) {_USER}"""
)
_SIGNATURE = verbose(
    r"""(?: [\s.!?] [-^*~/] [ ]? (?=[A-Z]{1,3}\b) | (?<![A-Za-z^]) \^
          | [^\w\s,:;-] \s{0,3} [-~] [ ]? (?=[A-Z][a-z]{2}) )
        ( [A-Za-z]{1,15} ) [ ]? \.{0,3} (?: \s+ (?: https?://\S+ | \(?\d/\d\)? ) )? \s* \Z"""
)
_CALL = (
    r"^([A-Za-z][\w|`^-]{2,30}) ?: +(?i:i|you|u|have|try|do|did|does|is|are|what|which|why|how"
    r"|yes|yeah|ok|thanks|it|that|if|just|well|please)\b"
)
_ASIDES = word_set("btw fyi imo imho iirc afaik tldr protip nvm lmao hmm hmmm todo fixme")
_ANYONE = re.compile(
    r"(?:your|my|the|some|new|old|other)?[_-]?(?:user|name|login|account|nick|home)[_-]?(?:name|dir|folder)?\d?"
    r"|your.*|foo|bar|blah?|xyz|x+|pi|ec2-user|runner|vagrant|jovyan|linuxbrew|pages|groups"
)


def find_handles(text: str) -> Iterator[Span]:
    # Most handles open a tweet, and need none of the tests below.
    position = 0
    while (plain := _PLAIN_HANDLE.match(text, position)) and fold(plain[2]) not in _NOT_PEOPLE:
        yield plain.span(1)
        position = plain.end()
        if text.find("@", position) < 0:
            return
    is_in_code = find_code(text)
    for match in _HANDLE.finditer(text, position):
        if not match["handle"]:
            yield match.span()
        elif not is_in_code(match.start()) and _is_a_handle(match):
            # In "@ann.thanks" the writer has left out a space.
            is_glued = match["dotted"] and is_everyday(match["dotted"][1:])
            yield match.start(), match.end("handle" if is_glued else 0)


def _is_a_handle(match: re.Match[str]) -> bool:
    handle = match["handle"]
    lead, rest = before(match.string, match.start()), after(match.string, match.end())
    if _NO_HANDLE.fullmatch(handle) or fold(handle) in _NOT_PEOPLE:
        return False
    if (
        _DOMAIN_END.search(match["dotted"] or "")
        or _CODE_BEFORE.search(lead)
        or _CODE_AFTER.match(rest)
        or _DECORATES.match(rest)
    ):
        return False
    if lead.endswith("/"):
        return bool(re.search(r"(?:@\w+|\.(?:com|net|social|app))/$", lead))
    return not handle.isdigit() or len(handle) > 4 or _is_numbered_account(handle, lead, rest)


def _is_numbered_account(number: str, lead: str, rest: str) -> bool:
    """Tell `@81 it never came` from "see you @10" and "1024x768 @60"."""
    if re.match(r"[:%,]\d|%| ?(?i:[ap]m|[kmg]?hz|fps|each|hrs|mph)\b", rest):
        return False
    return bool(_OPENING_RUN.fullmatch(lead)) or (
        int(number) > _HOURS and not re.search(r"\d\w? ?$", lead)
    )


def find_logins(text: str) -> Iterator[Span]:
    """Find the name in `/home/ann`, `ann@laptop:~$`, `<ann> hi` and a link to a profile."""
    for pattern in (_HOME, _PROMPT, _HOST_MASK, _QUOTED_LINE, _PROFILE):
        for match in pattern.finditer(text):
            user = match["user"].rstrip(".-")
            word = fold(user)
            if not _ANYONE.fullmatch(word) and not all(map(is_any_word, word.split("-"))):
                yield match.start("user"), match.start("user") + len(user)


def find_signer(text: str) -> list[Span]:
    """Find the initials or name with which staff sign, as in "@ann Sorry to hear it. -MT"."""
    if not (signed := _SIGNATURE.search(text)):
        return []
    are_initials = len(signed[1]) <= (3 if signed[1].isupper() else 2)
    return [signed.span(1)] if are_initials or not is_any_word(fold(signed[1])) else []


def find_called(text: str) -> list[Span]:
    """Find the nickname in `zorg: have you tried`, where no word or program has that name."""
    called = re.match(_CALL, text)
    is_a_name = called and not called[1].isupper() and not is_made_of_words(called[1])
    return [called.span(1)] if called and is_a_name and fold(called[1]) not in _ASIDES else []


def find_code(text: str) -> Callable[[int], bool]:
    """Return a test of whether a place in this text is between Markdown's backticks."""
    edges = [edge for match in _CODE.finditer(text) for edge in match.span()] if "`" in text else []
    return lambda place: bisect(edges, place) % 2 == 1


FINDERS = (
    Finder((r"^@", r"[-^*~/] ?[A-Za-z]+[ .]*(?:\s+[(h\d]\S+)?\s*$"), find_signer),
    Finder((_CALL,), find_called),
    Finder((r"@\S",), find_handles),
    Finder(
        (
            r"(?i)[/\\](?:home|users)[/\\]|\w@\w|\S> |\bu(?:ser)?/|/~"
            r"|(?:twitter|/x|instagram|facebook|linkedin)\.com/",
        ),
        find_logins,
    ),
)
