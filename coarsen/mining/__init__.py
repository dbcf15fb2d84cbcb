"""Propose a lexicon for a new domain from its dialogues."""

from coarsen.mining.mine import mine_lexicon

__all__ = ["mine_lexicon"]
