"""Find the masked kinds in an error message, which may quote a bad value or a line of the input.

A quote is a scrap: it may be cut short in the middle of a value, and its speakers are unknown. So
more is hidden here than in a dialogue. The message still names the file and the line.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from coarsen.cleaning.masking.disguises import read_plainly
from coarsen.cleaning.masking.names import Names, Unmasked
from coarsen.cleaning.masking.search import NAMES, Search, Texts
from coarsen.cleaning.masking.spans import Found, merge_overlaps
from coarsen.cleaning.masking.words import is_made_of_words, squash
from coarsen.core.settings import Settings

# As `repr` spells a text, and as `quoted` cuts it at its sixtieth character.
_QUOTE = re.compile(
    r"""(?<![\w'"]) (?: (?P<cut> ['"\[{] .{56} ) \.\.\.
                     | b? (?P<mark>['"]) (?P<whole> (?: (?!(?P=mark))[^\\\n] | \\. ){1,400} )
                       (?P=mark) (?!\w) )""",
    re.VERBOSE,
)
_CUT_VALUE = re.compile(r"(?:[+(\d][\d\s().+-]{0,40})?[^\s'\"]{0,57}$")
_NICK = re.compile(
    r"(?:<[ @+]?|(?:^|\d\]?) ?\*? )([^\s<>:]{2,32})(?:>|: | (?:has|is now) )|(?<=\* )(\S+)"
)
_WORD = re.compile(r"[^\W\d_](?:[\w'’|^`-]*[^\W_])?")
_PATH = re.compile(r"[^\s'\"]*(?:/|\.[a-z]\w{1,6}\b)[^\s'\"]*")


def find_in_message(text: str, kinds: Collection[str], settings: Settings) -> list[Found]:
    """Return the places to mask. Paths stay, and so do the words that the user gave as settings."""
    quotes = [m.span("cut" if m["cut"] else "whole") for m in _QUOTE.finditer(text)]
    texts = Texts(speakers=[0])
    texts.add(text, 0, None)
    for start, end in quotes:
        texts.add(text[start:end], 0, "quote")
    searched = Search(texts, kinds, Unmasked(settings.unmask), defaultdict(Names)).run()

    paths = [match.span() for match in _PATH.finditer(text)]
    found = [
        each
        for each in searched.get(0, ())
        if each.kind != NAMES or not any(start <= each.start < end for start, end in paths)
    ]
    given = {squash(word) for word in re.findall(r"\w+", repr(settings))}
    for number, (start, end) in enumerate(quotes, 1):
        own = [*searched.get(number, ())]
        if NAMES in kinds:
            own += _find_strangers(text[start:end])
        if (
            text.startswith("...", end)
            and (cut := _CUT_VALUE.search(text[start:end], 1))
            and cut[0]
        ):
            own.append(Found(*cut.span(), _guess_kind(cut[0], kinds), ""))
        found += (each._replace(start=start + each.start, end=start + each.end) for each in own)
    return merge_overlaps(
        [f for f in found if f.kind != NAMES or squash(text[f.start : f.end]) not in given]
    )


def _find_strangers(quote: str) -> Iterator[Found]:
    """Find what stands where a log has its nick, and every word that English does not have."""
    reading = read_plainly(quote)
    spans = [match.span(match.lastindex or 0) for match in _NICK.finditer(reading.text)]
    spans += (word.span() for word in _WORD.finditer(reading.text) if not is_made_of_words(word[0]))
    return (reading.as_written(Found(*span, NAMES, "")) for span in spans)


def _guess_kind(opening: str, kinds: Collection[str]) -> str:
    likely = (
        ["emails"]
        if "@" in opening
        else ["phones", "cards", "ips"]
        if opening[-1].isdigit()
        else []
    )
    return next(kind for kind in (*likely, "secrets", *kinds) if kind in kinds)
