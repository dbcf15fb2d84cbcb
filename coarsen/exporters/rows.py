"""Reading a split's Parquet rows back as dialogues, a batch at a time."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.core.corpora import escape
from coarsen.store.manifest import Manifest
from coarsen.store.mapping import damaged

_ROWS_AT_ONCE = 16_384


class Columns(NamedTuple):
    """One dialogue. Each sequence has one entry an utterance."""

    speakers: Sequence[int]
    turns: Sequence[int]
    texts: list[Sequence[str]]
    """One for each column that was asked for. A list of tokens is given in the text form."""


def dialogues(folder: Path, manifest: Manifest, split: str, names: list[str]) -> Iterator[Columns]:
    for paths, _ in manifest.parts(split):
        rows = _rows(folder / paths.parquet, ["dialogue_id", "speaker", "turn", *names])
        for _, utterances in groupby(rows, key=itemgetter(0)):
            _, speakers, turns, *texts = zip(*utterances, strict=True)
            yield Columns(speakers, turns, list(texts))


def _rows(path: Path, names: list[str]) -> Iterator[tuple[int | str, ...]]:
    try:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(_ROWS_AT_ONCE, columns=names):
                columns = (_joined(c) if pa.types.is_list(c.type) else c for c in batch.columns)
                yield from zip(*(column.to_pylist() for column in columns), strict=True)
    except (OSError, ValueError, pa.ArrowException) as error:
        raise damaged(path, error) from error


def _joined(lists: pa.ListArray) -> pa.Array:
    tokens = lists.values.dictionary_encode()
    written = pa.array(map(escape, tokens.dictionary.to_pylist()), pa.string())
    return pc.binary_join(
        pa.ListArray.from_arrays(lists.offsets, written.take(tokens.indices)), " "
    )
