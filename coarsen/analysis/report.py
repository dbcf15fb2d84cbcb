"""One self-contained HTML page about a data set. Its templates are in `page/`."""

import math
from functools import partial
from itertools import cycle, groupby

from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from coarsen.analysis import charts
from coarsen.analysis.excerpts import Word
from coarsen.analysis.rankings import Ranking, list_rankings
from coarsen.analysis.statistics import Stats, measure
from coarsen.analysis.summary import describe_repeats, figure, tabulate_account, tabulate_overview
from coarsen.analysis.views import open_views
from coarsen.core.paths import StrPath
from coarsen.core.terminal import visible
from coarsen.files.output import output_file
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import open_data_set

_SAMPLES, _MATRIX_SIDE = 3, 10
_HUES = ("blue", "orange", "green", "rose", "teal", "ochre")


def write_report(folder: StrPath, path: StrPath, *, top: int = 10) -> Stats:
    """Write the page, and return the statistics that it shows."""
    snapshot = open_data_set(folder)
    with output_file(path) as draft, open_views(snapshot) as connection:
        figures = measure(connection, snapshot, top)
        page = _render(connection, snapshot.manifest, figures)
        draft.write_text(page, encoding="utf-8", newline="\n")
    return figures


def _render(connection: DuckDBPyConnection, manifest: Manifest, figures: Stats) -> str:
    rankings = list_rankings(manifest)
    hues = dict(zip(rankings, cycle(_HUES)))
    # The activities, where there are some: nouns and keywords are too many to follow each other.
    followed = next((each for each in rankings if each.ending or each.stream.code), None)
    tokens = (
        [entry.token for entry in figures.top[followed.name][:_MATRIX_SIDE]] if followed else []
    )
    return _load_template().render(
        manifest=manifest,
        stats=figures,
        hues=hues,
        tables=tabulate_overview(figures),
        account=tabulate_account(figures),
        repeats_note=describe_repeats(figures),
        dialogues=charts.choose_samples(connection, manifest, _SAMPLES),
        phrases=partial(_group_phrases, hues),
        coverage=charts.measure_coverage(connection),
        followed=followed,
        followed_tokens=tokens,
        successions=followed and tokens and charts.count_successions(connection, followed, tokens),
    )


def _load_template() -> Template:
    environment = Environment(
        loader=PackageLoader("coarsen.analysis", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "visible": visible, "log10": math.log10}
    return environment.get_template("report.html")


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
