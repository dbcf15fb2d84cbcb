"""From tagged tokens to coarse sequences."""

from coarsen.annotation.schemes.coarse import Coarse
from coarsen.annotation.schemes.own_tokens import TENSE_TOKENS
from coarsen.annotation.schemes.tense import tense_masks

__all__ = ["TENSE_TOKENS", "Coarse", "tense_masks"]
