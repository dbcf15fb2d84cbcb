"""Regenerate resources/tagger.npz: python -m training.tagger DATA

It fine-tunes the teacher, has it label chat, and distils the small model, for which each pass
respells the sentences as people type them. A rerun keeps the finished steps. Choices are tuned on
EWT's dev set and on `training/tuning-chat.txt`, and never on the scored sets.
"""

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
