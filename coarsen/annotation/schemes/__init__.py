"""From tagged tokens to coarse sequences."""

from coarsen.annotation.schemes.coarse import TENSE_TOKENS, Coarse, tense_masks

__all__ = ["TENSE_TOKENS", "Coarse", "tense_masks"]
