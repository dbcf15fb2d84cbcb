"""What a run of `pack` records of its inputs, and what it tells the user about the model."""

from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import msgspec

from coarsen.core.paths import PACKAGE
from coarsen.packing.model import ChatModel
from coarsen.packing.options import Options
from coarsen.packing.sequences import Job
from coarsen.store.manifest import Manifest
from coarsen.store.packed import Packing
from coarsen.version import __version__


def describe_packing(manifest: Manifest, job: Job, options: Options) -> Packing:
    model = job.model
    parquet = [manifest.files[paths.parquet] for paths, _ in manifest.parts()]
    formats = sorted({file.format for file in manifest.inputs})
    sources = [*sorted((PACKAGE / "packing").glob("*.py")), PACKAGE / "store" / "chat.py"]
    is_folder = Path(options.model).is_dir()
    return Packing(
        data_set=_digest(parquet, formats, manifest.corpus.name),
        model=Path(options.model).absolute().name if is_folder else options.model,
        tokenizer=_digest(model.tokenizer, model.named_tokens, model.pad_id),
        template=_digest(model.template),
        context=job.context,
        plan=job.plan and manifest.stream(job.plan).scheme,
        loss=options.loss,
        date=job.today.isoformat() if "strftime_now" in model.template else None,
        code=_digest(*(path.read_bytes() for path in sources)),
        versions={"coarsen": __version__, "tokenizers": version("tokenizers")},
    )


def _digest(*values: object) -> str:
    return sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


def list_notes(model: ChatModel, packing: Packing) -> list[str]:
    notes = []
    if not model.has_own_template:
        notes.append("the model has no chat template, so the rows have coarsen's plain one.")
    if packing.context > model.longest:
        notes.append(f"the model takes at most {model.longest:,} tokens, and the rows are longer.")
    if packing.date:
        notes.append(
            f"the template writes the date. To get these rows, give --date {packing.date}."
        )
    return notes
