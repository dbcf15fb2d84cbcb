"""What --exclude finds, and what it costs: python -m benchmarks.exclusion DATA"""

import gzip
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import coarsen
from benchmarks.duplicates import DATA
from benchmarks.processes import COARSEN, on_one_core

ANSWERS_IN_THE_TEST = 800


@click.command()
@DATA
@click.option("--items", default=100_000, show_default=True)
def main(data: Path, items: int) -> None:
    """Exclude GSM8K's test set, and then many items like its own, with their words shuffled."""
    solutions, test = (data / f"instruct/gsm8k-{name}.jsonl.gz" for name in ("solutions", "test"))
    are_gone = [not line for line in coarsen.tokenize(solutions, exclude=test)]
    for name, group in (
        ("answers to its questions", are_gone[:ANSWERS_IN_THE_TEST]),
        ("answers to others", are_gone[ANSWERS_IN_THE_TEST:]),
    ):
        print(f"{name}: {sum(group):,} of {len(group):,} left out")

    with gzip.open(test, "rt", encoding="utf-8") as file:
        real = [{key: text.split() for key, text in json.loads(line).items()} for line in file]
    draw = random.Random(0)
    with TemporaryDirectory() as folder:
        path = Path(folder, "items.jsonl")
        with path.open("w", encoding="utf-8") as file:
            for item in draw.choices(real, k=items):
                shuffled = {key: " ".join(draw.sample(w, len(w))) for key, w in item.items()}
                print(json.dumps(shuffled), file=file)
        for name, flags in (("no items", []), (f"{items:,} items", ["--exclude", path])):
            output = ["-o", Path(folder, name), "--workers", "1"]
            print(f"{name}: {on_one_core(*COARSEN, 'build', solutions, *output, *flags)}")


if __name__ == "__main__":
    main()
