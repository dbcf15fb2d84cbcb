"""What `build` tells people when it ends."""

from coarsen.core.printing import table_lines
from coarsen.core.report import Report
from coarsen.store.layout import SPLITS, WORDS
from coarsen.store.manifest import Manifest, Part

_ENOUGH_TO_TELL = 25


def summary(manifest: Manifest, report: Report, *, is_fresh: bool) -> list[str]:
    """Return the lines to print. `is_fresh` says that the last run has only just ended."""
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


def _warnings(manifest: Manifest) -> list[str]:
    earlier = {"validation": "train", "test": "train or validation"}
    crossing = (
        ("Duplicates", "text", manifest.duplicates),
        ("Prompts", "prompt", manifest.shared_prompts),
    )
    warnings = [
        f"{title} across splits: {count:,} in {split} with the {part} of a dialogue in {others}"
        for title, part, counts in crossing
        for split, others in earlier.items()
        if (count := counts.get(split))
    ]
    if _is_lopsided(manifest):
        warnings.append(
            f"The splits are far from --split {manifest.settings.split}, since many dialogues "
            "share a thread, an id or a prompt, and so a split. If they are unrelated, divide "
            "them yourself and give --train, --validation and --test."
        )
    if not manifest.splits["train"] and not manifest.settings.vocab_from:
        warnings.append(
            "Train is empty, so every word is unknown. Pass --split 100/0/0 or --vocab-from."
        )
    return warnings


def _is_lopsided(manifest: Manifest) -> bool:
    """Return whether a split has under a third of its share, in too many dialogues for chance."""
    if manifest.settings.split is None:
        return False
    total = manifest.total().dialogues
    expected = [total * float(share) / 100 for share in manifest.settings.split.split("/")]
    return any(
        size >= _ENOUGH_TO_TELL and manifest.total(split).dialogues < size / 3
        for split, size in zip(SPLITS, expected, strict=True)
    )
