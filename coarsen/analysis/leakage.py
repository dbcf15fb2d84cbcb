"""Count the dialogues of validation and test that are near copies of one in an earlier split.

The measure is that of `--dedup near`. It needs only the tokens, so it suits any data set.
"""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from coarsen.cleaning.duplicates import ORIGINAL, Keys, Originals, Words, keys_of_words
from coarsen.core.ragged import offsets_of, strings
from coarsen.store.columns import as_numpy, dialogue_offsets, joined, lengths_of
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot, damaged

_ROWS_A_BATCH = 30_000


def count_near_copies(snapshot: Snapshot[Manifest]) -> dict[str, int]:
    """For validation, the copies of a dialogue in train; for test, of one in either."""
    copies = {"validation": 0, "test": 0}
    if not snapshot.manifest.parts(*copies):
        return copies
    earlier = Originals("near")
    with snapshot.reading():
        for split, before in (("validation", "train"), ("test", "validation")):
            for keys in _keys_of(snapshot, before):
                earlier.remember(keys)
            for keys in _keys_of(snapshot, split):
                copies[split] += int((earlier.find(keys) != ORIGINAL).sum())
    return copies


def _keys_of(snapshot: Snapshot[Manifest], split: str) -> Iterator[Keys]:
    for paths, _ in snapshot.manifest.parts(split):
        path = snapshot.path(paths.parquet)
        try:
            with path.open("rb") as file:
                yield from map(_keys, _whole_dialogues(pq.ParquetFile(file)))
        except (pa.ArrowException, OSError) as error:
            raise damaged(snapshot.label_of(paths.parquet), error) from error


def _whole_dialogues(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    """Batches of rows, each of which ends where a dialogue does."""
    rest: list[pa.RecordBatch] = []
    columns = [name for name in ("utterance", "tokens", "role") if name in file.schema_arrow.names]
    for batch in file.iter_batches(_ROWS_A_BATCH, columns=columns):
        rows = joined([*rest, batch])
        last = dialogue_offsets(rows)[-2]
        yield rows[:last]
        rest = [rows[last:]]
    yield from rest


def _keys(rows: pa.RecordBatch) -> Keys:
    tokens, dialogues = rows["tokens"].flatten().dictionary_encode(), dialogue_offsets(rows)
    spellings, ids = strings(tokens.dictionary.to_pylist()), as_numpy(tokens.indices)
    words = Words(spellings, ids, offsets_of(lengths_of(rows["tokens"])), dialogues)
    roles = rows["role"].to_pylist() if "role" in rows.schema.names else []
    return keys_of_words("near", words, roles)
