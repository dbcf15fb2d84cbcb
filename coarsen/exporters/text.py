"""Parallel files with one dialogue a line, whole and cut into context and response."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from coarsen.core.corpora import Corpus
from coarsen.exporters.destination import Create
from coarsen.exporters.rows import dialogues
from coarsen.store import layout
from coarsen.store.manifest import Manifest


def file_names(split: str, stream: str) -> list[str]:
    return [f"{split}.{stream}{piece}.txt" for piece in ("", ".context", ".response")]


def write(folder: Path, manifest: Manifest, split: str, create: Create) -> dict[str, int]:
    files = [[create(name) for name in file_names(split, stream)] for stream in manifest.streams]
    columns = [layout.column_of(stream) for stream in manifest.streams]
    _, last_marker = manifest.corpus.closing(ends_turn=True, ends_dialogue=True)
    single_turns = 0
    for speakers, turns, texts in dialogues(folder, manifest, split, columns):
        cut = turns.index(turns[-1])
        single_turns += not cut
        for (whole, context, response), bodies in zip(files, texts, strict=True):
            marked = list(_marked(bodies, speakers, turns, manifest.corpus))
            whole.write(_line([*marked, last_marker]))
            if cut:
                context.write(_line(marked[:cut]))
                response.write(_line(marked[cut:]))
    return {"of one turn, left out of the context and response files": single_turns}


def _marked(
    bodies: Sequence[str], speakers: Sequence[int], turns: Sequence[int], corpus: Corpus
) -> Iterator[str]:
    """Utterances with markers. Like the authors' responses, the last lacks the final one."""
    following = [*turns[1:], turns[-1]]
    for body, speaker, turn, next_turn in zip(bodies, speakers, turns, following, strict=True):
        closing = corpus.closing(ends_turn=next_turn != turn, ends_dialogue=False)
        yield " ".join(filter(None, (*corpus.opening(speaker), body, *closing)))


def _line(pieces: list[str]) -> bytes:
    return (" ".join(pieces) + "\n").encode()
