"""Rank the tokens, tenses and authors that the most messages have."""

from collections import defaultdict
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection
from msgspec import Struct

from coarsen.analysis.views import has_topics, quote, select_repeats
from coarsen.annotation.topics import TOPIC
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
    """Of all the utterances that were ranked, counted in the same way."""


class Ranking(NamedTuple):
    name: str
    stream: Stream
    ending: str = ""

    def select_tokens(self) -> str:
        """Return the SQL for the list of an utterance's tokens that count, each once."""
        own = ", ".join("'" + token.replace("'", "''") + "'" for token in self.stream.own_tokens)
        counts = f"""ends_with(_t, '{self.ending}') AND _t NOT IN ({own or "''"})"""
        return f"[_t FOR _t IN list_distinct({quote(self.stream.name)}) IF {counts}]"


def list_rankings(manifest: Manifest) -> list[Ranking]:
    """List what is ranked. Topics are not, since they are counted by dialogue."""
    streams = [s for s in manifest.described[1:] if s.name != TOPIC or not has_topics(manifest)]
    built_in = {stream.name: stream for stream in streams if not stream.code}
    rankings = [
        Ranking(name, built_in[stream], ending)
        for name, (stream, ending) in _BUILT_IN.items()
        if stream in built_in
    ]
    ranked, names = {each.stream for each in rankings}, {each.name for each in rankings}
    return rankings + [
        Ranking(f"{stream.name} tokens" if stream.name in names else stream.name, stream)
        for stream in streams
        if stream not in ranked
    ]


def define_messages(connection: DuckDBPyConnection, manifest: Manifest) -> int:
    """Make the view `messages`, which has each utterance that chains share once, and count it."""
    connection.execute(f"CREATE TABLE repeats AS {select_repeats(manifest)}")
    [(repeats,)] = connection.execute("SELECT count(*) FROM repeats").fetchall()
    join = "ANTI JOIN repeats USING (dialogue_id, utterance)" if repeats else ""
    connection.execute(f"CREATE VIEW messages AS FROM utterances {join}")
    return manifest.total().utterances - int(repeats)


def rank(connection: DuckDBPyConnection, tokens: str, top: int | None = None) -> list[Frequency]:
    """Count the messages that have each value of the SQL list `tokens`. Ties go by spelling."""
    return rank_apart(connection, tokens, "0", "messages", top).get(0, [])


def rank_apart(
    connection: DuckDBPyConnection, tokens: str, key: str, rows: str, top: int | None
) -> dict[Any, list[Frequency]]:
    """Rank as `rank` does, but among `rows`, and apart for each value of `key`."""
    sizes = dict(connection.sql(f"SELECT {key}, count(*) FROM {rows} GROUP BY 1").fetchall())
    query = f"""
        SELECT part, token, count(*) AS n
        FROM (SELECT {key} AS part, unnest({tokens}) AS token FROM {rows})
        WHERE token IS NOT NULL GROUP BY part, token
        QUALIFY coalesce(row_number() OVER (PARTITION BY part ORDER BY n DESC, token) <= ?, true)
        ORDER BY n DESC, token
    """
    ranked = defaultdict(list)
    for part, token, count in connection.execute(query, [top]).fetchall():
        ranked[part].append(Frequency(token, count, count / sizes[part]))
    return dict(ranked)
