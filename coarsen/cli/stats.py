from collections.abc import Generator

import click

from coarsen.cli.output import write_lines
from coarsen.core.errors import CoarsenError


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option("--html", metavar="FILE", help="Write a self-contained page with charts instead.")
@click.option(
    "--top",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    default=10,
    help="How many tokens and authors to list in each ranking.  [default: 10]",
)
def command(folder: str, as_json: bool, html: str | None, top: int) -> None:
    """Describe a data set: sizes, lengths, unknown rates and top tokens.

    For packed rows, it gives their fill and the shares that are learned.

    \b
    Example:
      coarsen stats out/ubuntu --html out/ubuntu.html
    """
    from coarsen.files.own_folders import kind_at

    if kind_at(folder) == "packed":
        write_lines(_describe_packed(folder, as_json, html), "-")
    else:
        _describe_data_set(folder, as_json, html, top)


def _describe_data_set(folder: str, as_json: bool, html: str | None, top: int) -> None:
    from coarsen.analysis.report import write_report
    from coarsen.analysis.statistics import stats
    from coarsen.analysis.summary import summary_json, summary_lines
    from coarsen.files.urls import public

    if html is None:
        figures = stats(folder, top=top)
    else:
        figures = write_report(folder, html, top=top)
        click.echo(f"Wrote {click.format_filename(public(html))}.", err=True)
    if as_json:
        write_lines(summary_json(figures), "-")
    elif html is None:
        write_lines(summary_lines(figures), "-")


def _describe_packed(folder: str, as_json: bool, html: str | None) -> Generator[str, None, None]:
    import msgspec

    from coarsen.core.printing import to_json
    from coarsen.store.packed import open_packed
    from coarsen.store.packed_stats import measure_packed, packed_lines

    if html is not None:
        raise CoarsenError("--html is for data sets. For packed rows, use --json or nothing.")
    figures = measure_packed(open_packed(folder).manifest)
    yield from [msgspec.json.format(to_json(figures))] if as_json else packed_lines(figures)
