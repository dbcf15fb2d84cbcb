"""Read one dialogue for display, and print it with each coarse token below its words.

A dialogue may have millions of words. The query cuts it, so that only what is shown is fetched.
"""

import shutil
from bisect import bisect_right
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from coarsen.analysis.connection import open_views
from coarsen.analysis.views import quote, select_utterances
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.printing import GAP, Lines, padded, width
from coarsen.core.terminal import visible
from coarsen.store.layout import SPLITS, WORDS, PartPaths
from coarsen.store.manifest import Manifest
from coarsen.store.schema import stored_names
from coarsen.store.snapshot import open_data_set

_MOST_UTTERANCES = 500
_MOST_WORDS = 50_000
"""Shared evenly among the utterances that are shown, up to `_MOST_WORDS_EACH`."""
_MOST_WORDS_EACH = 5_000
_LETTERS_A_WORD, _LONGEST_TOKEN = 20, 500
_REMEDY = "`coarsen sql` gives the rest."
_BESIDE_TEXT = ("tools", "reasoning", "tool_calls", "tool_call_id")


class Word(NamedTuple):
    token: str
    tag: str
    gave: dict[str, list[str]]
    """By stream, the coarse tokens that point back to this word."""


class Utterance(NamedTuple):
    turn: int
    speaker: int
    about: list[str]
    """Those of its author, role and time that the input gave."""
    text: str
    beside_text: dict[str, str]
    """Those of its tools, reasoning and calls that the input gave."""
    words: list[Word]
    coarse: dict[str, list[str]]
    """The sequences, by stream."""
    sourceless: list[str]
    """The coarse tokens that point to no word, such as the tense."""
    word_count: int
    is_shortened: bool


class Excerpt(NamedTuple):
    id: int
    split: str
    source: str
    record: int
    utterances: list[Utterance]
    utterance_count: int


def read_excerpt(connection: DuckDBPyConnection, manifest: Manifest, dialogue_id: int) -> Excerpt:
    """Read a dialogue, or the start of a huge one."""
    parts = _find_parts(connection, manifest, dialogue_id)
    rows = f"FROM ({select_utterances(manifest, parts)}) WHERE dialogue_id = {int(dialogue_id)}"
    place = f"SELECT min(split), min(source), min(record), count(*) {rows}"
    [(split, source, record, count)] = connection.execute(place).fetchall()
    if not count:
        raise _no_such_dialogue(connection, manifest, dialogue_id)
    streams = manifest.streams[1:]
    words = min(_MOST_WORDS_EACH, _MOST_WORDS // min(count, _MOST_UTTERANCES))
    query = f"{_select_start(manifest, words)} {rows} AND utterance < {_MOST_UTTERANCES}"
    found = connection.execute(f"{query} ORDER BY utterance").fetchall()
    utterances = [_align(streams, *row) for row in found]
    return Excerpt(dialogue_id, split, source, record, utterances, count)


def _find_parts(
    connection: DuckDBPyConnection, manifest: Manifest, dialogue_id: int
) -> list[PartPaths]:
    """Find each split's one part that could hold it. Ids rise, so few parts need be opened."""

    def first_id(part: PartPaths) -> int:
        query = f"SELECT dialogue_id FROM ({select_utterances(manifest, [part])}) LIMIT 1"
        return int(connection.execute(query).fetchall()[0][0])

    by_split = ([paths for paths, _ in manifest.parts(split)] for split in SPLITS)
    return [
        parts[bisect_right(parts, dialogue_id, lo=1, key=first_id) - 1]
        for parts in by_split
        if parts
    ]


def _no_such_dialogue(
    connection: DuckDBPyConnection, manifest: Manifest, dialogue_id: int
) -> CoarsenError:
    ends = [p for p, _ in manifest.parts() if p.number in (0, len(manifest.splits[p.split]) - 1)]
    query = f"SELECT min(dialogue_id), max(dialogue_id) FROM ({select_utterances(manifest, ends)})"
    [(first, last)] = connection.execute(query).fetchall()
    return CoarsenError(
        f"There is no dialogue {dialogue_id}. Ids run from {first} to {last}, "
        "but for the records that the build left out."
    )


def _select_start(manifest: Manifest, words: int) -> str:
    """Select the arguments of `_align`, with every list and text cut to about this many words."""
    streams, names = manifest.streams[1:], stored_names(manifest.streams, manifest.kept_columns)
    texts = [quote(names[name]) for name in ("text", *_BESIDE_TEXT)]
    letters, sequences = words * _LETTERS_A_WORD, list(map(quote, streams))
    sources = [f"[_at[:{words}] FOR _at IN {quote(f'{s}_source')}[:{words}]]" for s in streams]
    longest = ", ".join(f"len({column})" for column in ["tokens", *sequences])
    return f"""
        SELECT turn, speaker, [author, role, strftime(time, '%Y-%m-%d %H:%M:%S')],
            [{", ".join(f"{column}[:{letters}]" for column in texts)}],
            tokens[:{words}], tags[:{words}],
            [{", ".join(f"{column}[:{words}]" for column in sequences)}], [{", ".join(sources)}],
            len(tokens), greatest({longest}) > {words}
                OR greatest({", ".join(f"length({column})" for column in texts)}) > {letters}
    """


def _align(streams: tuple[str, ...], *row: Any) -> Utterance:
    turn, speaker, about, (text, *beside), tokens, tags, sequences, sources, word_count, is_cut = (
        row
    )
    words = [
        Word(_shorten(token), tag, {stream: [] for stream in streams})
        for token, tag in zip(tokens, tags, strict=True)
    ]
    coarse = {s: list(map(_shorten, found)) for s, found in zip(streams, sequences, strict=True)}
    sourceless: dict[str, None] = {}
    for stream, all_positions in zip(streams, sources, strict=True):
        for token, positions in zip(coarse[stream], all_positions, strict=True):
            if not positions:
                sourceless[token] = None
            for position in set(positions):
                if position < len(words):
                    words[position].gave[stream].append(token)
    about = [_shorten(value) for value in about if value]
    is_cut |= any(len(token) > _LONGEST_TOKEN for token in tokens)
    given = {name: value for name, value in zip(_BESIDE_TEXT, beside, strict=True) if value}
    return Utterance(
        turn, speaker, about, text, given, words, coarse, [*sourceless], word_count, is_cut
    )


def _shorten(token: str) -> str:
    return token if len(token) <= _LONGEST_TOKEN else token[:_LONGEST_TOKEN] + "…"


def show(folder: StrPath, dialogue_id: int, *, columns: int | None = None) -> Lines:
    """Lay out a dialogue's words, tags and coarse tokens, as wide as the terminal or `columns`."""
    snapshot = open_data_set(folder)
    with open_views(snapshot) as connection:
        dialogue = read_excerpt(connection, snapshot.manifest, dialogue_id)
    place = f"{visible(dialogue.source)}, record {dialogue.record}"
    yield f"Dialogue {dialogue.id} ({dialogue.split}; {place})"
    for utterance in dialogue.utterances:
        yield ""
        yield from _lay_out_message(utterance)
        yield from _lay_out_words(utterance, columns or shutil.get_terminal_size().columns)
        yield from _list_sequences(utterance, snapshot.manifest)
        if utterance.is_shortened:
            part = f"{len(utterance.words):,} of {utterance.word_count:,} words"
            yield f"{GAP}Shortened to the start of its text and tokens ({part}). {_REMEDY}"
    if (shown := len(dialogue.utterances)) < dialogue.utterance_count:
        yield ""
        yield f"Shortened to {shown:,} of {dialogue.utterance_count:,} utterances. {_REMEDY}"


def _lay_out_message(utterance: Utterance) -> Lines:
    about = f" ({', '.join(utterance.about)})" if utterance.about else ""
    heading = f"Turn {utterance.turn}, speaker {utterance.speaker}{about}"
    yield from _lay_out_text(heading, utterance.text)
    for name, text in utterance.beside_text.items():
        yield from _lay_out_text(GAP + name, text)


def _lay_out_text(label: str, text: str) -> Lines:
    """Print one line after its label, and several below it, behind a bar that keeps indents."""
    lines = text.replace("\r\n", "\n").split("\n")
    if len(lines) == 1:
        yield visible(f"{label}: {text}")
    else:
        yield visible(f"{label}:")
        yield from (f"{GAP}| {visible(line.expandtabs(4))}".rstrip() for line in lines)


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
    """List the whole sequences. A user's is named, since it may be empty or have no row above."""
    for stream, sequence in utterance.coarse.items():
        name = [] if manifest.stream(stream).own_tokens else [f"({stream})"]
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
