"""Does planning give more relevant replies? Build, train, choose a decoding, and compare."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import click

import coarsen
from examples.trainers.bad_replies import has_none
from examples.trainers.decodings import BEAM, Decoding, decode, decodings
from examples.trainers.empty_plans import empty_plans
from examples.trainers.lsi import Lsi
from examples.trainers.model import Model
from examples.trainers.mrrnn import MrRNN, with_other_plans
from examples.trainers.relevance import Judge
from examples.trainers.responses import Asker, draw_replies, replies
from examples.trainers.settings import Settings, with_settings
from examples.trainers.tfidf import TfIdf
from examples.trainers.train import MODELS, train, write_lines
from examples.trainers.training import Trainer, perplexity
from examples.trainers.unigram import unigram_perplexity

Rows: TypeAlias = list[list[str]]
EXAMPLE = Path(__file__).parents[1] / "ubuntu.txt"
RETRIEVAL_CONTEXT = 3
"""The utterances before a reply that TF-IDF and LSI match."""


def read_dialogues(data: Path, split: str) -> list[list[str]]:
    """Each utterance's tokens, joined by spaces. No word has become <unk> here."""
    query = """SELECT list(array_to_string(tokens, ' ') ORDER BY utterance) FROM utterances
        WHERE split = ? GROUP BY dialogue_id ORDER BY dialogue_id"""
    with coarsen.connect(data) as connection:
        return [texts for [texts] in connection.execute(query, [split]).fetchall()]


class Exam:
    """Replies drawn from a split, what was said before each, and the means to ask and to score."""

    def __init__(self, data: Path, split: str, most: int, settings: Settings) -> None:
        dataset, dialogues = coarsen.Dataset(data, split), read_dialogues(data, split)
        if not (places := draw_replies(dataset, most)):
            raise coarsen.CoarsenError(f"The {split} split has no dialogue of two turns.")
        self.contexts = [dialogues[number][:utterance] for number, utterance in places]
        self.references = [dialogues[number][utterance] for number, utterance in places]
        self.asker = Asker(dataset, places, settings)
        self.judge = Judge(self.references, [place.dialogue for place in places], dataset.corpus)

    def __str__(self) -> str:
        places = self.asker.places
        return f"{len(places):,} replies of {len({place.dialogue for place in places}):,} dialogues"


def table(title: str, rows: Rows) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )
    return "\n".join([title, *map(str.rstrip, lines), ""])


def report_training(trainers: dict[str, Trainer], unigram: float) -> str:
    """A MrRNN that uses its plans finds the words harder to predict from another utterance's."""
    headings = ["epochs", "stopped early", "minutes", "perplexity", "true plan", "other plan"]
    rows = [["model", *headings], ["unigram", "", "", "", f"{unigram:.1f}", "", ""]]
    for name, trainer in trainers.items():
        model, progress, given_plans = trainer.model, trainer.progress, ["", ""]
        if isinstance(model, MrRNN):
            swapped = (with_other_plans(batch, model.stream) for batch in trainer.validation)
            both = (trainer.validation, swapped)
            given_plans = [f"{perplexity(model, each).given_plans:.1f}" for each in both]
        epochs = f"{progress.step / trainer.steps_an_epoch:.1f}"
        stopped = "yes" if progress.failures >= trainer.settings.patience else "no"
        figures = [f"{progress.seconds / 60:.1f}", f"{progress.best_perplexity:.1f}"]
        rows.append([name, epochs, stopped, *figures, *given_plans])
    return table("Training, and perplexities on the validation split", rows)


def report_plans(planners: dict[str, MrRNN], exam: Exam, samples: int) -> str:
    columns = [empty_plans(model, exam.asker, samples) for model in planners.values()]
    rows = [[name, *(f"{column[name]:.1f}" for column in columns)] for name in columns[0]]
    return table(f"Plans for the validation split, {exam}", [["%", *planners], *rows])


def choose_decoding(models: dict[str, Model], exam: Exam, samples: int) -> tuple[Decoding, str]:
    """The one that does best over all models, and the table that shows it."""
    utilities = {
        how: [
            exam.judge.utility(exam.judge.scores(decode(exam.asker, model, model.respond, how)))
            for model in models.values()
        ]
        for how in decodings(samples)
    }
    rows = [[how.name, *(f"{each:.1f}" for each in row)] for how, row in utilities.items()]
    report = table(f"Mean F1 on the validation split, {exam}", [["decoding", *models], *rows])
    return max(utilities, key=lambda how: sum(utilities[how])), report


def baselines(data: Path, exam: Exam) -> dict[str, list[str]]:
    """Retrieval from train's replies, and an echo of the last utterance."""
    dialogues = read_dialogues(data, "train")
    texts = (dialogues[d][u] for places in replies(coarsen.Dataset(data)) for d, u in places)
    pool = {text.lower(): text for text in texts}
    queries = [" ".join(context[-RETRIEVAL_CONTEXT:]).lower() for context in exam.contexts]
    answers = {}
    for name, kind in (("tf-idf", TfIdf), ("lsi", Lsi)):
        answers[name] = [pool[text] for text in map(kind(list(pool), ()).respond, queries)]
    return answers | {"echo": [context[-1] for context in exam.contexts]}


def compare(models: dict[str, Model], exam: Exam, best: Decoding, data: Path, folder: Path) -> str:
    """Save and score all systems' replies. Each is set against the first model's."""
    answers, rivals, first = {}, {}, next(iter(models))
    for how in dict.fromkeys([BEAM, best]):
        for name, model in models.items():
            answers[f"{name}.{how.name}"] = decode(exam.asker, model, model.respond, how)
            rivals[f"{name}.{how.name}"] = f"{first}.{how.name}"
    for name, model in models.items():
        # Replies to other dialogues show what a score owes to common words alone.
        texts = answers[f"{name}.{best.name}"]
        answers[f"{name}.misplaced"] = texts[len(texts) // 2 :] + texts[: len(texts) // 2]
        if isinstance(model, MrRNN):
            answers[f"{name}.true-plan"] = decode(
                exam.asker, model, model.respond_by_true_plans, best
            )
    answers |= baselines(data, exam)

    asked = {"references": exam.references, "contexts": list(map("\t".join, exam.contexts))}
    for name, lines in (answers | asked).items():
        write_lines(folder / f"{name}.txt", lines)
    scores = {name: exam.judge.scores(texts) for name, texts in answers.items()}
    gains = {
        name: scores[name] - scores[rival]
        for name in scores
        if (rival := rivals.get(name, f"{first}.{best.name}")) != name
    }
    return "\n".join(
        [
            table(f"Scores on the test split, {exam}, with 95% intervals", exam.judge.rows(scores)),
            table(f"Paired differences from {first}", exam.judge.rows(gains, sign="+")),
        ]
    )


def run(
    data: Path, output: Path, names: list[str], samples: int, most: int, settings: Settings
) -> Iterator[str]:
    """The parts of the report. The test split is asked last, when all has been chosen."""
    validation, test = Exam(data, "validation", 1, settings), Exam(data, "test", most, settings)
    checkpoints = output / "checkpoints" / test.asker.dataset.fingerprint
    trainers = {name: train(name, data, checkpoints, settings) for name in names}
    yield report_training(trainers, unigram_perplexity(data, settings))
    started, models = time.process_time(), {name: each.model for name, each in trainers.items()}
    if planners := {name: model for name, model in models.items() if isinstance(model, MrRNN)}:
        yield report_plans(planners, validation, samples)
    best, report = choose_decoding(models, validation, samples)
    yield report
    yield compare(models, test, best, data, output / "responses")
    yield f"Processor time after training: {(time.process_time() - started) / 60:.1f} minutes"


@click.command(context_settings={"show_default": True})
@click.argument("inputs", nargs=-1)
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="A folder.")
@click.option("--validation", help="A ready-made split. With --test, it makes INPUTS all train.")
@click.option("--test", help="A ready-made split.")
@click.option(
    "--model",
    "names",
    multiple=True,
    type=click.Choice(list(MODELS)),
    help="Repeatable. The first is the baseline. By default all, against hred.",
)
@click.option("--max-words", default=6000, help="The vocabulary's cut-off.")
@click.option("--max-nouns", default=3000, help="The same for the nouns.")
@click.option("--samples", default=32, type=click.IntRange(2), help="To choose a reply among.")
@click.option(
    "--replies",
    "most",
    default=5,
    type=click.IntRange(1),
    help="The most to ask of a test dialogue.",
)
@with_settings
def main(
    inputs: tuple[str, ...],
    output: Path,
    validation: str | None,
    test: str | None,
    names: tuple[str, ...],
    samples: int,
    most: int,
    settings: Settings,
    **cut_offs: int,
) -> None:
    """Build a data set from INPUTS, train the models on it, and compare their test replies.

    The same command resumes a run that was stopped.

    \b
    Example:
      python -m examples.trainers.experiment examples/ubuntu.txt -o out/experiment
    """
    if (validation is None) != (test is None):
        raise click.UsageError("Give both --validation and --test, or neither.")
    data, given = output / "dataset", inputs or EXAMPLE
    sources = (
        {"train": given, "validation": validation, "test": test} if test else {"inputs": given}
    )
    cleaning = {"drop": "bots", "filter": has_none}
    built = coarsen.build(**sources, output=data, workers=1, force=True, **cleaning, **cut_offs)
    click.echo(built.summary(), err=True)
    has_lexicon = "activity_entity" in coarsen.Dataset(data).streams
    every = [name for name in MODELS if has_lexicon or name != "mrrnn-act-ent"]
    report = []
    for part in run(data, output, list(names or every), samples, most, settings):
        click.echo(part)
        report.append(part)
    write_lines(output / "results.txt", report)


if __name__ == "__main__":
    main()
