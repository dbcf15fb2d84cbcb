"""The options of `pack`, from its arguments and the `[pack]` table of a recipe file."""

import datetime
import os
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.recipe import read_recipe
from coarsen.core.terminal import quoted

SHORTEST_CONTEXT, LONGEST_CONTEXT = 2, 1 << 20
Text = Annotated[str, Meta(min_length=1)]


class Options(Struct, frozen=True, kw_only=True):
    folder: Text
    output: Text
    model: Text
    context: Annotated[int, Meta(ge=SHORTEST_CONTEXT, le=LONGEST_CONTEXT)] = 1024
    plan: Text | None = None
    loss: Literal["replies", "all"] = "replies"
    date: datetime.date | None = None
    skip_bad: bool = False
    force: bool = False
    workers: Annotated[int, Meta(ge=1)] | None = None


_WANTED = {
    "folder": "the data set, as DIR",
    "output": "a folder for the rows, with -o",
    "model": "a model's hub name or folder, with --model",
    "context": f"a whole number from {SHORTEST_CONTEXT} to {LONGEST_CONTEXT:,}",
    "plan": "the name of one of the data set's schemes",
    "loss": "replies or all",
    "date": "a day such as 2024-07-26",
    "skip_bad": "true or false",
    "force": "true or false",
    "workers": "a whole number, 1 or more",
}


def gather_options(config: StrPath | None, **arguments: Any) -> Options:
    """An argument that is not None wins over the recipe file."""
    given = {name: _plain(value) for name, value in arguments.items() if value is not None}
    values = ({} if config is None else _from_recipe(config)) | given
    for field in msgspec.structs.fields(Options):
        if field.name in values:
            with suppress(msgspec.ValidationError):
                values[field.name] = msgspec.convert(values[field.name], field.type)
                continue
            place = "" if field.name in given else f"{config}: in [pack], "
            raise CoarsenError(
                f"{place}{field.name} is {quoted(values[field.name])}. Give {_WANTED[field.name]}."
            )
        if field.required:
            raise CoarsenError(f"pack has no {field.name}. Give {_WANTED[field.name]}.")
    return Options(**values)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def _from_recipe(config: StrPath) -> dict[str, Any]:
    recipe = read_recipe(config)
    recipe.check_keys(recipe.pack, _WANTED.keys() - {"folder"})
    values = dict(recipe.pack)
    if "output" in recipe.build:
        values["folder"] = recipe.build["output"]
    if "output" in values:
        values["output"] = recipe.located(values["output"])
    if "model" in values:
        path = recipe.located(values["model"])
        if Path(path).is_dir() or values["model"].startswith((".", "~")):
            values["model"] = path
    return values
