"""The columns of the Parquet files."""

from collections.abc import Iterable

import pyarrow as pa

from coarsen.store.layout import WORDS
from coarsen.store.manifest import Manifest

VOCABULARY_SCHEMA = pa.schema(
    {"id": pa.int32(), "token": pa.string(), "count": pa.int64(), "dialogues": pa.int64()}
)
DROPPED_SCHEMA = pa.schema(
    {"source": pa.string(), "record": pa.int64(), "reason": pa.string(), "duplicate_of": pa.int64()}
)
"""`duplicate_of` is the `dialogue_id` of the copy that stayed."""

DETAIL_COLUMNS = {
    "author": pa.string(),
    "role": pa.string(),
    "time": pa.timestamp("us", "UTC"),
    "message_id": pa.string(),
    "reply_to": pa.string(),
    "addressee": pa.string(),
}
"""What format 2 adds to the rows. They are null where the input does not say."""


def utterance_schema(streams: Iterable[str], kept: Iterable[str] = ()) -> pa.Schema:
    """One row an utterance. `has_command` is null without the activity-entity stream."""
    added = {**DETAIL_COLUMNS, **dict.fromkeys(kept, pa.string())}
    return pa.schema({**_first_columns(streams), **added})


def schema_of(manifest: Manifest) -> pa.Schema:
    """The columns that this data set's files have, in its own format."""
    if manifest.format_version == 1:
        return pa.schema(_first_columns(manifest.streams))
    return utterance_schema(manifest.streams, manifest.kept_columns)


def _first_columns(streams: Iterable[str]) -> dict[str, pa.DataType]:
    coarse = [stream for stream in streams if stream != WORDS]
    return {
        "dialogue_id": pa.int64(),
        "turn": pa.int32(),
        "utterance": pa.int32(),
        "speaker": pa.int32(),
        "text": pa.string(),
        "tokens": pa.list_(pa.string()),
        "tags": pa.list_(pa.string()),
        **{stream: pa.list_(pa.string()) for stream in coarse},
        **{f"{stream}_source": pa.list_(pa.list_(pa.int32())) for stream in coarse},
        "tense": pa.string(),
        "has_command": pa.bool_(),
        "source": pa.string(),
        "record": pa.int64(),
    }
