"""Count the dialogues of validation and test that repeat something from an earlier split.

The counts come from the stored rows alone, so they suit a data set of any format.
"""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from coarsen.cleaning.duplicates import ORIGINAL, Keys, Originals, Words, keys_of
from coarsen.core.messages import Messages
from coarsen.core.ragged import offsets_of, rows_of, strings
from coarsen.pipeline.building.splitting import Duplicates, text_hashes
from coarsen.store.columns import as_numpy, dialogue_offsets, joined, lengths_of
from coarsen.store.layout import SPLITS
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot, damaged

_ROWS_A_BATCH = 30_000
_COMPARED = ("text", "speaker", "role", "reasoning", "tool_calls", "tools")


class Leaks(NamedTuple):
    """For validation, the dialogues that repeat one of train; for test, one of either."""

    copies: dict[str, int]
    """With the same text, whatever its case and spacing."""
    near_copies: dict[str, int]
    """By the measure of `--dedup near`."""
    prompts: dict[str, int]


def count_leaks(snapshot: Snapshot[Manifest]) -> Leaks:
    same, earlier, near = Duplicates(), Originals("near"), dict.fromkeys(SPLITS[1:], 0)
    with snapshot.reading():
        for split in SPLITS if snapshot.manifest.parts(*near) else ():
            held = []  # A split's own dialogues are not earlier than it.
            for rows in _read_split(snapshot, split):
                messages = _as_messages(rows)
                same.add(split, text_hashes(messages, None))
                keys = _make_keys(rows, messages)
                if split in near:
                    near[split] += int((earlier.find(keys) != ORIGINAL).sum())
                    held.append(keys)
                else:
                    earlier.remember(keys)
            for keys in held if split != SPLITS[-1] else ():
                earlier.remember(keys)
    return Leaks(same.crossing(), near, same.shared_prompts())


def _read_split(snapshot: Snapshot[Manifest], split: str) -> Iterator[pa.RecordBatch]:
    for paths, _ in snapshot.manifest.parts(split):
        path = snapshot.path(paths.parquet)
        try:
            with path.open("rb") as file:
                yield from filter(len, _read_whole_dialogues(pq.ParquetFile(file)))
        except (pa.ArrowException, OSError) as error:
            raise damaged(snapshot.label_of(paths.parquet), error) from error


def _read_whole_dialogues(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    """Yield batches of rows, each of which ends where a dialogue does."""
    rest: list[pa.RecordBatch] = []
    names = [n for n in ("utterance", "tokens", *_COMPARED) if n in file.schema_arrow.names]
    for batch in file.iter_batches(_ROWS_A_BATCH, columns=names):
        rows = joined([*rest, batch])
        last = dialogue_offsets(rows)[-2]
        yield rows[:last]
        rest = [rows[last:]]
    yield from rest


def _as_messages(rows: pa.RecordBatch) -> Messages:
    columns = {name: rows[name] for name in _COMPARED if name in rows.schema.names}
    return Messages.of(columns | {"dialogue_id": rows_of(dialogue_offsets(rows))})


def _make_keys(rows: pa.RecordBatch, messages: Messages) -> Keys:
    tokens = rows["tokens"].flatten().dictionary_encode()
    spellings, ids = strings(tokens.dictionary.to_pylist()), as_numpy(tokens.indices)
    words = Words(spellings, ids, offsets_of(lengths_of(rows["tokens"])), messages.offsets)
    return keys_of("near", words, messages)
