"""Tag with spaCy or NLTK. Their models never saw a placeholder, so they get stand-ins."""

import hashlib
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from coarsen.annotation.tagging.tagset import TAG_IDS, Tags
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.corpora import UNKNOWN_WORD
from coarsen.core.errors import CoarsenError, import_extra

STAND_INS = {
    UNKNOWN_WORD: "something",
    "<url>": "somewhere",
    "<number>": "some",
    "<heart>": "love",
    "<at>": "@someone",
    "<cont>": "...",
}
# Older Treebank spellings, and spaCy's tag for a token of white space.
_TAG_IDS = TAG_IDS | {
    other: TAG_IDS[tag]
    for other, tag in {"(": "-LRB-", ")": "-RRB-", "#": "$", "_SP": "XX"}.items()
}


class SpacyModel:
    def __init__(self, name: str) -> None:
        spacy = import_extra("spacy", "spacy")
        try:
            self._pipeline = spacy.load(
                name, exclude=["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]
            )
        except OSError as error:
            raise CoarsenError(
                f"spaCy has no model {name!r}. Run: python -m spacy download en_core_web_sm, "
                "or name a model's folder with --tagger spacy:PATH"
            ) from error
        labels = self._pipeline.pipe_labels.get("tagger")
        if not labels or not _TAG_IDS.keys() >= set(labels):
            raise CoarsenError(
                f"The spaCy model {name!r} gives no Penn Treebank tags. "
                "Choose an English one, such as en_core_web_sm."
            )
        self._document = spacy.tokens.Doc

    @cached_property
    def identity(self) -> str:
        meta = self._pipeline.meta
        weights = b"".join(
            part.model.to_bytes() for _, part in self._pipeline.pipeline if hasattr(part, "model")
        )
        digest = hashlib.sha256(weights).hexdigest()[:8]
        return f"spacy-{meta['lang']}_{meta['name']}-{meta['version']}-{digest}"

    def tag(self, tokens: Tokens) -> Tags:
        vocabulary = self._pipeline.vocab
        documents = (self._document(vocabulary, words=words) for words in _with_stand_ins(tokens))
        return _encode(word.tag_ for tagged in self._pipeline.pipe(documents) for word in tagged)


class NltkModel:
    identity = "nltk-averaged_perceptron_tagger_eng"

    def __init__(self) -> None:
        try:
            self._perceptron = import_extra("nltk.tag", "nltk").PerceptronTagger()
        except LookupError as error:
            raise CoarsenError(
                "NLTK has no English tagger. Run: python -m nltk.downloader "
                "averaged_perceptron_tagger_eng, or point NLTK_DATA at a folder that holds it"
            ) from error

    def tag(self, tokens: Tokens) -> Tags:
        utterances = _with_stand_ins(tokens)
        return _encode(tag for words in utterances for _, tag in self._perceptron.tag(words))


def _with_stand_ins(tokens: Tokens) -> list[list[str]]:
    return [[STAND_INS.get(word, word) for word in words] for words in tokens.lists() if words]


def _encode(tags: Iterable[str]) -> Tags:
    return np.fromiter(map(_TAG_IDS.__getitem__, tags), np.uint8)
