"""One self-contained HTML page about a data set. Its templates are in `page/`."""

import math
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from coarsen.analysis import charts
from coarsen.analysis.alignment import Word
from coarsen.analysis.statistics import Stats, stats
from coarsen.analysis.summary import figure, overview
from coarsen.analysis.views import opened
from coarsen.core.paths import StrPath
from coarsen.core.terminal import visible
from coarsen.storage.atomic import replacing
from coarsen.store.manifest import read_manifest

_SAMPLES, _MATRIX_SIDE = 3, 10


def write_report(folder: StrPath, path: StrPath, *, top: int = 10) -> Stats:
    """Write the page, and return the statistics that it shows."""
    with replacing(path) as draft:
        figures = stats(folder, top=top)
        draft.write_text(_page(folder, figures), encoding="utf-8", newline="\n")
    return figures


def _page(folder: StrPath, figures: Stats) -> str:
    activities = [entry.token for entry in figures.top.get("activities", [])[:_MATRIX_SIDE]]
    template = _environment().get_template("report.html")
    with opened(folder) as connection:
        return template.render(
            manifest=read_manifest(folder),
            stats=figures,
            tables=overview(figures),
            dialogues=charts.samples(connection, _SAMPLES),
            coverage=charts.coverage(connection),
            activities=activities,
            successions=charts.successions(connection, activities) if activities else [],
        )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("coarsen.analysis", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "visible": visible, "log10": math.log10}
    environment.globals["phrases"] = _phrases
    return environment


def _phrases(words: list[Word]) -> list[tuple[list[Word], list[tuple[str, str]]]]:
    """Words with the (stream, token) pairs they gave. Neighbours that gave the same are one."""

    def gave(word: Word) -> list[tuple[str, str]]:
        return [(stream, token) for stream, tokens in word.gave.items() for token in tokens]

    return [(list(run), marks) for marks, run in groupby(words, key=gave)]
