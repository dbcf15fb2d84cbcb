"""Exporting every split of a data set, whole or not at all."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.exporters import jsonl, megatron, text
from coarsen.exporters.destination import destination
from coarsen.store import layout
from coarsen.store.manifest import Manifest, read_manifest

_FORMATS = {"text": text, "jsonl": jsonl, "megatron": megatron}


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
    force: bool = False,
) -> dict[str, Exported]:
    """Write a data set as `text`, `jsonl` or `megatron`, and say what became of each split."""
    if to not in _FORMATS:
        raise CoarsenError(f"There is no export {to!r}. Choose from: {', '.join(_FORMATS)}.")
    manifest = read_manifest(folder)
    write = _FORMATS[to].write
    if to == "jsonl":
        write = partial(write, plan=_plan_stream(plan, manifest), end_on_reply=end_on_reply)
    elif plan or end_on_reply:
        raise CoarsenError("--plan and --end-on-reply shape chat messages. Use --to jsonl.")
    names = (_FORMATS[to].file_names(*of) for of in product(layout.SPLITS, manifest.streams))
    done = {}
    with destination(Path(output), set().union(*names), force=force) as create:
        for split in layout.SPLITS:
            size = manifest.total(split).dialogues
            done[split] = Exported(
                size, write(Path(folder), manifest, split, create) if size else {}
            )
    return done


def _plan_stream(scheme: str | None, manifest: Manifest) -> str | None:
    schemes = [str(stream.scheme) for stream in manifest.described[1:]]
    if scheme and layout.stream_of(scheme) not in manifest.streams[1:]:
        raise CoarsenError(
            f"The data set has no {scheme} sequences for --plan. Choose from: {', '.join(schemes)}."
        )
    return scheme and layout.stream_of(scheme)
