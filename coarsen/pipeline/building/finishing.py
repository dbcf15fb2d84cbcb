"""A build's last step: check that nothing was lost, and write the card and the manifest."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Executor

from msgspec.structs import asdict

from coarsen.core.errors import CoarsenError
from coarsen.pipeline.building.driver import Written
from coarsen.pipeline.building.job import Job
from coarsen.store import layout
from coarsen.store.account import imbalance
from coarsen.store.card import card
from coarsen.store.hashes import file_sha256, fingerprint, vocabulary_digest
from coarsen.store.layout import CARD, SPLITS, dropped_path, vocabulary_path
from coarsen.store.manifest import Account, Manifest, Recipe, Run

_NOTHING = Account(0, {}, {})


def write_manifest(
    job: Job, recipe: Recipe, run: Run, written: Written, old: Manifest | None, pool: Executor
) -> Manifest:
    """With `old`, the manifest tells of the old data set and of what was appended to it."""
    staged = job.staged
    runs, report = [*(old.runs if old else ()), run], written.report
    files, sizes = dict(old.files if old else {CARD: ""}), dict(old.sizes if old else {})
    splits = {split: list(old.splits[split] if old else ()) for split in SPLITS}
    for name in [
        *(() if old else map(vocabulary_path, recipe.streams)),
        dropped_path(len(runs) - 1),
    ]:
        files[name], sizes[name] = file_sha256(staged / name), (staged / name).stat().st_size
    for paths, receipt in written.receipts.items():
        splits[paths.split].append(receipt.part)
        files |= receipt.files
        sizes |= receipt.sizes
    before = (old.account if old else None) or _NOTHING
    manifest = Manifest(
        **asdict(recipe),
        format_version=layout.FORMAT_VERSION,
        fingerprint=_fingerprint(job, written, old, pool),
        vocabularies=written.vocabularies,
        splits=splits,
        runs=runs,
        account=Account(
            read=before.read + report.dialogues_read,
            dropped_dialogues=_summed(before.dropped_dialogues, report.dialogues_dropped),
            dropped_records=_summed(before.dropped_records, written.dropped_records),
        ),
        left_out=_summed(old.left_out if old else {}, report.left_out),
        masked=_summed(old.masked if old else {}, report.masked),
        duplicates=written.duplicates,
        files=files,
        sizes=sizes,
    )
    if fault := imbalance(manifest):
        raise CoarsenError(
            f"The build does not add up: {fault}. No data set was written. Delete "
            f"{layout.WORK} in the output folder and build again."
        )
    if not manifest.total().dialogues:
        reasons = ", ".join(f"{why} ({count:,})" for why, count in manifest.left_out.items())
        raise CoarsenError(f"Every dialogue was left out, as {reasons}. Loosen the filters.")
    (staged / CARD).write_bytes(card(manifest).encode())
    manifest.files[CARD] = file_sha256(staged / CARD)
    (staged / layout.MANIFEST).write_bytes(manifest.to_json())
    return manifest


def _fingerprint(job: Job, written: Written, old: Manifest | None, pool: Executor) -> str:
    vocabularies = (job.staged / vocabulary_path(stream) for stream in job.streams)
    start = old.fingerprint if old else vocabulary_digest(vocabularies)
    locate = job.kept(job.staged).on_this_machine
    return fingerprint(start, locate, job.streams, list(written.receipts), pool)


def _summed(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted((Counter(first) + Counter(second)).items()))
