"""Mask a dialogue whose old messages are masked already, as if all of it had been read at once.

The masker is shown a *ghost* of each old message in which `hiding.restore` could put something back.
It learns from the ghosts as it did from the originals, and they are then thrown away. So a name from
last night is masked in tonight's messages, and no restored value can reach the data set.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from coarsen.cleaning.bots import BotRemover
from coarsen.cleaning.masking.masker import Findings, Masker
from coarsen.cleaning.stages import Stage
from coarsen.core.corpora import MASKS, corpus_named
from coarsen.core.messages import Messages
from coarsen.core.ragged import Ints
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.hiding import PLACEHOLDER, is_stand_in, list_masked_columns, pair_up, restore
from coarsen.pipeline.driver import list_stages

IDS = ("message_id", "reply_to")
_PSEUDONYM = re.compile(rf"(?=<[a-z]+_){PLACEHOLDER.pattern}")
_KINDS = {placeholder[1:-1]: kind for kind, placeholder in MASKS.items()}


def list_build_stages(cleaning: Settings | None, settings: Settings) -> list[Stage]:
    """Return the usual stages, with a masker that also takes messages which have come back."""
    stages = list_stages(settings, cleaning)
    remove_bots = find_bot_remover(cleaning or settings)
    return [partial(remask, s, remove_bots) if isinstance(s, Masker) else s for s in stages]


def find_bot_remover(settings: Settings) -> BotRemover | None:
    corpus = corpus_named(str(settings.corpus))
    return BotRemover(corpus, settings.bot) if "bots" in settings.drop else None


def remask(
    masker: Masker, remove_bots: Stage | None, messages: Messages, report: Report
) -> Messages:
    """Return the dialogues masked, and without their bots."""
    has_old = messages.has("hidden")
    if has_old and masker.pseudonyms:
        messages = renumber(messages, _count_up)
    rest = remove_bots(messages, report) if remove_bots else messages
    for name in filter(rest.has, IDS if messages.has("position") else ()):
        rest = rest.with_columns({name: pc.if_else(is_stand_in(rest[name]), None, rest[name])})
    if not len(rest) or not has_old:
        return Findings(masker, rest, messages).mask(report.masked) if len(rest) else rest
    shown, sources, is_ghost = _add_ghosts(rest)
    as_read = shown if len(rest) == len(messages) else _add_ghosts(messages)[0]
    is_masked = pc.match_substring_regex(as_read["author"], f"^{PLACEHOLDER.pattern}$")
    as_read = as_read.with_columns({"author": pc.if_else(is_masked, None, as_read["author"])})
    masked = Findings(masker, shown, as_read).mask(counts := Counter[str]())
    aliases: dict[tuple[int, str], str] = {}
    olds, ghosts, after = (
        rest.take(sources[is_ghost]),
        shown.where(is_ghost),
        masked.where(is_ghost),
    )
    for name in list_masked_columns(rest):
        cells = zip(*(each.values(name) for each in (olds, ghosts, after)), strict=True)
        for owner, (old, ghost, new) in zip(shown.owners[is_ghost].tolist(), cells, strict=True):
            now = [pair for pair in pair_up(ghost or "", new or "") if pair[0] != pair[1]]
            if name not in ("author", "addressee"):
                counts.subtract(_KINDS[_kind_of(placeholder)] for _, placeholder in now)
            for value, before in pair_up(ghost or "", old or "") if masker.pseudonyms else ():
                for other, placeholder in now:
                    if (value in other or other in value) and _kind_of(before) == _kind_of(
                        placeholder
                    ):
                        _unite(aliases, owner, before, placeholder)
    report.masked += counts
    masked = masked.where(~is_ghost)
    return renumber(masked, _count_up, aliases) if masker.pseudonyms else masked


def _add_ghosts(messages: Messages) -> tuple[Messages, Ints, np.ndarray]:
    """Return dialogues with the ghosts at their ends, each row's original, and which are ghosts."""
    restored, rows = restore(messages, messages.offsets.tolist())
    sources = np.concatenate((np.arange(len(messages)), rows))
    order = np.argsort(messages.owners[sources], kind="stable")
    both = Messages.concat([messages, restored.take(rows).without(*IDS)])
    return both.take(order), sources[order], order >= len(messages)


def _kind_of(placeholder: str) -> str:
    return placeholder[1:-1].partition("_")[0]


def _resolve(aliases: dict[tuple[int, str], str], owner: int, placeholder: str) -> str:
    while (owner, placeholder) in aliases:
        placeholder = aliases[owner, placeholder]
    return placeholder


def _unite(aliases: dict[tuple[int, str], str], owner: int, *placeholders: str) -> None:
    first, second = (_resolve(aliases, owner, each) for each in placeholders)
    if first != second:
        aliases[owner, second] = first


def _count_up(row: int, of_kind: int, in_row: int) -> int:
    return of_kind


def renumber(
    messages: Messages,
    choose: Callable[[int, int, int], int],
    aliases: dict[tuple[int, str], str] | None = None,
) -> Messages:
    """Give each dialogue's pseudonyms new numbers, in the order in which they first come.

    `choose` gets that row, and which one it is of its kind in the dialogue, and of all in the row.
    """
    columns = {name: messages.values(name) for name in list_masked_columns(messages)}
    for owner, (start, stop) in enumerate(pairwise(messages.offsets.tolist())):
        given, counts = dict[str, str](), Counter[object]()

        def replace(row: int, found: re.Match[str]) -> str:
            old = _resolve(aliases or {}, owner, found[0])  # noqa: B023
            if old not in given:  # noqa: B023
                counts.update([found[1], row])  # noqa: B023
                given[old] = f"<{found[1]}_{choose(row, counts[found[1]], counts[row])}>"  # noqa: B023
            return given[old]  # noqa: B023

        for row in range(start, stop):
            for cells in columns.values():
                if cells[row] and "<" in cells[row]:
                    cells[row] = _PSEUDONYM.sub(partial(replace, row), cells[row])
    return messages.with_columns(columns)
