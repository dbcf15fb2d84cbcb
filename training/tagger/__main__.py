"""Regenerate resources/tagger.npz: python -m training.tagger DATA"""

from pathlib import Path

import click

from coarsen.annotation.tagging.builtin import WEIGHTS
from training.tagger.distil import distil
from training.tagger.label import label
from training.tagger.teach import teach


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, default=".cache/tagger", help="For the teacher and its labels.")
@click.option("-o", "--output", type=Path, default=WEIGHTS)
def main(data: Path, work: Path, output: Path) -> None:
    """Train the built-in tagger from the corpora in DATA. A rerun keeps finished steps."""
    if not (work / "teacher").exists():
        teach(data, work)
    label(data, work)
    distil(data, work, output)


main()
