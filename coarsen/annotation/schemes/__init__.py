"""From tagged tokens to coarse sequences."""
