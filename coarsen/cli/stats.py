import click

from coarsen.cli.output import write_lines
from coarsen.core.errors import CoarsenError


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--by",
    metavar="COLUMN",
    help="Give topics, answers and words for each brand, channel, author, role or kept column.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option("--html", metavar="FILE", help="Write a self-contained page with charts instead.")
@click.option(
    "--top",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    default=10,
    help="How many tokens, authors or groups to list in each ranking.  [default: 10]",
)
def command(folder: str, by: str | None, as_json: bool, html: str | None, top: int) -> None:
    """Describe a data set: its topics, response times, sizes and top tokens.

    For packed rows, it gives their fill and the shares that are learned.

    \b
    Example:
      coarsen stats out/ubuntu --html out/ubuntu.html
    """
    import msgspec

    from coarsen.analysis.report import write_report
    from coarsen.analysis.statistics import Stats, stats
    from coarsen.analysis.summary import summarize
    from coarsen.core.printing import to_json
    from coarsen.files.own_folders import kind_at
    from coarsen.files.urls import public
    from coarsen.store.packed_stats import packed_lines

    if html is None:
        figures = stats(folder, top=top, by=by)
    elif kind_at(folder) == "packed":
        raise CoarsenError("--html is for data sets. For packed rows, use --json or nothing.")
    else:
        figures = write_report(folder, html, top=top, by=by)
        click.echo(f"Wrote {click.format_filename(public(html))}.", err=True)
    if as_json:
        click.echo(msgspec.json.format(to_json(figures)).encode())
    elif html is None:
        lines = summarize(figures) if isinstance(figures, Stats) else packed_lines(figures)
        write_lines(lines, "-")
