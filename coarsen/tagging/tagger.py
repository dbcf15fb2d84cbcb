"""Choose a back end, and show it text in the form that it knows."""

from typing import Protocol

from coarsen.errors import CoarsenError
from coarsen.tagging.builtin import BuiltinModel
from coarsen.tagging.contractions import in_treebank_spelling
from coarsen.tagging.libraries import NltkModel, SpacyModel
from coarsen.tagging.tagset import Tags
from coarsen.tokenizers import Tokens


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
        respelled = in_treebank_spelling(tokens)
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
