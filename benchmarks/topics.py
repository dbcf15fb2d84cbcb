"""How well topics match known intents, and what they cost: python -m benchmarks.topics DATA"""

import csv
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

import coarsen
from benchmarks.large_input import write_copies
from benchmarks.processes import CORES, coarsen_in, side_by_side

SETS = ("banking77", "clinc150", "sgd")
_COPIES = 5  # About a million utterances.


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--speed", is_flag=True, help="Time the commands on a million utterances instead.")
@click.option("--tuning", is_flag=True, help="Use 3,000 texts of each train set, and not test.")
def main(data: Path, speed: bool, tuning: bool) -> None:
    """Give the normalized mutual information with the intents in DATA, under default settings."""
    with TemporaryDirectory() as temporary:
        if speed:
            time_commands(data, Path(temporary))
            return
        print("set: given the number of intents; without it")
        rows = []
        for name in SETS:
            lines = read_lines(data / "intents", name, tuning)
            rows.append(score_set(lines, Path(temporary, name)))
            print(f"{name}: " + "; ".join("{:.1f} ({:.0f} topics)".format(*r) for r in rows[-1]))
        print("mean: {:.1f}; {:.1f}".format(*np.mean(rows, axis=0)[:, 0]))


def read_lines(folder: Path, name: str, tuning: bool) -> list[str]:
    if not tuning:
        return (folder / f"{name}-test.tsv").read_text(encoding="utf-8").splitlines()
    lines = gzip.decompress((folder / f"{name}-train.tsv.gz").read_bytes()).decode().splitlines()
    return lines[:: len(lines) // 3000]


def score_set(lines: list[str], work: Path) -> list[tuple[float, int]]:
    """Learn from the train split, and score every text. `no_topic` counts as one more topic."""
    work.mkdir()
    rows = [line.split("\t") for line in lines]
    with (work / "texts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *rows])
    options = {"field": "text=text", "keep": "label", "scheme": "noun", "workers": 1}
    coarsen.build(work / "texts.csv", output=work / "data", **options)
    scores = []
    for count in (len({label for label, _ in rows}), None):
        folder, labelled = work / f"topics-{count}", work / f"labelled-{count}"
        found = coarsen.topics(work / "data", folder, count=count)
        coarsen.build(work / "texts.csv", output=labelled, topics=folder, **options)
        with coarsen.connect(labelled) as connection:
            pairs = connection.sql("SELECT label, topic[1] FROM utterances").fetchall()
        scores.append((measure_agreement(*zip(*pairs, strict=True)), len(found) - 1))
    return scores


def measure_agreement(labels: tuple[str, ...], topics: tuple[str, ...]) -> float:
    """Return the mutual information, in percent of the mean of the two entropies."""

    def entropy(*columns: tuple[str, ...]) -> float:
        shares = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1] / len(labels)
        return -float(shares @ np.log(shares))

    return 200 * (1 - entropy(labels, topics) / (entropy(labels) + entropy(topics)))


def time_commands(data: Path, work: Path) -> None:
    write_copies(data / "ubuntu/channel.txt.gz", work / "corpus.txt", _COPIES)
    build = ["build", work / "corpus.txt", "-o"]
    commands = {
        "build": [*build, work / "data"],
        "topics": ["topics", work / "data", "-o", work / "topics"],
        "build --topics": [*build, work / "labelled", "--topics", work / "topics"],
    }
    costs = {}
    for name, command in commands.items():
        costs[name] = side_by_side([[*coarsen_in(Path.cwd()), *command]], CORES)
        print(f"{name}, on {len(CORES)} cores: {costs[name]}")
    with coarsen.connect(work / "data") as connection:
        [(utterances,)] = connection.sql("SELECT count(*) FROM utterances").fetchall()
    added = costs["build --topics"].seconds / costs["build"].seconds - 1
    print(f"{utterances:,} utterances; --topics adds {added:.0%}")


if __name__ == "__main__":
    main()
