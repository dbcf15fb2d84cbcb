"""The people of one dialogue, and the spellings by which its texts may name them.

A name is also found without its decoration (`ann` for `ann_` or `Ann42`), by its parts, and with
its parts joined in another way (`Ann Lee` for `ann_lee`). A spelling that is also an ordinary word,
such as `will` or `ubuntu`, counts only where it plainly names someone.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from string import digits
from typing import TypeAlias

from coarsen.cleaning.masking.disguises import read_plainly
from coarsen.cleaning.masking.handles import find_code
from coarsen.cleaning.masking.spans import Span, after, before, verbose
from coarsen.cleaning.masking.words import (
    SYSTEM_WORDS,
    fold,
    is_any_word,
    is_everyday,
    is_made_of_words,
    is_ordinary,
    is_technical,
    split_words,
    squash,
    word_set,
)
from coarsen.core.corpora import PLACEHOLDER_PATTERN

PLACEHOLDER = re.compile(PLACEHOLDER_PATTERN)


class Needs(IntEnum):
    """What must show that a spelling is meant as a name."""

    NOTHING = 0
    A_CAPITAL = 1
    A_CALL = 2
    """Words that call someone, as in `will: try this` or `thanks will`."""


class Likeness(IntEnum):
    EXACT = 0
    RESPELT = 1
    PART = 2


Spelling: TypeAlias = tuple[Likeness, Needs, str]
"""How like the name it is, what it needs, and whose it is."""
_Listed: TypeAlias = tuple[str, Likeness, Needs]
_ROLES = word_set("user assistant system tool human gpt bot agent customer client support")
_PARTICLES = word_set(
    "mr mrs ms miss dr prof sir jr sr the of and from at van von der den de la al"
)
_OF_A_FIRM = word_set("""
    air airlines airways ask assist bank bot care cares cs customer desk help helpers helps inc ltd
    news official service services shop store support team trains tweets uk us
""")
_NO_PART = _ROLES | _PARTICLES | _OF_A_FIRM
_SIGNS = "_-`^[]{}\\~. "
_LONGEST_NAME, _SHORTEST_NAME, _MOST_PARTS, _MOST_COMPARED = 100, 3, 6, 500

_TITLE_BEFORE = re.compile(r"(?i)\b(?:mrs?|ms|mx|miss|dr|prof|sir|madam|name is|name's)\.? $")
_CALL_BEFORE = verbose(
    r"""(?i) (?: \b (?: hi | hiya | hey | hello | dear | welcome | morning | afternoon | evening
                      | thanks | thank[ ]you | thx | ty | sorry | bye | cheers
                      | regards | sincerely | best | yours | wishes
                      | (?P<weak> i[ ]am | i['’]?m | this[ ]is | call[ ]me ) ) [,!.]? \s+
               | (?P<sign> \| | (?:^|\s) [-~^—*/] ) [ ]? ) \Z"""
)
_PAUSE_AFTER = re.compile(r"\s*(?:[,:;!?)]|\.(?!\w)|$|\n|- )")
_OPENS_A_LINE = re.compile(r"(?:^|\n)\s*\Z")
_MID_SENTENCE = re.compile(r"[\w,;:&] [(\"“]?\Z")
_ACTS_AFTER = re.compile(
    r"['’]s\b|[,:]| (?:here|and|is|was|has|had|will|would|can|says|said|told|wrote|\w{3,}ed)\b"
)
_HOME_BEFORE = re.compile(r"(?i)(?:(?:[/\\](?:home|users)|/media|/mail)[/\\]+|(?<![^\s/])~)$")
_HOST_AFTER = re.compile(r"@[\w-]|-(?:laptop|desktop|pc)\b")
_PATH_BEFORE = re.compile(
    r"(?<![\w/.])/(?:(?:usr|etc|s?bin|lib\d*|var|opt|dev|proc|sys|boot)/\S*)?$"
)


class Names:
    """The spellings of a dialogue's people. A person is known by the first name given for them."""

    def __init__(self) -> None:
        self.spellings: dict[str, Spelling] = {}
        self._people: dict[str, str] = {}

    def add(self, name: str, *, takes_part: bool = False, person: str | None = None) -> str:
        """Learn a name, and return whose it is.

        One who takes part is far likelier to be meant than a bystander with a word for a name.
        """
        if not takes_part and name in self._people:
            return self._people[name]
        spellings = _list_spellings(name, takes_part)
        person = self._people[name] = person or self._recognize(spellings) or fold(name)
        for text, likeness, needs in spellings:
            if text not in self.spellings:
                self.spellings[text] = likeness, needs, person
                continue
            old_likeness, old_needs, old_person = self.spellings[text]
            if old_person != person or needs < old_needs:
                owner = person if likeness < old_likeness else old_person
                # An Ann may be either of Ann Lee and Ann Berg, and so gets a number of her own.
                if likeness is old_likeness is Likeness.PART and old_person != person:
                    owner = f"any {text}"
                self.spellings[text] = min(likeness, old_likeness), min(needs, old_needs), owner
        return person

    def _recognize(self, spellings: tuple[_Listed, ...]) -> str | None:
        """Return the person who is already known by this name, or by a longer or shorter one."""
        for text, likeness, _ in spellings:
            old = self.spellings.get(text)
            if old and (likeness < Likeness.PART or old[0] < Likeness.PART):
                return old[2]
        return None

    def guess(self, word: str) -> str | None:
        """Return whose name this folded word is, cut short or mistyped, if it is no other word."""
        if word in self.spellings or is_any_word(word):
            return None
        # A name's first letter is seldom mistyped, and that spares most comparisons.
        for text, (_, needs, person) in islice(self.spellings.items(), _MOST_COMPARED):
            is_candidate = text[0] == word[0] and needs is Needs.NOTHING
            if is_candidate and (
                text.startswith(word) or SequenceMatcher(None, word, text).ratio() >= 0.8
            ):
                return person
        return None

    def locate(self, spelling: str, text: str, start: int, end: int) -> Span | None:
        """Return all that is to be masked at this place of a spelling, if it is a name there."""
        _, needs, _ = self.spellings[spelling]
        lead, rest = before(text, start), after(text, end)
        if needs and not _names_someone(text[start:end], needs, lead, rest):
            return None
        if "/" in lead and is_technical(spelling) and _PATH_BEFORE.search(lead):
            return None
        is_handle = lead.endswith("@") and not lead[-2:-1].isalnum()
        return start - is_handle, end + len(rest) - len(rest.lstrip(digits).lstrip("_"))


def _names_someone(word: str, needs: Needs, lead: str, rest: str) -> bool:
    """Whether an ordinary word is meant as a name between these words."""
    is_software = fold(word) in SYSTEM_WORDS
    if lead.endswith("@") and not lead[-2:-1].isalnum():
        return not re.match(r"[\w(/]", rest)
    if word.isdigit() or re.match(r"[\d_]|['’](?!s\b)\w", rest):
        return False
    if lead.endswith("<") and rest.startswith(">"):  # A quoted line of a log.
        return not lead[:-1].strip("0123456789:[] ") and rest.startswith("> ") and word != "name"
    if not lead and (not rest or (rest[0] in ":," and not rest[1:2].strip())):
        return True
    if _PAUSE_AFTER.match(rest) and (call := _CALL_BEFORE.search(lead)):
        return not is_software or not (call["weak"] or call["sign"])
    if is_software:
        return False
    if _HOST_AFTER.match(rest) or _HOME_BEFORE.search(lead):
        return True
    if _TITLE_BEFORE.search(lead) and (word[0].isupper() or not is_everyday(fold(word))):
        return True
    if needs is Needs.A_CALL or not word.istitle() or len(word) < 2:
        return False
    is_signature = _OPENS_A_LINE.search(lead) and not rest.partition("\n")[0].strip()
    return bool(_MID_SENTENCE.search(lead) or _ACTS_AFTER.match(rest) or is_signature)


@lru_cache(maxsize=1 << 14)
def _list_spellings(name: str, takes_part: bool) -> tuple[_Listed, ...]:
    """Return each folded spelling, its likeness and what it needs. The likest come first."""
    name = (name if name.isascii() and name.isprintable() else read_plainly(name).text).strip()
    name = name[2:-1].lstrip("!") if name.startswith("<@") else name.removeprefix("@")
    if not name or fold(name) in _ROLES or len(name) > _LONGEST_NAME:
        return ()
    if name.isdigit():
        return ((name, Likeness.EXACT, Needs.A_CALL if is_ordinary(name) else Needs.NOTHING),)
    # Without a server or an address, or a status as in `ann|away`.
    account = re.split(r"[@:|#!]| <", name)[0].strip() or name
    words, is_spaced = split_words(account), " " in account
    cores = (account.strip(_SIGNS), account.strip(_SIGNS + digits))
    wholes = [name, account, *(core for core in cores if len(core) >= _SHORTEST_NAME)]
    if 1 < len(words) <= _MOST_PARTS:
        # `new_user` does not make a name of every "new user".
        glues = ["", *"_.-"] if is_made_of_words(account) and not is_spaced else ["", *"_.- "]
        wholes += [glue.join(words) for glue in glues]

    def choose_needs(is_a_word: bool) -> Needs:
        may_be_proper = takes_part or account.istitle()
        return (Needs.A_CAPITAL if may_be_proper else Needs.A_CALL) if is_a_word else Needs.NOTHING

    spellings: dict[str, tuple[Likeness, Needs]] = {}
    for whole in map(fold, wholes):
        needs = choose_needs(is_ordinary(whole) if takes_part else is_any_word(whole))
        spellings.setdefault(whole, (Likeness.RESPELT if spellings else Likeness.EXACT, needs))
    for part in _list_parts(list(map(fold, words)), is_spaced):
        needs = choose_needs(is_ordinary(part) if is_spaced and takes_part else is_any_word(part))
        spellings.setdefault(part, (Likeness.PART, needs))
    return tuple((text, *rest) for text, rest in spellings.items())


def _list_parts(words: list[str], is_spaced: bool) -> Iterator[str]:
    # "Spotify" names no person, though the account is SpotifyCares.
    if 1 < len(words) <= _MOST_PARTS and (is_spaced or _OF_A_FIRM.isdisjoint(words)):
        yield from (word for word in words if len(word) > 1 and word not in _NO_PART)
        if is_spaced and len(words[-1]) > _SHORTEST_NAME:
            yield words[0][0] + words[-1]  # The usual login.


class Unmasked:
    """The values that stay: those of `--unmask` in any case and spacing, and placeholders."""

    def __init__(self, names: Sequence[str]) -> None:
        self._squashed = set(map(squash, names)) - {""}
        spelt = ("[ _.'-]?".join(re.findall(r"[^\W_]+", fold(name))) for name in names)
        either = "|".join(sorted(filter(None, spelt), key=len, reverse=True))
        self._pattern = re.compile(rf"(?<!\w)@?(?:{either})(?!\w)")

    def __contains__(self, value: str) -> bool:
        if "<" in value and PLACEHOLDER.fullmatch(value):
            return True
        return squash(value) in self._squashed if self._squashed else False

    def __bool__(self) -> bool:
        """Whether any names were given."""
        return bool(self._squashed)

    def find(self, text: str) -> set[int]:
        """Return the places of the characters that spell one of these names."""
        matches = self._pattern.finditer(fold(text)) if self._squashed else ()
        return {place for match in matches for place in range(*match.span())}


def sift_people(text: str, spans: Iterable[Span], unmasked: Unmasked) -> Iterator[Span]:
    """Yield the model's names, but for code, software and placeholders, and what is to stay."""
    is_in_code, staying = find_code(text), unmasked.find(text)
    for start, end in spans:
        *rest, last = text[start:end].split(" ")
        # As in "Siobhan will call" and "kurt is ready", but not "jack white".
        if rest and is_everyday(last) and (rest[0].istitle() or len(last) <= _SHORTEST_NAME):
            end -= len(last) + 1
        name, lead = text[start:end], before(text, start)
        is_software = fold(name) in SYSTEM_WORDS or (name.islower() and is_technical(name))
        is_in_a_path = "/" in lead and _PATH_BEFORE.search(lead) and name.islower()
        if len(name) <= _SHORTEST_NAME and name.isupper() and re.search(r"(?:\w/|['\"])$", lead):
            continue  # As in 'GB' and ETH/USD, which sign nothing.
        is_code = is_in_code(start) and " " not in name and not lead.endswith(("'", '"'))
        is_a_sign = text[end : end + 1] == "^" or PLACEHOLDER.match(text, max(start - 1, 0))  # ^O^
        if is_software or is_in_a_path or is_code or is_a_sign:
            continue
        own = (
            [at for at in range(start, end) if at not in staying and text[at] != " "]
            if staying
            else [start, end - 1]
        )
        if own:
            yield own[0], own[-1] + 1
