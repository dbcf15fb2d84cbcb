"""Show settings as the keywords of a public function, in its signature and in its docstring."""

import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from coarsen.core.settings import ABOUT, DEFAULTS, Group, Settings, is_repeatable, names_in

Function = TypeVar("Function", bound=Callable[..., Any])


def takes_settings(*groups: Group) -> Callable[[Function], Function]:
    """Show a function's `**options` as the settings of these groups, for `help` and editors.

    The function's docstring must end with its list of arguments.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        names = [name for name in names_in(groups) if name not in signature.parameters]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=DEFAULTS[name])
            for name in names
        ]
        function.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", *map(_describe, names)])
        return function

    return decorate


def settings_from(options: Mapping[str, Any], groups: Collection[Group]) -> Settings:
    """Make the settings from a function's `**options`, or raise on one outside these groups."""
    if unknown := options.keys() - set(names_in(groups)):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Settings(**options)


def _describe(name: str) -> str:
    about = ABOUT[name]
    choices = f" One of: {', '.join(about.choices)}." if about.choices else ""
    form = f" A list of {about.metavar or 'them'}, or one." if is_repeatable(name) else ""
    text = f"{name}: {about.help}{choices}{form}"
    return textwrap.fill(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
