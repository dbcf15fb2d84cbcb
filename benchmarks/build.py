"""`extract` and `build` on 20M words, against the baseline: python -m benchmarks.build DATA"""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from benchmarks.large_input import count_words, write_copies
from benchmarks.processes import BASELINE, CORES, Cost, coarsen_in, on_one_core, run_together

COPIES = 10
_BASELINE_LINES = 5000  # The whole input would take the baseline half an hour.


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, help="Keep the input in this folder, or take it from there.")
@click.option("--against", type=Path, help="Another checkout of coarsen, to time beside this one.")
@click.option("--rounds", default=3, show_default=True, help="Each round runs every command once.")
def main(data: Path, work: Path | None, against: Path | None, rounds: int) -> None:
    """Give the median processor times on an input grown from the IRC logs in DATA."""
    with TemporaryDirectory() as temporary:
        corpus = (work or Path(temporary)).resolve() / f"corpus-{COPIES}.txt"
        if not corpus.exists():
            corpus.parent.mkdir(parents=True, exist_ok=True)
            write_copies(data / "ubuntu/channel.txt.gz", corpus, COPIES)
        words, output = count_words(corpus), Path(temporary, "built")
        checkouts = {"this": Path.cwd(), **({"other": against} if against else {})}
        baselines, costs = [], defaultdict(list)
        for _ in range(rounds):
            baselines.append(words / _baseline_rate(corpus, Path(temporary, "sample.txt")))
            shutil.rmtree(output, ignore_errors=True)
            for title, cost in _time_checkouts(checkouts, corpus, output):
                costs[title].append(cost)
        print(f"{words:,} words; on disk: {_megabytes_in(output / 'this'):.0f} MB")
    print(f"the baseline: {_median_and_range(baselines)}")
    for title, runs in costs.items():
        _, megabytes, seconds = zip(*runs, strict=True)
        ratio = median(baselines) / median(seconds)
        print(f"{title}: {_median_and_range(seconds)}, {max(megabytes):.0f} MB, {ratio:.1f} times")


def _time_checkouts(
    checkouts: dict[str, Path], corpus: Path, output: Path
) -> Iterator[tuple[str, Cost]]:
    """The checkouts share one core at the same time, since a shared machine's speed drifts."""
    for job in ("extract", "build"):
        commands = [
            [*coarsen_in(checkout), job, corpus, "--workers=1"]
            + (["-o", output / name] if job == "build" else ["--scheme", "activity-entity"])
            for name, checkout in checkouts.items()
        ]
        titles = (f"{name} {job}" for name in checkouts)
        yield from zip(titles, run_together(commands, CORES[:1]), strict=True)


def _median_and_range(seconds: Sequence[float]) -> str:
    return f"{median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def _megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


def _baseline_rate(corpus: Path, sample: Path) -> float:
    """Words a second, not counting its time to start."""
    seconds, words = [], []
    for lines in (1, _BASELINE_LINES):
        with corpus.open("rb") as file:
            sample.write_bytes(b"".join(islice(file, lines)))
        seconds.append(on_one_core(*BASELINE, "spacy", sample).processor_seconds)
        words.append(count_words(sample))
    return (words[1] - words[0]) / (seconds[1] - seconds[0])


if __name__ == "__main__":
    main()
