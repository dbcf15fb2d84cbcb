"""Lexicons: folders of plain word lists that name activities, entities and commands."""

from coarsen.annotation.lexicon.folder import BUILTIN
from coarsen.annotation.lexicon.loading import Lexicon, load_lexicon, stop_words

__all__ = ["BUILTIN", "Lexicon", "load_lexicon", "stop_words"]
