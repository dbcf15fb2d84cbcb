"""Count the dialogues that start in each hour, day, week, month or year."""

from duckdb import DuckDBPyConnection
from msgspec import Struct

_SPELLINGS = {
    "hour": "%Y-%m-%d %H:00",
    "day": "%Y-%m-%d",
    "week": "%Y-%m-%d",
    "month": "%Y-%m",
    "year": "%Y",
}
_MOST_PERIODS = 120


class Timeline(Struct, frozen=True):
    """It runs from the 1st to the 99th percentile, so that a few stray dates do not flatten it."""

    unit: str
    dialogues: dict[str, int]
    """By the start of each period in UTC, in order and with no gap."""
    earlier: int
    later: int
    undated: int


def measure_timeline(connection: DuckDBPyConnection, dialogues: int) -> Timeline | None:
    """None if no dialogue has a time."""
    connection.execute("""
        CREATE TABLE starts AS SELECT min(time)::TIMESTAMP AS start
        FROM utterances WHERE time IS NOT NULL GROUP BY dialogue_id;
        CREATE TABLE span AS
        SELECT quantile_disc(start, 0.01) AS low, quantile_disc(start, 0.99) AS high FROM starts
    """)
    [(dated,)] = connection.execute("SELECT count(*) FROM starts").fetchall()
    if not dated:
        return None
    unit = next((u for u in _SPELLINGS if _count_periods(connection, u) < _MOST_PERIODS), "year")
    first, last = (
        f"(SELECT date_trunc('{unit}', {e})::TIMESTAMP FROM span)" for e in ("low", "high")
    )
    counts = connection.execute(f"""
        SELECT strftime(period, '{_SPELLINGS[unit]}'), count(start)
        FROM (SELECT unnest(generate_series({first}, {last}, INTERVAL 1 {unit})) AS period)
        LEFT JOIN starts ON date_trunc('{unit}', start) = period GROUP BY period ORDER BY period
    """).fetchall()
    [(earlier,)] = connection.execute(
        f"SELECT count(*) FROM starts WHERE start < {first}"
    ).fetchall()
    later = dated - earlier - sum(count for _, count in counts)
    return Timeline(unit, dict(counts), earlier, later, dialogues - dated)


def _count_periods(connection: DuckDBPyConnection, unit: str) -> int:
    [(count,)] = connection.execute(f"SELECT date_diff('{unit}', low, high) FROM span").fetchall()
    return int(count)
