"""Find the words that name a dialogue's participants, so that no scheme takes them for things."""

from coarsen.annotation.nicknames.finder import Nicknames

__all__ = ["Nicknames"]
