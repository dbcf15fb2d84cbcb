"""From a corpus to one table of scores: build, train every model, respond and evaluate."""

from contextlib import chdir
from pathlib import Path
from typing import TypeAlias

import click

import coarsen
from examples.trainers.mrrnn import MrRNN, with_other_plans
from examples.trainers.responses import responses
from examples.trainers.settings import Settings, with_settings
from examples.trainers.tfidf import TfIdf
from examples.trainers.train import MODELS, train, write_lines
from examples.trainers.training import Trainer, perplexity
from examples.trainers.unigram import unigram_perplexity

Perplexities: TypeAlias = dict[str, list[float]]
EXAMPLE = Path(__file__).parents[1] / "ubuntu.txt"
HEADINGS = ("validation perplexity", "words, true plan", "words, other plan")


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def retrieve(text: Path, test: coarsen.Dataset) -> list[str]:
    """TF-IDF works on the exported text, where no word has become <unk>."""
    model = TfIdf(read_lines(text / "train.words.response.txt"), test.markers)
    return [model.respond(context) for context in read_lines(text / "test.words.context.txt")]


def measure(trainer: Trainer) -> list[float]:
    """A MrRNN that uses its plans finds the words harder to predict from another utterance's."""
    model = trainer.model
    if not isinstance(model, MrRNN):
        return [trainer.progress.best_perplexity]
    swapped = (with_other_plans(batch, model.stream) for batch in trainer.validation)
    return [*perplexity(model, trainer.validation), perplexity(model, swapped).given_plans]


def score(answers: dict[str, list[str]], references: Path, folder: Path, data: Path) -> str:
    """Save each model's responses, and give the table of `coarsen evaluate`."""
    files = {f"{name}.txt": lines for name, lines in answers.items()}
    for name, lines in (files | {"references.txt": read_lines(references)}).items():
        write_lines(folder / name, lines)
    data = data.resolve()
    with chdir(folder):  # The paths head the table's columns, so keep them short.
        evaluation = coarsen.evaluate("references.txt", files, train=data)
    for note in evaluation.notes:
        click.echo(note, err=True)
    return evaluation.to_table()


def table(perplexities: Perplexities) -> str:
    rows = [["model", *HEADINGS]]
    rows += [[name, *(f"{value:.1f}" for value in values)] for name, values in perplexities.items()]
    return "\n".join(f"{name:<14}" + "".join(f"{c:>23}" for c in cells) for name, *cells in rows)


@click.command()
@click.argument("inputs", nargs=-1)
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="A folder.")
@click.option("--max-words", default=2000, show_default=True, help="The vocabulary's cut-off.")
@click.option("--max-nouns", default=1000, show_default=True, help="The same for the nouns.")
@with_settings
def main(
    inputs: tuple[str, ...], output: Path, max_words: int, max_nouns: int, settings: Settings
) -> None:
    """Build a data set from INPUTS, train every model on it, and score their test responses.

    The same command resumes a run that was stopped.

    \b
    Example:
      python -m examples.trainers.experiment examples/ubuntu.txt -o out/experiment
    """
    data, text = output / "dataset", output / "text"
    built = coarsen.build(
        inputs or EXAMPLE, output=data, max_words=max_words, max_nouns=max_nouns, force=True
    )
    click.echo(built.summary(), err=True)
    coarsen.export(data, text, to="text", force=True)

    test = coarsen.Dataset(data, "test")
    perplexities = {"unigram": [unigram_perplexity(data, settings)]}
    answers = {"tf-idf": retrieve(text, test)}
    for name in MODELS:
        if name != "mrrnn-act-ent" or "activity_entity" in test.streams:
            trainer = train(name, data, output / "checkpoints" / test.fingerprint, settings)
            perplexities[name] = measure(trainer)
            answers[name] = list(responses(trainer.model, test, settings))

    scores = score(answers, text / "test.words.response.txt", output / "responses", data)
    report = [table(perplexities), "", scores]
    write_lines(output / "results.txt", report)
    click.echo("\n".join(report))


if __name__ == "__main__":
    main()
