"""Write one self-contained HTML page about a data set. Its templates are in `page/`."""

import math
from functools import cache, partial
from itertools import cycle, groupby

import numpy as np
from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from coarsen.analysis import summary
from coarsen.analysis.connection import open_views
from coarsen.analysis.rankings import Ranking, list_rankings
from coarsen.analysis.show import Word, read_excerpt
from coarsen.analysis.statistics import Stats, measure
from coarsen.annotation.topics import NO_TOPIC
from coarsen.annotation.topics.vectors import Embedder
from coarsen.core.paths import StrPath
from coarsen.core.terminal import visible
from coarsen.files.output import output_file
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import open_data_set

_SAMPLES, _CANDIDATES = 3, 24
_MATRIX_SIDE, _CURVE_POINTS = 10, 80
_HUES = ("blue", "orange", "green", "rose", "teal", "ochre")


def write_report(folder: StrPath, path: StrPath, *, top: int = 10, by: str | None = None) -> Stats:
    """Write the page, and return the statistics that it shows."""
    snapshot = open_data_set(folder)
    with output_file(path) as draft, open_views(snapshot) as connection:
        figures = measure(connection, snapshot, top, by)
        page = _render(connection, snapshot.manifest, figures)
        draft.write_text(page, encoding="utf-8", newline="\n")
    return figures


def _render(connection: DuckDBPyConnection, manifest: Manifest, figures: Stats) -> str:
    rankings = list_rankings(manifest)
    hues = dict(zip(rankings, cycle(_HUES)))
    # The activities, where there are some: nouns and keywords are too many to follow each other.
    followed = next((each for each in rankings if each.ending or each.stream.code), None)
    tokens = [each.token for each in figures.top[followed.name][:_MATRIX_SIDE]] if followed else []
    return _load_template().render(
        manifest=manifest,
        stats=figures,
        hues=hues,
        no_topic=NO_TOPIC,
        of_role=summary.OF_ROLE,
        has_answers=summary.has_answers(figures),
        lone_note=summary.describe_lone_messages(figures),
        groups=figures.groups and summary.tabulate_groups(figures, figures.groups),
        tables=summary.tabulate_overview(figures),
        account=summary.tabulate_account(figures),
        repeats_note=summary.describe_repeats(figures),
        dialogues=[read_excerpt(connection, manifest, n) for n in _choose_samples(connection)],
        phrases=partial(_group_phrases, hues),
        coverage=measure_coverage(connection),
        followed=followed,
        followed_tokens=tokens,
        successions=followed and tokens and _count_successions(connection, followed, tokens),
    )


@cache
def _load_template() -> Template:
    environment = Environment(
        loader=PackageLoader("coarsen.analysis", "page"),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure": summary.figure,
        "duration": summary.spell_duration,
        "topic": summary.spell_topic,
        "value": summary.spell_value,
        "rise": summary.describe_rise,
        "visible": visible,
        "log10": math.log10,
    }
    return environment.get_template("report.html")


def _choose_samples(connection: DuckDBPyConnection) -> list[int]:
    """Choose dialogues of a readable length, or else the shortest, that open most differently."""
    found = connection.sql(f"""
        SELECT min(dialogue_id), text[:500] FROM (SELECT dialogue_id, utterance, text FROM messages)
        SEMI JOIN (
            SELECT dialogue_id FROM dialogues ANTI JOIN repeats USING (dialogue_id)
            ORDER BY NOT (turns > 1 AND utterances <= 5 AND tokens BETWEEN 15 AND 60),
                greatest(tokens, 60), md5(dialogue_id::VARCHAR)
            LIMIT {_CANDIDATES}
        ) USING (dialogue_id)
        WHERE utterance = 0 GROUP BY 2 ORDER BY 1
    """).fetchall()
    directions = Embedder().embed([text for _, text in found])
    likeness = directions @ directions.T
    np.fill_diagonal(likeness, np.inf)
    chosen = [0]
    while len(chosen) < min(_SAMPLES, len(found)):
        chosen.append(int(likeness[chosen].max(axis=0).argmin()))
    return [found[row][0] for row in sorted(chosen) if found]


def measure_coverage(connection: DuckDBPyConnection) -> list[tuple[int, float]]:
    """Give the share of train that its most frequent words cover, from one word to all of them."""
    counts = connection.sql("""
        SELECT count(*) AS n
        FROM (SELECT unnest(tokens) AS token FROM utterances WHERE split = 'train')
        GROUP BY token ORDER BY n DESC
    """).fetchnumpy()["n"]
    if not len(counts):
        return []
    shares = np.cumsum(counts) / counts.sum()
    sizes = np.unique(np.geomspace(1, len(counts), _CURVE_POINTS).round().astype(int))
    return [(size, float(shares[size - 1])) for size in sizes.tolist()]


def _count_successions(
    connection: DuckDBPyConnection, ranking: Ranking, tokens: list[str]
) -> list[list[int]]:
    """Count the turns with the row's token that are followed by a turn with the column's."""
    turns, replies = (
        f"""SELECT DISTINCT * FROM (
            SELECT dialogue_id, turn, unnest({ranking.select_tokens()}) AS token FROM {view}
        ) WHERE token IN $tokens"""
        for view in ("utterances", "messages")
    )
    query = f"""
        SELECT earlier.token, reply.token, count(*) FROM ({turns}) earlier JOIN ({replies}) reply
            ON reply.dialogue_id = earlier.dialogue_id AND reply.turn = earlier.turn + 1
        GROUP BY ALL
    """
    counts = {(a, b): n for a, b, n in connection.execute(query, {"tokens": tokens}).fetchall()}
    return [[counts.get((earlier, reply), 0) for reply in tokens] for earlier in tokens]


def _group_phrases(
    hues: dict[Ranking, str], words: list[Word]
) -> list[tuple[list[Word], list[tuple[str, str]]]]:
    """Pair words with the (hue, token) marks they gave. Neighbours with the same are one phrase."""

    def list_marks(word: Word) -> list[tuple[str, str]]:
        return [
            (hue, token)
            for stream, tokens in word.gave.items()
            for token in tokens
            for ranking, hue in hues.items()
            if ranking.stream.name == stream and token.endswith(ranking.ending)
        ]

    return [(list(run), marks) for marks, run in groupby(words, key=list_marks)]
