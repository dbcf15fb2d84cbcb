"""Measure a data set: its sizes, lengths and top tokens, and the thesis's corpus figures."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from msgspec import Struct

from coarsen.analysis.connection import open_views
from coarsen.analysis.leakage import count_leaks
from coarsen.analysis.rankings import Frequency, define_messages, list_rankings, rank, rank_apart
from coarsen.analysis.requests import (
    Answers,
    Grouping,
    Timeline,
    Topic,
    define_requests,
    measure_answers,
    measure_groups,
    measure_timeline,
    measure_topics,
)
from coarsen.analysis.views import has_topics
from coarsen.annotation.topics import NO_TOPIC, TOPIC
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT, USER
from coarsen.core.paths import StrPath
from coarsen.core.ragged import Ints, rows_of
from coarsen.files.own_folders import kind_at
from coarsen.loaders.batches import require_at_least
from coarsen.store import layout
from coarsen.store.manifest import Account, Manifest, Part
from coarsen.store.mapping import map_part
from coarsen.store.packed import KIND, open_packed
from coarsen.store.packed_stats import PackedStats, measure_packed
from coarsen.store.snapshot import Snapshot, open_data_set

_MEASURES = {
    "tokens_per_utterance": ("len(tokens)", "messages"),
    "tokens_per_dialogue": ("tokens", "dialogues"),
    "utterances_per_dialogue": ("utterances", "dialogues"),
    "turns_per_dialogue": ("turns", "dialogues"),
}
_MOST_BINS = 30
_DIALOGUES_AT_ONCE = 20_000
_START = layout.PAD_ID
"""What a dialogue's first token follows. No message gives this id."""


class Size(Struct, frozen=True):
    dialogues: int
    utterances: int
    tokens: dict[str, int]
    """By stream, without markers."""
    unknown_rate: dict[str, float | None]


class Lengths(Struct, frozen=True):
    mean: float
    median: float
    p95: int
    """The shortest length that 95% do not exceed."""
    max: int
    bin_width: int
    histogram: list[int]
    """From length 0. The last bin holds the 99th percentile and all that is longer."""


class Information(Struct, frozen=True):
    """One stream of the training split. A figure is None if there is nothing to count.

    On its whole corpora the thesis reports 36 noun tokens and 43 activity-entity tokens a dialogue
    on Ubuntu, and 25 noun tokens on Twitter. A noun's unigram and bigram bits are 10.16 and 7.26 on
    Ubuntu, and 12.38 and 7.76 on Twitter.
    """

    tokens_per_dialogue: float | None
    """Without markers."""
    content_tokens_per_dialogue: float | None
    """Without the special tokens: markers, `<unk>`, tenses, `no_nouns` and the like."""
    unigram_bits: float | None
    """A content token, by maximum likelihood."""
    bigram_bits: float | None
    """Given the content token before it in the dialogue."""


class Stats(Struct, frozen=True):
    """The figures of all splits together, but for `splits`, `information` and the copies."""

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
    """The most frequent activities, entities and nouns, and tokens of each other stream."""
    information: dict[str, Information]
    distinct_utterances: int
    """With one that several reply chains share counted once, as in the rankings and shares."""
    authors: list[Frequency]
    timeline: Timeline | None
    exact_copies: dict[str, int]
    """For validation and test, the dialogues whose text is in an earlier split too."""
    near_copies: dict[str, int]
    """The same by the measure of `--dedup near`."""
    account: Account | None
    """The dialogues that were read and dropped. None in format 1."""
    left_out: dict[str, int]
    """By reason: those dialogues, and messages, records and files too."""
    masked: dict[str, int]
    """By kind."""
    top_by_role: dict[str, dict[str, list[Frequency]]]
    """As `top`, for `user` and for `assistant`. Empty unless the data set has both."""
    topics: list[Topic]
    """What the dialogues were opened for, the largest first. Empty without the stream `topic`."""
    topic_periods: Timeline | None
    """The periods of each topic's `course`, with the requests of all topics in each."""
    answers: Answers
    groups: Grouping | None
    shared_prompts: dict[str, int]
    """For validation and test, the dialogues whose prompt is in an earlier split too."""


def stats(folder: StrPath, *, top: int = 10, by: str | None = None) -> Stats | PackedStats:
    """Measure a data set, or the fill and the learned shares of packed rows.

    Args:
        folder: The data set or the packed folder, or its URL.
        top: How many tokens, authors or groups each ranking lists. Ties go by spelling.
        by: Also give topics, answers and words for each value of this column, such as "channel",
            "author", "role", "brand" or a kept one.
    """
    if kind_at(folder) == KIND:
        if by is not None:
            raise CoarsenError("--by is for data sets. For packed rows, leave it out.")
        return measure_packed(open_packed(folder).manifest)
    snapshot = open_data_set(folder)
    with open_views(snapshot) as connection:
        return measure(connection, snapshot, top, by)


def measure(
    connection: DuckDBPyConnection, snapshot: Snapshot[Manifest], top: int, by: str | None
) -> Stats:
    """Work out the figures. The connection keeps the tables that they were counted in."""
    require_at_least(0, top=top)
    manifest = snapshot.manifest
    messages = define_messages(connection, manifest)
    define_requests(connection, manifest)
    groups = None if by is None else measure_groups(connection, manifest, by, top)
    [(command_share, sides)] = connection.execute("""
        SELECT count(*) FILTER (has_command) / nullif(count(has_command), 0),
            bool_or(role = 'user') AND bool_or(role = 'assistant')
        FROM messages
    """).fetchall()
    rankings = {ranking.name: ranking.select_tokens() for ranking in list_rankings(manifest)}
    apart = {
        n: rank_apart(connection, t, "role", "messages", top) for n, t in rankings.items() if sides
    }
    topics, topic_periods = measure_topics(connection) if has_topics(manifest) else ([], None)
    leaks = count_leaks(snapshot)
    return Stats(
        corpus=manifest.corpus.name,
        fingerprint=manifest.fingerprint,
        total=_as_size(manifest.total()),
        splits={split: _as_size(manifest.total(split)) for split in layout.SPLITS},
        vocabularies={stream: manifest.vocabularies[stream] for stream in manifest.streams},
        lengths={name: measure_lengths(connection, *of) for name, of in _MEASURES.items()},
        tenses=rank(connection, "[tense]"),
        command_share=command_share,
        top={name: rank(connection, tokens, top) for name, tokens in rankings.items()},
        information={s: _measure_information(connection, snapshot, s) for s in manifest.streams},
        distinct_utterances=messages,
        authors=rank(connection, "[author]", top),
        timeline=measure_timeline(connection, "(SELECT start AS time FROM openings)"),
        exact_copies=leaks.copies,
        near_copies=leaks.near_copies,
        shared_prompts=leaks.prompts,
        account=manifest.account,
        left_out=manifest.left_out,
        masked=manifest.masked,
        top_by_role={
            role: {name: found.get(role, []) for name, found in apart.items()}
            for role in (USER, ASSISTANT)
            if apart
        },
        topics=topics,
        topic_periods=topic_periods,
        answers=measure_answers(connection, "(SELECT 0 AS value, * FROM requests)")[0],
        groups=groups,
    )


def _as_size(counts: Part) -> Size:
    rates = {s: counts.unknown[s] / n if n else None for s, n in counts.tokens.items()}
    return Size(counts.dialogues, counts.utterances, counts.tokens, rates)


def measure_lengths(connection: DuckDBPyConnection, length: str, view: str) -> Lengths:
    found = connection.sql(f"SELECT {length}, count(*) FROM {view} GROUP BY 1 ORDER BY 1")
    values, counts = np.array(found.fetchall() or [(0, 1)]).T
    running = np.cumsum(counts)
    total = int(running[-1])
    ranks = [(total + 1) // 2, total // 2 + 1, total * 95 / 100, total * 99 / 100]
    below_middle, above_middle, p95, p99 = values[np.searchsorted(running, ranks)].tolist()
    bin_width = p99 // _MOST_BINS + 1
    histogram = np.bincount(np.minimum(values, p99) // bin_width, weights=counts)
    return Lengths(
        mean=int(values @ counts) / total,
        median=(below_middle + above_middle) / 2,
        p95=p95,
        max=int(values[-1]),
        bin_width=bin_width,
        histogram=histogram.astype(int).tolist(),
    )


def _measure_information(
    connection: DuckDBPyConnection, snapshot: Snapshot[Manifest], stream: str
) -> Information:
    manifest = snapshot.manifest
    train = manifest.total("train")
    if not train.dialogues:
        return Information(None, None, None, None)
    is_topic = stream == TOPIC and has_topics(manifest)
    own = [NO_TOPIC] if is_topic else manifest.stream(stream).own_tokens
    special = [*layout.reserved_tokens(manifest.corpus), *own]
    ids = connection.execute(f"SELECT id FROM vocab_{stream} WHERE token IN ?", [special])
    _count_pairs(connection, _list_pairs(snapshot, stream, ids.fetchnumpy()["id"]))
    tokens, before, pairs = (
        _sum_pairs(connection, by) for by in ("token", "before", "before, token")
    )
    content = int(tokens.sum())
    return Information(
        tokens_per_dialogue=train.tokens[stream] / train.dialogues,
        content_tokens_per_dialogue=content / train.dialogues,
        unigram_bits=_measure_entropy(tokens) if content else None,
        bigram_bits=_measure_entropy(pairs) - _measure_entropy(before) if content else None,
    )


def _list_pairs(snapshot: Snapshot[Manifest], stream: str, special: Ints) -> Iterator[pa.Table]:
    """Pair each content token with the one before it."""
    for paths, counts in snapshot.manifest.parts("train"):
        part = map_part(snapshot, paths, counts)
        offsets = np.take(part.offsets[stream], np.asarray(part.dialogues))
        for first in range(0, counts.dialogues, _DIALOGUES_AT_ONCE):
            bounds = offsets[first : first + _DIALOGUES_AT_ONCE + 1]
            ids = np.asarray(part.tokens[stream])[bounds[0] : bounds[-1]]
            is_content = ~np.isin(ids, special)
            tokens, dialogues = ids[is_content], rows_of(bounds)[is_content]
            before = np.where(np.diff(dialogues, prepend=-1), _START, np.roll(tokens, 1))
            yield pa.table({"before": before, "token": tokens})


def _count_pairs(connection: DuckDBPyConnection, blocks: Iterator[pa.Table]) -> None:
    connection.execute("CREATE OR REPLACE TABLE pairs (before INT, token INT, n BIGINT)")
    for block in blocks:
        counted = connection.from_arrow(block).aggregate("before, token, count(*)")
        counted.insert_into("pairs")


def _sum_pairs(connection: DuckDBPyConnection, by: str) -> Ints:
    # In order, so that the floating-point sums are the same on every run.
    counts = connection.sql(f"SELECT sum(n)::BIGINT AS n FROM pairs GROUP BY {by} ORDER BY 1")
    return np.asarray(counts.fetchnumpy()["n"])


def _measure_entropy(counts: Ints) -> float:
    shares = counts / counts.sum()
    return float(np.sum(shares * np.log2(1 / shares)))
