"""Choose a tagging model, and show it text in the form that it knows."""

import re
from typing import Protocol

import numpy as np

from coarsen.annotation.tagging.builtin import BuiltinModel
from coarsen.annotation.tagging.contractions import in_treebank_spelling
from coarsen.annotation.tagging.libraries import NltkModel, SpacyModel
from coarsen.annotation.tagging.tagset import Tags
from coarsen.annotation.tokenizers import Tokens
from coarsen.annotation.tokenizers.patterns import UNKNOWN_WORDS
from coarsen.core.corpora import PLACEHOLDER_PATTERN, TWITTER, UNKNOWN_WORD
from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints

_STAND_INS = ("", UNKNOWN_WORD, "<at>", "<url>", "<number>")
_ALIKE = {
    "name": "<at>",
    **dict.fromkeys(("email", "ip"), "<url>"),
    **dict.fromkeys(("phone", "card", "account"), "<number>"),
}
_PLACEHOLDER = re.compile(PLACEHOLDER_PATTERN)
_IN_BRACKETS = re.compile(r"\$?[<\[{](?=.*\w).*[>\]}]")


class Model(Protocol):
    @property
    def identity(self) -> str: ...

    def tag(self, tokens: Tokens) -> Tags: ...


class Tagger:
    def __init__(self, name: str = "builtin") -> None:
        self.model = _load_model(name)

    @property
    def identity(self) -> str:
        """A name that changes whenever the model does, and holds no path."""
        return self.model.identity

    def tag(self, tokens: Tokens) -> Tags:
        """Return one tag for each of `tokens.ids`."""
        respelled = in_treebank_spelling(with_one_unknown_word(tokens))
        return respelled.original_tags(self.model.tag(respelled.tokens))


def _load_model(name: str) -> Model:
    match name.split(":", maxsplit=1):
        case ["builtin"]:
            return BuiltinModel.load()
        case ["nltk"]:
            return NltkModel()
        case ["spacy"]:
            return SpacyModel("en_core_web_sm")
        case ["spacy", model] if model:
            return SpacyModel(model)
    raise CoarsenError(
        f"There is no tagger {name!r}. Choose from: builtin, spacy, spacy:MODEL, spacy:PATH, nltk."
    )


def with_known_placeholders(tokens: Tokens) -> Tokens:
    """Return the tokens with each placeholder as one that the tagger was trained on.

    Any other token in brackets, such as `[EMAIL]` or `{{name}}`, becomes an unknown word. Left as
    it is, the `<name>` of `--mask` is now and then tagged as a verb, and then gives a tense.
    """
    choices = tokens.table.column(_choose_stand_ins)[tokens.ids]
    ids = np.where(choices, tokens.table.encode(_STAND_INS)[choices], tokens.ids)
    return Tokens(tokens.table, ids, tokens.offsets)


def with_one_unknown_word(tokens: Tokens) -> Tokens:
    """Respell `<unk>` and its like as the unknown word that the built-in model was trained on."""
    spellings = tokens.table.find(UNKNOWN_WORDS)
    if not spellings.any():
        return tokens
    ids = np.where(np.isin(tokens.ids, spellings), tokens.table.id_of(UNKNOWN_WORD), tokens.ids)
    return Tokens(tokens.table, ids, tokens.offsets)


def _choose_stand_ins(words: list[str]) -> Ints:
    return np.fromiter(map(_STAND_INS.index, map(_choose_stand_in, words)), np.uint8, len(words))


def _choose_stand_in(word: str) -> str:
    """Return the word to tag in this one's place, or nothing if the tagger knows it."""
    if not _IN_BRACKETS.fullmatch(word) or word in TWITTER.placeholders:
        return ""
    placeholder = _PLACEHOLDER.fullmatch(word)
    return _ALIKE.get(placeholder[1], UNKNOWN_WORD) if placeholder else UNKNOWN_WORD
