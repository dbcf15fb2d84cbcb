"""Measure why people write, when they do, and how soon they are answered.

The unit is the request: a dialogue that a user opens. Reply chains that share their opening message
are one request, which is answered as soon as any of them is.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection
from msgspec import Struct

from coarsen.analysis.rankings import Frequency, list_rankings, rank_apart
from coarsen.analysis.views import describe_request, quote, select_dialogues
from coarsen.annotation.topics import NO_TOPIC
from coarsen.annotation.topics.vectors import Embedder
from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import quoted, shown
from coarsen.store.manifest import Manifest

WAITS = (60, 300, 900, 3600, 4 * 3600, 24 * 3600)
"""The seconds for which `Answers.within` counts."""
_PERIODS = {
    "hour": "%Y-%m-%d %H:00",
    "day": "%Y-%m-%d",
    "week": "%Y-%m-%d",
    "month": "%Y-%m",
    "quarter": "%Y-%m",
    "year": "%Y",
}
_MOST_PERIODS, _MOST_PERIODS_OF_A_TOPIC = 120, 36
_EXAMPLES, _CANDIDATES, _EXAMPLE_LETTERS = 3, 60, 300
_LEAST_RISE, _LEAST_RISEN, _LEAST_EVIDENCE = 1.25, 5, 14
"""The last is a G statistic. Chance gives it to about one topic and period in 10,000."""


class Timeline(Struct, frozen=True):
    """It runs from the 1st to the 99th percentile, so that a few stray dates do not flatten it."""

    unit: str
    dialogues: dict[str, int]
    """By the start of each period in UTC, in order and with no gap."""
    earlier: int
    later: int
    undated: int


class Answers(Struct, frozen=True):
    requests: int = 0
    unanswered: int = 0
    unanswered_share: float | None = None
    timed: int = 0
    """The answered requests that have both times. The figures below are theirs."""
    median_seconds: float | None = None
    p90_seconds: float | None = None
    within: dict[int, int] = {}
    """For some numbers of seconds, how many were answered by then."""


class Rise(Struct, frozen=True):
    since: str
    """The start of a period."""
    share: float
    share_before: float


class Share(Struct, frozen=True):
    topic: str
    requests: int
    share: float


class Topic(Share, frozen=True):
    answers: Answers
    course: list[int]
    """Its requests in each period."""
    rise: Rise | None
    examples: list[str]


class Group(Struct, frozen=True):
    value: str | None
    utterances: int
    answers: Answers
    topics: list[Share]
    words: dict[str, list[Frequency]]
    """By role, or under `all` for messages without one."""


class Grouping(Struct, frozen=True):
    by: str
    count: int
    largest: list[Group]


def define_requests(connection: DuckDBPyConnection, manifest: Manifest) -> None:
    """Make the tables `openings`, with a row for each dialogue, and `requests`."""
    about = ", ".join(f"{value} AS {name}" for name, value in describe_request(manifest).items())
    dialogues = select_dialogues(
        f"u.dialogue_id, min(o.utterance) AS utterance, min(o.time) AS time, {about}"
    )
    connection.execute(f"""
        CREATE TABLE openings AS SELECT *, coalesce(original, dialogue_id) AS request
        FROM ({dialogues}) LEFT JOIN repeats USING (dialogue_id, utterance);
        CREATE TABLE requests AS
        SELECT request, any_value(time) AS time, arg_min(topic, dialogue_id) AS topic,
            arg_min(stated_at, dialogue_id) AS stated_at, bool_or(answered) AS answered,
            min(seconds_to_answer) AS seconds
        FROM openings WHERE utterance IS NOT NULL GROUP BY request
    """)


def measure_answers(connection: DuckDBPyConnection, requests: str) -> dict[Any, Answers]:
    """Measure the rows of `requests` apart for each `value`."""
    within = ", ".join(f"count(*) FILTER (seconds <= {limit})" for limit in WAITS)
    found = connection.sql(f"""
        SELECT value, count(*), count(*) FILTER (NOT answered), avg((NOT answered)::INT),
            count(seconds), median(seconds), quantile_disc(seconds, 0.9), [{within}]
        FROM {requests} GROUP BY value
    """)
    answers: dict[Any, Answers] = defaultdict(Answers)
    for value, *figures, counts in found.fetchall():
        answers[value] = Answers(*figures, within=dict(zip(WAITS, counts, strict=True)))  # type: ignore[misc]
    return answers


def measure_timeline(
    connection: DuckDBPyConnection, rows: str, most_periods: int = _MOST_PERIODS
) -> Timeline | None:
    """Count `rows` by the period of their `time`, or return None if none has one."""
    spans = ", ".join(f"date_diff('{unit}', low, high)" for unit in _PERIODS)
    [(low, high, lengths)] = connection.sql(f"""
        SELECT low::TIMESTAMP, high::TIMESTAMP, [{spans}] FROM (
            SELECT quantile_disc(time, 0.01) AS low, quantile_disc(time, 0.99) AS high FROM {rows}
        )
    """).fetchall()
    if low is None:
        return None
    unit = next((u for u, n in zip(_PERIODS, lengths, strict=True) if n < most_periods), "year")
    period = f"date_trunc('{unit}', {{}})::TIMESTAMP".format
    query = f"""
        SELECT strftime(period, '{_PERIODS[unit]}'), count(time) FROM (
            SELECT unnest(generate_series({period("$1")}, {period("$2")}, INTERVAL 1 {unit}))
        ) periods(period) LEFT JOIN {rows} ON {period("time")} = period
        GROUP BY period ORDER BY period
    """
    counts = connection.execute(query, [low, high]).fetchall()
    others = f"""
        SELECT count(*) FILTER ({period("time")} < {period("$1")}),
            count(*) FILTER ({period("time")} > {period("$2")}), count(*) - count(time)
        FROM {rows}
    """
    return Timeline(unit, dict(counts), *connection.execute(others, [low, high]).fetchall()[0])


def measure_topics(connection: DuckDBPyConnection) -> tuple[list[Topic], Timeline | None]:
    """Return each topic's figures, and the periods of their courses."""
    timeline = measure_timeline(connection, "requests", _MOST_PERIODS_OF_A_TOPIC)
    courses: dict[str, list[int]] = defaultdict(list)
    rises: dict[str, Rise | None] = {}
    if timeline:
        starts = list(timeline.dialogues)
        period = f"strftime(date_trunc('{timeline.unit}', time), '{_PERIODS[timeline.unit]}')"
        query = f"SELECT topic, histogram({period}) FROM requests WHERE time NOT NULL GROUP BY 1"
        counted = dict(connection.sql(query).fetchall())
        courses |= {t: [found.get(start, 0) for start in starts] for t, found in counted.items()}
        rises = _find_rises(counted, starts)
    answers = measure_answers(connection, "(SELECT topic AS value, * FROM requests)")
    examples = _choose_examples(connection)
    topics = [
        Topic(t, count, share, answers[t], courses[t], rises.get(t), examples[t])
        for t, count, share in _count_topics(connection, "(SELECT 0 AS value, * FROM requests)")[0]
    ]
    return topics, timeline


def _count_topics(
    connection: DuckDBPyConnection, requests: str
) -> dict[Any, list[tuple[str, int, float]]]:
    """Count the topics of `requests` apart for each `value`: the largest first, `no_topic` last."""
    found = connection.sql(f"""
        SELECT value, topic, count(*) AS n, n / sum(n) OVER (PARTITION BY value)
        FROM {requests} WHERE topic IS NOT NULL GROUP BY value, topic
        ORDER BY topic = '{NO_TOPIC}', n DESC, topic
    """)
    shares = defaultdict(list)
    for value, topic, count, share in found.fetchall():
        shares[value].append((topic, count, share))
    return shares


def _find_rises(counted: dict[str, dict[str, int]], starts: list[str]) -> dict[str, Rise | None]:
    """Find for each topic the period since which its share is most clearly higher than before."""
    # The newest requests count too, though they may lie past the timeline's end.
    since = np.array(
        [
            [sum(n for period, n in counts.items() if period >= start) for start in starts[1:]]
            for counts in counted.values()
        ]
    ).reshape(len(counted), len(starts) - 1)
    before = np.array([[sum(counts.values())] for counts in counted.values()]) - since
    all_since, all_before = since.sum(axis=0), before.sum(axis=0)
    evidence = 2 * (
        _log_likelihood(since, all_since)
        + _log_likelihood(before, all_before)
        - _log_likelihood(since + before, all_since + all_before)
    )
    now, then = since / all_since, before / all_before
    # A share that has been level for most of the time is no longer rising.
    is_recent = (all_since <= all_before) | (np.arange(1, len(starts)) >= len(starts) / 2)
    evidence *= is_recent & (now >= _LEAST_RISE * then) & (since >= _LEAST_RISEN)
    rises: dict[str, Rise | None] = {}
    for row, topic in enumerate(counted):
        if evidence[row].max(initial=0) >= _LEAST_EVIDENCE:
            best = evidence[row].argmax()
            rises[topic] = Rise(starts[best + 1], float(now[row, best]), float(then[row, best]))
    return rises


def _log_likelihood(hits: Any, tries: Any) -> Any:
    return sum(count * np.log(count.clip(1) / tries) for count in (hits, tries - hits))


def _choose_examples(connection: DuckDBPyConnection) -> dict[str, list[str]]:
    """Choose typical messages among a fixed draw of those that state each topic."""
    found = connection.sql(f"""
        SELECT drawn.topic, list(u.text[:{_EXAMPLE_LETTERS + 1}] ORDER BY request) FROM (
            FROM requests QUALIFY row_number() OVER (
                PARTITION BY topic ORDER BY md5(request::VARCHAR)
            ) <= {_CANDIDATES}
        ) drawn JOIN (SELECT dialogue_id, utterance, text FROM utterances) u
            ON dialogue_id = request AND utterance = stated_at
        GROUP BY 1
    """)
    embedder, examples = Embedder(), {}
    for topic, drawn in found.fetchall():
        chosen = embedder.choose_typical(list(dict.fromkeys(drawn)), _EXAMPLES)
        examples[topic] = [
            text[:_EXAMPLE_LETTERS] + "…" * (len(text) > _EXAMPLE_LETTERS) for text in chosen
        ]
    return examples


def measure_groups(
    connection: DuckDBPyConnection, manifest: Manifest, by: str, top: int
) -> Grouping:
    """Measure the `top` values of a column that have the most requests."""
    connection.execute(f"""
        CREATE TABLE members AS {_select_members(connection, by)};
        CREATE TABLE grouped AS SELECT value, request, any_value(requests.topic) AS topic,
            bool_or(openings.answered) AS answered, min(seconds_to_answer) AS seconds
        FROM (SELECT DISTINCT value, dialogue_id FROM members)
            JOIN openings USING (dialogue_id) JOIN requests USING (request)
        GROUP BY value, request;
        CREATE TABLE sizes AS
        SELECT value, count(*) AS utterances, (
            SELECT count(*) FROM grouped WHERE value IS NOT DISTINCT FROM members.value
        ) AS requests
        FROM members ANTI JOIN repeats USING (dialogue_id, utterance) GROUP BY value;
        CREATE TABLE largest AS FROM sizes
        ORDER BY requests DESC, utterances DESC, value LIMIT {top}
    """)
    in_largest = "(FROM {0} SEMI JOIN largest ON {0}.value IS NOT DISTINCT FROM largest.value)"
    answers = measure_answers(connection, in_largest.format("grouped"))
    topics = _count_topics(connection, in_largest.format("grouped"))
    rankings = sorted(list_rankings(manifest), key=lambda r: r.name not in ("keywords", "nouns"))
    words = f"""{in_largest.format("members")} JOIN (
        SELECT dialogue_id, utterance, coalesce(role, 'all') AS side,
            {rankings[0].select_tokens() if rankings else "[]"} AS words
        FROM messages
    ) USING (dialogue_id, utterance)"""
    ranked = rank_apart(connection, "words", "(value, side)", words, top)
    largest = [
        Group(
            value,
            utterances,
            answers[value],
            [Share(*row) for n, row in enumerate(topics[value]) if n < top or row[0] == NO_TOPIC],
            {s: ranked[value, s] for s in ("user", "assistant", "all") if (value, s) in ranked},
        )
        for value, utterances, _ in connection.sql("FROM largest").fetchall()
    ]
    [(count,)] = connection.sql("SELECT count(*) FROM sizes").fetchall()
    return Grouping(by, count, largest)


# A tweet that nobody has answered still belongs to the brand that it addresses.
_BRANDS = """
    SELECT dialogue_id, coalesce(
        arg_min(author, utterance) FILTER (role = 'assistant'),
        arg_min(known, (utterance, known)) FILTER (known IS NOT NULL)
    ) AS brand
    FROM (
        SELECT dialogue_id, utterance, author, role,
            lower(coalesce(addressee, regexp_extract(text, '@(\\w+)', 1))) AS handle
        FROM utterances
    ) LEFT JOIN (SELECT DISTINCT author FROM utterances WHERE role = 'assistant') brands(known)
        ON handle = lower(known)
    GROUP BY dialogue_id
"""


def _select_members(connection: DuckDBPyConnection, by: str) -> str:
    """Select each utterance's group as `value`: its dialogue's, or else its own."""
    names = {
        view: [name for name, kind, *_ in described if not kind.endswith("[]")]
        for view in ("dialogues", "utterances", f"({_BRANDS})")
        for described in [connection.sql(f"DESCRIBE FROM {view}").fetchall()]
    }
    view = next((view for view in names if by.lower() in map(str.lower, names[view])), None)
    if view is None:
        known = ", ".join(map(shown, sorted({name for each in names.values() for name in each})))
        raise CoarsenError(
            f"--by is {quoted(by)}, which is no column. To group by a field of the input, build "
            f"with --keep FIELD. Or choose from: {known}."
        )
    values = f"SELECT {quote(by)}::VARCHAR AS value, dialogue_id"
    if view == "utterances":
        return f"{values}, utterance FROM utterances"
    return f"""
        SELECT value, dialogue_id, utterance FROM ({values} FROM {view})
        JOIN (SELECT dialogue_id, utterance FROM utterances) USING (dialogue_id)
    """
