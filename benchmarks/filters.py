"""The filters against today's tools, on one core: python -m benchmarks.filters DATA"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.large_input import count_words
from benchmarks.processes import BASELINE, COARSEN, on_one_core

EXTRACT = [*COARSEN, "extract", "--scheme", "activity-entity", "--workers", "1"]
MOSES = [*COARSEN, "tokenize", "--tokenizer", "moses", "--workers", "1"]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Time whole processes on the IRC logs in DATA."""
    logs = data / "ubuntu/channel.txt.gz"
    words = count_words(logs)
    print(f"{words:,} words")
    for name, command, last_step in (("extract", EXTRACT, "spacy"), ("moses", MOSES, "moses")):
        ours = on_one_core(*command, logs, repeats=5).seconds
        theirs = on_one_core(*BASELINE, last_step, logs).seconds
        print(
            f"{name}: {ours:.2f} s, {words / ours:,.0f} words/s; "
            f"baseline {theirs:.1f} s, {words / theirs:,.0f} words/s; {theirs / ours:.1f} times"
        )
    print(f"--help: {on_one_core(*COARSEN, '--help', repeats=9).seconds:.2f} s")
    with TemporaryDirectory() as folder:
        line = Path(folder, "line.txt")
        line.write_text("how do I install firefox? __eou__ __eot__\n", encoding="utf-8")
        print(f"extract on one line: {on_one_core(*EXTRACT, line, repeats=9).seconds:.2f} s")


if __name__ == "__main__":
    main()
