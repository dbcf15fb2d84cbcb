"""The tokens, tenses and authors that the most messages have."""

from typing import NamedTuple

from duckdb import DuckDBPyConnection
from msgspec import Struct

from coarsen.analysis.views import quote
from coarsen.store.layout import ACTIVITY_ENTITY, NOUN
from coarsen.store.manifest import Manifest, Stream

# Their names, and the stream and ending of their tokens. Any other stream is ranked whole.
_BUILT_IN = {
    "activities": (ACTIVITY_ENTITY, "_activity"),
    "entities": (ACTIVITY_ENTITY, "_entity"),
    "nouns": (NOUN, ""),
}


class Frequency(Struct, frozen=True):
    token: str
    utterances: int
    """One that several reply chains share counts once."""
    share: float
    """Of all utterances, counted in the same way."""


class Ranking(NamedTuple):
    name: str
    stream: Stream
    ending: str = ""

    def select(self, view: str) -> str:
        """Select `dialogue_id`, `turn` and `token`, once for each utterance that has the token."""
        own = ", ".join("'" + token.replace("'", "''") + "'" for token in self.stream.own_tokens)
        return f"""
            FROM (
                SELECT dialogue_id, turn, unnest(list_distinct({quote(self.stream.name)})) AS token
                FROM {view}
            ) WHERE ends_with(token, '{self.ending}') AND token NOT IN ({own or "''"})
        """


def list_rankings(manifest: Manifest) -> list[Ranking]:
    built_in = {stream.name: stream for stream in manifest.described if not stream.code}
    rankings = [
        Ranking(name, built_in[stream], ending)
        for name, (stream, ending) in _BUILT_IN.items()
        if stream in built_in
    ]
    ranked, names = {each.stream for each in rankings}, {each.name for each in rankings}
    return rankings + [
        Ranking(f"{stream.name} tokens" if stream.name in names else stream.name, stream)
        for stream in manifest.described[1:]
        if stream not in ranked
    ]


def rank(
    connection: DuckDBPyConnection, rows: str, messages: int, limit: int | None = None
) -> list[Frequency]:
    """Count the values of `token` in the query `rows`. Ties go by spelling."""
    query = f"""
        SELECT token, count(*) AS n FROM ({rows}) WHERE token IS NOT NULL
        GROUP BY token ORDER BY n DESC, token LIMIT ?
    """
    found = connection.execute(query, [limit]).fetchall()
    return [Frequency(token, count, count / messages) for token, count in found]
