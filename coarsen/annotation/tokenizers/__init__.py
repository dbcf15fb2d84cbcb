"""From the text of utterances to columns of token ids."""

from coarsen.annotation.tokenizers.tokenizer import Tokenizer
from coarsen.annotation.tokenizers.tokens import Tokens, WordTable, look_up

__all__ = ["Tokenizer", "Tokens", "WordTable", "look_up"]
