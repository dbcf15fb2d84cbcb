"""Print one dialogue, with each coarse token below the words that gave it."""

import shutil

from coarsen.analysis.excerpts import Utterance, read_excerpt
from coarsen.analysis.views import open_views
from coarsen.core.paths import StrPath
from coarsen.core.printing import GAP, Lines, padded, width
from coarsen.core.terminal import visible
from coarsen.store.layout import WORDS
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import open_data_set

_REMEDY = "`coarsen sql` gives the rest."


def show(folder: StrPath, dialogue_id: int, *, columns: int | None = None) -> Lines:
    """Lay out a dialogue's words, tags and coarse tokens, as wide as the terminal or `columns`."""
    snapshot = open_data_set(folder)
    with open_views(snapshot) as connection:
        dialogue = read_excerpt(connection, snapshot.manifest, dialogue_id)
    place = f"{visible(dialogue.source)}, record {dialogue.record}"
    yield f"Dialogue {dialogue.id} ({dialogue.split}; {place})"
    for utterance in dialogue.utterances:
        yield ""
        yield _heading(utterance)
        yield from _lay_out_words(utterance, columns or shutil.get_terminal_size().columns)
        yield from _list_sequences(utterance, snapshot.manifest)
        if utterance.is_shortened:
            part = f"{len(utterance.words):,} of {utterance.word_count:,} words"
            yield f"{GAP}Shortened to the start of its text and tokens ({part}). {_REMEDY}"
    if (shown := len(dialogue.utterances)) < dialogue.utterance_count:
        yield ""
        yield f"Shortened to {shown:,} of {dialogue.utterance_count:,} utterances. {_REMEDY}"


def _heading(utterance: Utterance) -> str:
    about = f" ({', '.join(utterance.about)})" if utterance.about else ""
    return visible(f"Turn {utterance.turn}, speaker {utterance.speaker}{about}: {utterance.text}")


def _lay_out_words(utterance: Utterance, columns: int) -> Lines:
    labels = _stack([WORDS, "tags", *utterance.coarse])
    stacks = [_stack([w.token, w.tag, *map(" ".join, w.gave.values())]) for w in utterance.words]
    for index, run in enumerate(_wrap(stacks, columns - width(GAP + labels[0]))):
        if index:
            yield ""
        for label, *cells in zip(labels, *run, strict=True):
            if any(map(str.strip, cells)):
                yield GAP.join(["", label, *cells]).rstrip()


def _list_sequences(utterance: Utterance, manifest: Manifest) -> Lines:
    """A user's sequence is named, since it may be empty or have no row above it."""
    for stream, sequence in utterance.coarse.items():
        name = [f"({stream})"] if manifest.stream(stream).code else []
        yield visible(" ".join([f"{GAP}=", *sequence, *name]))


def _stack(cells: list[str]) -> list[str]:
    """Give cells one width, to be printed one below another."""
    texts = list(map(visible, cells))
    widest = max(map(width, texts))
    return [padded(text, widest) for text in texts]


def _wrap(stacks: list[list[str]], room: int) -> list[list[list[str]]]:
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
