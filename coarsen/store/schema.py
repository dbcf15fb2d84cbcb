"""The columns of the Parquet files, in each format."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from coarsen.core.messages import COLUMNS, KEPT, STORED, column_named
from coarsen.store.layout import FORMAT_VERSION, WORDS
from coarsen.store.manifest import Manifest

VOCABULARY_SCHEMA = pa.schema(
    {"id": pa.int32(), "token": pa.string(), "count": pa.int64(), "dialogues": pa.int64()}
)
_FORMAT_OF_KEEP = 2


def stored_names(
    streams: Iterable[str], kept: Sequence[str], version: int = FORMAT_VERSION
) -> dict[str, str]:
    """Map each column of `Messages` that a format stores to its name in Parquet, in their order.

    A user's field or scheme keeps its name when a later format wants it too. The format's own
    column then opens with `message_`.
    """
    taken = {name.lower() for name in (*streams, *kept)}
    names: dict[str, str] = {}
    for added in range(1, version + 1):
        for column in (column for column in STORED if column.since == added):
            name = column.name
            while added > _FORMAT_OF_KEEP and name in taken:
                name = f"message_{name}"
            names[column.name] = name
        if added == _FORMAT_OF_KEEP:
            names |= {KEPT + name: name for name in kept}
    return names


def utterance_schema(
    streams: Sequence[str], kept: Sequence[str] = (), version: int = FORMAT_VERSION
) -> pa.Schema:
    """Return the columns of a format's rows. `has_command` is null without activity-entity."""
    coarse = [stream for stream in streams if stream != WORDS]
    annotation = {
        "tokens": pa.list_(pa.string()),
        "tags": pa.list_(pa.string()),
        **{stream: pa.list_(pa.string()) for stream in coarse},
        **{f"{stream}_source": pa.list_(pa.list_(pa.int32())) for stream in coarse},
        "tense": pa.string(),
        "has_command": pa.bool_(),
    }
    names = stored_names(streams, kept, version)
    fields = [(stored, column_named(name).type) for name, stored in names.items()]
    after_text = list(COLUMNS).index("text") + 1
    return pa.schema([*fields[:after_text], *annotation.items(), *fields[after_text:]])


def schema_of(manifest: Manifest) -> pa.Schema:
    """Return the columns that this data set's files have, in its own format."""
    return utterance_schema(manifest.streams, manifest.kept_columns, manifest.format_version)
