"""A corpus of the thesis's size, on all cores: python -m benchmarks.build DATA"""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.filters import EXTRACT
from benchmarks.large_input import write_copies
from benchmarks.processes import BASELINE, COARSEN, CORES, on_one_core, side_by_side
from coarsen.readers import Inputs

SMALL_COPIES, LARGE_COPIES = 2, 21
_BASELINE_LINES = 8000  # For each core. The whole input would take the baseline twenty minutes.


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, help="Keep the inputs and data sets in this new folder.")
def main(data: Path, work: Path | None) -> None:
    """Time `coarsen build` on inputs grown from the IRC logs in DATA."""
    with TemporaryDirectory() as temporary:
        work = work or Path(temporary)
        work.mkdir(exist_ok=True)
        for copies in (SMALL_COPIES, LARGE_COPIES):
            corpus = work / f"corpus-{copies}.txt"
            distinct = write_copies(data / "ubuntu/channel.txt.gz", corpus, copies)
            print(f"{corpus.name}: {_words(corpus):,} words, {distinct:,} distinct")
            print(f"  extract: {on_one_core(*EXTRACT, corpus)}")
            seconds = [_build(corpus, workers) for workers in (1, len(CORES))]
        baseline = _baseline_rate(corpus)
        print(f"baseline on {len(CORES)} cores: {baseline:,.0f} words/s")
        print(f"build: {_words(corpus) / seconds[1] / baseline:.1f} times the baseline")
        print(f"{len(CORES)} workers: {seconds[0] / seconds[1]:.2f} times one")


def _build(corpus: Path, workers: int) -> float:
    output = corpus.with_name(f"{corpus.stem}-by-{workers}")
    cost = side_by_side([[*COARSEN, "build", corpus, "-o", output, f"--workers={workers}"]], CORES)
    print(f"  build --workers {workers}: {cost}")
    return cost.seconds


def _baseline_rate(corpus: Path) -> float:
    """Words a second with a process on every core, not counting their time to start."""
    seconds, words = [], []
    for lines in (1, _BASELINE_LINES):
        sample = corpus.with_name("sample.txt")
        with corpus.open("rb") as file:
            sample.write_bytes(b"".join(islice(file, lines)))
        seconds.append(side_by_side([[*BASELINE, "spacy", sample]] * len(CORES), CORES).seconds)
        words.append(_words(sample) * len(CORES))
    return (words[1] - words[0]) / (seconds[1] - seconds[0])


def _words(path: Path) -> int:
    return sum(len(text.split()) for dialogue in Inputs(path) for text in dialogue.texts)


if __name__ == "__main__":
    main()
