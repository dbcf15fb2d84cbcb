"""Mask a dialogue whose old messages are masked already, as if all of it had been read at once.

The masker is shown the old messages as `hiding.restore` puts them back. So it knows last night's
names in tonight's messages, and tonight's in the old ones. All that was hidden in an old message is
then hidden again, whatever the masker has made of it, so no restored value can reach the data set.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, pairwise, product
from typing import TYPE_CHECKING

import pyarrow.compute as pc

from coarsen.cleaning.bots import BotRemover
from coarsen.cleaning.stages import Stage
from coarsen.core.corpora import MASKS, corpus_named
from coarsen.core.messages import Messages
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.hiding import (
    PLACEHOLDER,
    Span,
    conceal_all,
    find_hidden,
    is_stand_in,
    list_masked_columns,
    list_words,
    restore,
)
from coarsen.pipeline.driver import list_stages

if TYPE_CHECKING:  # It is slow to import, and most builds mask nothing.
    from coarsen.cleaning.masking.masker import Masker

IDS = ("message_id", "reply_to")
_FIRST_OLD = 100_000
"""Old pseudonyms count from here until the masker has given its own."""
_KINDS = {placeholder[1:-1]: kind for kind, placeholder in MASKS.items()}


def list_build_stages(key: bytes, cleaning: Settings | None, settings: Settings) -> list[Stage]:
    """Return the usual stages, with a masker that also takes messages which have come back."""
    stages = list_stages(settings, cleaning)
    if (cleaning or settings).mask is None:
        return stages
    from coarsen.cleaning.masking.masker import Masker

    remove_bots = find_bot_remover(cleaning or settings)
    return [partial(remask, s, key, remove_bots) if isinstance(s, Masker) else s for s in stages]


def find_bot_remover(settings: Settings) -> BotRemover | None:
    corpus = corpus_named(str(settings.corpus))
    return BotRemover(corpus, settings.bot) if "bots" in settings.drop else None


def remask(
    masker: "Masker", key: bytes, remove_bots: Stage | None, messages: Messages, report: Report
) -> Messages:
    """Return the dialogues masked, and without their bots."""
    from coarsen.cleaning.masking.masker import Findings

    has_old = messages.has("hidden")
    if has_old and masker.pseudonyms:
        messages = renumber(messages, lambda number, *_: _FIRST_OLD + number)
    rest = remove_bots(messages, report) if remove_bots else messages
    for name in filter(rest.has, IDS if messages.has("position") else ()):
        rest = rest.with_columns({name: pc.if_else(is_stand_in(rest[name]), None, rest[name])})
    if rest.has("root"):  # The keys that find copies are made of these, and are stored.
        rest = rest.with_columns({name: conceal_all(rest[name], key) for name in ("root", "group")})
    if not len(rest) or not has_old:
        return Findings(masker, rest, messages).mask(report.masked) if len(rest) else rest
    shown, places = restore(rest, rest.offsets.tolist(), key)
    as_read = (
        shown
        if len(rest) == len(messages)
        else restore(messages, messages.offsets.tolist(), key)[0]
    )
    masked = Findings(masker, shown, as_read).mask(counts := Counter[str]())
    names = list_masked_columns(shown)
    texts, columns = ({name: each.values(name) for name in names} for each in (shown, masked))
    aliases, mentions, authors = _Aliases(), shown.values("mentions"), rest.values("author")
    for owner, (start, stop) in enumerate(pairwise(rest.offsets.tolist())):
        cells = [(name, row) for row in range(start, stop) for name in names if texts[name][row]]
        if not any(cell in places for cell in cells):
            continue
        found = {
            (name, row): find_hidden(texts[name][row], columns[name][row] or MASKS["names"])
            for name, row in cells
        }
        values = [name for each in mentions[start:stop] for name in each or ()]
        for name, row in cells:
            spans = places.get((name, row), found[name, row])
            values += (texts[name][row][span.start : span.end] for span in spans)
        words = {word.casefold() for word in list_words(PLACEHOLDER.sub(" ", " ".join(values)))}
        for name, row in filter(places.__contains__, cells):
            text, old, new = texts[name][row], places[name, row], found[name, row]
            added = _choose_added(text, old, new, words)
            if name not in ("author", "addressee"):
                again = (span for span in new if text[span.start : span.end] != span.placeholder)
                counts.subtract(
                    _KINDS[_kind_of(span.placeholder)] for span in again if span not in added
                )
            for first, second in product(old, new) if masker.pseudonyms else ():
                if first.start < second.end and second.start < first.end:
                    aliases.unite(owner, first.placeholder, second.placeholder)
            is_gone = name == "author" and authors[row] is None
            columns[name][row] = None if is_gone else _hide(text, [*old, *added])
    report.masked += counts
    masked = masked.with_columns(columns)
    return renumber(masked, _count_up, aliases) if masker.pseudonyms else masked


def _choose_added(text: str, old: list[Span], new: list[Span], words: set[str]) -> list[Span]:
    """Return the new spans that hide one of these words, which the dialogue hides elsewhere.

    The others were found only because an invented name reads otherwise than the true one.
    """
    rest = list(text)
    for start, end, _ in old:
        rest[start:end] = " " * (end - start)
    return [
        span
        for span in new
        if not words.isdisjoint(list_words("".join(rest[span.start : span.end]).casefold()))
    ]


def _hide(text: str, spans: list[Span]) -> str:
    """Put in the placeholders. Spans that overlap get one."""
    masked, done = "", 0
    for start, end, placeholder in sorted(spans):
        masked += text[done:start] + placeholder if start >= done else ""
        done = max(done, end)
    return masked + text[done:]


def _kind_of(placeholder: str) -> str:
    return placeholder[1:-1].partition("_")[0]


class _Aliases(dict[tuple[int, str], str]):
    """By dialogue, the pseudonyms that have turned out to stand for the same as another."""

    def resolve(self, owner: int, placeholder: str) -> str:
        while (owner, placeholder) in self:
            placeholder = self[owner, placeholder]
        return placeholder

    def unite(self, owner: int, *placeholders: str) -> None:
        first, second = (self.resolve(owner, each) for each in placeholders)
        if first != second and _kind_of(first) == _kind_of(second):
            self[owner, second] = first


def _count_up(number: int, *_: object) -> int:
    return number


def renumber(
    messages: Messages,
    choose: Callable[[int, int, str, int], int],
    aliases: _Aliases | None = None,
) -> Messages:
    """Give each dialogue's pseudonyms new numbers, in the order in which they first come.

    `choose` gets which of its kind a pseudonym is, its row and column, and its place among the
    placeholders there.
    """
    columns = {name: messages.values(name) for name in list_masked_columns(messages)}
    given, counts, resolve = dict[str, str](), Counter[str](), (aliases or _Aliases()).resolve

    def replace(
        owner: int, row: int, name: str, places: Iterator[int], found: re.Match[str]
    ) -> str:
        place, kind, old = next(places), found[1], resolve(owner, found[0])
        if "_" in old and old not in given:
            counts[kind] += 1
            given[old] = f"<{kind}_{choose(counts[kind], row, name, place)}>"
        return given.get(old, old)

    for owner, (start, stop) in enumerate(pairwise(messages.offsets.tolist())):
        given.clear()
        counts.clear()
        for row, (name, cells) in product(range(start, stop), columns.items()):
            if cells[row] and "<" in cells[row]:
                cells[row] = PLACEHOLDER.sub(
                    partial(replace, owner, row, name, count()), cells[row]
                )
    return messages.with_columns(columns)
