"""What a data set holds, in figures."""

from pathlib import Path

from duckdb import DuckDBPyConnection
from msgspec import Struct

from coarsen.analysis.information import Information, information, own_tokens
from coarsen.analysis.lengths import Lengths, lengths
from coarsen.analysis.views import opened
from coarsen.core.paths import StrPath
from coarsen.store import layout
from coarsen.store.manifest import Part, read_manifest

# For each ranking, its stream and the ending of its tokens.
RANKINGS = {
    "activities": (layout.ACTIVITY_ENTITY, "_activity"),
    "entities": (layout.ACTIVITY_ENTITY, "_entity"),
    "nouns": (layout.NOUN, ""),
}


class Size(Struct, frozen=True):
    dialogues: int
    utterances: int
    tokens: dict[str, int]
    """By stream, without markers."""
    unknown_rate: dict[str, float | None]


class Frequency(Struct, frozen=True):
    token: str
    utterances: int
    share: float
    """Of all utterances."""


class Stats(Struct, frozen=True):
    """The figures of all splits together, but for `splits` and `information`."""

    corpus: str
    fingerprint: str
    total: Size
    splits: dict[str, Size]
    vocabularies: dict[str, int]
    lengths: dict[str, Lengths]
    tenses: list[Frequency]
    command_share: float | None
    """None without the activity-entity stream."""
    top: dict[str, list[Frequency]]
    """The most frequent activities, entities and nouns, where there is a stream for them."""
    information: dict[str, Information]


def stats(folder: StrPath, *, top: int = 10) -> Stats:
    """Measure a data set. Each ranking has `top` tokens, with ties in the order of spelling."""
    manifest = read_manifest(folder)
    with opened(folder) as connection:
        [(command_share,)] = connection.sql(
            "SELECT count(*) FILTER (has_command) / nullif(count(has_command), 0) FROM utterances"
        ).fetchall()
        total = _size(manifest.total())
        return Stats(
            corpus=manifest.corpus.name,
            fingerprint=manifest.fingerprint,
            total=total,
            splits={split: _size(manifest.total(split)) for split in layout.SPLITS},
            vocabularies={stream: manifest.vocabularies[stream] for stream in manifest.streams},
            lengths=lengths(connection),
            tenses=_ranked(connection, "[tense]", total),
            command_share=command_share,
            top={
                name: _ranked(connection, tokens_of(name), total, top)
                for name, (stream, _) in RANKINGS.items()
                if stream in manifest.streams
            },
            information={
                stream: information(connection, Path(folder), manifest, stream)
                for stream in manifest.streams
            },
        )


def tokens_of(ranking: str) -> str:
    """SQL for the list of an utterance's activities, entities or nouns."""
    stream, ending = RANKINGS[ranking]
    return f"[t FOR t IN {stream} IF ends_with(t, '{ending}') AND t NOT IN {own_tokens(stream)}]"


def _size(counts: Part) -> Size:
    rates = {s: counts.unknown[s] / n if n else None for s, n in counts.tokens.items()}
    return Size(counts.dialogues, counts.utterances, counts.tokens, rates)


def _ranked(
    connection: DuckDBPyConnection, tokens: str, total: Size, limit: int | None = None
) -> list[Frequency]:
    ranking = f"""
        SELECT token, count(*) AS n FROM (SELECT unnest({tokens}) AS token FROM utterances)
        GROUP BY token ORDER BY n DESC, token LIMIT ?
    """
    rows = connection.execute(ranking, [limit]).fetchall()
    return [Frequency(token, count, count / total.utterances) for token, count in rows]
