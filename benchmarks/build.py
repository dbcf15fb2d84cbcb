"""`extract` and `build` on 20M words, against the baseline: python -m benchmarks.build DATA"""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.large_input import count_words, write_copies
from benchmarks.processes import BASELINE, CORES, Cost, coarsen_in, on_one_core, side_by_side

COPIES = 10
_BASELINE_LINES = 5000  # The whole input would take the baseline a quarter of an hour.


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, help="Keep the input in this folder, or take it from there.")
@click.option("--against", type=Path, help="Another checkout of coarsen, to time beside this one.")
def main(data: Path, work: Path | None, against: Path | None) -> None:
    """Time whole processes on an input grown from the IRC logs in DATA."""
    with TemporaryDirectory() as temporary:
        corpus = (work or Path(temporary)) / f"corpus-{COPIES}.txt"
        if not corpus.exists():
            corpus.parent.mkdir(parents=True, exist_ok=True)
            write_copies(data / "ubuntu/channel.txt.gz", corpus, COPIES)
        corpus, words = corpus.resolve(), count_words(corpus)
        rate = _baseline_rate(corpus, Path(temporary, "sample.txt"))
        print(f"{words:,} words; the baseline does {rate:,.0f} a second on one core")

        def report(title: str, cost: Cost, cores: int = 1) -> None:
            print(f"{title}: {cost}, {words / cost.seconds / cores / rate:.1f} times, a core")

        checkouts = {"this": Path.cwd(), **({"other": against} if against else {})}
        for name, checkout in checkouts.items():
            extract = ["extract", "--scheme", "activity-entity", corpus, "--workers=1"]
            report(f"{name} extract", on_one_core(*coarsen_in(checkout), *extract))
        for name, checkout in checkouts.items():
            build = ["build", corpus, "-o", Path(temporary, name), "--workers=1"]
            report(f"{name} build", on_one_core(*coarsen_in(checkout), *build))
        output = Path(temporary, "all")
        on_all = side_by_side([[*coarsen_in(Path.cwd()), "build", corpus, "-o", output]], CORES)
        report(f"this build on {len(CORES)} cores", on_all, len(CORES))
        print(f"on disk: {sum(path.stat().st_size for path in output.rglob('*')) / 1e6:.0f} MB")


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
