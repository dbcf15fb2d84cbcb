"""The thesis's corpus figures: tokens a dialogue, and bits a token under n-gram models."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from msgspec import Struct

from coarsen.core.ragged import Ints, rows_of
from coarsen.store import layout
from coarsen.store.manifest import Manifest
from coarsen.store.mapping import map_part
from coarsen.store.snapshot import Snapshot

_DIALOGUES_AT_ONCE = 20_000
_START = layout.PAD_ID
"""What a dialogue's first token follows. No message gives this id."""


class Information(Struct, frozen=True):
    """One stream of the training split. A figure is None if there is nothing to count."""

    tokens_per_dialogue: float | None
    """Without markers."""
    content_tokens_per_dialogue: float | None
    """Without the special tokens: markers, `<unk>`, tenses, `no_nouns` and the like."""
    unigram_bits: float | None
    """A content token, by maximum likelihood."""
    bigram_bits: float | None
    """Given the content token before it in the dialogue."""


def measure_information(
    connection: DuckDBPyConnection, snapshot: Snapshot[Manifest], stream: str
) -> Information:
    manifest = snapshot.manifest
    train = manifest.total("train")
    if not train.dialogues:
        return Information(None, None, None, None)
    special = [*layout.reserved_tokens(manifest.corpus), *manifest.stream(stream).own_tokens]
    ids = connection.execute(f"SELECT id FROM vocab_{stream} WHERE token IN ?", [special])
    _count_pairs(connection, _list_pairs(snapshot, stream, ids.fetchnumpy()["id"]))
    tokens, before, pairs = (
        _sum_pairs(connection, by) for by in ("token", "before", "before, token")
    )
    content = int(tokens.sum())
    return Information(
        tokens_per_dialogue=train.tokens[stream] / train.dialogues,
        content_tokens_per_dialogue=content / train.dialogues,
        unigram_bits=_entropy(tokens) if content else None,
        bigram_bits=_entropy(pairs) - _entropy(before) if content else None,
    )


def _list_pairs(snapshot: Snapshot[Manifest], stream: str, special: Ints) -> Iterator[pa.Table]:
    """Pair each content token with the one before it."""
    for paths, counts in snapshot.manifest.parts("train"):
        part = map_part(snapshot, paths, counts)
        offsets = np.take(part.offsets[stream], np.asarray(part.dialogues))
        for first in range(0, counts.dialogues, _DIALOGUES_AT_ONCE):
            bounds = offsets[first : first + _DIALOGUES_AT_ONCE + 1]
            ids = np.asarray(part.tokens[stream])[bounds[0] : bounds[-1]]
            is_content = ~np.isin(ids, special)
            tokens, dialogues = ids[is_content], rows_of(bounds)[is_content]
            before = np.where(np.diff(dialogues, prepend=-1), _START, np.roll(tokens, 1))
            yield pa.table({"before": before, "token": tokens})


def _count_pairs(connection: DuckDBPyConnection, blocks: Iterator[pa.Table]) -> None:
    connection.execute("CREATE OR REPLACE TABLE pairs (before INT, token INT, n BIGINT)")
    for block in blocks:
        counted = connection.from_arrow(block).aggregate("before, token, count(*)")
        counted.insert_into("pairs")


def _sum_pairs(connection: DuckDBPyConnection, by: str) -> Ints:
    # In order, so that the floating-point sums are the same on every run.
    counts = connection.sql(f"SELECT sum(n)::BIGINT AS n FROM pairs GROUP BY {by} ORDER BY 1")
    return np.asarray(counts.fetchnumpy()["n"])


def _entropy(counts: Ints) -> float:
    shares = counts / counts.sum()
    return float(np.sum(shares * np.log2(1 / shares)))
