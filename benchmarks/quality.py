"""The figures of the tagger and the lexicon in docs/models.md: python -m benchmarks.quality DATA"""

import os
from collections.abc import Mapping
from pathlib import Path

import click

from benchmarks.agreement import agreement
from benchmarks.labelled import (
    activity_verdicts,
    irc_sample,
    kaggle_sample,
    labelled_intervals,
    labelled_scores,
)
from benchmarks.tagging import measuring_sets, scores, spacy_alone, through_coarsen
from coarsen.annotation.lexicon import BUILTIN
from coarsen.annotation.lexicon.folder import read_entries


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Score the three taggers and the built-in lexicon on the corpora in DATA."""
    os.environ.setdefault("NLTK_DATA", str(data.resolve() / "nltk_data"))
    taggers = {name: through_coarsen(name) for name in ("builtin", "spacy", "nltk")}
    print("| set | tagger | accuracy | noun F1 | verb F1 | tense |\n|---|---|--:|--:|--:|--:|")
    for name, gold in measuring_sets(data).items():
        for tagger, tagging in (taggers | {"spaCy alone": spacy_alone}).items():
            figures = " | ".join(f"{figure:.1f}" for figure in scores(tagging, gold).values())
            print(f"| {name} | {tagger} | {figures} |")
    irc = irc_sample(data, "measuring")
    report("Against the authors' output", agreement(data))
    unseen = irc_sample(data, "unseen")
    report("IRC test logs", labelled_scores(unseen))
    for measure, (low, high) in labelled_intervals(unseen).items():
        print(f"  95% interval of {measure.replace('_', ' ')}: {low:.1f} to {high:.1f}")
    report("IRC, whole sample", labelled_scores(irc))
    report("IRC, random part", labelled_scores([each for each in irc if each.part == "random"]))
    report("Kaggle", labelled_scores(kaggle_sample(data)))
    everyday = {f"{each.name}_entity" for each in read_entries(BUILTIN / "entities-everyday.txt")}
    report("Kaggle, without everyday nouns", labelled_scores(kaggle_sample(data), everyday))
    report("Activities, as counts", activity_verdicts(data))


def report(title: str, figures: Mapping[str, float]) -> None:
    print(f"\n{title}")
    for measure, figure in figures.items():
        print(f"  {measure.replace('_', ' '):<20}{figure:7.2f}")


if __name__ == "__main__":
    main()
