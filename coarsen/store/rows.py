"""Read a data set's Parquet files, after checking that they are the ones its manifest lists."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.core.messages import ASSISTANT, Messages
from coarsen.store.layout import PartPaths, vocabulary_path
from coarsen.store.manifest import Manifest, Part
from coarsen.store.schema import stored_names
from coarsen.store.snapshot import Snapshot, damaged

_ROWS_AT_ONCE = 16_384


def check_row_count(snapshot: Snapshot[Manifest], name: str, expected: int) -> Path:
    """Give a Parquet file's path, unless it has other rows. Only its footer is read."""
    path = snapshot.path(name)
    try:
        with path.open("rb") as file:
            count = pq.read_metadata(file).num_rows
    except (OSError, ValueError, pa.ArrowException) as error:
        raise damaged(path, error) from error
    if count != expected:
        raise damaged(
            snapshot.label_of(name), f"it holds {count:,} rows, and the manifest says {expected:,}"
        )
    return path


def read_rows(
    snapshot: Snapshot[Manifest], part: tuple[PartPaths, Part], columns: Sequence[str]
) -> Iterator[pa.RecordBatch]:
    """Read these columns of a whole part in batches. One that the format lacks is all null."""
    paths, counts = part
    with snapshot.reading():
        snapshot.check_hash(paths.parquet)
        path = check_row_count(snapshot, paths.parquet, counts.utterances)
        try:
            with path.open("rb") as file:
                parquet = pq.ParquetFile(file)
                snapshot.check_unchanged()
                stored = [name for name in columns if name in parquet.schema_arrow.names]
                for batch in parquet.iter_batches(_ROWS_AT_ONCE, columns=stored, use_threads=False):
                    nulls = pa.nulls(len(batch))
                    yield pa.record_batch(
                        {name: batch[name] if name in stored else nulls for name in columns}
                    )
        except (OSError, ValueError, pa.ArrowException) as error:
            raise damaged(path, error) from error


def read_messages(
    snapshot: Snapshot[Manifest], part: tuple[PartPaths, Part], plan: str | None = None
) -> Iterator[Messages]:
    """Read a part of any format as batches of whole dialogues, with the stream `plan` beside."""
    manifest = snapshot.manifest
    names = stored_names(manifest.streams, manifest.kept_columns, manifest.format_version)
    names |= {"plan": plan} if plan else {}
    unfinished: list[Messages] = []
    for batch in read_rows(snapshot, part, list(names.values())):
        read = Messages.of(dict(zip(names, batch.columns, strict=True)))
        messages = Messages.concat([*unfinished, read])
        last = int(messages.offsets[-2])
        unfinished = [messages.slice(last, len(messages))]
        if last:
            yield messages.slice(0, last)
    yield from unfinished


def are_bad_replies(roles: pa.Array, weights: pa.Array) -> pa.Array:
    return pc.and_(pc.less_equal(weights, 0), pc.equal(roles, ASSISTANT))


def find_bad_dialogues(
    snapshot: Snapshot[Manifest], part: tuple[PartPaths, Part]
) -> dict[int, int]:
    """Map the place in this part of each dialogue with a reply of weight 0 to its id.

    A form with no loss mask must leave them out.
    """
    if not part[1].bad_replies:
        return {}
    weight = stored_names(snapshot.manifest.streams, snapshot.manifest.kept_columns)["weight"]
    batches = read_rows(snapshot, part, ["dialogue_id", "role", weight])
    ids, roles, weights = (each.combine_chunks() for each in pa.Table.from_batches(batches).columns)
    bad = ids.filter(are_bad_replies(roles, weights)).unique()
    return dict(zip(pc.index_in(bad, ids.unique()).to_pylist(), bad.to_pylist(), strict=True))


def read_tokens(snapshot: Snapshot[Manifest], stream: str) -> tuple[str, ...]:
    """Read a vocabulary's tokens. It is small, and one from another build would misspell all."""
    with snapshot.reading():
        path = snapshot.check_hash(vocabulary_path(stream))
        with path.open("rb") as file:
            table = pq.ParquetFile(file).read(["token"], use_threads=False)
    return tuple(table["token"].to_pylist())
