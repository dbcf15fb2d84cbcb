"""The columns of format version 1's Parquet files."""

from collections.abc import Iterable

import pyarrow as pa

from coarsen.store.layout import WORDS

VOCABULARY_SCHEMA = pa.schema(
    {"id": pa.int32(), "token": pa.string(), "count": pa.int64(), "dialogues": pa.int64()}
)


def utterance_schema(streams: Iterable[str]) -> pa.Schema:
    """One row an utterance. `has_command` is null without the activity-entity stream."""
    coarse = [stream for stream in streams if stream != WORDS]
    return pa.schema(
        {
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
    )
