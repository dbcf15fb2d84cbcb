"""What an append takes over from the data set: its settings, its tools and its inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import structs

from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import shown
from coarsen.store.changes import changed_annotation, changed_settings
from coarsen.store.history import has_history
from coarsen.store.layout import FORMAT_VERSION, HISTORY, HISTORY_SOURCES
from coarsen.store.manifest import Input, Manifest, Recipe, Run, Tools
from coarsen.store.snapshot import Snapshot

# Each file may be saved in its own way, and these settings change nothing in the old parts.
_MAY_DIFFER = ("format", "encoding", "skip_bad", "field", "role", "time_format")


def recall_settings(old: Snapshot[Manifest], options: Mapping[str, Any]) -> dict[str, Any]:
    """Return a data set's own settings. It never names code to run, or a file to read."""
    manifest, stored = old.manifest, old.manifest.settings.recorded()
    del stored["filter"], stored["exclude"], stored["vocab_from"]
    if not any(stream.is_users for stream in manifest.described):
        stored["scheme"] = [stream.scheme for stream in manifest.described[1:]]
    if manifest.is_own_lexicon and "lexicon" not in options:
        raise CoarsenError(
            f"{old.label} was built with your own lexicon, which it does not hold. "
            "Give it again with --lexicon."
        )
    if _name_tagger(manifest) != "builtin" and "tagger" not in options:
        raise CoarsenError(
            f"{old.label} was built with the tagger {shown(manifest.tagger)}. "
            "Name it again with --tagger."
        )
    return stored


def _name_tagger(tools: Tools) -> str:
    """Return a tagger's identity without the version and the digest of its model."""
    parts = tools.tagger.split("-")
    return "-".join(parts[: 2 if parts[0] == "spacy" else 1])


def check_fits(old: Snapshot[Manifest], new: Recipe) -> None:
    """Refuse settings and tools that the user has changed. An upgrade may change the rest."""
    manifest = old.manifest
    own = {name: getattr(manifest.settings, name) for name in _MAY_DIFFER}
    settings = replace(new.settings, **own)
    if manifest.settings.vocab_from and not settings.vocab_from:
        settings = replace(settings, vocab_from=manifest.settings.vocab_from)
    if not manifest.is_own_lexicon and not new.is_own_lexicon:
        new = structs.replace(new, lexicon=manifest.lexicon)
    if _name_tagger(manifest) == _name_tagger(new):
        new = structs.replace(new, tagger=manifest.tagger)
    if changes := changed_settings(manifest.settings, settings) + changed_annotation(manifest, new):
        raise CoarsenError(
            f"The new data would not fit {old.label}: {'; '.join(changes)}. Leave such a setting "
            "out, and give the same lexicon, topics, tagger, schemes, filters and --exclude. "
            f"Or change the data set first, with `coarsen build {old.label} -o NEW`."
        )


def is_outdated(manifest: Manifest, tools: Tools) -> bool:
    """Tell whether today's tools might annotate, or store, the old dialogues in another way."""

    def what_matters(each: Tools) -> object:
        versions = {k: v for k, v in each.versions.items() if k not in ("numpy", "pyarrow")}
        return each.lexicon, each.tagger, each.code, versions

    return manifest.format_version < FORMAT_VERSION or what_matters(manifest) != what_matters(tools)


def extend_recipe(manifest: Manifest, new: Recipe) -> tuple[Recipe, Run]:
    """Return the recipe of the grown data set, and the entry of this run."""
    own, given = (
        {name: getattr(each.settings, name) for name in _MAY_DIFFER} for each in (manifest, new)
    )
    reading = {name: value for name, value in given.items() if value != own[name]}
    recipe = structs.replace(
        new,
        versions=manifest.versions,
        settings=manifest.settings,
        inputs=[*manifest.inputs, *new.inputs],
    )
    return recipe, Run(len(new.inputs), new.versions, new.code, reading)


def are_in(old: Snapshot[Manifest], inputs: list[Input]) -> list[bool]:
    """Tell for each input whether these very bytes have gone into the data set."""
    digests = {file.sha256 for file in old.manifest.inputs}
    return [file.sha256 in digests for file in inputs]


def check_history(old: Snapshot[Manifest]) -> None:
    """Refuse a data set whose `history/` has been deleted."""
    if HISTORY_SOURCES in old.manifest.files and not has_history(old):
        raise CoarsenError(
            f"{old.label} lacks its folder {HISTORY}, which an append needs. Restore it, or append "
            f"to a copy from `coarsen build {old.label} -o NEW`, in which no old dialogue goes on."
        )
