"""What --dedup near finds, and what it costs: python -m benchmarks.duplicates --help"""

import gzip
import random
import resource
import tempfile
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

import click
import numpy as np

import coarsen
from benchmarks.processes import COARSEN, on_one_core
from coarsen.cleaning.duplicates import Originals

DATA = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
END_OF_TURN = " __eou__ __eot__"
FEWEST_WORDS = 80
NEAR_KEY_COLUMNS = 32


def words_in(line: str) -> int:
    return sum(not word.startswith("__eo") for word in line.split())


def turns_of(line: str) -> list[str]:
    return [turn.strip() for turn in line.split(END_OF_TURN) if turn.strip()]


def altered(line: str, spare_turns: list[str], draw: random.Random) -> str:
    """In another case, and with a real turn of another dialogue put in anywhere."""
    turns = turns_of(line)
    turns.insert(draw.randint(0, len(turns)), draw.choice(spare_turns))
    case = draw.choice([str.lower, str.upper, str.swapcase])
    text = " ".join(case(turn) + END_OF_TURN for turn in turns)
    return text.replace("__EOU__", "__eou__")


def are_dropped(lines: list[str]) -> list[bool]:
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        path = Path(folder) / "dialogues.txt"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return [not line for line in coarsen.tokenize(path, dedup="near")]


def measure_accuracy(data: Path) -> dict[str, tuple[int, int]]:
    """How many were dropped, and of how many."""
    lines = (data / "ubuntu/dialogues.txt").read_text(encoding="utf-8").splitlines()
    spare_turns, draw = [turn for line in lines for turn in turns_of(line)], random.Random(0)
    long = [line for line in lines if words_in(line) >= FEWEST_WORDS]
    dropped = are_dropped(long + [altered(line, spare_turns, draw) for line in long])
    of_copies = dropped[len(long) :]
    groups = {
        "distinct, 80 words or more": dropped[: len(long)],
        "their copies": of_copies,
        "of those, 80 to 100 words": [
            is_dropped
            for line, is_dropped in zip(long, of_copies, strict=True)
            if words_in(line) <= 100
        ],
        "distinct, any length": are_dropped(lines),
    }
    return {name: (sum(group), len(group)) for name, group in groups.items()}


@click.group()
def main() -> None:
    """Measure --dedup near."""


@main.command()
@DATA
def accuracy(data: Path) -> None:
    """The shares of real dialogues, and of altered copies of them, that are dropped."""
    for name, (dropped, total) in measure_accuracy(data).items():
        print(f"{name}: {dropped:,} of {total:,} ({dropped / total:.1%})")


@main.command()
@click.argument("dialogues", type=int)
def index(dialogues: int) -> None:
    """The peak memory of the index alone. Random keys are its worst case, since none is a copy."""
    originals, draw, batch = Originals("near"), np.random.default_rng(0), 10_000
    for _ in range(dialogues // batch):
        originals.add(draw.integers(1, 2**64, (batch, NEAR_KEY_COLUMNS), np.uint64))
    print(f"{dialogues:,}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MiB")


@main.command()
@DATA
@click.option("--dialogues", default=50_000, show_default=True)
@click.option("--messages", default=8, show_default=True, help="In each dialogue.")
@click.option("--dedup", "kinds", multiple=True, default=["none", "exact", "near"])
def build(data: Path, dialogues: int, messages: int, kinds: list[str]) -> None:
    """The time and peak memory of a build on one core.

    Its messages are real ones, drawn at random, with their words shuffled so that few are copies.
    """
    with gzip.open(data / "ubuntu/channel.txt.gz", "rt", encoding="utf-8") as file:
        texts = file.read().replace("__eot__", "").split("__eou__")
    real, draw = list(filter(None, map(str.split, texts))), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "dialogues.txt"
        with path.open("w", encoding="utf-8") as file:
            for _ in range(dialogues):
                shuffled = (draw.sample(words, len(words)) for words in draw.sample(real, messages))
                print(*(" ".join(words) + END_OF_TURN for words in shuffled), file=file)
        for kind in kinds:
            flags = ["--workers", "1", *([] if kind == "none" else ["--dedup", kind])]
            cost = on_one_core(*COARSEN, "build", path, "-o", Path(folder) / kind, *flags)
            print(f"--dedup {kind}: {cost}")


if __name__ == "__main__":
    main()
