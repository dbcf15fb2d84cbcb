"""From the text of utterances to tokens, tags and coarse sequences."""
