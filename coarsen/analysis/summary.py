"""Put a data set's figures in tables and words, for the terminal and for the page."""

import re
from collections import Counter
from typing import NamedTuple

from msgspec.structs import astuple

from coarsen.analysis.rankings import Frequency
from coarsen.analysis.requests import Answers, Grouping, Rise
from coarsen.analysis.statistics import Stats
from coarsen.annotation.topics import ENDING, NO_TOPIC
from coarsen.core.printing import Lines, table_lines
from coarsen.core.terminal import visible

# Manifests keep these reasons as words, so those of earlier releases must match too.
_LONE = re.compile("alone in their conversation|in no chain of two|with too few turns")
OF_ROLE = {"user": " of users", "assistant": " of agents", "all": ""}


class Table(NamedTuple):
    """The first column names the row, and the others are figures."""

    title: str
    columns: list[str]
    rows: list[list[str]]


def figure(value: float | None, form: str = ",") -> str:
    return "-" if value is None else format(value, form)


def spell_duration(seconds: float | None) -> str:
    """Return a wait as people say it, such as `45 s`, `12 min` or `3.5 h`."""
    if seconds is None:
        return "-"
    if not seconds:
        return "<1 min"  # Many logs give only the minute.
    if seconds < 3600:
        return f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:.0f} min"
    amount, unit = (seconds / 3600, "h") if seconds < 48 * 3600 else (seconds / 86400, "days")
    return f"{round(amount, 1):,g} {unit}"


def spell_topic(token: str) -> str:
    return "(no topic)" if token == NO_TOPIC else token.removesuffix(ENDING).replace("_", " ")


def spell_value(value: str | None) -> str:
    return "(none)" if value is None else value


def describe_rise(rise: Rise) -> str:
    return f"{rise.share:.1%} since {rise.since}, and {rise.share_before:.1%} before"


def has_answers(stats: Stats) -> bool:
    """Tell whether the data set holds answers at all, as a table of single messages does not."""
    return stats.answers.unanswered < stats.answers.requests


def summarize(stats: Stats) -> Lines:
    """Give the lines that `coarsen stats` prints: with `--by`, those of the groups alone."""
    yield f"Corpus {stats.corpus}, fingerprint {stats.fingerprint}"
    if stats.groups:
        yield from _describe_groups(stats, stats.groups)
        return
    yield from _describe_requests(stats)
    tables = [
        *tabulate_overview(stats),
        _tabulate_lengths(stats),
        _tabulate_ranking("Tenses", stats.tenses),
    ]
    for role, top in (stats.top_by_role or {"all": stats.top}).items():
        tables += [
            _tabulate_ranking(f"Top {name}{OF_ROLE[role]}", found) for name, found in top.items()
        ]
    if stats.authors:
        tables.append(_tabulate_ranking("Top authors", stats.authors, "author"))
    for table in [*tables, *tabulate_account(stats)]:
        yield from _lay_out(table)
    if stats.command_share is not None:
        yield from ("", f"{stats.command_share:.1%} of utterances hold a command.")
    if note := describe_repeats(stats):
        yield from ("", note)


def _lay_out(table: Table) -> Lines:
    yield from ("", visible(table.title), *table_lines(table.columns, table.rows, figures=True))


def _describe_requests(stats: Stats) -> Lines:
    if stats.topics:
        topics = [(spell_topic(topic.topic), topic.answers) for topic in stats.topics]
        yield from _lay_out(tabulate_requests(stats, "Topics", "topic", topics))
    if rising := [(topic.topic, topic.rise) for topic in stats.topics if topic.rise]:
        yield from ("", "Rising")
        yield from (visible(f"{spell_topic(t)}: {describe_rise(rise)}") for t, rise in rising)
    if has_answers(stats):
        yield from _lay_out(tabulate_requests(stats, "Answers", "", [("all", stats.answers)]))
    if note := describe_lone_messages(stats):
        yield note


def _describe_groups(stats: Stats, groups: Grouping) -> Lines:
    yield from _lay_out(tabulate_groups(stats, groups))
    if note := describe_lone_messages(stats):
        yield note
    for group in groups.largest:
        name = spell_value(group.value)
        if rows := [
            [spell_topic(each.topic), figure(each.requests), f"{each.share:.1%}"]
            for each in group.topics
        ]:
            yield from _lay_out(Table(name, ["topic", "requests", "share"], rows))
        else:
            yield from ("", visible(name))
        for role, words in group.words.items():
            yield visible(f"Words{OF_ROLE[role]}: {', '.join(word.token for word in words)}")


def tabulate_groups(stats: Stats, groups: Grouping) -> Table:
    rows = [(spell_value(group.value), group.answers) for group in groups.largest]
    part = f": the {len(rows):,} largest of {groups.count:,}" if len(rows) < groups.count else ""
    return tabulate_requests(stats, f"By {groups.by}{part}", groups.by, rows)


def tabulate_requests(
    stats: Stats, title: str, heading: str, parts: list[tuple[str, Answers]]
) -> Table:
    """Tabulate how many requests each part has and, where the data says, how they were answered."""
    columns = [heading, "requests", "share", "unanswered", "median wait", "90% within"]
    rows = [
        [
            name,
            figure(answers.requests),
            f"{answers.requests / max(stats.answers.requests, 1):.1%}",
            figure(answers.unanswered_share, ".1%"),
            *map(spell_duration, (answers.median_seconds, answers.p90_seconds)),
        ]
        for name, answers in parts
    ]
    known = 6 if stats.answers.timed else 4 if has_answers(stats) else 3
    return Table(title, columns[:known], [row[:known] for row in rows])


def describe_lone_messages(stats: Stats) -> str | None:
    """Say how far the unanswered share may be from the truth, since a build drops lone messages."""
    lone = sum(count for reason, count in stats.left_out.items() if _LONE.search(reason))
    if not lone or not has_answers(stats):
        return None
    most = (stats.answers.unanswered + lone) / (stats.answers.requests + lone)
    return (
        f"The build left out {lone:,} more that had no reply or too few. If all of them were "
        f"requests, {most:.1%} went unanswered."
    )


def describe_repeats(stats: Stats) -> str | None:
    if stats.distinct_utterances == stats.total.utterances:
        return None
    return (
        "Reply chains share messages. Rankings and shares count each of the "
        f"{stats.distinct_utterances:,} distinct ones once."
    )


def tabulate_overview(stats: Stats) -> list[Table]:
    return [
        _tabulate_sizes(stats),
        _tabulate_vocabularies(stats),
        _tabulate_information(stats),
        _tabulate_copies(stats),
    ]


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


def _tabulate_copies(stats: Stats) -> Table:
    rows = []
    for split, near in stats.near_copies.items():
        size = stats.splits[split].dialogues
        share = figure(near / size if size else None, ".1%")
        exact, prompts = stats.exact_copies[split], stats.shared_prompts[split]
        rows.append([split, figure(exact), figure(near), share, figure(prompts)])
    return Table(
        "Copies of a dialogue in an earlier split",
        ["split", "exact", "exact or near", "share", "same prompt"],
        rows,
    )


def _tabulate_sizes(stats: Stats) -> Table:
    rows = [
        [name, *map(figure, (size.dialogues, size.utterances, *size.tokens.values()))]
        for name, size in {**stats.splits, "total": stats.total}.items()
    ]
    columns = ["split", "dialogues", "utterances", *stats.total.tokens]
    return Table("Dialogues, utterances and tokens", columns, rows)


def _tabulate_vocabularies(stats: Stats) -> Table:
    sizes = stats.splits.values()
    rows = [
        [stream, figure(ids), *(figure(size.unknown_rate[stream], ".2%") for size in sizes)]
        for stream, ids in stats.vocabularies.items()
    ]
    return Table("Vocabularies and unknown rates", ["stream", "ids", *stats.splits], rows)


def _tabulate_information(stats: Stats) -> Table:
    rows = [
        [stream, *(figure(value, ",.2f") for value in astuple(figures))]
        for stream, figures in stats.information.items()
    ]
    columns = ["stream", "tokens", "content tokens", "unigram bits", "bigram bits"]
    return Table("Tokens a dialogue and bits a content token, in train", columns, rows)


def _tabulate_lengths(stats: Stats) -> Table:
    rows = [
        [name.replace("_", " "), f"{of.mean:,.1f}", f"{of.median:,g}", f"{of.p95:,}", f"{of.max:,}"]
        for name, of in stats.lengths.items()
    ]
    return Table("Lengths", ["measure", "mean", "median", "95%", "max"], rows)


def _tabulate_ranking(title: str, ranking: list[Frequency], heading: str = "token") -> Table:
    rows = [[entry.token, figure(entry.utterances), f"{entry.share:.1%}"] for entry in ranking]
    return Table(title, [heading, "utterances", "share"], rows)
