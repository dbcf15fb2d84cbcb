from typing import Any

import click

from coarsen.cli.options import filter_options, tokenizer_option
from coarsen.cli.output import write_lines


@click.command("tokenize")
@tokenizer_option
@filter_options
def command(output: str, **options: Any) -> None:
    """Split dialogues into tokens, one dialogue a line.

    An INPUT is a file, a folder, a glob, or - for standard input.

    \b
    Example:
      coarsen tokenize --tokenizer moses examples/ubuntu.txt
    """
    from coarsen.pipeline.filters import tokenize

    write_lines(tokenize(progress=True, **options), output)
