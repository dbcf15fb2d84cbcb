"""The commands `tokenize`, `tag` and `extract`, which print a line for each dialogue."""

import inspect
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import click

from coarsen.cli.options import GroupedCommand, config_option, only_given, setting_options
from coarsen.cli.output import check_apart, write_lines
from coarsen.core.plugins import file_and_name
from coarsen.core.processes import usable_cores
from coarsen.core.recipe import read_recipe
from coarsen.core.settings import Group


def _make_command(name: str, *groups: Group) -> Callable[[Callable[..., None]], click.Command]:
    """Make a filter's command. `groups` are its settings beyond those that all filters take."""
    decorators: list[Callable[[Any], Any]] = [
        click.command(name, cls=GroupedCommand),
        click.argument("inputs", metavar="INPUT...", nargs=-1),
        click.option(
            "-o",
            "--output",
            metavar="FILE",
            help="Write here, whole or not at all.  [default: standard output]",
        ),
        config_option,
        setting_options(Group.READING, Group.CLEANING, Group.TOKENIZING, *groups, Group.RUNNING),
        only_given,
    ]

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


@_make_command("tokenize")
def tokenize(**options: Any) -> None:
    """Split dialogues into tokens, one dialogue a line.

    An INPUT is a file, a folder, a glob, a URL, or - for standard input.

    \b
    Example:
      coarsen tokenize --tokenizer moses examples/ubuntu.txt
    """
    from coarsen.pipeline import lines

    _run(lines.tokenize, options)


@_make_command("tag", Group.ANNOTATING)
def tag(**options: Any) -> None:
    """Print each token as word/TAG, with the tags that extract uses.

    An INPUT is a file, a folder, a glob, a URL, or - for standard input.

    \b
    Example:
      echo "mount the drive" | coarsen tag -
    """
    from coarsen.pipeline import lines

    _run(lines.tag, options)


@_make_command("extract", Group.ANNOTATING, Group.TOPICS)
@click.option(
    "--scheme",
    help="What to keep of the words: noun, activity-entity, keywords, topic with --topics, "
    "an installed scheme's name, or FILE.py:NAME.",
)
def extract(**options: Any) -> None:
    """Print the coarse sequences, one dialogue a line.

    An INPUT is a file, a folder, a glob, a URL, or - for standard input.

    \b
    Example:
      coarsen extract --scheme activity-entity examples/ubuntu.txt
    """
    from coarsen.pipeline import lines

    _run(lines.extract, options)


def _run(lines: Callable[..., Generator[str, None, None]], options: dict[str, Any]) -> None:
    """Check the options, with those of a recipe, and write the lines that they give."""
    output, config = options.pop("output", "-"), options.pop("config", None)
    needed = inspect.signature(lines).parameters
    if config is not None:
        options = _read_options(config, needed.keys()) | options
    if not options.get("inputs"):
        raise click.UsageError("Missing argument 'INPUT...'.")
    if "scheme" in needed and "scheme" not in options:
        raise click.UsageError("Missing option '--scheme', such as noun or activity-entity.")
    check_apart(output, _list_files_read(options, config), bare_names="format" in options)
    write_lines(lines(progress=True, **{"workers": usable_cores(), **options}), output)


def _list_files_read(options: dict[str, Any], config: str | None) -> list[str]:
    """Return the inputs, and the user's other files that an output must not replace."""
    functions = map(file_and_name, [options.get("scheme"), *options.get("filter", ())])
    others = [config, options.get("lexicon"), *(halves[0] for halves in functions if halves)]
    return [*options["inputs"], *(path for path in others if path and Path(path).exists())]


def _read_options(path: str, known: Any) -> dict[str, Any]:
    """Return the recipe's options that the filter takes. Its `output` is the data set's folder."""
    options = {name: value for name, value in read_recipe(path).build.items() if name in known}
    if len(schemes := options.pop("scheme", ())) == 1:
        [options["scheme"]] = schemes
    return options
