"""The names of a dialogue's authors, addressees and bystanders, and every @handle.

A name is also found without its decoration (`ann` for `ann_` or `Ann42`), and a full name by its
parts. One that is also an ordinary word, such as `will` or `ubuntu`, counts only where it plainly
names someone.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from string import digits

from coarsen.cleaning.masking.literals import Literals, fold
from coarsen.cleaning.masking.spans import Span, after, before
from coarsen.core.english import general_english

_HANDLE = re.compile(
    r"""(?<![\w@/])(?<!\w[.+-]) @ (?: (?P<handle>\w{2,}+(?:-\w++)*+) (?::\w[\w-]*+(?:\.[\w-]++)++)?
                              (?!\(|\.\d|\.(?:com|org|net)\b) )
      | <@!?\w{5,30}>  # Discord and Slack""",
    re.VERBOSE,
)
_NO_HANDLE = re.compile(
    r"(?i)\d{1,4}|\d+(?:[kmg]?hz|[ap]m|dpi|fps|[kmg]?bps|x)|_+|all|everyone|here|channel|home|work"
    r"|reboot|hourly|daily|weekly|monthly|yearly|media|import|param|property|override|localhost|inc"
)
_SIGNS = "_-`^[]{}"
_PART = re.compile(r"[^\W\d_]{3,}")
_LONGEST_NAME = 100
_SHORTEST_NAME, _SHORTEST_NUMBER = 3, 5
_GREETING_BEFORE = re.compile(
    r"(?i)(?:\b(?:hi|hey|hello|dear|thanks|thank you|thx|bye),? |@|\| ?)$"
)
_PAUSE_AFTER = re.compile(r"\s*(?:[,:;!?]|\.(?!\w)|$)")
_MID_SENTENCE = re.compile(r"[a-z,] $")
_FEWEST_USES = 5
_TECHNICAL_WORDS = """
    admin agent android anonymous apache apt assistant bash bot chrome compiz debian dpkg firefox
    gnome google gpt grub guest human intel java kde kernel kubuntu linux lol mac mint newb newbie
    noob nvidia perl python root samba sudo ubuntu unity unix vim windows xorg xubuntu
"""


class Names:
    def __init__(self, given: Iterable[str], mentions: Iterable[str]) -> None:
        self._spellings = {spelling for name in given for spelling in _spellings_of(name)}
        # Among a channel's thousands of nicknames, any word is likely to be one.
        nearby = {name for name in mentions if not _is_any_word(fold(name))}
        self._literals = Literals(self._spellings | nearby)

    def find(self, text: str) -> Iterator[Span]:
        for start, end in self._literals.find(text):
            name, lead, rest = text[start:end], before(text, start), after(text, end)
            if not _is_ordinary(fold(name)) or self._names_someone(name, lead, rest):
                is_handle = lead.endswith("@") and not lead[-2:-1].isalnum()
                yield start - is_handle, end + len(rest) - len(rest.lstrip("_"))
        if "@" in text:
            for match in _HANDLE.finditer(text):
                if not _NO_HANDLE.fullmatch(match["handle"] or ""):
                    yield match.span()

    def _names_someone(self, word: str, lead: str, rest: str) -> bool:
        if not lead and (not rest or rest[0] in ":,"):
            return not word.isdigit() and (not rest or not rest[1:2].strip())
        if _GREETING_BEFORE.search(lead) and _PAUSE_AFTER.match(rest):
            return True
        is_proper = word.istitle() and word in self._spellings and len(word) >= _SHORTEST_NAME
        return (
            is_proper
            and fold(word) not in _TECHNICAL_WORDS.split()
            and bool(_MID_SENTENCE.search(lead))
        )


def _spellings_of(name: str) -> Iterator[str]:
    name = name.strip().removeprefix("@")
    yield name
    if len(name) > _LONGEST_NAME:
        return
    account = re.split("[@:|]", name)[0]  # Without a server, or a status as in `ann|away`.
    yield account
    for decoration in (_SIGNS, _SIGNS + digits):
        if len(core := account.strip(decoration)) >= _SHORTEST_NAME:
            yield core
    if " " in account:
        yield from _PART.findall(account)


def _is_ordinary(name: str) -> bool:
    if name.isdigit():
        return len(name) < _SHORTEST_NUMBER
    return len(name) < _SHORTEST_NAME or name in _ordinary_words()


def _is_any_word(name: str) -> bool:
    return _is_ordinary(name) or name in general_english().common


@cache
def _ordinary_words() -> frozenset[str]:
    english = general_english()
    words = (word for word in english.common if english.counts[word] >= _FEWEST_USES)
    return frozenset([*words, *_TECHNICAL_WORDS.split()])
