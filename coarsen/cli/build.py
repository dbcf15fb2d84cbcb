from collections.abc import Callable
from typing import Any

import click

from coarsen.cli.options import Function, GroupedCommand, config_option, only_given, setting_options
from coarsen.core.settings import OF_A_BUILD


def _ready_made(split: str) -> Callable[[Function], Function]:
    text = f"A ready-made {split} split, in the place of INPUT. May be repeated."
    return click.option(f"--{split}", multiple=True, metavar="INPUT", help=text)


@click.command("build", cls=GroupedCommand)
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("-o", "--output", metavar="DIR", help="The data set's folder or URL.")
@config_option
@_ready_made("train")
@_ready_made("validation")
@_ready_made("test")
@setting_options(*OF_A_BUILD)
@only_given
def command(**options: Any) -> None:
    """Build a data set: vocabularies, Parquet rows and memory-mapped arrays.

    The same input and settings give the same bytes. After an interruption, the same command
    resumes, and on an up-to-date folder it does nothing. An INPUT may be a data set, whose
    dialogues keep their ids and splits.

    \b
    Example:
      coarsen build examples/ubuntu.txt -o out/ubuntu
      coarsen build out/ubuntu -o out/more --scheme keywords
      coarsen build --config examples/ubuntu.toml
    """
    from coarsen.pipeline.building.build import build

    if not options.keys() & {"output", "config"}:
        raise click.UsageError("Missing option '-o' / '--output'.")
    built = build(**options)
    folder = built.output
    click.echo(f"{folder} is up to date." if built.was_up_to_date else f"Built {folder}.", err=True)
    click.echo(built.summary(), err=True)
