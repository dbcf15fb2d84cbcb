"""`extract` and `build` on 20M words, against the baseline: python -m benchmarks.build DATA"""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TypeAlias

import click

from benchmarks.large_input import count_words, write_copies
from benchmarks.processes import BASELINE, CORES, coarsen_in, on_one_core, side_by_side

COPIES = 10
_BASELINE_LINES = 5000  # The whole input would take the baseline half an hour.

Job: TypeAlias = tuple[list[str | Path], list[int]]
"""A command, and the cores that it may use."""


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, help="Keep the input in this folder, or take it from there.")
@click.option("--against", type=Path, help="Another checkout of coarsen, to time beside this one.")
@click.option("--rounds", default=3, show_default=True, help="Each round runs every command once.")
def main(data: Path, work: Path | None, against: Path | None, rounds: int) -> None:
    """Time whole processes on an input grown from the IRC logs in DATA, and give the medians."""
    with TemporaryDirectory() as temporary:
        corpus = (work or Path(temporary)).resolve() / f"corpus-{COPIES}.txt"
        if not corpus.exists():
            corpus.parent.mkdir(parents=True, exist_ok=True)
            write_copies(data / "ubuntu/channel.txt.gz", corpus, COPIES)
        words, output = count_words(corpus), Path(temporary, "built")
        jobs = _jobs(corpus, output, against)
        baselines, costs = [], defaultdict(list)
        for _ in range(rounds):
            baselines.append(words / _baseline_rate(corpus, Path(temporary, "sample.txt")))
            for title, (command, cores) in jobs.items():
                shutil.rmtree(output, ignore_errors=True)
                costs[title].append(side_by_side([command], cores))
        print(f"{words:,} words; on disk: {_megabytes_in(output):.0f} MB")
    print(f"the baseline, on one core: {_median_and_range(baselines)}")
    for title, (_, cores) in jobs.items():
        seconds, megabytes = zip(*costs[title], strict=True)
        ratio = median(baselines) / median(seconds) / len(cores)
        print(f"{title}: {_median_and_range(seconds)}, {max(megabytes):.0f} MB, {ratio:.1f} a core")


def _jobs(corpus: Path, output: Path, against: Path | None) -> dict[str, Job]:
    """Like commands follow one another, since a shared machine's speed drifts."""
    checkouts = {"this": Path.cwd(), **({"other": against} if against else {})}
    extract = ["extract", "--scheme", "activity-entity", corpus]
    build = ["build", corpus, "-o", output]
    jobs: dict[str, Job] = {
        f"{name} {arguments[0]}": ([*coarsen_in(checkout), *arguments, "--workers=1"], CORES[:1])
        for arguments in (extract, build)
        for name, checkout in checkouts.items()
    }
    return jobs | {f"this build on {len(CORES)} cores": ([*coarsen_in(Path.cwd()), *build], CORES)}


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
        seconds.append(on_one_core(*BASELINE, "spacy", sample).seconds)
        words.append(count_words(sample))
    return (words[1] - words[0]) / (seconds[1] - seconds[0])


if __name__ == "__main__":
    main()
