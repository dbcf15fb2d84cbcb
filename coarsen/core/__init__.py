"""What every other package shares: dialogues, corpora, settings, errors and the executor."""
