from collections.abc import Callable
from typing import Any

import click

from coarsen.builder import defaults
from coarsen.cli.options import Command, annotation_options, reading_options, workers_option


def _ready_made(split: str) -> Callable[[Command], Command]:
    text = f"A ready-made {split} split, in the place of INPUT. May be repeated."
    return click.option(f"--{split}", multiple=True, metavar="INPUT", help=text)


def _number(name: str, default: int, text: str) -> Callable[[Command], Command]:
    return click.option(name, type=int, default=default, show_default=True, metavar="N", help=text)


@click.command("build")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("-o", "--output", required=True, metavar="DIR", help="The data set's folder.")
@_ready_made("train")
@_ready_made("validation")
@_ready_made("test")
@click.option(
    "--split",
    metavar="A/B/C",
    help=f"The percentages of train, validation and test.  [default: {defaults.SPLIT}]",
)
@_number("--seed", defaults.SEED, "Seeds the hash that assigns the splits.")
@_number("--shard-size", defaults.SHARD_SIZE, "Close a part when it has this many word tokens.")
@_number("--max-words", defaults.MAX_WORDS, "The words' cut-off; 0 keeps all.")
@_number("--max-nouns", defaults.MAX_NOUNS, "The noun tokens' cut-off; 0 keeps all.")
@_number("--max-activity-entities", 0, "The activity-entity tokens' cut-off; 0 keeps all.")
@click.option("--vocab-from", metavar="DIR", help="Encode with the ids of this data set.")
@reading_options
@annotation_options
@click.option("--force", is_flag=True, help="Replace another data set, once the new one is whole.")
@workers_option
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask scheduler.")
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Build a data set: vocabularies, Parquet rows and memory-mapped arrays.

    The same input and settings give the same bytes. After an interruption, the same command
    resumes, and on an up-to-date folder it does nothing.

    \b
    Example:
      coarsen build examples/ubuntu.txt -o out/ubuntu
    """
    from coarsen.builder.build import build

    built = build(inputs, **options)
    folder = options["output"]
    click.echo(f"{folder} is up to date." if built.was_up_to_date else f"Built {folder}.", err=True)
    click.echo(built.summary(), err=True)
