"""Names that `--help` needs, kept apart from the code that loads NumPy."""

TOKENIZERS = ("chat", "moses", "none")
SCHEMES = ("noun", "activity-entity")
