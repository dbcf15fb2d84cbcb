from typing import Any

import click

from coarsen.cli.options import annotation_options, filter_options
from coarsen.cli.output import write_lines
from coarsen.core.choices import SCHEMES


@click.command("extract")
@click.option(
    "--scheme", type=click.Choice(SCHEMES), required=True, help="What to keep of the words."
)
@annotation_options
@filter_options
def command(output: str, **options: Any) -> None:
    """Print the coarse sequences, one dialogue a line.

    An INPUT is a file, a folder, a glob, or - for standard input.

    \b
    Example:
      coarsen extract --scheme activity-entity examples/ubuntu.txt
    """
    from coarsen.pipeline.filters import extract

    write_lines(extract(progress=True, **options), output)
