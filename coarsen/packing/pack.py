"""`coarsen pack` as a function: workers make the sequences, and this process makes the rows."""

import datetime
import os
import pickle
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from hashlib import sha256
from importlib.metadata import version
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

import msgspec

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages
from coarsen.core.paths import PACKAGE, StrPath
from coarsen.core.processes import usable_cores
from coarsen.core.recipe import read_recipe
from coarsen.core.settings import Settings
from coarsen.core.terminal import quoted, shown
from coarsen.files.output import Output, OutputKind, claimed
from coarsen.files.own_folders import kind_in
from coarsen.packing.chats import ChatEncoder
from coarsen.packing.model import ChatModel, load_model
from coarsen.packing.parts import FolderWriter
from coarsen.packing.sequences import Job, Sequences, convert_chat
from coarsen.pipeline.driver import Driver
from coarsen.pipeline.up_to_date import find_up_to_date
from coarsen.store import packed
from coarsen.store.chat import find_plan_stream, make_threads, read_whole_threads
from coarsen.store.layout import SPLITS
from coarsen.store.manifest import Manifest
from coarsen.store.packed import PackedManifest, Packing, changed_packing
from coarsen.store.packed_stats import measure_packed, packed_lines
from coarsen.store.snapshot import Snapshot, open_data_set
from coarsen.version import __version__

PACKED_FOLDER = OutputKind(
    name="a packed data set",
    writer="pack",
    work=".coarsen-pack",
    files=re.compile(r"manifest\.json|dropped\.csv|spelling/\w+\.npy|rows/\w+/part-\d+/\w+\.npy"),
    folders=packed.FOLDERS,
    is_in=lambda folder: kind_in(folder) == packed.KIND,
)
# A worker takes about as long to start as these take to pack.
_UTTERANCES_A_WORKER = 32_768
_NEEDED = {
    "folder": "the data set, as DIR",
    "output": "a folder for the rows, with -o",
    "model": "a model's hub name or folder, with --model",
}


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
        """Return the table and the notes that the command prints."""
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
        model: A model's name on the Hugging Face hub, or its folder. Only its tokenizer, its
            chat template and its config.json are read.
        context: The tokens in a row. By default, 1,024.
        plan: A scheme of the data set, whose tokens go before each answer.
        loss: `replies`, the default, or `all`.
        date: The day for a chat template that writes the date. By default, today.
        skip_bad: Count the dialogues that the chat template refuses, instead of failing.
        force: Replace other packed rows in `output`.
        workers: Processes to use. By default, up to one for each usable core.
        config: A recipe file, whose `[pack]` table gives what these arguments do not.
        progress: Show a progress bar, if there is a terminal.
    """
    folder, output, settings = _gather_settings(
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
    source = open_data_set(folder)
    job = Job(
        manifest=source.manifest,
        context=settings.context,
        plan=find_plan_stream(source.manifest, settings.plan) if settings.plan else None,
        learn_prompts=settings.loss == "all",
        today=_parse_date(settings.date),
        skip_bad=settings.skip_bad,
        model=load_model(os.fspath(settings.model)),
    )
    packing = _describe_packing(job, settings)
    with claimed(output, PACKED_FOLDER) as out:
        list_changes = partial(changed_packing, new=packing)
        kept = find_up_to_date(out, packed.parse_packed, list_changes, force=settings.force)
        manifest = kept or _write(source, job, packing, out, settings.workers, progress)
    return PackResult(manifest, kept is not None, out.label, _list_notes(job.model, packing))


def _gather_settings(config: StrPath | None, **arguments: Any) -> tuple[StrPath, StrPath, Settings]:
    """Return the data set, the output and the settings. An argument wins over the recipe file."""
    values = {} if config is None else _read_pack_table(config)
    for name, value in arguments.items():
        if value is not None:
            is_number = isinstance(value, Integral) and not isinstance(value, bool)
            values[name] = int(value) if is_number else value
    for name, wanted in _NEEDED.items():
        if not values.get(name):
            raise CoarsenError(f"pack has no {name}. Give {wanted}.")
    return values.pop("folder"), values.pop("output"), Settings(**values)


def _read_pack_table(config: StrPath) -> dict[str, Any]:
    recipe = read_recipe(config)
    values = recipe.pack | {"folder": recipe.build.get("output")}
    if "output" in values:
        values["output"] = recipe.located(values["output"])
    if "model" in values:
        path = recipe.located(values["model"])
        if Path(path).is_dir() or str(values["model"]).startswith((".", "~")):
            values["model"] = path
    return values


def _parse_date(text: str | None) -> datetime.date:
    try:
        return datetime.date.today() if text is None else datetime.date.fromisoformat(text)
    except ValueError:
        raise CoarsenError(f"--date is {quoted(text)}. Give a day such as 2024-07-26.") from None


def _describe_packing(job: Job, settings: Settings) -> Packing:
    model, manifest, name = job.model, job.manifest, os.fspath(settings.model)
    parquet = [manifest.files[paths.parquet] for paths, _ in manifest.parts()]
    formats = sorted({file.format for file in manifest.inputs})
    sources = [*sorted((PACKAGE / "packing").glob("*.py")), PACKAGE / "store" / "chat.py"]
    template = model.template + (model.tool_template or "")
    return Packing(
        data_set=_digest(parquet, formats, manifest.corpus.name),
        model=Path(name).absolute().name if Path(name).is_dir() else name,
        tokenizer=_digest(model.tokenizer, model.named_tokens, model.pad_id),
        template=_digest(template),
        context=job.context,
        plan=job.plan.scheme if job.plan else None,
        loss=settings.loss,
        date=job.today.isoformat() if "strftime_now" in template else None,
        leaking_design=model.leaking_design,
        code=_digest(*(path.read_bytes() for path in sources)),
        versions={"coarsen": __version__, "tokenizers": version("tokenizers")},
    )


def _digest(*values: object) -> str:
    return sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


def _list_notes(model: ChatModel, packing: Packing) -> list[str]:
    notes = []
    if not model.has_own_template:
        notes.append("the model has no chat template, so the rows have coarsen's plain one.")
    if model.leaking_design:
        notes.append(
            f"a {shown(model.leaking_design)} model is not known to keep a row's dialogues apart, "
            "so each row holds one."
        )
    if packing.context > model.longest:
        notes.append(f"the model takes at most {model.longest:,} tokens, and the rows are longer.")
    if packing.date:
        notes.append(
            f"the template writes the date. To get these rows, give --date {packing.date}."
        )
    return notes


def _write(
    source: Snapshot[Manifest],
    job: Job,
    packing: Packing,
    out: Output,
    workers: int | None,
    progress: bool,
) -> PackedManifest:
    total = source.manifest.total()
    workers = workers or max(1, min(usable_cores(), total.utterances // _UTTERANCES_A_WORKER))
    work = out.work_on((packing, job.skip_bad))
    writer, job_file = FolderWriter(work, job), work / "job.pickle"
    try:
        job_file.write_bytes(pickle.dumps(job))  # Too large, with its tokenizer, for each task.
        with (
            source.reading(),
            Driver(workers, progress=progress) as driver,
            driver.progress(total.dialogues, " dialogues") as advance,
        ):
            for split in SPLITS:
                parts, dialogues = writer.resume(split)
                advance(dialogues)
                batches = read_whole_threads(source, split, job.plan.name if job.plan else None)
                done = driver.map(partial(_convert_batch, job_file), _skip(batches, dialogues))
                writer.write_split(split, parts, _count_off(done, advance))
            writer.write_spelling(*driver.map(_spell_vocabulary, [job_file]))
    finally:
        _load_job.cache_clear()
        job_file.unlink(missing_ok=True)
    manifest = writer.finish(packing)
    if fault := _find_fault(source, manifest):
        out.clear_work()
        raise CoarsenError(fault)
    out.publish(writer.folder)
    return manifest


def _skip(batches: Iterator[Messages], dialogues: int) -> Iterator[tuple[Messages, int]]:
    """Yield the batches that are not done, each with how many of its dialogues are."""
    for messages in batches:
        if dialogues < messages.dialogue_count:
            yield messages, dialogues
        dialogues = max(0, dialogues - messages.dialogue_count)


def _count_off(
    batches: Iterator[list[Sequences]], advance: Callable[[int], object]
) -> Iterator[Sequences]:
    for batch in batches:
        advance(len(batch))
        yield from batch


def _find_fault(source: Snapshot[Manifest], manifest: PackedManifest) -> str | None:
    label, account = source.label, manifest.account
    if account.dialogues != (held := source.manifest.total().dialogues):
        return (
            f"{label} should hold {held:,} dialogues, and {account.dialogues:,} were read. "
            "Check it with `coarsen verify`."
        )
    if imbalance := manifest.imbalance():
        return f"The counts do not add up: {imbalance}. Please report this."
    if manifest.total().rows:
        return None
    reasons = ", ".join(f"{n:,} {why}" for why, n in account.dropped_dialogues.items())
    return (
        f"No dialogue of {label} can be packed: {reasons or 'it has none'}. "
        "Give a larger --context, another model, or --loss all for dialogues with no reply."
    )


def _convert_batch(job_file: Path, task: tuple[Messages, int]) -> list[Sequences]:
    (messages, done), (job, encoder) = task, _load_job(job_file)
    chats = list(chain.from_iterable(make_threads(messages, job.manifest)))
    return [convert_chat(chat, job, encoder) for chat in chats[done:]]


def _spell_vocabulary(job_file: Path) -> list[bytes]:
    job, encoder = _load_job(job_file)
    return encoder.encoder.spell_vocabulary(job.model.vocabulary)


@lru_cache(1)
def _load_job(job_file: Path) -> tuple[Job, ChatEncoder]:
    """Read the job that the driver has just written. None is ever read that was there before."""
    job = pickle.loads(job_file.read_bytes())
    return job, ChatEncoder(job.model, job.today)
