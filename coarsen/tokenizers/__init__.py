"""From the text of utterances to columns of token ids."""

from coarsen.tokenizers.tokenizer import Tokenizer
from coarsen.tokenizers.tokens import Tokens
from coarsen.tokenizers.word_table import WordTable

__all__ = ["Tokenizer", "Tokens", "WordTable"]
