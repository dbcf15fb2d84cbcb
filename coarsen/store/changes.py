"""How two recipes differ, in words."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import asdict

from coarsen.core.report import shown
from coarsen.store.manifest import Input, Recipe, Tools


def changed_recipe(old: Recipe, new: Recipe) -> list[str]:
    return [
        *_changed_inputs(old.inputs, new.inputs),
        *_changed("setting", _as_options(old), _as_options(new)),
        *changed_tools(old, new),
    ]


def changed_tools(old: Tools, new: Tools) -> list[str]:
    return [
        *_changed("the", {"lexicon": old.lexicon[:12]}, {"lexicon": new.lexicon[:12]}),
        *_changed("the", {"tagger": old.tagger}, {"tagger": new.tagger}),
        *_changed("the version of", old.versions, new.versions),
    ]


def _changed(kind: str, old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [
        shown(f"{kind} {key} changed from {_spelled(old.get(key))} to {_spelled(new.get(key))}")
        for key in {**old, **new}
        if old.get(key) != new.get(key)
    ]


def _spelled(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _as_options(recipe: Recipe) -> dict[str, object]:
    return {f"--{key.replace('_', '-')}": value for key, value in asdict(recipe.settings).items()}


def _changed_inputs(old: list[Input], new: list[Input]) -> list[str]:
    before, after = _by_name(old), _by_name(new)
    changes = []
    for name in {**before, **after}:
        if name not in before or name not in after:
            changes.append(f"input {name} was {'removed' if name in before else 'added'}")
        elif [file.sha256 for file in before[name]] != [file.sha256 for file in after[name]]:
            changes.append(f"input {name} changed")
        elif before[name] != after[name]:
            changes += _changed(
                "the format of", {name: before[name][0].format}, {name: after[name][0].format}
            )
    return changes or (["the order of the inputs changed"] if old != new else [])


def _by_name(inputs: list[Input]) -> dict[str, list[Input]]:
    """Files in different folders may share a name."""
    named = defaultdict(list)
    for file in inputs:
        named[shown(file.name) + (f" (--{file.split})" if file.split else "")].append(file)
    return named
