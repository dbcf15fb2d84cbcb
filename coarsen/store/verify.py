"""Check that a data set or a packed folder is intact, adds up, and is the one expected.

A data set passes if every file has its hash and no stray one lies among the parts; the arrays have
their types and lengths, rising offsets and ids within their vocabulary; tags and sources are in
step with their tokens; every row, encoded again, gives its slice of every stream; the account adds
up; and the fingerprint, computed again, is the manifest's.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.processes import usable_cores
from coarsen.core.settings import Settings
from coarsen.core.terminal import shown
from coarsen.files import folders
from coarsen.files.cache import fetch
from coarsen.files.folders import folder_at
from coarsen.files.own_folders import kind_at
from coarsen.files.urls import is_url, without_secrets
from coarsen.store import packed
from coarsen.store.alignment import Damage, PartCheck
from coarsen.store.changes import changed_recipe
from coarsen.store.hashes import (
    FINGERPRINT_DIGITS,
    fingerprint,
    fingerprint_grown,
    vocabulary_digest,
)
from coarsen.store.layout import (
    FOLDERS,
    HISTORY_FILE,
    MANIFEST,
    PartPaths,
    reserved_tokens,
    vocabulary_path,
)
from coarsen.store.manifest import Manifest, Part, parse_manifest
from coarsen.store.packed import PackedManifest
from coarsen.store.packed_rows import packed_faults
from coarsen.store.schema import schema_of
from coarsen.store.snapshot import Snapshot
from coarsen.store.vocabulary import read_vocabulary


def imbalance(manifest: Manifest) -> str | None:
    """Say how the manifest's own counts fail to add up, if they do."""
    if (account := manifest.account) is None:
        return None
    written, dropped = manifest.total().dialogues, sum(account.dropped_dialogues.values())
    if account.read != written + dropped:
        return f"{account.read:,} dialogues read, but {written:,} written and {dropped:,} left out"
    dialogues, records = Counter(account.dropped_dialogues), Counter(account.dropped_records)
    if uneven := (dialogues - records) or (records - Counter(manifest.left_out)):
        return f"the counts of {shown(min(uneven))} disagree"
    return None


def account_faults(snapshot: Snapshot[Manifest]) -> list[str]:
    manifest = snapshot.manifest
    if fault := imbalance(manifest):
        return [f"{MANIFEST} does not add up: {fault}"]
    listed: Counter[str] = Counter()
    for name in manifest.dropped_files:
        try:
            listed += _reasons(snapshot.path(name))
        except (pa.ArrowException, OSError, KeyError):
            return [f"{name} cannot be read as a list of dropped records"]
    expected = Counter(manifest.account.dropped_records if manifest.account else {})
    return [
        f"dropped/ lists {listed[reason]:,} {shown(reason)}, and {MANIFEST} {expected[reason]:,}"
        for reason in sorted(listed | expected)
        if listed[reason] != expected[reason]
    ]


def _reasons(path: Path) -> Counter[str]:
    reasons: Counter[str] = Counter()
    with path.open("rb") as file:
        for batch in pq.ParquetFile(file).iter_batches(columns=["reason"], use_threads=False):
            counts = batch["reason"].value_counts().to_pylist()
            reasons.update({str(each["values"]): each["counts"] for each in counts})
    return reasons


_MOST_LISTED = 20
_Parse = Callable[[bytes, str], Manifest | PackedManifest]


@dataclass(frozen=True)
class Verified:
    manifest: Manifest | PackedManifest
    changes: list[str]
    """How the recipe differs from the expected manifest's, without any effect on the ids."""


def verify(
    folder: StrPath, *, expect: StrPath | None = None, workers: int | None = None
) -> Verified:
    """Raise a CoarsenError unless the data set is intact, and has the expected fingerprint.

    Args:
        folder: The folder or URL of a data set, or of packed rows. From a URL, every file is
            downloaded afresh.
        expect: A fingerprint, a saved manifest, or the folder of another data set.
        workers: Threads to use. By default, one for each usable core.
    """
    is_packed = kind_at(folder) == packed.KIND
    parse: _Parse = packed.parse_packed if is_packed else parse_manifest
    snapshot: Snapshot[Any] = Snapshot(folder, parse)
    label, manifest = snapshot.label, snapshot.manifest
    expected = None if expect is None else _expectation(expect, parse)
    # Hashing, Arrow and NumPy let go of the interpreter, and threads need no `__main__` guard.
    threads = Settings(workers=workers).workers or usable_cores()
    with snapshot.reading(), ThreadPoolExecutor(threads) as pool:
        if is_packed:
            faults = file_faults(snapshot, packed.FOLDERS, pool) or packed_faults(snapshot, pool)
        else:
            faults = file_faults(snapshot, FOLDERS, pool) or _content_faults(snapshot, pool)
    if faults:
        raise CoarsenError(f"{label} is damaged. Restore or rebuild it.{_listed(faults)}")
    return Verified(manifest, _compare(label, manifest, expected) if expected else [])


def file_faults(snapshot: Snapshot[Any], subfolders: Sequence[str], pool: Executor) -> list[str]:
    """Name the files that are missing or changed, and the strays in these subfolders."""
    folder, files = snapshot.folder, snapshot.manifest.files
    history = list(filter(HISTORY_FILE.fullmatch, files))
    if all(folder.size(name) is None for name in history):  # It may be deleted, but only whole.
        files = {name: digest for name, digest in files.items() if name not in history}
    faults = dict(zip(files, pool.map(partial(_file_fault, snapshot), files), strict=True))
    strays = folders.stray_files(folder, subfolders, files)
    if strays or any(faults.values()):
        snapshot.check_not_replaced()
    return [*filter(None, faults.values()), *strays]


def _file_fault(snapshot: Snapshot[Any], name: str) -> str | None:
    folder, digest = snapshot.folder, snapshot.manifest.files[name]
    try:
        if is_url(snapshot.location):
            is_intact = fetch(folder, name, digest, afresh=True) is not None
        else:
            is_intact = folder.sha256(name) == digest
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return folders.missing(name)
    return None if is_intact else folders.changed(name)


def _expectation(expect: StrPath, parse: _Parse) -> str | Manifest | PackedManifest:
    if re.fullmatch(f"[0-9a-f]{{{FINGERPRINT_DIGITS}}}", text := str(expect).strip().lower()):
        return text
    saved = folder_at(expect)
    # An empty name stands for the place itself, in case that is a file.
    for name in (MANIFEST, "") if text else ():
        if (content := saved.read(name)) is not None:
            return parse(content, (saved / name).label.removesuffix("/"))
    raise CoarsenError(
        f"--expect is {without_secrets(expect)!r}, which is no file. Give a saved {MANIFEST}, "
        f"or a fingerprint of {FINGERPRINT_DIGITS} hexadecimal digits."
    )


def _compare(label: str, manifest: Any, expected: str | Manifest | PackedManifest) -> list[str]:
    if isinstance(expected, str):
        wanted, changes = expected, []
        advice = f"To see what changed, give --expect the {MANIFEST} of the expected data set."
        advice = _explain_appends(label, manifest, None) + advice
    elif isinstance(expected, PackedManifest):
        wanted, changes = expected.fingerprint, packed.changed_packing(expected, manifest)
        advice = "What changed:" if changes else "No data set, model or setting changed."
    else:
        wanted, changes = expected.fingerprint, changed_recipe(expected, manifest)
        advice = "What changed:" if changes else "No input, setting, lexicon or tagger changed."
        advice = _explain_appends(label, manifest, expected) + advice
    if manifest.fingerprint != wanted:
        raise CoarsenError(
            f"{label} has the fingerprint {manifest.fingerprint}, not {shown(wanted)}. "
            f"{advice}{_listed(changes)}"
        )
    return changes


def _explain_appends(label: str, manifest: Any, expected: Manifest | None) -> str:
    """Say why a data set that was appended to differs from one build of the same inputs."""
    pairs = {"It": manifest, "The expected data set": expected}
    grown = [name for name, each in pairs.items() if isinstance(each, Manifest) and each.runs[1:]]
    if len(grown) != 1:
        return ""
    folder = label if grown == ["It"] else "DIR"
    return (
        f"{grown[0]} has been appended to, so its words have their ids in the order of the "
        f"appends, and not by their counts as in one build. `coarsen build {folder} -o NEW` "
        "chooses them afresh. "
    )


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] if lines[_MOST_LISTED:] else []
    return "".join(f"\n  {line}" for line in lines[:_MOST_LISTED] + more)


def _content_faults(snapshot: Snapshot[Manifest], pool: Executor) -> list[str]:
    """Check what the files hold. Each step trusts what the one before has checked."""
    manifest = snapshot.manifest
    return (
        list(filter(None, (_vocabulary_fault(snapshot, stream) for stream in manifest.streams)))
        or list(filter(None, pool.map(partial(_part_fault, snapshot), manifest.parts())))
        or account_faults(snapshot)
        or _fingerprint_faults(snapshot, pool)
    )


def _vocabulary_fault(snapshot: Snapshot[Manifest], stream: str) -> str | None:
    manifest = snapshot.manifest
    name, reserved = vocabulary_path(stream), reserved_tokens(manifest.corpus)
    try:
        tokens = read_vocabulary(snapshot.path(name)).tokens
    except (pa.ArrowException, OSError, ValueError):
        return f"{name} cannot be read as a vocabulary"
    if not len(tokens) == len(tokens.unique()) == manifest.vocabularies[stream]:
        return f"{name} does not hold {manifest.vocabularies[stream]:,} distinct tokens"
    if tuple(tokens[: len(reserved)].to_pylist()) != reserved:
        return f"{name} does not start with the reserved tokens"
    return None


def _part_fault(snapshot: Snapshot[Manifest], part: tuple[PartPaths, Part]) -> str | None:
    manifest = snapshot.manifest
    try:
        sizes = manifest.count_ids(part[1])
        PartCheck(snapshot.path, manifest.corpus, sizes, schema_of(manifest), *part).run()
    except Damage as damage:
        return str(damage)
    return None


def _fingerprint_faults(snapshot: Snapshot[Manifest], pool: Executor) -> list[str]:
    manifest, streams = snapshot.manifest, snapshot.manifest.streams
    found = vocabulary_digest(snapshot.path(vocabulary_path(stream)) for stream in streams)
    if manifest.format_version > 2 and len(manifest.runs) > 1:
        found = fingerprint_grown(found, manifest.files, streams, [p for p, _ in manifest.parts()])
    else:
        for parts in manifest.parts_by_run():  # In format 2, each append went on from the last.
            found = fingerprint(
                found, lambda name: nullcontext(snapshot.path(name)), streams, parts, pool.map
            )
    fault = f"{MANIFEST} gives the fingerprint {shown(manifest.fingerprint)}, and the files {found}"
    return [] if found == manifest.fingerprint else [fault]
