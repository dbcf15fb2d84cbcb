"""Pack every split into a folder: workers make the sequences, and this process makes the rows."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from coarsen.core.errors import CoarsenError
from coarsen.core.processes import ordered_map
from coarsen.packing.parts import PartWriter
from coarsen.packing.sequences import Counts, Job, Sequences
from coarsen.packing.tasks import plan_tasks, run_spelling_task, run_task
from coarsen.store import packed
from coarsen.store.hashes import file_sha256
from coarsen.store.layout import MANIFEST, SPLITS
from coarsen.store.manifest import Manifest
from coarsen.store.packed import PackAccount, PackedManifest, PackedPart, Packing
from coarsen.store.snapshot import Snapshot


class Driver:
    def __init__(self, source: Snapshot[Manifest], job: Job, folder: Path) -> None:
        """`folder` is new, and the job's file goes beside it."""
        self._source, self._job, self._folder = source, job, folder
        self._job_file = folder.with_name("job.pickle")
        self._job_file.write_bytes(pickle.dumps(job))
        self._counts: Counts = Counter()

    def write_rows(
        self, pool: Executor, ahead: int, advance: Callable[[int], object]
    ) -> dict[str, list[PackedPart]]:
        model = self._job.model
        spelling = pool.submit(run_spelling_task, self._job_file, self._folder)
        writer = PartWriter(self._folder, self._job.context, model.vocabulary, model.pad_id)

        def convert(split: str) -> Iterator[Sequences]:
            tasks = plan_tasks(self._source, split, self._job.plan)
            run = partial(run_task, self._job_file)
            for dialogues, counts in ordered_map(pool, run, tasks, ahead=ahead):
                self._counts += counts
                advance(counts["dialogues", ""])
                yield from dialogues

        splits = {split: writer.write_split(split, convert(split)) for split in SPLITS}
        spelling.result()
        return splits

    def write_manifest(
        self, packing: Packing, splits: dict[str, list[PackedPart]]
    ) -> PackedManifest:
        paths = {p.relative_to(self._folder).as_posix(): p for p in self._folder.rglob("*.npy")}
        files = {name: file_sha256(paths[name]) for name in sorted(paths)}
        manifest = PackedManifest(
            **asdict(packing),
            kind="packed",
            format_version=packed.FORMAT_VERSION,
            fingerprint=packed.fingerprint_of(files),
            vocabulary=self._job.model.vocabulary,
            pad_id=self._job.model.pad_id,
            splits=splits,
            account=self._account(),
            files=files,
            sizes={name: paths[name].stat().st_size for name in files},
        )
        self._check(manifest)
        content = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
        (self._folder / MANIFEST).write_bytes(content)
        return manifest

    def _account(self) -> PackAccount:
        fields: dict[str, Any] = {
            name: {} if name.startswith("dropped") else 0 for name in PackAccount.__struct_fields__
        }
        for (name, reason), count in sorted(self._counts.items()):
            fields[name] = fields[name] | {reason: count} if reason else count
        return PackAccount(**fields)

    def _check(self, manifest: PackedManifest) -> None:
        label, account = self._source.label, manifest.account
        if account.dialogues != (held := self._source.manifest.total().dialogues):
            raise CoarsenError(
                f"{label} should hold {held:,} dialogues, and {account.dialogues:,} were read. "
                "Check it with `coarsen verify`."
            )
        if imbalance := manifest.imbalance():
            raise CoarsenError(f"The counts do not add up: {imbalance}. Please report this.")
        if not manifest.total().rows:
            reasons = ", ".join(f"{n:,} {why}" for why, n in account.dropped_dialogues.items())
            raise CoarsenError(
                f"No dialogue of {label} can be packed: {reasons or 'it has none'}. "
                "Give a larger --context, or --loss all for dialogues with no reply."
            )
