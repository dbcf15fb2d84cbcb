import click

from coarsen.cli.output import write_lines


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option("--html", metavar="FILE", help="Write a self-contained page with charts instead.")
@click.option(
    "--top",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    default=10,
    help="How many activities, entities and nouns to list.  [default: 10]",
)
def command(folder: str, as_json: bool, html: str | None, top: int) -> None:
    """Describe a data set: sizes, lengths, unknown rates and top tokens.

    \b
    Example:
      coarsen stats out/ubuntu --html out/ubuntu.html
    """
    from coarsen.analysis.report import write_report
    from coarsen.analysis.statistics import stats
    from coarsen.analysis.summary import summary_json, summary_lines

    if html is None:
        figures = stats(folder, top=top)
    else:
        figures = write_report(folder, html, top=top)
        click.echo(f"Wrote {click.format_filename(html)}.", err=True)
    if as_json:
        write_lines(summary_json(figures), "-")
    elif html is None:
        write_lines(summary_lines(figures), "-")
