"""Measure the finder of people's names: python -m benchmarks.names DATA [--report] [--speed]"""

import csv
import gzip
import json
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import click

from coarsen.cleaning.masking import search
from coarsen.cleaning.masking.masker import Findings, Masker
from coarsen.cleaning.masking.people import Span, find_people
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs

LABELS = Path(__file__).parent / "labels"
HELD_OUT = 8
"""One in this many of the Broad Twitter Corpus's training tweets is kept for tuning."""
UNSEEN = (
    "mrrnn/dev.text.txt",
    *(
        f"formats/ubuntu-{each}"
        for each in ("kaggle.csv", "dialogs", "v2-train.csv", "v2-valid.csv")
    ),
)
"""Extracts of #ubuntu that had no part in the finder's training or rules."""
SAMPLE = 100

Place = tuple[str, int, int, int]
"""A log, a line, and the start and end in that line's message."""


class Labelled(NamedTuple):
    text: str
    spans: list[tuple[int, int, str]]


class Score(NamedTuple):
    names: int
    hidden: int
    found: int
    right: int

    def __str__(self) -> str:
        recall, precision = self.hidden / self.names, self.right / max(self.found, 1)
        return (
            f"recall {recall:.1%} ({self.hidden} of {self.names}), "
            f"precision {precision:.1%} ({self.right} of {self.found})"
        )


def read_labelled(data: Path, name: str) -> list[Labelled]:
    """Return the texts of a file in `names/`."""
    with gzip.open(data / "names" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        messages = [json.loads(line)["messages"][0] for line in lines]
    return [Labelled(message["content"], message["spans"]) for message in messages]


def read_tuning(data: Path) -> dict[str, list[Labelled]]:
    """Return the sets that choices are made on. Training never sees them."""
    return {
        "WNUT-17 dev": read_labelled(data, "wnut17-dev"),
        "Broad Twitter, held out of train": read_labelled(data, "btc-train")[::HELD_OUT],
    }


def read_rows(name: str) -> list[list[str]]:
    lines = (LABELS / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def read_support(data: Path) -> list[Labelled]:
    """Return the 400 labelled support tweets."""
    with (data / "formats" / "twcs-pandas.csv").open(encoding="utf-8", newline="") as file:
        texts = {row["tweet_id"]: row["text"] for row in csv.DictReader(file)}
    tweets = []
    for tweet, *cells in read_rows("names-support.tsv"):
        spans = (cell.split(":") for cell in cells)
        tweets.append(Labelled(texts[tweet], [(int(a), int(b), kind) for a, b, kind in spans]))
    return tweets


def score(
    labelled: Sequence[Labelled], found: Sequence[list[Span]], kinds: Sequence[str] = ("name",)
) -> Score:
    """Count the names with every letter hidden, and the found spans that touch a name.

    A span that touches only a label of another kind, such as a handle, is left out.
    """
    hidden, right = [], []
    for (text, labels), spans in zip(labelled, found, strict=True):
        covered = {place for span in spans for place in range(*span)}
        hidden += [
            all(place in covered for place in range(start, end) if text[place].isalnum())
            for start, end, kind in labels
            if kind in kinds
        ]
        for start, end in spans:
            touched = {kind for a, b, kind in labels if a < end and start < b}
            if not touched or touched.intersection(kinds):
                right.append(bool(touched))
    return Score(len(hidden), sum(hidden), len(right), sum(right))


def measure(labelled: Sequence[Labelled], kinds: Sequence[str] = ("name",)) -> Score:
    return score(labelled, find_people([text for text, _ in labelled]), kinds)


def find_added(logs: Sequence[Path]) -> dict[Place, str]:
    """Return what `--mask all` hides in these logs only thanks to the finder, with its setting."""
    settings, added = Settings(mask="all"), {}
    masker = Masker(settings)
    for messages in read_dialogues(Inputs(logs, settings)):
        with patch.object(search, "find_people", lambda texts, *_: [[] for _ in texts]):
            without = Findings(masker, messages).found
        found = Findings(masker, messages).found
        record = "own_record" if messages.has("own_record") else "record"
        columns = map(messages.values, ("text", "source", record))
        for row, (text, source, line) in enumerate(zip(*columns, strict=True)):
            for start, end, *_ in found.get(row, ()):
                if not any(f.start < end and start < f.end for f in without.get(row, ())):
                    place = Path(source).name.removesuffix(".txt.gz"), line, start, end
                    added[place] = f"{text[:start][-50:]}«{text[start:end]}»{text[end:][:40]}"
    return added


def print_added(data: Path) -> None:
    """Print how much of what the finder adds in #ubuntu is a person, and what has no label."""
    labels = {
        (log, int(line), int(start), int(end)): is_right == "1"
        for log, line, start, end, is_right in read_rows("names-logs.tsv")
    }
    sets = {
        "Ubuntu Dialogue Corpus": [[data / name] for name in UNSEEN],
        "Ubuntu test logs": [sorted(data.glob("irc/test/logs/*"))],
        "Ubuntu train logs": [sorted(data.glob("irc/train/logs/*"))[::2]],
    }
    for title, inputs in sets.items():
        added = {place: text for logs in inputs for place, text in find_added(logs).items()}
        sample = sorted(added, key=lambda place: random.Random(repr(place)).random())[:SAMPLE]
        for place in sample:
            if place not in labels:
                print(*place, added[place], sep="\t")
        judged = [labels[place] for place in sample if place in labels]
        print(f"{title}: {sum(judged)} right of {len(judged)} labelled, {len(added)} added")


def print_speed(data: Path) -> None:
    """Print the processor time for a word, by the number of texts in a call."""
    logs = gzip.decompress((data / "ubuntu" / "channel.txt.gz").read_bytes()).decode()
    samples = {
        "logs": logs.replace(" __eot__", "").replace("\n", "").split("__eou__")[:100_000],
        "tweets": [text for text, _ in read_labelled(data, "btc-train")] * 5,
    }
    find_people([""])
    for name, texts in samples.items():
        words = sum(len(text.split()) for text in texts)
        for size in (100, 1000, 10_000):
            start = time.process_time()
            for first in range(0, len(texts), size):
                find_people(texts[first : first + size])
            cost = (time.process_time() - start) / words * 1e6
            print(f"{name}, {size} texts a call: {cost:.2f} microseconds a word")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--report", is_flag=True, help="Score the test sets, which no choice may rest on.")
@click.option("--speed", is_flag=True, help="Time it instead. Set OMP_NUM_THREADS=1.")
def main(data: Path, report: bool, speed: bool) -> None:
    """Score the tuning sets."""
    if speed:
        print_speed(data)
        return
    for name, labelled in read_tuning(data).items():
        print(f"{name}: {measure(labelled)}")
    if report:
        print(f"WNUT-17 test: {measure(read_labelled(data, 'wnut17-test'))}")
        print(f"Broad Twitter test: {measure(read_labelled(data, 'btc-test'))}")
        support = read_support(data)
        print(f"Support tweets: {measure(support)}")
        print(f"Support tweets, with initials: {measure(support, ('name', 'initials'))}")
        print_added(data)


if __name__ == "__main__":
    main()
