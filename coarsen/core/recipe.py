"""Read a recipe file: a build's inputs, output and settings in TOML, and a `[pack]` table."""

import glob
import os
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath, require_local
from coarsen.core.plugins import file_and_name
from coarsen.core.settings import (
    ABOUT,
    OF_A_BUILD,
    PACK_SETTINGS,
    Settings,
    is_repeatable,
    names_in,
)
from coarsen.core.terminal import nearest, quoted, shown

INPUT_KEYS = ("inputs", "train", "validation", "test")
_PACK = "pack"


class RecipeFile(NamedTuple):
    build: dict[str, Any]
    """By the names of `coarsen.build`'s arguments, with paths that hold in any working folder."""
    pack: dict[str, Any]
    """Checked, but with its paths as they are written."""
    path: Path

    def located(self, value: Any) -> str:
        """Resolve a path in the recipe, which counts from the recipe's own folder."""
        if not isinstance(value, str) or not value:
            raise CoarsenError(f"{shown(str(self.path))}: {quoted(value)} is no path. Give text.")
        if value == "-" or "://" in value:
            return value
        return os.path.join(os.path.dirname(self.path), os.path.expanduser(value))  # noqa: PTH111, PTH118, PTH120

    def check_keys(self, keys: Collection[str], known: Collection[str]) -> None:
        if unknown := [key for key in keys if key not in known]:
            raise CoarsenError(
                f"{shown(str(self.path))}: there is no key {quoted(unknown[0])}. "
                f"The nearest known one is {nearest(unknown[0], known)}."
            )


def read_recipe(path: StrPath) -> RecipeFile:
    require_local(path, "A recipe")
    keys = _load(Path(path))
    recipe = RecipeFile({}, keys.pop(_PACK, {}), Path(path))
    if not isinstance(recipe.pack, dict):
        raise CoarsenError(f"{shown(str(path))}: pack is no table. Write its keys under [pack].")
    recipe.check_keys(keys, [*INPUT_KEYS, "output", _PACK, *names_in(OF_A_BUILD)])
    if misplaced := [key for key in recipe.pack if key in ABOUT and key not in PACK_SETTINGS]:
        raise CoarsenError(
            f"{shown(str(path))}: {misplaced[0]} stands under [pack], where it has no effect. "
            "Move it above that line."
        )
    recipe.check_keys(recipe.pack, ["output", *PACK_SETTINGS])
    _check_values(recipe.pack, f"{shown(str(path))}: in [pack],")
    settings = _check_values(keys, f"{shown(str(path))}:")
    for name, value in keys.items():
        if name in INPUT_KEYS:
            paths = value if isinstance(value, list) else [value]
            recipe.build[name] = [_locate_input(recipe, each) for each in paths]
        elif name == "output":
            recipe.build[name] = recipe.located(value)
        else:
            recipe.build[name] = _locate_setting(recipe, name, getattr(settings, name))
    return recipe


def _check_values(keys: dict[str, Any], place: str) -> Settings:
    try:
        return Settings(**{name: keys[name] for name in keys if name in ABOUT})
    except CoarsenError as error:
        raise CoarsenError(f"{place} {error}") from error


def _load(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise CoarsenError(f"{shown(str(path))}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise CoarsenError(f"{shown(str(path))} is not UTF-8. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise CoarsenError(
            f"{shown(str(path))} is not TOML: {shown(str(error))}. Put text in straight quotes, "
            "and single ones if it holds a backslash."
        ) from error


def _locate_input(recipe: RecipeFile, value: Any) -> str:
    """Resolve an input's path or pattern.

    The recipe's own folder may have a name such as `runs[1]`, which is no pattern.
    """
    path = recipe.located(value)
    if os.path.lexists(path) or not glob.has_magic(value) or not path.endswith(value):
        return path
    return glob.escape(path.removesuffix(value)) + str(value)


def _locate_setting(recipe: RecipeFile, name: str, value: Any) -> Any:
    if ABOUT[name].is_path:
        return tuple(map(recipe.located, value)) if is_repeatable(name) else recipe.located(value)
    if ABOUT[name].is_plugin:
        return tuple(recipe.located(spec) if file_and_name(spec) else spec for spec in value)
    if name == "tagger":
        back_end, _, model = value.partition(":")
        if model and Path(recipe.located(model)).exists():
            return f"{back_end}:{recipe.located(model)}"
    return value
