"""The files of `history/`, which only an append reads.

`sources.parquet` tells the files that went in by their content. `part-*.parquet` have the single
messages that were joined, and `dialogues.parquet` says what has become of each of their dialogues.

What `--filter` or `--exclude` refuses must not be shared with the folder, yet its dialogue may pass
once it has grown. So with those the messages' files are *sealed*: encrypted by AES-SIV, which gives
the same bytes each time, under a key that is not in the data set.
"""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from coarsen.core.messages import Messages
from coarsen.files.folders import replacing
from coarsen.store.layout import HISTORY, HISTORY_DIALOGUES, HISTORY_SOURCES, SEALED
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot

SCHEMAS = {
    HISTORY_SOURCES: pa.schema(
        {
            "name": pa.string(),
            "sha256": pa.string(),  # Of its content, which may have been compressed.
            "size": pa.int64(),  # -1 if it cannot grow. Null for an input of format 1 or 2.
        }
    ),
    HISTORY_DIALOGUES: pa.schema(
        {
            "split": pa.int8(),
            "unit": pa.int64(),
            "position": pa.int64(),  # Of its last message.
            "dialogue_id": pa.int64(),  # -1 for a copy, which has the next two.
            "duplicate_of": pa.int64(),
            "keys": pa.large_binary(),
            "source": pa.string(),
            "record": pa.int64(),
        }
    ),
}


def list_message_files(manifest: Manifest) -> list[str]:
    return sorted(n for n in manifest.files if n.startswith(f"{HISTORY}/") and n not in SCHEMAS)


def is_sealed(manifest: Manifest) -> bool:
    return any(name.endswith(SEALED) for name in list_message_files(manifest))


def has_history(data_set: Snapshot[Manifest]) -> bool:
    """Tell whether the folder is there. A user may have deleted it, to share the data set."""
    is_listed = HISTORY_SOURCES in data_set.manifest.files
    return is_listed and data_set.folder.size(HISTORY_SOURCES) is not None


def read_table(data_set: Snapshot[Manifest] | None, name: str) -> pa.Table:
    """Read the sources or the dialogues. A data set without that file has none."""
    if data_set is None or name not in data_set.manifest.files:
        return SCHEMAS[name].empty_table()
    with data_set.reading(), data_set.check_hash(name).open("rb") as file:
        return pq.ParquetFile(file).read(use_threads=False).cast(SCHEMAS[name])


def _open_messages(path: Path, seal: bytes) -> IO[bytes]:
    return BytesIO(AESSIV(seal).decrypt(path.read_bytes(), None)) if seal else path.open("rb")


def read_old_messages(path: Path, seal: bytes, columns: Sequence[str] | None = None) -> Messages:
    """Read these columns, or all. A file leaves out those that would be all null."""
    with _open_messages(path, seal) as file:
        parquet = pq.ParquetFile(file)
        names = [name for name in parquet.schema_arrow.names if not columns or name in columns]
        table = parquet.read(names, use_threads=False)
    return Messages.of({name: table[name].combine_chunks() for name in names})


def read_bounds(path: Path, seal: bytes) -> tuple[int, int]:
    """Return the lowest and the highest unit in a file of messages, from its footer."""
    with _open_messages(path, seal) as file:
        footer = pq.read_metadata(file)
    column = footer.schema.names.index("unit")
    groups = [footer.row_group(n).column(column).statistics for n in range(footer.num_row_groups)]
    return min(each.min for each in groups), max(each.max for each in groups)


def write_table(table: pa.Table, path: Path, seal: bytes = b"") -> None:
    """Write a file whose bytes follow from its rows, however they were put together."""
    rising = [name for name in ("position", "unit", "record") if name in table.schema.names]
    few = [name for name in ("source", "joining", "left_out", "log") if name in table.schema.names]
    pq.write_table(
        table.combine_chunks(),
        plain := BytesIO(),
        compression="zstd",
        compression_level=1,
        use_dictionary=few,
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED") or None,
        write_statistics=rising,
        store_schema=False,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(
            AESSIV(seal).encrypt(plain.getvalue(), None) if seal else plain.getvalue()
        )
