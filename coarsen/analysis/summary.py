"""A data set's figures as tables, for the terminal and for the page."""

from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from coarsen.analysis.statistics import Frequency, Stats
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
    tables = [*overview(stats), _lengths(stats), _ranking("Tenses", stats.tenses)]
    tables += [_ranking(f"Top {name}", ranking) for name, ranking in stats.top.items()]
    for title, columns, rows in tables:
        yield from ("", title, *table_lines(columns, rows, figures=True))
    if stats.command_share is not None:
        yield from ("", f"{stats.command_share:.1%} of utterances hold a command.")


def overview(stats: Stats) -> list[Table]:
    return [_sizes(stats), _vocabularies(stats), _information(stats)]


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


def _ranking(title: str, ranking: list[Frequency]) -> Table:
    rows = [[entry.token, figure(entry.utterances), f"{entry.share:.1%}"] for entry in ranking]
    return Table(title, ["token", "utterances", "share"], rows)
