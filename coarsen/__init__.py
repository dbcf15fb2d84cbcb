"""Turn dialogues into aligned words and coarse sequences, ready for training."""
