"""`coarsen verify` as a function."""

import re
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.parallel import usable_cores
from coarsen.core.paths import StrPath
from coarsen.core.settings import Settings
from coarsen.core.terminal import shown
from coarsen.store.account import account_faults
from coarsen.store.alignment import Damage, PartCheck
from coarsen.store.changes import changed_recipe
from coarsen.store.files import foreign_files, pending_files
from coarsen.store.hashes import FINGERPRINT_DIGITS, file_faults, fingerprint
from coarsen.store.layout import CARD, MANIFEST, PartPaths, reserved_tokens, vocabulary_path
from coarsen.store.manifest import Manifest, Part, read_manifest, read_manifest_file
from coarsen.store.schema import schema_of
from coarsen.store.vocabulary import read_vocabulary

_MOST_LISTED = 20


@dataclass(frozen=True)
class Verified:
    manifest: Manifest
    changes: list[str]
    """How the recipe differs from the expected manifest's, without any effect on the ids."""


def verify(
    folder: StrPath, *, expect: StrPath | None = None, workers: int | None = None
) -> Verified:
    """Raise a CoarsenError unless the data set is intact, and has the expected fingerprint.

    Args:
        folder: The data set.
        expect: A fingerprint, a saved manifest, or the folder of another data set.
        workers: Threads to use. By default, one for each usable core.
    """
    manifest = read_manifest(folder)
    expected = None if expect is None else _expectation(expect)
    # Hashing, Arrow and NumPy let go of the interpreter, and threads need no `__main__` guard.
    with ThreadPoolExecutor(Settings(workers=workers).workers or usable_cores()) as pool:
        faults = _faults(Path(folder), manifest, pool)
    if faults:
        raise CoarsenError(f"{folder} is damaged. Restore or rebuild it.{_listed(faults)}")
    return Verified(manifest, _compare(folder, manifest, expected) if expected else [])


def _expectation(expect: StrPath) -> str | Manifest:
    if re.fullmatch(f"[0-9a-f]{{{FINGERPRINT_DIGITS}}}", text := str(expect).strip().lower()):
        return text
    if not text or not Path(expect).exists():
        raise CoarsenError(
            f"--expect is {str(expect)!r}, which is no file. Give a saved {MANIFEST}, "
            f"or a fingerprint of {FINGERPRINT_DIGITS} hexadecimal digits."
        )
    return read_manifest(expect) if Path(expect).is_dir() else read_manifest_file(Path(expect))


def _compare(folder: StrPath, manifest: Manifest, expected: str | Manifest) -> list[str]:
    if isinstance(expected, str):
        wanted, changes = expected, []
        advice = f"To see what changed, give --expect the {MANIFEST} of the expected data set."
    else:
        wanted, changes = expected.fingerprint, changed_recipe(expected, manifest)
        advice = "What changed:" if changes else "No input, setting, lexicon or tagger changed."
    if manifest.fingerprint != wanted:
        raise CoarsenError(
            f"{folder} has the fingerprint {manifest.fingerprint}, not {shown(wanted)}. "
            f"{advice}{_listed(changes)}"
        )
    return changes


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] if lines[_MOST_LISTED:] else []
    return "".join(f"\n  {line}" for line in lines[:_MOST_LISTED] + more)


def _faults(folder: Path, manifest: Manifest, pool: Executor) -> list[str]:
    """Each step trusts what the one before has checked."""
    check_part = partial(
        _part_fault, folder, manifest.corpus, manifest.streams, schema_of(manifest)
    )
    return (
        _file_faults(folder, manifest, pool)
        or list(filter(None, (_vocabulary_fault(folder, manifest, s) for s in manifest.streams)))
        or list(filter(None, pool.map(check_part, manifest.parts())))
        or account_faults(folder, manifest)
        or _fingerprint_faults(folder, manifest, pool)
    )


def _file_faults(folder: Path, manifest: Manifest, pool: Executor) -> list[str]:
    files = dict(manifest.files)
    if (card := pending_files(folder).get(CARD)) and not file_faults(folder, {CARD: card}):
        del files[CARD]  # An append was stopped just before its manifest.
    singles = [{name: digest} for name, digest in files.items()]
    faults = pool.map(partial(file_faults, folder), singles, chunksize=16)
    return [*chain.from_iterable(faults), *foreign_files(folder, manifest)]


def _vocabulary_fault(folder: Path, manifest: Manifest, stream: str) -> str | None:
    name, reserved = vocabulary_path(stream), reserved_tokens(manifest.corpus)
    try:
        tokens = read_vocabulary(folder / name).tokens
    except (pa.ArrowException, OSError, ValueError):
        return f"{name} cannot be read as a vocabulary"
    if not len(tokens) == len(tokens.unique()) == manifest.vocabularies[stream]:
        return f"{name} does not hold {manifest.vocabularies[stream]:,} distinct tokens"
    if tuple(tokens[: len(reserved)].to_pylist()) != reserved:
        return f"{name} does not start with the reserved tokens"
    return None


def _part_fault(
    folder: Path,
    corpus: Corpus,
    streams: tuple[str, ...],
    schema: pa.Schema,
    part: tuple[PartPaths, Part],
) -> str | None:
    try:
        PartCheck(folder, corpus, streams, schema, *part).run()
    except Damage as damage:
        return str(damage)
    return None


def _fingerprint_faults(folder: Path, manifest: Manifest, pool: Executor) -> list[str]:
    found = None
    for parts in manifest.parts_by_run():
        found = fingerprint(folder, manifest.streams, parts, pool, before=found)
    fault = f"{MANIFEST} gives the fingerprint {shown(manifest.fingerprint)}, and the files {found}"
    return [] if found == manifest.fingerprint else [fault]
