from typing import Any

from coarsen.cli.filters import filter_command, run_filter
from coarsen.core.settings import Group


@filter_command("tag", Group.ANNOTATING)
def command(**options: Any) -> None:
    """Print each token as word/TAG, with the tags that extract uses.

    An INPUT is a file, a folder, a glob, a URL, or - for standard input.

    \b
    Example:
      echo "mount the drive" | coarsen tag -
    """
    from coarsen.pipeline.lines import tag

    run_filter(tag, options)
