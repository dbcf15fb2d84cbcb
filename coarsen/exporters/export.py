"""Exporting every split of a data set, whole or not at all."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from coarsen.annotation.schemes.registry import BUILT_IN
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.settings import flag_of
from coarsen.exporters import jsonl, megatron, preference, text
from coarsen.exporters.common import Create
from coarsen.files.folders import Folder
from coarsen.files.output import OutputKind, claimed
from coarsen.store import layout
from coarsen.store.snapshot import open_data_set

_FORMATS = {"text": text, "jsonl": jsonl, "preference": preference, "megatron": megatron}
_FORMATS_OF_OPTION = {
    "plan": ("jsonl", "preference"),
    "end_on_reply": ("jsonl",),
    "ids": ("jsonl", "preference"),
    "sequence": ("megatron",),
}
_WORK = ".coarsen-export"


class Exported(NamedTuple):
    dialogues: int
    notes: dict[str, int]
    """The numbers of dialogues that were left out, shortened or are otherwise of note."""


def export(
    folder: StrPath,
    output: StrPath,
    *,
    to: str,
    plan: str | None = None,
    end_on_reply: bool = False,
    ids: bool = False,
    sequence: str | None = None,
    force: bool = False,
) -> dict[str, Exported]:
    """Write a data set in a form that other tools read, and say what became of each split.

    Args:
        folder: The data set's folder or URL.
        output: A new or empty folder, or such a URL.
        to: `text`, `jsonl` for chat messages, `preference` for pairs of replies, or `megatron`.
        plan: For `jsonl` and `preference`, the scheme whose tokens go before each answer.
        end_on_reply: For `jsonl`, whether to drop what follows a dialogue's last reply.
        ids: For `jsonl` and `preference`, whether each line says which dialogues it is from.
        sequence: For `megatron`, what one sequence is: by default a `dialogue`, as training with
            Megatron's GPTDataset needs, or an `utterance`.
        force: Whether to replace an earlier export of the same kind.
    """
    options = _check_options(to, plan=plan, end_on_reply=end_on_reply, ids=ids, sequence=sequence)
    snapshot, form = open_data_set(folder), _FORMATS[to]
    # An earlier export may have had other built-in streams.
    streams = {*snapshot.manifest.streams, *map(layout.stream_of, BUILT_IN)}
    names = {name for of in product(layout.SPLITS, streams) for name in form.file_names(*of)}
    done = {}
    with _destination(output, names, force=force) as create, snapshot.reading():
        for split in layout.SPLITS:
            size = snapshot.manifest.total(split).dialogues
            notes = form.write(snapshot, split, create, **options) if size else {}
            done[split] = Exported(size, notes)
        if form is preference:
            preference.require_pairs(snapshot, (each.notes for each in done.values()))
    return done


def _check_options(to: str, **options: Any) -> dict[str, Any]:
    """Return the options that are set, unless one belongs to another format."""
    if to not in _FORMATS:
        raise CoarsenError(f"There is no export {to!r}. Choose from: {', '.join(_FORMATS)}.")
    given = {name: value for name, value in options.items() if value}
    for name in given:
        if to not in (owners := _FORMATS_OF_OPTION[name]):
            raise CoarsenError(f"{flag_of(name)} has no effect on {to}. Use --to {owners[0]}.")
    return given


@contextmanager
def _destination(location: StrPath, own_names: set[str], *, force: bool) -> Iterator[Create]:
    """Claim a folder that is new, empty, or with `force` holds nothing but `own_names`."""
    files = re.compile("|".join(map(re.escape, own_names)))
    kind = OutputKind("such an export", _WORK, files, (), partial(_holds_only, own_names), "export")
    with claimed(location, kind) as output:
        if output.is_taken() and not force:
            raise CoarsenError(
                f"{output.label} holds an earlier export. Use --force to replace it."
            )
        staged = output.work_on(None)
        # Every file is closed, which is when a full disk may show, before any is published.
        with ExitStack() as opened:
            yield lambda name: opened.enter_context((staged / name).open("wb"))
        output.publish(staged)


def _holds_only(names: set[str], folder: Folder) -> bool:
    present = set(folder.entries()) - {_WORK}
    return bool(present) and present <= names and None not in map(folder.size, present)
