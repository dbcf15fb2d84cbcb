"""Choose a back end, and show it text in the form that it knows."""

from typing import Protocol

from coarsen.annotation.tagging.builtin import BuiltinModel
from coarsen.annotation.tagging.contractions import in_treebank_spelling
from coarsen.annotation.tagging.libraries import NltkModel, SpacyModel
from coarsen.annotation.tagging.placeholders import with_one_unknown_word
from coarsen.annotation.tagging.tagset import Tags
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.errors import CoarsenError


class Model(Protocol):
    @property
    def identity(self) -> str: ...

    def tag(self, tokens: Tokens) -> Tags: ...


class Tagger:
    def __init__(self, name: str = "builtin") -> None:
        self.model = _model_named(name)

    @property
    def identity(self) -> str:
        """Changes whenever the model does, and holds no path."""
        return self.model.identity

    def tag(self, tokens: Tokens) -> Tags:
        """One tag for each of `tokens.ids`."""
        respelled = in_treebank_spelling(with_one_unknown_word(tokens))
        return respelled.original_tags(self.model.tag(respelled.tokens))


def _model_named(name: str) -> Model:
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
