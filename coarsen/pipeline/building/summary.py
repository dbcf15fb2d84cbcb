"""What `build` tells people when it ends."""

from coarsen.core.printing import table_lines
from coarsen.core.report import Report
from coarsen.store.layout import SPLITS, WORDS
from coarsen.store.manifest import Manifest, Part


def summary(manifest: Manifest, report: Report, *, is_fresh: bool) -> list[str]:
    """`is_fresh` says that the manifest's last run has only just ended."""
    header = ["split", "dialogues", "utterances", "word tokens", "parts"]
    header += [f"unknown {stream}" for stream in manifest.streams]
    rows = [_row(split, manifest.total(split), len(manifest.splits[split])) for split in SPLITS]
    if is_fresh and (run := len(manifest.runs) - 1):
        rows.append(_row("appended", manifest.total(run=run), len(manifest.parts_by_run()[run])))
    sizes = (f"{stream} {manifest.vocabularies[stream]:,}" for stream in manifest.streams)
    return [
        *table_lines(header, rows, figures=True, rule=False),
        f"Vocabularies: {', '.join(sizes)}",
        *_warnings(manifest),
        *_notes_on_append(manifest, is_fresh),
        *report.lines(),
        *([] if report.left_out else ["Nothing was left out."]),
        f"Fingerprint: {manifest.fingerprint}",
    ]


def _row(name: str, total: Part, parts: int) -> list[str]:
    counts = (total.dialogues, total.utterances, total.tokens[WORDS], parts)
    rates = [
        f"{total.unknown[stream] / tokens:.2%}" if tokens else "-"
        for stream, tokens in total.tokens.items()
    ]
    return [name, *(f"{count:,}" for count in counts), *rates]


def _notes_on_append(manifest: Manifest, is_fresh: bool) -> list[str]:
    last = manifest.runs[-1]
    if not is_fresh or (last.versions, last.code) == (manifest.versions, manifest.code):
        return []
    return [
        "Note: the first build ran other code or libraries, which may have tokenized otherwise."
    ]


def _warnings(manifest: Manifest) -> list[str]:
    earlier = {"validation": "train", "test": "train or validation"}
    warnings = [
        f"Duplicates across splits: {count:,} in {split} with the text of a dialogue in {others}"
        for split, others in earlier.items()
        if (count := manifest.duplicates.get(split))
    ]
    if not manifest.splits["train"] and not manifest.settings.vocab_from:
        warnings.append(
            "Train is empty, so every word is unknown. Pass --split 100/0/0 or --vocab-from."
        )
    return warnings
