import os
from typing import Any

import click

from coarsen.cli.options import config_option, only_given, setting_options
from coarsen.core.settings import Group


@click.command("pack")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("-o", "--output", metavar="OUT", help="A new or empty folder, or a URL.")
@setting_options(Group.PACKING)
@click.option(
    "--skip-bad", is_flag=True, help="Count the dialogues that the template refuses, and go on."
)
@click.option("--force", is_flag=True, help="Replace other packed rows in OUT.")
@setting_options(Group.RUNNING)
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
