"""The precision of --mask on the logs: python -m benchmarks.masks DATA"""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from coarsen.cleaning.masking.masker import Masker
from coarsen.core.dialogue import Dialogue
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs

LABELS = Path(__file__).parent / "labels/masks.tsv"
SAMPLE_SIZES = {
    "opening names": 50,
    "other names": 200,
    "ips": 100,
    "emails": 100,
    "phones": 100,
    "secrets": 100,
}


class Match(NamedTuple):
    log: str
    line: int
    start: int
    end: int
    group: str


def read_logs(data: Path) -> Iterator[Dialogue]:
    """The conversations of every second train log, and of the dev logs."""
    logs = [*sorted(data.glob("irc/train/logs/*"))[1::2], *sorted(data.glob("irc/dev/logs/*"))]
    return read_dialogues(Inputs(logs, Settings(mask="all")))


def find_matches(data: Path) -> Iterator[tuple[Match, str]]:
    """Each match, and its message."""
    masker = Masker("all")
    for dialogue in read_logs(data):
        findings = masker.search(dialogue)
        for text, details in zip(dialogue.texts, dialogue.details or (), strict=True):
            log = Path(details.source or dialogue.source).name.removesuffix(".txt.gz")
            for start, end, kind in findings.places(text, details.addressee):
                group = kind if kind != "names" else "other names" if start else "opening names"
                yield Match(log, details.record or 0, start, end, group), text


def read_labels() -> dict[Match, bool]:
    with LABELS.open(encoding="utf-8") as file:
        _, *rows = csv.reader((line for line in file if not line.startswith("#")), delimiter="\t")
    return {
        Match(log, int(line), int(start), int(end), group): is_right == "1"
        for log, line, start, end, group, is_right in rows
    }


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--draw", is_flag=True, help="Print a sample to label, with its text.")
def main(data: Path, draw: bool) -> None:
    """Score the labelled matches that --mask still makes."""
    groups: dict[str, dict[Match, str]] = defaultdict(dict)
    for match, text in find_matches(data):
        start, end = match.start, match.end
        groups[match.group][match] = f"{text[:start][-45:]}«{text[start:end]}»{text[end:][:30]}"
    labels = {} if draw else read_labels()
    for group, size in SAMPLE_SIZES.items():
        matches = sorted(groups[group])
        if draw:
            for match in random.Random(0).sample(matches, min(size, len(matches))):
                print(*match, groups[group][match], sep="\t")
        else:
            judged = [labels[match] for match in matches if match in labels]
            print(f"{group}: {len(matches):,} matches; {sum(judged)} of {len(judged)} are right")


if __name__ == "__main__":
    main()
