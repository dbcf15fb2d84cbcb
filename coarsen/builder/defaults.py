"""The defaults of a build, apart so that `--help` can show them without loading it."""

SPLIT = "80/10/10"
SEED = 0
SHARD_SIZE = 2_000_000
# The thesis's cut-offs.
MAX_WORDS = 20_000
MAX_NOUNS = 10_000
