"""Describe the public interface as plain data.

At a release, `python -m tests.released.interface > tests/released/VERSION.json` records it.
"""

import inspect
import json
import typing
from importlib import import_module

import click

from coarsen.cli import main

MODULES = ("coarsen", "coarsen.torch", "coarsen.jax")
PROTOCOLS = ("__init__", "__len__", "__iter__", "__getitem__")


def parameters(function):
    """Each parameter's kind and default. Keywords in a TypedDict count as parameters."""
    described = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            for keywords in typing.get_args(parameter.annotation):
                described |= dict.fromkeys(keywords.__annotations__, "keyword")
        elif name != "self":
            kind = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else "positional"
            has_default = parameter.default is not parameter.empty
            described[name] = (
                f"{kind} = {parameter.default!r}" if has_default else f"{kind}, needed"
            )
    return described


def functions(module_name):
    """The parameters of each public function and method, by its full name."""
    module, described = import_module(module_name), {}
    for name in module.__all__:
        value, path = getattr(module, name), f"{module_name}.{name}"
        described[path] = parameters(value) if inspect.isfunction(value) else {}
        if inspect.isclass(value):
            described[path] = dict.fromkeys(getattr(value, "_fields", ()), "positional, needed")
            for member, method in inspect.getmembers(value, inspect.isfunction):
                if member in PROTOCOLS or not member.startswith("_"):
                    described[f"{path}.{member}"] = parameters(method)
    return described


def commands(group=main, path="coarsen"):
    described = {}
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            described |= commands(command, f"{path} {name}")
        else:
            described[f"{path} {name}"] = flags(command)
    return described


def flags(command):
    """Arguments go by their position, and options by each of their spellings."""
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    named = {f"argument {number}": each for number, each in enumerate(arguments, 1)}
    named |= {flag: each for each in command.params if each not in arguments for flag in each.opts}
    return {
        name: {
            "needed": each.required,
            "switch": getattr(each, "is_flag", False),
            "many": each.multiple or each.nargs < 0,
            "choices": list(getattr(each.type, "choices", ())),
        }
        for name, each in named.items()
    }


if __name__ == "__main__":
    interface = {"modules": {name: functions(name) for name in MODULES}, "commands": commands()}
    print(json.dumps(interface, indent=1))
