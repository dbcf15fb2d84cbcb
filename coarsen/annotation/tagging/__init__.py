"""Part-of-speech tagging, by the built-in model, spaCy or NLTK."""

from coarsen.annotation.tagging.tagger import Tagger
from coarsen.annotation.tagging.tagset import IS_NOUN, IS_VERB, TAG_IDS, TAGS, Tags, tags_starting

__all__ = ["IS_NOUN", "IS_VERB", "TAGS", "TAG_IDS", "Tagger", "Tags", "tags_starting"]
