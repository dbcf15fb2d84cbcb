"""A build's output folder: whether it holds a data set, and whether that is up to date."""

import os
import re
from typing import Any

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.files.folders import Folder, folder_at
from coarsen.files.output import Output, OutputKind
from coarsen.files.own_folders import kind_in
from coarsen.store.changes import changed_recipe
from coarsen.store.layout import CARD, DATA_FILE, FOLDERS, MANIFEST, WORDS, WORK, vocabulary_path
from coarsen.store.manifest import Manifest, Recipe, parse_manifest


def _holds_data_set(folder: Folder) -> bool:
    """Even one whose manifest is damaged. Other programs write a manifest.json too."""
    if kind := kind_in(folder):
        return kind == "data set"
    has_parts = {"parquet", "arrays"} <= set(folder.entries())
    return has_parts and folder.size(vocabulary_path(WORDS)) is not None


_FILES = re.compile("|".join([DATA_FILE.pattern, re.escape(CARD), re.escape(MANIFEST)]))
DATA_SET = OutputKind("a data set", WORK, _FILES, FOLDERS, _holds_data_set, "build")


def beside_output(inputs: Any, output: StrPath) -> Any:
    """The inputs without the output, which a shell's `data/*` names once it has been built."""
    if not isinstance(inputs, list | tuple) or len(inputs) < 2:
        return inputs
    location = folder_at(output).location

    def is_output(path: Any) -> bool:
        is_folder = isinstance(path, str | os.PathLike) and os.path.isdir(path)  # noqa: PTH112
        return is_folder and folder_at(path).location == location

    return [path for path in inputs if not is_output(path)]


def up_to_date(output: Output, recipe: Recipe, *, force: bool) -> Manifest | None:
    """The manifest, if the folder holds just this data set. Another one takes `force`."""
    if not output.is_taken():
        return None
    content = output.folder.read(MANIFEST) or b""
    try:
        manifest = parse_manifest(content, output.label)
    except CoarsenError:
        faults = [f"its {MANIFEST} is missing, damaged or of a newer format"]
    else:
        faults = (
            changed_recipe(manifest, recipe)
            or (["it has been appended to"] if len(manifest.runs) > 1 else [])
            or output.faults(manifest.files, manifest.sizes, thorough=force)
        )
        if not faults:
            output.clear_work()
            return manifest
    output.allow_replacing(faults, force=force)
    return None
