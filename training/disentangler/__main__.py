"""Regenerate resources/disentangler.npz: python -m training.disentangler DATA

Each log is used as it is, and once more thinned, slowed and with nicks taken away. The loss rewards
both the right link and the right conversation. Choices are tuned on the dev logs and on a held-out
seventh of the train logs, and never on the test logs.
"""

from pathlib import Path
from random import Random

import click
import torch

from coarsen.joining.disentangling.draft import Draft
from coarsen.joining.disentangling.model import (
    WEIGHTS,
    Disentangler,
    number_words,
    view_first,
    view_second,
)
from coarsen.joining.disentangling.window import ABSENT, Window
from training.disentangler.examples import Examples
from training.disentangler.fitting import Plan, fit
from training.disentangler.logs import AnnotatedLog, read_split
from training.disentangler.scoring import score_model
from training.disentangler.variants import vary
from training.disentangler.vocabulary import choose_words

FIRST = Plan(first_layer=64, second_layer=32, steps=3000, rate=6e-3, decay=0.6, word_dropout=0.2)
SECOND = Plan(first_layer=128, second_layer=64, steps=1800, rate=5e-3, decay=1, word_dropout=0.3)


def train(logs: list[AnnotatedLog], first_plan: Plan, second_plan: Plan) -> Disentangler:
    vocabulary, random = number_words(choose_words(logs)), Random(0)
    word_ids = ABSENT + 1 + len(vocabulary)
    logs = logs + [vary(log, random) for log in logs]
    truths = [log.find_parents() for log in logs]
    windows = [Window(log.messages, vocabulary) for log in logs]
    views = [view_first(window, vocabulary) for window in windows]
    first = fit(first_plan, Examples(zip(views, truths, strict=True)), word_ids).round()
    views = [
        view_second(view, Draft(window, view.pairs, first.score(*view), {}))
        for window, view in zip(windows, views, strict=True)
    ]
    second = fit(second_plan, Examples(zip(views, truths, strict=True)), word_ids).round()
    return Disentangler(vocabulary, first, second)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=Path, default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    """Train the built-in disentangler on the train logs in DATA, and score it on the dev logs."""
    torch.set_num_threads(1)  # The batches are too small to share out.
    torch.set_flush_denormal(True)
    model = train(read_split(data, "train"), FIRST, SECOND)
    model.save(output)
    print("dev:", score_model(read_split(data, "dev"), lambda messages: model.link(messages, {})))


if __name__ == "__main__":
    main()
