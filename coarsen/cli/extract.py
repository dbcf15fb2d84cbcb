from typing import Any

import click

from coarsen.cli.filters import filter_command, run_filter
from coarsen.core.settings import Group


@filter_command("extract", Group.ANNOTATING, Group.TOPICS)
@click.option(
    "--scheme",
    help="What to keep of the words: noun, activity-entity, keywords, topic with --topics, "
    "an installed scheme's name, or FILE.py:NAME.",
)
def command(**options: Any) -> None:
    """Print the coarse sequences, one dialogue a line.

    An INPUT is a file, a folder, a glob, a URL, or - for standard input.

    \b
    Example:
      coarsen extract --scheme activity-entity examples/ubuntu.txt
    """
    from coarsen.pipeline.lines import extract

    run_filter(extract, options)
