"""What a data set holds, in figures."""

from duckdb import DuckDBPyConnection
from msgspec import Struct

from coarsen.analysis.information import Information, measure_information
from coarsen.analysis.leakage import count_near_copies
from coarsen.analysis.lengths import Lengths, measure_lengths
from coarsen.analysis.rankings import Frequency, list_rankings, rank
from coarsen.analysis.repeats import define_messages
from coarsen.analysis.timeline import Timeline, measure_timeline
from coarsen.analysis.views import open_views
from coarsen.core.paths import StrPath
from coarsen.loaders.batches import require_at_least
from coarsen.store.layout import SPLITS
from coarsen.store.manifest import Account, Manifest, Part
from coarsen.store.snapshot import Snapshot, open_data_set


class Size(Struct, frozen=True):
    dialogues: int
    utterances: int
    tokens: dict[str, int]
    """By stream, without markers."""
    unknown_rate: dict[str, float | None]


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


def stats(folder: StrPath, *, top: int = 10) -> Stats:
    """Measure a data set.

    Args:
        folder: The data set's folder or URL.
        top: How many tokens or authors each ranking has. Ties go by spelling.
    """
    snapshot = open_data_set(folder)
    with open_views(snapshot) as connection:
        return measure(connection, snapshot, top)


def measure(connection: DuckDBPyConnection, snapshot: Snapshot[Manifest], top: int) -> Stats:
    """Work out the figures. The connection keeps the view `messages` afterwards."""
    require_at_least(0, top=top)
    manifest = snapshot.manifest
    messages = define_messages(connection, manifest)
    [(command_share,)] = connection.execute(
        "SELECT count(*) FILTER (has_command) / nullif(count(has_command), 0) FROM messages"
    ).fetchall()
    return Stats(
        corpus=manifest.corpus.name,
        fingerprint=manifest.fingerprint,
        total=_as_size(manifest.total()),
        splits={split: _as_size(manifest.total(split)) for split in SPLITS},
        vocabularies={stream: manifest.vocabularies[stream] for stream in manifest.streams},
        lengths=measure_lengths(connection),
        tenses=rank(connection, "SELECT tense AS token FROM messages", messages),
        command_share=command_share,
        top={
            ranking.name: rank(connection, ranking.select("messages"), messages, top)
            for ranking in list_rankings(manifest)
        },
        information={s: measure_information(connection, snapshot, s) for s in manifest.streams},
        distinct_utterances=messages,
        authors=rank(connection, "SELECT author AS token FROM messages", messages, top),
        timeline=measure_timeline(connection, manifest.total().dialogues),
        exact_copies=manifest.duplicates,
        near_copies=count_near_copies(snapshot),
        account=manifest.account,
        left_out=manifest.left_out,
        masked=manifest.masked,
    )


def _as_size(counts: Part) -> Size:
    rates = {s: counts.unknown[s] / n if n else None for s, n in counts.tokens.items()}
    return Size(counts.dialogues, counts.utterances, counts.tokens, rates)
