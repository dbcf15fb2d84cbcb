"""What `build` tells people when it ends."""

from coarsen.readers import Report
from coarsen.store.layout import SPLITS, WORDS
from coarsen.store.manifest import Manifest


def summary(manifest: Manifest, report: Report) -> list[str]:
    header = ["split", "dialogues", "utterances", "word tokens", "parts"]
    header += [f"unknown {stream}" for stream in manifest.streams]
    sizes = (f"{stream} {manifest.vocabularies[stream]:,}" for stream in manifest.streams)
    return [
        *_aligned([header, *(_row(manifest, split) for split in SPLITS)]),
        f"Vocabularies: {', '.join(sizes)}",
        *_warnings(manifest),
        *report.lines(),
        *([] if report.left_out else ["Nothing was left out."]),
        f"Fingerprint: {manifest.fingerprint}",
    ]


def _row(manifest: Manifest, split: str) -> list[str]:
    total = manifest.total(split)
    counts = (total.dialogues, total.utterances, total.tokens[WORDS], len(manifest.splits[split]))
    rates = [
        f"{total.unknown[stream] / total.tokens[stream]:.2%}" if total.tokens[stream] else "-"
        for stream in manifest.streams
    ]
    return [split, *(f"{count:,}" for count in counts), *rates]


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]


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
