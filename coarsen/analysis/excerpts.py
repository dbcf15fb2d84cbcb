"""Read one dialogue for display, with each coarse token on the words that gave it.

A dialogue may have millions of words. The query cuts it, so that only what is shown is fetched.
"""

from bisect import bisect_right
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from coarsen.analysis.views import quote, select_utterances
from coarsen.core.errors import CoarsenError
from coarsen.store.layout import SPLITS, PartPaths
from coarsen.store.manifest import Manifest

_MOST_UTTERANCES = 500
_MOST_WORDS = 50_000
"""Shared evenly among the utterances that are shown, up to `_MOST_WORDS_EACH`."""
_MOST_WORDS_EACH = 5_000
_LETTERS_A_WORD, _LONGEST_TOKEN = 20, 500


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
    parts = _find_parts(connection, manifest, dialogue_id)
    rows = f"FROM ({select_utterances(manifest, parts)}) WHERE dialogue_id = {int(dialogue_id)}"
    place = f"SELECT min(split), min(source), min(record), count(*) {rows}"
    [(split, source, record, count)] = connection.execute(place).fetchall()
    if not count:
        raise _no_such_dialogue(connection, manifest, dialogue_id)
    streams = manifest.streams[1:]
    words = min(_MOST_WORDS_EACH, _MOST_WORDS // min(count, _MOST_UTTERANCES))
    query = f"{_select_start(streams, words)} {rows} AND utterance < {_MOST_UTTERANCES}"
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


def _select_start(streams: tuple[str, ...], words: int) -> str:
    """Select the arguments of `_align`, with every list and text cut to about this many words."""
    letters, sequences = words * _LETTERS_A_WORD, list(map(quote, streams))
    sources = [f"[_at[:{words}] FOR _at IN {quote(f'{s}_source')}[:{words}]]" for s in streams]
    longest = ", ".join(f"len({column})" for column in ["tokens", *sequences])
    return f"""
        SELECT turn, speaker, [author, role, strftime(time, '%Y-%m-%d %H:%M:%S')],
            text[:{letters}], tokens[:{words}], tags[:{words}],
            [{", ".join(f"{column}[:{words}]" for column in sequences)}], [{", ".join(sources)}],
            len(tokens), greatest({longest}) > {words} OR length(text) > {letters}
    """


def _align(streams: tuple[str, ...], *row: Any) -> Utterance:
    turn, speaker, about, text, tokens, tags, sequences, sources, word_count, is_cut = row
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
    return Utterance(turn, speaker, about, text, words, coarse, [*sourceless], word_count, is_cut)


def _shorten(token: str) -> str:
    return token if len(token) <= _LONGEST_TOKEN else token[:_LONGEST_TOKEN] + "…"
