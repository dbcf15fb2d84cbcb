"""What an append takes over from the data set: its settings, its inputs and its keys."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from coarsen.cleaning.duplicates import Keys
from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.core.terminal import shown
from coarsen.pipeline.building.splitting import Hashes
from coarsen.store.changes import changed_annotation, changed_settings
from coarsen.store.manifest import Input, Manifest, Recipe, Run
from coarsen.store.snapshot import Snapshot

# Each file may be saved in its own way, and these settings change nothing in the old parts.
_MAY_DIFFER = ("format", "encoding", "skip_bad", "field")
# A pipe's name says nothing of what came through it.
_NAMELESS = ("-", "pipe", "dialogues")


def with_stored_settings(options: Mapping[str, Any], old: Snapshot[Manifest]) -> dict[str, Any]:
    """The given options, and the data set's own for the rest."""
    manifest = old.manifest
    if manifest.format_version == 1:
        raise CoarsenError(
            f"{old.label} is in format 1, which cannot be appended to. Build all the inputs into "
            f"a new folder with --vocab-from {old.label}, which keeps the ids."
        )
    stored = manifest.settings.recorded()
    # A manifest never names code to run, so the user must give that again.
    del stored["filter"], stored["exclude"], stored["vocab_from"]
    if not any(stream.code and not stream.own_tokens for stream in manifest.described):
        stored["scheme"] = [stream.scheme for stream in manifest.described[1:]]
    return stored | dict(options)


def appended_recipe(old: Snapshot[Manifest], new: Recipe) -> tuple[Recipe, Run]:
    """The recipe of the grown data set and the entry of this run, if the new data fits."""
    manifest = old.manifest
    own = {name: getattr(manifest.settings, name) for name in _MAY_DIFFER}
    settings = replace(new.settings, **own)
    if manifest.settings.vocab_from and not settings.vocab_from:
        settings = replace(settings, vocab_from=manifest.settings.vocab_from)
    changes = changed_settings(manifest.settings, settings) + changed_annotation(manifest, new)
    if changes:
        raise CoarsenError(
            f"The new data would not fit {old.label}: {'; '.join(changes)}. Leave such a setting "
            "out, and give the same lexicon, topics, tagger, schemes, filters and --exclude. "
            "Or build anew."
        )
    given = {name: getattr(new.settings, name) for name in _MAY_DIFFER}
    reading = {name: value for name, value in given.items() if value != own[name]}
    recipe = Recipe(
        lexicon=manifest.lexicon,
        tagger=manifest.tagger,
        versions=manifest.versions,
        code=manifest.code,
        described=manifest.described,
        settings=manifest.settings,
        inputs=[*manifest.inputs, *new.inputs],
    )
    return recipe, Run(len(new.inputs), new.versions, new.code, reading)


def are_in(old: Snapshot[Manifest], inputs: list[Input]) -> list[bool]:
    """Whether the data set holds each input already. One that has changed since is an error."""
    digests = {file.sha256 for file in old.manifest.inputs}
    known = {(file.name, file.sha256) for file in old.manifest.inputs}
    names = {(file.name, file.split, file.day) for file in old.manifest.inputs}
    for file in inputs:
        is_namesake = (file.name, file.split, file.day) in names
        is_changed = is_namesake and (file.name, file.sha256) not in known
        if is_changed and file.name not in _NAMELESS:
            raise CoarsenError(
                f"The input {shown(file.name)} has changed since it went into {old.label}. Give "
                "new data in files with new names, or build everything again with --force."
            )
    return [file.sha256 in digests for file in inputs]


def stored_hashes(old: Snapshot[Manifest]) -> Iterator[tuple[str, Hashes]]:
    for paths, _ in old.manifest.parts():
        yield paths.split, _load(old, paths.text_hashes)


def stored_keys(old: Snapshot[Manifest]) -> Iterator[tuple[Keys, Ints]]:
    """The keys that find a copy of each old dialogue, and its id."""
    for paths, _ in old.manifest.parts():
        stored = _load(old, paths.copy_keys)
        yield stored[:, 1:], stored[:, 0].astype(np.int64)


def _load(old: Snapshot[Manifest], name: str) -> Any:
    with old.reading():
        return np.load(old.check_hash(name))
