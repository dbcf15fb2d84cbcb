from typing import Any

import click

from coarsen.cli.options import annotation_options, filter_options
from coarsen.cli.output import write_lines


@click.command("tag")
@annotation_options
@filter_options
def command(output: str, **options: Any) -> None:
    """Print each token as word/TAG, with the tags that extract uses.

    An INPUT is a file, a folder, a glob, or - for standard input.

    \b
    Example:
      echo "mount the drive" | coarsen tag -
    """
    from coarsen.pipeline.filters import tag

    write_lines(tag(progress=True, **options), output)
