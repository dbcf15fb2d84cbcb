"""Regenerates the derived lists of the built-in lexicon."""
