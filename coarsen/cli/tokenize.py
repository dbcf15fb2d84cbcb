from typing import Any

from coarsen.cli.filters import filter_command, run_filter


@filter_command("tokenize")
def command(**options: Any) -> None:
    """Split dialogues into tokens, one dialogue a line.

    An INPUT is a file, a folder, a glob, a URL, or - for standard input.

    \b
    Example:
      coarsen tokenize --tokenizer moses examples/ubuntu.txt
    """
    from coarsen.pipeline.lines import tokenize

    run_filter(tokenize, options)
