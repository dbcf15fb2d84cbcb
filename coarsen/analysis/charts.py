"""What the page draws beside the statistics."""

from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from coarsen.analysis.excerpts import Excerpt, read_excerpt
from coarsen.analysis.rankings import Ranking
from coarsen.store.manifest import Manifest

_CURVE_POINTS = 80


class Coverage(NamedTuple):
    """The share of the training split's tokens that its most frequent words account for."""

    words: int
    share: float


def measure_coverage(connection: DuckDBPyConnection) -> list[Coverage]:
    """Give points evenly spaced on a logarithmic axis, from one word to all of them."""
    counts = connection.sql("""
        SELECT count(*) AS n
        FROM (SELECT unnest(tokens) AS token FROM utterances WHERE split = 'train')
        GROUP BY token ORDER BY n DESC
    """).fetchnumpy()["n"]
    if not len(counts):
        return []
    shares = np.cumsum(counts) / counts.sum()
    sizes = np.unique(np.geomspace(1, len(counts), _CURVE_POINTS).round().astype(int))
    return [Coverage(size, float(shares[size - 1])) for size in sizes.tolist()]


def count_successions(
    connection: DuckDBPyConnection, ranking: Ranking, tokens: list[str]
) -> list[list[int]]:
    """Count the turns with the row's token that are followed by a turn with the column's."""
    turns, replies = (
        f"SELECT DISTINCT * FROM ({ranking.select(view)}) WHERE token IN $tokens"
        for view in ("utterances", "messages")
    )
    query = f"""
        SELECT earlier.token, reply.token, count(*) FROM ({turns}) earlier JOIN ({replies}) reply
            ON reply.dialogue_id = earlier.dialogue_id AND reply.turn = earlier.turn + 1
        GROUP BY ALL
    """
    counts = {(a, b): n for a, b, n in connection.execute(query, {"tokens": tokens}).fetchall()}
    return [[counts.get((earlier, reply), 0) for reply in tokens] for earlier in tokens]


def choose_samples(connection: DuckDBPyConnection, manifest: Manifest, count: int) -> list[Excerpt]:
    """Choose the first exchanges of a readable length, or else the shortest."""
    query = """
        SELECT dialogue_id FROM dialogues ANTI JOIN repeats USING (dialogue_id)
        ORDER BY NOT (turns > 1 AND utterances <= 5 AND tokens BETWEEN 15 AND 45),
            greatest(tokens, 45), dialogue_id
        LIMIT ?
    """
    found = connection.execute(query, [count]).fetchall()
    return [read_excerpt(connection, manifest, dialogue_id) for (dialogue_id,) in found]
