"""From tagged tokens to coarse sequences."""

from coarsen.schemes.coarse import Coarse
from coarsen.schemes.own_tokens import OWN_TOKENS, TENSE_TOKENS
from coarsen.schemes.tense import tense_masks

__all__ = ["OWN_TOKENS", "TENSE_TOKENS", "Coarse", "tense_masks"]
