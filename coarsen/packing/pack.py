"""`coarsen pack` as a function."""

import datetime
import re
from dataclasses import dataclass
from pathlib import Path

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.processes import executor, usable_cores
from coarsen.files.output import Output, OutputKind, claimed
from coarsen.files.own_folders import kind_in
from coarsen.packing.describing import describe_packing, list_notes
from coarsen.packing.driver import Driver
from coarsen.packing.model import load_model
from coarsen.packing.options import Options, gather_options
from coarsen.packing.sequences import Job
from coarsen.packing.tasks import TASK_UTTERANCES, load_job
from coarsen.pipeline import driver as pipeline
from coarsen.store import packed
from coarsen.store.chat import plan_stream
from coarsen.store.manifest import Manifest
from coarsen.store.packed import PackedManifest, Packing, changed_packing, open_packed
from coarsen.store.packed_stats import measure_packed, packed_lines
from coarsen.store.snapshot import Snapshot, open_data_set

PACKED_FOLDER = OutputKind(
    name="a packed data set",
    writer="pack",
    work=".coarsen-pack",
    files=re.compile(r"manifest\.json|spelling/\w+\.npy|rows/\w+/part-\d+/\w+\.npy"),
    folders=packed.FOLDERS,
    is_in=lambda folder: kind_in(folder) == packed.KIND,
)
# A worker takes about as long to start as these tasks take.
_TASKS_A_WORKER = 8


@dataclass(frozen=True)
class PackResult:
    """What `pack` returns.

    Attributes:
        manifest: The packed folder's manifest, with its `fingerprint` and its `account`.
        was_up_to_date: Whether there was nothing to do.
        output: The packed folder or its URL.
        notes: What to know about this model before training on the rows.
    """

    manifest: PackedManifest
    was_up_to_date: bool
    output: str
    notes: list[str]

    def summary(self) -> str:
        """The table and the notes that the command prints."""
        notes = (f"Note: {note}" for note in self.notes)
        return "\n".join([*packed_lines(measure_packed(self.manifest)), *notes])


def pack(
    folder: StrPath | None = None,
    output: StrPath | None = None,
    *,
    model: StrPath | None = None,
    context: int | None = None,
    plan: str | None = None,
    loss: str | None = None,
    date: datetime.date | str | None = None,
    skip_bad: bool | None = None,
    force: bool | None = None,
    workers: int | None = None,
    config: StrPath | None = None,
    progress: bool = False,
) -> PackResult:
    """Write a data set as rows of a pretrained model's ids, for `Packed` to read.

    Args:
        folder: The data set, or its URL. By default, the `output` of `config`.
        output: A new or empty folder, or a URL.
        model: A model's name on the Hugging Face hub, or its folder. Only its tokenizer and its
            chat template are read.
        context: The tokens in a row. By default, 1,024.
        plan: A scheme of the data set, whose tokens go before each reply.
        loss: `replies`, the default, or `all`.
        date: The day for a chat template that writes the date. By default, today.
        skip_bad: Count the dialogues that the chat template refuses, instead of failing.
        force: Replace other packed rows in `output`.
        workers: Processes to use. By default, up to one for each usable core.
        config: A recipe file, whose `[pack]` table gives what these arguments do not.
        progress: Show a progress bar, if there is a terminal.
    """
    options = gather_options(
        config,
        folder=folder,
        output=output,
        model=model,
        context=context,
        plan=plan,
        loss=loss,
        date=date,
        skip_bad=skip_bad,
        force=force,
        workers=workers,
    )
    source = open_data_set(options.folder)
    job = _make_job(source.manifest, options)
    packing = describe_packing(source.manifest, job, options)
    with claimed(options.output, PACKED_FOLDER) as out:
        if out.is_taken() and (manifest := _keep_if_same(out, packing, force=options.force)):
            return PackResult(manifest, True, out.label, list_notes(job.model, packing))
        staged = out.work_on(None) / "staged"  # Packing is quick, so it does not resume.
        manifest = _write(source, job, packing, staged, options.workers, progress)
        out.publish(staged)
    return PackResult(manifest, False, out.label, list_notes(job.model, packing))


def _make_job(manifest: Manifest, options: Options) -> Job:
    stream = plan_stream(manifest, options.plan) if options.plan else None
    return Job(
        model=load_model(options.model),
        manifest=manifest,
        context=options.context,
        plan=stream,
        learn_prompts=options.loss == "all",
        today=options.date or datetime.date.today(),
        skip_bad=options.skip_bad,
    )


def _keep_if_same(out: Output, packing: Packing, *, force: bool) -> PackedManifest | None:
    """Give the manifest, if the folder holds just these rows. To replace others takes `force`."""
    try:
        old = open_packed(out.location).manifest
    except CoarsenError:
        faults = ["its manifest is missing, damaged or of a newer format"]
    else:
        faults = changed_packing(old, packing) or out.faults(old.files, old.sizes, thorough=force)
        if not faults:
            out.clear_work()
            return old
    out.allow_replacing(faults, force=force)
    return None


def _write(
    source: Snapshot[Manifest],
    job: Job,
    packing: Packing,
    staged: Path,
    workers: int | None,
    progress: bool,
) -> PackedManifest:
    total = source.manifest.total()
    worth_starting = total.utterances // (TASK_UTTERANCES * _TASKS_A_WORKER)
    workers = workers or max(1, min(usable_cores(), worth_starting))
    driver = Driver(source, job, staged)
    try:
        with (
            source.reading(),
            executor(workers) as pool,
            pipeline.Driver(1, progress=progress).progress(
                total.dialogues, " dialogues"
            ) as advance,
        ):
            # Enough tasks wait for the workers to stay busy while a part is written.
            splits = driver.write_rows(pool, 4 * workers + 4, advance)
    finally:
        load_job.cache_clear()
    return driver.write_manifest(packing, splits)
