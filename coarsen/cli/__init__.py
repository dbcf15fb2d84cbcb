"""The command line: thin modules of commands, each imported only when it is asked for."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from coarsen.core.errors import CoarsenError
from coarsen.core.processes import tune_process
from coarsen.version import __version__

_FILTERS = ("tokenize", "tag", "extract")
COMMANDS = (
    *_FILTERS,
    "build",
    "verify",
    "show",
    "stats",
    "sql",
    "topics",
    "export",
    "pack",
    "evaluate",
    "lexicon",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = ("filters", cmd_name) if cmd_name in _FILTERS else (cmd_name, "command")
        command: click.Command = getattr(import_module(f"coarsen.cli.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CoarsenError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            # The reader has all that it wants. What is still buffered must go nowhere, quietly.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="coarsen")
def main() -> None:
    """Turn dialogues into aligned words and coarse sequences, ready for training.

    \b
    Example:
      coarsen extract --scheme activity-entity examples/ubuntu.txt
    """
    tune_process()
