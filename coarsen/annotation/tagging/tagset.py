"""The Penn Treebank tags, with the additions of the English Web Treebank."""

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Bools

Tags = NDArray[np.uint8]
"""Positions in `TAGS`."""

_WORD_TAGS = """
    ADD AFX CC CD DT EX FW GW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP
    TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB XX
"""
PUNCTUATION_TAGS = ("$", "''", ",", "-LRB-", "-RRB-", ".", ":", "HYPH", "NFP", "SYM", "``")
TAGS = (*_WORD_TAGS.split(), *PUNCTUATION_TAGS)
TAG_IDS = {tag: index for index, tag in enumerate(TAGS)}


def tags_starting(*prefixes: str) -> Bools:
    """Return a table that says, for each tag, whether it starts with one of the prefixes."""
    return np.array([tag.startswith(prefixes) for tag in TAGS])


IS_NOUN = tags_starting("NN")
IS_VERB = tags_starting("VB")
