"""A data set as an input: its stored dialogues, with their ids and splits, to be annotated anew.

`coarsen build data -o new` reads one in this way, and so does an append that must first bring its
data set up to this release.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages
from coarsen.core.report import Report
from coarsen.core.settings import DEFAULTS, OF_A_BUILD, Group, Settings, flag_of, names_in
from coarsen.core.signatures import settings_from
from coarsen.files.inputs import is_folder
from coarsen.files.own_folders import kind_at
from coarsen.files.urls import is_url, is_web
from coarsen.pipeline.building.appending import recall_settings
from coarsen.pipeline.building.job import Naming
from coarsen.pipeline.building.options import CUT_OFF_SETTINGS
from coarsen.pipeline.building.sources import Sources
from coarsen.readers.tasks import ReadAlready
from coarsen.store.changes import changed_settings
from coarsen.store.history import has_history, read_table
from coarsen.store.layout import HISTORY_SOURCES, MANIFEST
from coarsen.store.manifest import Input, Manifest
from coarsen.store.rows import read_messages
from coarsen.store.snapshot import Snapshot, open_data_set

DATA_SET_FORMAT = "data set"
"""The format of a data set among a manifest's inputs."""
_CLEANING = names_in([Group.CLEANING])
_SETTLED = [*(name for name in names_in([Group.READING]) if name != "corpus"), "split", "seed"]
"""The settings that have had their effect once the dialogues are stored."""
_STRICTER = {"min_turns": max, "max_turns": min, "max_tokens": min}


def find_data_sets(paths: Mapping[str | None, Any]) -> list[Snapshot[Manifest]]:
    """Open the inputs if they are data sets. Return none if they are files or dialogues."""
    named = [
        (split, path)
        for split, given in paths.items()
        for path in (given if isinstance(given, list | tuple) else [given])
    ]
    found = [open_data_set(path) for _, path in named if _is_data_set(path)]
    if found and (len(found) < len(named) or None not in paths):
        raise CoarsenError(
            f"{found[0].label} is a data set, which has its own splits and cannot be read along "
            "with files. Give it as the only input, and then add the files with --append."
        )
    return found


def _is_data_set(path: object) -> bool:
    if not isinstance(path, str | os.PathLike):
        return False
    if is_url(path):  # A web server need not list a folder.
        is_bare = is_web(path) and "." not in str(path).rstrip("/").rpartition("/")[2]
        try:
            return (is_bare or is_folder(str(path))) and kind_at(path) == DATA_SET_FORMAT
        except CoarsenError:  # Reading it as a file will tell what is wrong.
            return False
    return is_folder(os.fspath(path)) and kind_at(path) is not None


class StoredDialogues:
    """The dialogues of data sets, as a build's input. Each one's ids follow the one's before."""

    def __init__(self, data_sets: Sequence[Snapshot[Manifest]]) -> None:
        self.data_sets, self.first = data_sets, data_sets[0]
        self.first_ids = np.cumsum([0, *(each.manifest.next_id for each in data_sets)]).tolist()
        for other in data_sets[1:]:
            own, theirs = self.first.manifest.settings, other.manifest.settings
            free = {name: getattr(own, name) for name in (*CUT_OFF_SETTINGS, "shard_size")}
            if changes := changed_settings(own, replace(theirs, **free)):
                raise CoarsenError(
                    f"{other.label} cannot be merged with {self.first.label}: {changes[0]}. "
                    "Build both with the same settings."
                )

    @property
    def keeps_history(self) -> bool:
        """Whether the single messages go along. Those of several data sets cannot be merged."""
        return len(self.data_sets) == 1 and has_history(self.first)

    def choose_settings(self, options: Mapping[str, Any]) -> Settings:
        """Return the new data set's settings: the old ones, and what the options add or change."""
        manifest, given = self.first.manifest, settings_from(dict(options), OF_A_BUILD)
        for name in _SETTLED:
            if name in options and getattr(given, name) != getattr(manifest.settings, name):
                raise CoarsenError(
                    f"{flag_of(name)} has no effect on {self.first.label}, whose dialogues keep "
                    "their columns and splits. Leave it out, or build from the original files."
                )
        stored = recall_settings(self.first, options)
        if options.get("vocab_from") or manifest.settings.vocab_from:
            stored |= {name: DEFAULTS[name] for name in CUT_OFF_SETTINGS}
        added = {name: _add_up(name, stored.get(name), getattr(given, name)) for name in _CLEANING}
        chosen = stored | dict(options) | added | {"scheme": self._choose_schemes(given)}
        return settings_from(chosen, OF_A_BUILD)

    def _choose_schemes(self, given: Settings) -> list[Any]:
        """Return the data set's built-in schemes, and then those that are given."""
        streams = self.first.manifest.described[1:]
        if (users := [each.scheme for each in streams if each.is_users]) and not given.scheme:
            raise CoarsenError(
                f"{self.first.label} has your own scheme {users[0]}, whose code it does not hold. "
                "Give it again with --scheme, or name only other schemes to do without it."
            )
        own = [each.scheme for each in streams if not each.is_users]
        added = given.scheme or ["activity-entity"] * bool(given.lexicon)
        return [*own, *(scheme for scheme in added if scheme not in own)]

    def list_inputs(self, naming: Naming) -> list[Input]:
        """Return the files that the data sets came from, so that no append takes them in again."""
        files = (file for each in self.data_sets for file in each.manifest.inputs)
        return [structs.replace(file, name=naming.name(file.name)) for file in files]

    def list_sources(self, naming: Naming) -> Sources:
        """Return what tells those files by their content."""
        tables = [
            read_table(each, HISTORY_SOURCES)
            if has_history(each)
            else Sources.of_inputs(each.manifest.inputs).as_table()
            for each in self.data_sets
        ]
        return Sources(naming.name_all(pa.concat_tables(tables), "name"))

    def describe(self, *, keeps_ids: bool = False) -> list[Input]:
        """Return an input for each data set: its manifest, which has all its files' hashes."""
        form = f"{DATA_SET_FORMAT} with its ids" if keeps_ids else DATA_SET_FORMAT
        digests = (sha256(each.folder.read(MANIFEST) or b"") for each in self.data_sets)
        return [Input(MANIFEST, form, None, each.hexdigest()) for each in digests]

    def count_utterances(self, split: str) -> int:
        return sum(each.manifest.total(split).utterances for each in self.data_sets)

    def read_split(self, split: str, characters: int, naming: Naming) -> Iterator[ReadAlready]:
        """Yield tasks with a split's dialogues. The driver reads them, so any worker will do."""
        for data_set, first_id in zip(self.data_sets, self.first_ids, strict=False):
            for part in data_set.manifest.parts(split):
                for messages in read_messages(data_set, part):
                    named = Messages(naming.name_all(messages.batch))
                    for batch in _as_read(named, first_id).in_batches(characters):
                        yield ReadAlready(batch, len(batch), Report())


def choose_cleaning(settings: Settings, options: Mapping[str, Any]) -> Settings:
    """Return the settings with only the cleaning that the options ask for. The rest is done."""
    asked = {name for name in _CLEANING if options.get(name)}
    asked |= {"mask", "pseudonyms", "unmask"} if asked & {"mask", "pseudonyms"} else set()
    asked |= {"drop", "bot"} if asked & {"drop", "bot"} else set()
    return replace(settings, **{name: DEFAULTS[name] for name in _CLEANING if name not in asked})


def _add_up(name: str, stored: Any, given: Any) -> Any:
    """Return the cleaning setting that says what was done before and is done now."""
    if not stored or not given:
        return given or stored or DEFAULTS[name]
    if name == "mask":
        kinds = dict.fromkeys(f"{stored},{given}".split(","))
        return "all" if "all" in kinds else ",".join(kinds)
    if isinstance(given, tuple):
        return tuple(dict.fromkeys([*stored, *given]))
    return _STRICTER[name](stored, given) if name in _STRICTER else given


def _as_read(messages: Messages, first_id: int) -> Messages:
    """Keep each dialogue's id, and give the chains of a thread one root, so that none is a copy."""
    firsts = messages.firsts()
    parts = (firsts["source"], firsts["record"].cast(pa.string()), firsts["message_id"])
    roots = pc.binary_join_element_wise(*parts, "\n", null_handling="replace")
    ids = messages.numbers("dialogue_id") + first_id
    return messages.with_columns({"stored_id": ids, "root": roots.take(messages.owners)})
