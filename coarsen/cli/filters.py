"""What `tokenize`, `tag` and `extract` have in common."""

import inspect
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import click

from coarsen.cli.options import GroupedCommand, config_option, only_given, setting_options
from coarsen.cli.output import write_lines
from coarsen.core.plugins import file_and_name
from coarsen.core.settings import Group


def filter_command(name: str, *groups: Group) -> Callable[[Callable[..., None]], click.Command]:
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


def run_filter(lines: Callable[..., Generator[str, None, None]], options: dict[str, Any]) -> None:
    from coarsen.cli.overlap import check_apart
    from coarsen.core.processes import usable_cores

    output, config = options.pop("output", "-"), options.pop("config", None)
    needed = inspect.signature(lines).parameters
    if config is not None:
        options = _from_recipe(config, needed.keys()) | options
    if not options.get("inputs"):
        raise click.UsageError("Missing argument 'INPUT...'.")
    if "scheme" in needed and "scheme" not in options:
        raise click.UsageError("Missing option '--scheme', such as noun or activity-entity.")
    check_apart(output, _files_read(options, config), bare_names="format" in options)
    write_lines(lines(progress=True, **{"workers": usable_cores(), **options}), output)


def _files_read(options: dict[str, Any], config: str | None) -> list[str]:
    """The inputs, and the user's other files that an output must not replace."""
    functions = map(file_and_name, [options.get("scheme"), *options.get("filter", ())])
    others = [config, options.get("lexicon"), *(halves[0] for halves in functions if halves)]
    return [*options["inputs"], *(path for path in others if path and Path(path).exists())]


def _from_recipe(path: str, known: Any) -> dict[str, Any]:
    """A recipe's `output` is the data set's folder, so a filter does not write there."""
    from coarsen.core.recipe import read_recipe

    options = {name: value for name, value in read_recipe(path).build.items() if name in known}
    if len(schemes := options.pop("scheme", ())) == 1:
        [options["scheme"]] = schemes
    return options
