import os
from typing import Any

import click

from coarsen.cli.options import config_option, only_given


@click.command("pack")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("-o", "--output", metavar="OUT", help="A new or empty folder, or a URL.")
@click.option("--model", metavar="NAME_OR_PATH", help="A Hugging Face model's name, or its folder.")
@click.option("--context", type=int, metavar="N", help="The tokens in a row.  [default: 1024]")
@click.option("--plan", metavar="SCHEME", help="Put this scheme's tokens before each reply.")
@click.option(
    "--loss",
    type=click.Choice(["replies", "all"]),
    help="Where the loss falls.  [default: replies]",
)
@click.option(
    "--date", metavar="YYYY-MM-DD", help="For a template that writes the date.  [default: today]"
)
@click.option(
    "--skip-bad", is_flag=True, help="Count the dialogues that the template refuses, and go on."
)
@click.option("--force", is_flag=True, help="Replace other packed rows in OUT.")
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes to use. By default, up to one for each usable core.",
)
@config_option
@only_given
def command(**options: Any) -> None:
    """Pack a data set into rows of a pretrained model's ids, with a loss mask.

    Each dialogue is written with the model's own chat template. It needs the lm extra.

    \b
    Example:
      coarsen pack out/ubuntu --model distilbert/distilgpt2 --plan noun -o out/packed
    """
    from coarsen.packing.pack import pack

    # Or `transformers` warns that PyTorch is missing, which packing does not need.
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    result = pack(**options, progress=True)
    done = (
        f"{result.output} is up to date." if result.was_up_to_date else f"Packed {result.output}."
    )
    click.echo(f"{done}\n{result.summary()}", err=True)
