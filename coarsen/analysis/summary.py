"""A data set's figures as tables, for the terminal and for the page."""

from collections import Counter
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from coarsen.analysis.rankings import Frequency
from coarsen.analysis.statistics import Stats
from coarsen.core.printing import Lines, table_lines, to_json


class Table(NamedTuple):
    """The first column names the row, and the others are figures."""

    title: str
    columns: list[str]
    rows: list[list[str]]


def figure(value: float | None, form: str = ",") -> str:
    return "-" if value is None else format(value, form)


def summary_json(stats: Stats) -> Lines:
    yield msgspec.json.format(to_json(stats))


def summary_lines(stats: Stats) -> Lines:
    yield f"Corpus {stats.corpus}, fingerprint {stats.fingerprint}"
    tables = [*tabulate_overview(stats), _lengths(stats), _ranking("Tenses", stats.tenses)]
    tables += [_ranking(f"Top {name}", ranking) for name, ranking in stats.top.items()]
    if stats.authors:
        tables.append(_ranking("Top authors", stats.authors, "author"))
    for title, columns, rows in [*tables, *tabulate_account(stats)]:
        yield from ("", title, *table_lines(columns, rows, figures=True))
    if stats.command_share is not None:
        yield from ("", f"{stats.command_share:.1%} of utterances hold a command.")
    if note := describe_repeats(stats):
        yield from ("", note)


def describe_repeats(stats: Stats) -> str | None:
    if stats.distinct_utterances == stats.total.utterances:
        return None
    return (
        "Reply chains share messages. Rankings and shares count each of the "
        f"{stats.distinct_utterances:,} distinct ones once."
    )


def tabulate_overview(stats: Stats) -> list[Table]:
    return [_sizes(stats), _vocabularies(stats), _information(stats), _copies(stats)]


def tabulate_account(stats: Stats) -> list[Table]:
    """Tabulate what the build left out and masked. A table with nothing to say is absent."""
    dropped = stats.account.dropped_dialogues if stats.account else {}
    steps = {}
    if stats.account and dropped:
        steps = {"read": stats.account.read, **dropped, "written": stats.total.dialogues}
    others = Counter(stats.left_out) - Counter(dropped)
    tables = [
        ("Dialogues read, left out and written", ["step", "dialogues"], steps),
        ("Left out besides" if steps else "Left out", ["reason", "count"], others),
        ("Masked", ["kind", "values"], stats.masked),
    ]
    return [
        Table(title, columns, [[name, figure(count)] for name, count in counts.items()])
        for title, columns, counts in tables
        if counts
    ]


def _copies(stats: Stats) -> Table:
    rows = []
    for split, near in stats.near_copies.items():
        size = stats.splits[split].dialogues
        share = figure(near / size if size else None, ".1%")
        rows.append([split, figure(stats.exact_copies.get(split, 0)), figure(near), share])
    return Table(
        "Copies of a dialogue in an earlier split",
        ["split", "exact", "exact or near", "share"],
        rows,
    )


def _sizes(stats: Stats) -> Table:
    rows = [
        [name, *map(figure, (size.dialogues, size.utterances, *size.tokens.values()))]
        for name, size in {**stats.splits, "total": stats.total}.items()
    ]
    columns = ["split", "dialogues", "utterances", *stats.total.tokens]
    return Table("Dialogues, utterances and tokens", columns, rows)


def _vocabularies(stats: Stats) -> Table:
    sizes = stats.splits.values()
    rows = [
        [stream, figure(ids), *(figure(size.unknown_rate[stream], ".2%") for size in sizes)]
        for stream, ids in stats.vocabularies.items()
    ]
    return Table("Vocabularies and unknown rates", ["stream", "ids", *stats.splits], rows)


def _information(stats: Stats) -> Table:
    rows = [
        [stream, *(figure(value, ",.2f") for value in astuple(figures))]
        for stream, figures in stats.information.items()
    ]
    columns = ["stream", "tokens", "content tokens", "unigram bits", "bigram bits"]
    return Table("Tokens a dialogue and bits a content token, in train", columns, rows)


def _lengths(stats: Stats) -> Table:
    rows = [
        [name.replace("_", " "), f"{of.mean:,.1f}", f"{of.median:,g}", f"{of.p95:,}", f"{of.max:,}"]
        for name, of in stats.lengths.items()
    ]
    return Table("Lengths", ["measure", "mean", "median", "95%", "max"], rows)


def _ranking(title: str, ranking: list[Frequency], heading: str = "token") -> Table:
    rows = [[entry.token, figure(entry.utterances), f"{entry.share:.1%}"] for entry in ranking]
    return Table(title, [heading, "utterances", "share"], rows)
