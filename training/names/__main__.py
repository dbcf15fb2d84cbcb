"""Regenerate resources/names.npz: python -m training.names DATA

It needs spaCy's `en_core_web_lg`, and downloads two encoders. A rerun keeps the teacher's labels.
Choices are tuned on WNUT-17's dev set, an eighth of the Broad Twitter Corpus's train part, and the
train and dev logs. The file holds hashes of words, and no text.
"""

from pathlib import Path

import click
import torch

from coarsen.cleaning.masking.people import WEIGHTS
from training.names.examples import Drawer, list_terms, list_things, read_corpus
from training.names.fitting import fit, round_weights
from training.names.teach import teach
from training.names.vocabulary import describe_words

ROUNDS = 7  # With more it learns the training words by heart, and finds fewer new names.


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, default=".cache/names", help="For the teacher's labels.")
@click.option("-o", "--output", type=Path, default=WEIGHTS)
def main(data: Path, work: Path, output: Path) -> None:
    """Train the finder of names from the corpora in DATA. A rerun keeps the teacher's labels."""
    torch.set_num_threads(1)
    taught = work / "taught.jsonl"
    if not taught.exists():
        work.mkdir(parents=True, exist_ok=True)
        teach(data, unfinished := work / "unfinished.jsonl")
        unfinished.rename(taught)
    keys, facts = describe_words()
    network = fit(Drawer(read_corpus(data, taught)), keys, facts, ROUNDS)
    round_weights(network, keys, list_terms(data), list_things(data)).save(output)


main()
