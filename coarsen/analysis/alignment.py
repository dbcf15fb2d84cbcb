"""One dialogue, with each coarse token beside the words that gave it."""

import shutil
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from coarsen.analysis.information import own_tokens
from coarsen.analysis.views import opened
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.printing import GAP, Lines, padded, width
from coarsen.core.terminal import visible
from coarsen.store import layout


class Word(NamedTuple):
    token: str
    tag: str
    gave: dict[str, list[str]]
    """By stream, the coarse tokens that point back to this word."""


class Utterance(NamedTuple):
    turn: int
    speaker: int
    text: str
    words: list[Word]
    coarse: dict[str, list[str]]
    """The whole sequences, by stream."""

    @property
    def sourceless(self) -> list[str]:
        """The coarse tokens that point to no word, such as the tense."""
        own = [
            t for stream, tokens in self.coarse.items() for t in tokens if t in own_tokens(stream)
        ]
        return list(dict.fromkeys(own))


class AlignedDialogue(NamedTuple):
    id: int
    split: str
    source: str
    record: int
    utterances: list[Utterance]


def show(folder: StrPath, dialogue_id: int, *, columns: int | None = None) -> Lines:
    """A dialogue's words, tags and coarse tokens, wrapped to the terminal or to `columns`."""
    with opened(folder) as connection:
        dialogue = read_dialogue(connection, dialogue_id)
    place = f"{visible(dialogue.source)}, record {dialogue.record}"
    yield f"Dialogue {dialogue.id} ({dialogue.split}; {place})"
    for utterance in dialogue.utterances:
        yield ""
        yield from _lines(utterance, columns or shutil.get_terminal_size().columns)


def read_dialogue(connection: DuckDBPyConnection, dialogue_id: int) -> AlignedDialogue:
    found = connection.execute(
        "SELECT u FROM utterances u WHERE dialogue_id = ? ORDER BY utterance", [dialogue_id]
    )
    rows = [row for (row,) in found.fetchall()]
    if not rows:
        ids = connection.sql("SELECT min(dialogue_id), max(dialogue_id) FROM utterances")
        [(first, last)] = ids.fetchall()
        raise CoarsenError(
            f"There is no dialogue {dialogue_id}. Ids run from {first} to {last}, "
            "but for the records that the build left out."
        )
    split, source, record = (rows[0][column] for column in ("split", "source", "record"))
    return AlignedDialogue(dialogue_id, split, source, record, list(map(_utterance, rows)))


def _utterance(row: dict[str, Any]) -> Utterance:
    coarse = {
        stream: row[stream] for stream in (layout.NOUN, layout.ACTIVITY_ENTITY) if stream in row
    }
    words = [
        Word(token, tag, {stream: [] for stream in coarse})
        for token, tag in zip(row["tokens"], row["tags"], strict=True)
    ]
    for stream, sequence in coarse.items():
        for token, positions in zip(sequence, row[f"{stream}_source"], strict=True):
            for position in positions:
                words[position].gave[stream].append(token)
    return Utterance(row["turn"], row["speaker"], row["text"], words, coarse)


def _lines(utterance: Utterance, columns: int) -> Lines:
    yield f"Turn {utterance.turn}, speaker {utterance.speaker}: {visible(utterance.text)}"
    labels = _stack([layout.WORDS, "tags", *utterance.coarse])
    stacks = [_stack([w.token, w.tag, *map(" ".join, w.gave.values())]) for w in utterance.words]
    for index, run in enumerate(_wrapped(stacks, columns - width(GAP + labels[0]))):
        if index:
            yield ""
        for label, *cells in zip(labels, *run, strict=True):
            if any(map(str.strip, cells)):
                yield GAP.join(["", label, *cells]).rstrip()
    for sequence in utterance.coarse.values():
        yield f"{GAP}= {visible(' '.join(sequence))}"


def _stack(cells: list[str]) -> list[str]:
    """Cells of one width, to be printed one below another."""
    texts = list(map(visible, cells))
    widest = max(map(width, texts))
    return [padded(text, widest) for text in texts]


def _wrapped(stacks: list[list[str]], room: int) -> list[list[list[str]]]:
    runs: list[list[list[str]]] = []
    used = room
    for stack in stacks:
        needed = width(GAP + stack[0])
        if used + needed > room:
            runs.append([])
            used = 0
        runs[-1].append(stack)
        used += needed
    return runs
