"""The tenses of an utterance, read off its tags."""

import numpy as np

from coarsen.annotation.tagging import TAGS, Tags
from coarsen.core.ragged import Ints

_BIT_BY_TAG = {"VBD": 1, "VBN": 1, "VBP": 2, "VBZ": 2, "VBG": 2, "MD": 4}
_BITS = np.array([_BIT_BY_TAG.get(tag, 0) for tag in TAGS], np.uint8)


def tense_masks(tags: Tags, offsets: Ints) -> Ints:
    """For each utterance, its position in `TENSE_TOKENS`."""
    masks = np.zeros(len(offsets) - 1, np.intp)
    has_tokens = offsets[:-1] < offsets[1:]
    masks[has_tokens] = np.bitwise_or.reduceat(_BITS.take(tags), offsets[:-1][has_tokens])
    return masks
