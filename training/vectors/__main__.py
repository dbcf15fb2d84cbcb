"""Regenerate resources/vectors.npz: python -m training.vectors DATA"""

from pathlib import Path

import click
import numpy as np

from coarsen.annotation.topics.vectors import WEIGHTS
from training.vectors.student import distil, save
from training.vectors.teacher import SENTENCES, teach


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, default=".cache/vectors", help="For the teacher's vectors.")
@click.option(
    "--without",
    type=click.Choice(list(SENTENCES)),
    multiple=True,
    help="Leave out this source's sentences, to measure on a domain that was not seen.",
)
@click.option("-o", "--output", type=Path, default=WEIGHTS)
def main(data: Path, work: Path, without: tuple[str, ...], output: Path) -> None:
    """Distil the word vectors from the corpora in DATA. A rerun keeps the teacher's work."""
    if not (path := work / "lessons.npz").exists():
        work.mkdir(parents=True, exist_ok=True)
        teach(data, path)
    lessons = dict(np.load(path))
    save(lessons["vocabulary"].tolist(), distil(lessons, without), output)


main()
