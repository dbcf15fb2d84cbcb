"""How two recipes differ, in words."""

from collections import defaultdict
from collections.abc import Mapping

from coarsen.core.settings import Settings, flag_of
from coarsen.core.terminal import shown
from coarsen.store.manifest import Input, Recipe, Tools


def changed_recipe(old: Recipe, new: Recipe) -> list[str]:
    return [
        *_changed_inputs(old.inputs, new.inputs),
        *changed_settings(old.settings, new.settings),
        *changed_tools(old, new),
    ]


def changed_settings(old: Settings, new: Settings) -> list[str]:
    return _changed("setting", _as_options(old), _as_options(new))


def changed_annotation(old: Tools, new: Tools) -> list[str]:
    """List the changes after which a coarse token may mean something else."""
    return [
        *_changed("the", {"lexicon": old.lexicon[:12]}, {"lexicon": new.lexicon[:12]}),
        *_changed("the", {"tagger": old.tagger}, {"tagger": new.tagger}),
        *_changed_schemes(old, new),
    ]


def changed_tools(old: Tools, new: Tools) -> list[str]:
    return [
        *changed_annotation(old, new),
        *_changed("the version of", old.versions, new.versions),
        # Format 1 did not record the code, and a new version says as much.
        *(_changed("the code of", _code(old), _code(new)) if old.versions == new.versions else ()),
    ]


def _changed_schemes(old: Tools, new: Tools) -> list[str]:
    before, after = (
        {stream.scheme: stream.code for stream in tools.described if stream.scheme}
        for tools in (old, new)
    )
    if list(before) != list(after):
        return [shown(f"the schemes changed from {', '.join(before)} to {', '.join(after)}")]
    edited = [name for name in before if before[name] != after[name]]
    topics = {stream.scheme for stream in new.described if stream.own_tokens}
    return [
        "the topics changed" if name in topics else shown(f"the code of the scheme {name} changed")
        for name in edited
    ]


def _code(tools: Tools) -> dict[str, str]:
    return {"coarsen": tools.code[:12]}


def _changed(kind: str, old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [
        shown(f"{kind} {key} changed from {_spelled(old.get(key))} to {_spelled(new.get(key))}")
        for key in {**old, **new}
        if old.get(key) != new.get(key)
    ]


def _spelled(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _as_options(settings: Settings) -> dict[str, object]:
    # Each input has its own format, whether it was named or found.
    recorded = settings.recorded()
    return {flag_of(name): value for name, value in recorded.items() if name != "format"}


def _changed_inputs(old: list[Input], new: list[Input]) -> list[str]:
    before, after = _by_name(old), _by_name(new)
    changes = []
    for name in {**before, **after}:
        if name not in before or name not in after:
            changes.append(f"input {name} was {'removed' if name in before else 'added'}")
        elif [file.sha256 for file in before[name]] != [file.sha256 for file in after[name]]:
            changes.append(f"input {name} changed")
        elif before[name] != after[name]:
            then, now = before[name][0], after[name][0]
            changes += _changed("the format of", {name: then.format}, {name: now.format})
            changes += _changed("the date of", {name: then.day}, {name: now.day})
    return changes or (["the order of the inputs changed"] if old != new else [])


def _by_name(inputs: list[Input]) -> dict[str, list[Input]]:
    """Group the inputs by name, which files in different folders may share."""
    named = defaultdict(list)
    for file in inputs:
        named[shown(file.name) + (f" (--{file.split})" if file.split else "")].append(file)
    return named
