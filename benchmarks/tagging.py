"""Score a tagger against tagged sentences."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import coarsen
from coarsen.annotation.tagging.tagset import PUNCTUATION_TAGS, TAGS
from training.tagger.sentences import Sentence, read_columns, words_of

Tagging = Callable[[list[list[str]]], list[list[str]]]

# The sets' own tags, for such as code and user names, are left out: no tagger can give them.
_COUNTED = set(TAGS) - set(PUNCTUATION_TAGS)
_TENSES = {"VBD": "past", "VBN": "past", "MD": "future"} | dict.fromkeys(
    ("VBP", "VBZ", "VBG"), "present"
)


def measuring_sets(data: Path) -> dict[str, list[Sentence]]:
    names = ("ewt-test", "nps-chat-dev", "ritter-tweets-dev", "stackoverflow-dev")
    return {name: read_columns(data / f"pos/{name}.tsv") for name in names}


def through_coarsen(tagger: str) -> Tagging:
    """What `coarsen tag --tokenizer none --tagger TAGGER` prints."""

    def tag(texts: list[list[str]]) -> list[list[str]]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "sentences.txt")
            path.write_text("".join(f"{' '.join(words)}\n" for words in texts), encoding="utf-8")
            lines = coarsen.tag(path, tokenizer="none", tagger=tagger)
            return [[item.rpartition("/")[2] for item in line.split()[:-1]] for line in lines]

    return tag


def spacy_alone(texts: list[list[str]]) -> list[list[str]]:
    """en_core_web_sm on the words as they are, without coarsen's handling of contractions."""
    import spacy

    pipeline = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    documents = (spacy.tokens.Doc(pipeline.vocab, words=words) for words in texts)
    return [[word.tag_ for word in document] for document in pipeline.pipe(documents)]


def scores(tagging: Tagging, gold: list[Sentence]) -> dict[str, float]:
    """In percent. Tense accuracy is by sentence, and the rest by word."""
    given = [[tag for _, tag in sentence] for sentence in gold]
    sentences = list(zip(given, tagging(list(map(words_of, gold))), strict=True))
    pairs = [pair for both in sentences for pair in zip(*both, strict=True) if pair[0] in _COUNTED]
    return {
        "accuracy": 100 * sum(right == found for right, found in pairs) / len(pairs),
        "noun F1": _f1(pairs, "NN"),
        "verb F1": _f1(pairs, "VB"),
        "tense": 100 * sum(_tenses(a) == _tenses(b) for a, b in sentences) / len(sentences),
    }


def _f1(pairs: list[tuple[str, str]], prefix: str) -> float:
    flags = [(right.startswith(prefix), found.startswith(prefix)) for right, found in pairs]
    return 200 * sum(map(all, flags)) / sum(map(sum, flags))


def _tenses(tags: list[str]) -> set[str]:
    return {_TENSES[tag] for tag in tags if tag in _TENSES}
