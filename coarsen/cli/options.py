"""The flags that follow from the settings, and the recipe file behind them."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from coarsen.core.settings import ABOUT, DEFAULTS, Group, flag_of, is_repeatable, names_in

Function = TypeVar("Function", bound=Callable[..., Any])


class GroupedCommand(click.Command):
    """Its help lists the settings under the titles of their groups."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "title", "Options")].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


class _Setting(click.Option):
    @property
    def title(self) -> str:
        return ABOUT[str(self.name)].group.value


def setting_options(*groups: Group, also: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """A flag for each setting of these groups, and for the settings named in `also`."""

    def decorate(command: Function) -> Function:
        for name in reversed([*names_in(groups), *also]):
            command = click.option(flag_of(name), cls=_Setting, **_attributes(name))(command)
        return command

    return decorate


def only_given(command: Callable[..., None]) -> Callable[..., None]:
    """Pass on only what the user typed, so that a recipe or a data set can give the rest."""

    @wraps(command)
    def call(**options: Any) -> None:
        source = click.get_current_context().get_parameter_source
        typed = [name for name in options if source(name) is ParameterSource.COMMANDLINE]
        # Click 8.2 counts an absent list of arguments as typed.
        command(**{name: options[name] for name in typed if options[name] != ()})

    return call


config_option = click.option(
    "--config", metavar="FILE", help="A recipe in TOML, which gives what the flags do not."
)


def _attributes(name: str) -> dict[str, Any]:
    about = ABOUT[name]
    if about.kind is bool:
        return {"is_flag": True, "help": about.help}
    text, choices, metavar = about.help, about.choices, about.metavar
    if name == "format":
        from coarsen.readers.formats.registry import FORMATS

        text, choices, metavar = f"{text} One of: {', '.join(FORMATS)}.", tuple(FORMATS), "FORMAT"
    is_multiple = is_repeatable(name) or about.adds_up
    if is_multiple:
        text += " May be repeated."
    elif DEFAULTS[name] is not None:
        text += f"  [default: {DEFAULTS[name]}]"
    kind = click.IntRange(min=1) if name == "workers" else about.kind
    return {
        "type": click.Choice(choices) if choices else kind,
        "multiple": is_multiple,
        "default": DEFAULTS[name],
        "metavar": "N" if about.kind is int else metavar,
        "help": text,
    }
