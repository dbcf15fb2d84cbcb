"""Parallel files with one dialogue a line, whole and cut into context and response."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.corpora import Corpus, escape
from coarsen.exporters.common import WITH_BAD_REPLY, Create
from coarsen.store.columns import texts
from coarsen.store.layout import column_of
from coarsen.store.manifest import Manifest
from coarsen.store.rows import find_bad_dialogues, read_rows
from coarsen.store.snapshot import Snapshot

_PLACE = ["dialogue_id", "speaker", "turn"]


def file_names(split: str, stream: str) -> list[str]:
    return [f"{split}.{stream}{piece}.txt" for piece in ("", ".context", ".response")]


def write(snapshot: Snapshot[Manifest], split: str, create: Create) -> dict[str, int]:
    corpus, streams = snapshot.manifest.corpus, snapshot.manifest.streams
    files = [[create(name) for name in file_names(split, stream)] for stream in streams]
    _, last_marker = corpus.closing(ends_turn=True, ends_dialogue=True)
    parts = snapshot.manifest.parts(split)
    bad = {id_ for part in parts for id_ in find_bad_dialogues(snapshot, part).values()}
    single_turns = 0
    for dialogue_id, rows in groupby(_read_utterances(snapshot, split), key=itemgetter(0)):
        if dialogue_id in bad:
            continue
        _, speakers, turns, *by_stream = zip(*rows, strict=True)
        cut = turns.index(turns[-1])
        single_turns += not cut
        for (whole, context, response), bodies in zip(files, by_stream, strict=True):
            marked = list(_add_markers(bodies, speakers, turns, corpus))
            whole.write(_as_line([*marked, last_marker]))
            if cut:
                context.write(_as_line(marked[:cut]))
                response.write(_as_line(marked[cut:]))
    notes = {"of one turn, left out of the context and response files": single_turns}
    return notes | ({WITH_BAD_REPLY: len(bad)} if bad else {})


def _read_utterances(snapshot: Snapshot[Manifest], split: str) -> Iterator[tuple[Any, ...]]:
    """Read each utterance's place, and then its tokens of each stream as one text."""
    names = list(map(column_of, snapshot.manifest.streams))
    for part in snapshot.manifest.parts(split):
        for batch in read_rows(snapshot, part, [*_PLACE, *names]):
            columns = [*batch.select(_PLACE).columns, *(_join_tokens(batch[n]) for n in names)]
            yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _join_tokens(lists: pa.ListArray) -> pa.Array:
    tokens = lists.values.dictionary_encode()
    escaped = texts(map(escape, tokens.dictionary.to_pylist())).take(tokens.indices)
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, escaped), " ")


def _add_markers(
    bodies: Sequence[str], speakers: Sequence[int], turns: Sequence[int], corpus: Corpus
) -> Iterator[str]:
    """Mark each utterance. As in the MrRNN authors' responses, the last gets no final marker."""
    following = [*turns[1:], turns[-1]]
    for body, speaker, turn, next_turn in zip(bodies, speakers, turns, following, strict=True):
        closing = corpus.closing(ends_turn=next_turn != turn, ends_dialogue=False)
        yield " ".join(filter(None, (*corpus.opening(speaker), body, *closing)))


def _as_line(pieces: list[str]) -> bytes:
    return (" ".join(pieces) + "\n").encode()
