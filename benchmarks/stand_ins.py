"""Whether the thesis's stand-ins help a tagger: python -m benchmarks.stand_ins DATA

The thesis hides entities from its tagger. coarsen does not, since a stand-in lowers the accuracy on
the other words.
"""

import os
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.tagging import scores, through_coarsen
from coarsen.annotation.lexicon import load_lexicon
from coarsen.annotation.tagging.libraries import STAND_INS
from coarsen.core.corpora import UNKNOWN_WORD
from training.tagger.sentences import Sentence, read_columns

Test = Callable[[str, str], bool]
"""From a word and its tag, whether a placeholder could stand there."""

_LEFT_OUT = "."  # Punctuation is not counted, so only the other words score.


def with_word(sentences: list[Sentence], test: Test, word: str | None) -> list[Sentence]:
    """The sentences that have a place for the word, with it put in."""
    return [
        [(word or old, _LEFT_OUT) if test(old, tag) else (old, tag) for old, tag in sentence]
        for sentence in sentences
        if any(test(*pair) for pair in sentence)
    ]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Print the accuracy on ewt-dev's other words, without each stand-in and then with it."""
    os.environ.setdefault("NLTK_DATA", str(data.resolve() / "nltk_data"))
    sentences, entities = read_columns(data / "pos/ewt-dev.tsv"), load_lexicon(None).entities
    places: dict[str | None, Test] = {
        None: lambda word, tag: word.lower() in entities,
        UNKNOWN_WORD: lambda word, tag: tag == "NN" and len(word) > 8,
        "<url>": lambda word, tag: tag == "ADD",
        "<number>": lambda word, tag: tag == "CD",
        "<heart>": lambda word, tag: word.lower() == "love",
        "<at>": lambda word, tag: tag == "NNP",
    }
    print("| word | builtin | spacy | nltk |\n|---|---|---|---|")
    for word, test in places.items():
        spellings = [
            with_word(sentences, test, w) for w in (word, STAND_INS.get(word, "something"))
        ]
        with patch.dict(STAND_INS, clear=True):
            cells = [
                " → ".join(f"{scores(tagging, gold)['accuracy']:.1f}" for gold in spellings)
                for tagging in map(through_coarsen, ("builtin", "spacy", "nltk"))
            ]
        print(f"| {word or 'an entity'} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
