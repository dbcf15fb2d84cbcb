"""What the page draws beside the statistics."""

from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from coarsen.analysis.alignment import AlignedDialogue, read_dialogue
from coarsen.analysis.statistics import tokens_of

_CURVE_POINTS = 80


class Coverage(NamedTuple):
    """The share of the training split's tokens that its most frequent words account for."""

    words: int
    share: float


def coverage(connection: DuckDBPyConnection) -> list[Coverage]:
    """Points evenly spaced on a logarithmic axis, from one word to all of them."""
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


def successions(connection: DuckDBPyConnection, activities: list[str]) -> list[list[int]]:
    """How many turns with the row's activity are followed by a turn with the column's."""
    query = f"""
        WITH turns AS (
            SELECT DISTINCT dialogue_id, turn, unnest({tokens_of("activities")}) AS activity
            FROM utterances
        ), chosen AS (FROM turns WHERE activity IN ?)
        SELECT said.activity, reply.activity, count(*)
        FROM chosen said JOIN chosen reply
            ON reply.dialogue_id = said.dialogue_id AND reply.turn = said.turn + 1
        GROUP BY ALL
    """
    counts = {(a, b): n for a, b, n in connection.execute(query, [activities]).fetchall()}
    return [[counts.get((said, reply), 0) for reply in activities] for said in activities]


def samples(connection: DuckDBPyConnection, count: int) -> list[AlignedDialogue]:
    """The first dialogues that are exchanges of a readable length, or else the shortest."""
    query = """
        SELECT dialogue_id FROM dialogues
        ORDER BY NOT (turns > 1 AND utterances <= 5 AND tokens BETWEEN 15 AND 45),
            greatest(tokens, 45), dialogue_id
        LIMIT ?
    """
    found = connection.execute(query, [count]).fetchall()
    return [read_dialogue(connection, dialogue_id) for (dialogue_id,) in found]
