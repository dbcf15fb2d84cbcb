"""Regenerate resources/tagger.npz: python -m training.tagger DATA"""

from pathlib import Path

import click
import numpy as np

from coarsen.annotation.tagging.builtin import WEIGHTS, BuiltinModel
from coarsen.files.folders import replacing
from training.tagger.cascade import add_small_network


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, default=".cache/tagger", help="For the teacher and its labels.")
@click.option("--only-small", is_flag=True, help="Keep the shipped vectors and large network.")
@click.option("-o", "--output", type=Path, default=WEIGHTS)
def main(data: Path, work: Path, only_small: bool, output: Path) -> None:
    """Train the built-in tagger from the corpora in DATA. A rerun keeps finished steps."""
    model = add_small_network(BuiltinModel.load() if only_small else _train_large(data, work), data)
    with replacing(output) as draft, draft.open("wb") as file:
        np.savez(file, **model.list_arrays())


def _train_large(data: Path, work: Path) -> BuiltinModel:
    # Only these steps need transformers.
    from training.tagger.distil import distil
    from training.tagger.label import label
    from training.tagger.teach import teach

    if not (work / "teacher").exists():
        teach(data, work)
    label(data, work)
    return distil(data, work)


main()
