"""Exporting every split of a data set, whole or not at all."""

from itertools import product
from typing import Any, NamedTuple

from coarsen.annotation.schemes.registry import BUILT_IN
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.settings import flag_of
from coarsen.exporters import jsonl, megatron, text
from coarsen.exporters.destination import destination
from coarsen.store import layout
from coarsen.store.snapshot import open_data_set

_FORMATS = {"text": text, "jsonl": jsonl, "megatron": megatron}
_FORMAT_OF_OPTION = {
    "plan": "jsonl",
    "end_on_reply": "jsonl",
    "ids": "jsonl",
    "sequence": "megatron",
}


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
        to: `text`, `jsonl` for chat messages, or `megatron`.
        plan: For `jsonl`, the scheme whose sequences open each reply.
        end_on_reply: For `jsonl`, whether to drop what follows a dialogue's last reply.
        ids: For `jsonl`, whether each line has its `dialogue_id`.
        sequence: For `megatron`, what one sequence is: by default an `utterance`, or a
            `dialogue`, as training with Megatron's GPTDataset needs.
        force: Whether to replace an earlier export of the same kind.
    """
    options = _check_options(to, plan=plan, end_on_reply=end_on_reply, ids=ids, sequence=sequence)
    snapshot, form = open_data_set(folder), _FORMATS[to]
    # An earlier export may have had other built-in streams.
    streams = {*snapshot.manifest.streams, *map(layout.stream_of, BUILT_IN)}
    names = {name for of in product(layout.SPLITS, streams) for name in form.file_names(*of)}
    done = {}
    with destination(output, names, force=force) as create, snapshot.reading():
        for split in layout.SPLITS:
            size = snapshot.manifest.total(split).dialogues
            notes = form.write(snapshot, split, create, **options) if size else {}
            done[split] = Exported(size, notes)
    return done


def _check_options(to: str, **options: Any) -> dict[str, Any]:
    """Give the options that are set, unless one belongs to another format."""
    if to not in _FORMATS:
        raise CoarsenError(f"There is no export {to!r}. Choose from: {', '.join(_FORMATS)}.")
    given = {name: value for name, value in options.items() if value}
    for name in given:
        if (owner := _FORMAT_OF_OPTION[name]) != to:
            raise CoarsenError(f"{flag_of(name)} has no effect on {to}. Use --to {owner}.")
    return given
