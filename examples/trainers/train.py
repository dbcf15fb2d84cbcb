"""Train one PyTorch model on a data set, and write its responses to the test split."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click
import torch

import coarsen
from examples.trainers.bad_replies import refuse_bad_replies
from examples.trainers.hred import HRED
from examples.trainers.model import Model
from examples.trainers.mrrnn import MrRNN
from examples.trainers.responses import Asker, last_turns
from examples.trainers.rnnlm import RNNLM
from examples.trainers.settings import Settings, with_settings
from examples.trainers.training import Trainer
from examples.trainers.vhred import VHRED

MODELS: dict[str, Callable[[coarsen.Dataset, Settings], Model]] = {
    "hred": lambda dataset, settings: HRED(dataset, settings.width),
    "rnnlm": lambda dataset, settings: RNNLM(dataset, settings.width),
    "vhred": lambda dataset, settings: VHRED(dataset, settings.width, warm_up=settings.kl_steps),
    "mrrnn-noun": lambda dataset, settings: MrRNN(dataset, settings.width, "noun"),
    "mrrnn-act-ent": lambda dataset, settings: MrRNN(dataset, settings.width, "activity_entity"),
}


def train(name: str, data: Path, checkpoints: Path, settings: Settings) -> Trainer:
    """Uses a GPU if there is one. The trainer's model ends with its best weights."""
    click.echo(f"Training {name}", err=True)
    torch.manual_seed(settings.seed)
    model = MODELS[name](coarsen.Dataset(data), settings)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    trainer = Trainer(model, data, checkpoints / f"{name}.pt", settings)
    trainer.run()
    return trainer


@click.command()
@click.argument("model", type=click.Choice(list(MODELS)))
@click.argument("data", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="A folder.")
@with_settings
def main(model: str, data: Path, output: Path, settings: Settings) -> None:
    """Train a model on the data set DATA. Writes a checkpoint and the test responses.

    The same command resumes a run that was stopped.

    \b
    Example:
      python -m examples.trainers.train hred out/ubuntu -o out/models --steps 30
    """
    test = coarsen.Dataset(data, "test")
    refuse_bad_replies(data)
    trainer = train(model, data, output, settings)
    answers = Asker(test, last_turns(test), settings).ask(trainer.model, trainer.model.respond)
    write_lines(output / f"{model}.txt", (" ".join(test.decode(ids)) for [ids] in answers))
    click.echo(f"Validation perplexity: {trainer.progress.best_perplexity:.1f}")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
