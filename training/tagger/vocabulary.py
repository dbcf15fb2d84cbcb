"""The words that the small model knows by name."""

from collections import Counter

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers import Tokenizer

from coarsen.annotation.tagging.builtin import Hashes, featurize

ENCODER = "google-bert/bert-base-uncased"
PRETRAINED_SIZE = 256


def known_words(counts: Counter[str]) -> tuple[Hashes, torch.Tensor]:
    """Sorted keys, and a pretrained vector for each plus zeros for the unknown word."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    whole_words = {word for word in tokenizer.get_vocab() if word.isascii() and word.isalpha()}
    words = sorted(whole_words | {word for word, count in counts.items() if count > 1})
    keys, firsts = np.unique(featurize(words)[0], return_index=True)
    pieces = tokenizer.encode_batch([words[first] for first in firsts], add_special_tokens=False)
    table = _piece_vectors()
    vectors = [table[encoding.ids].sum(0) / max(len(encoding.ids), 1) for encoding in pieces]
    return keys, torch.stack([*vectors, torch.zeros(PRETRAINED_SIZE)])


def _piece_vectors() -> torch.Tensor:
    """The encoder's input embeddings, on their main axes."""
    with safe_open(hf_hub_download(ENCODER, "model.safetensors"), "pt") as weights:
        table = weights.get_tensor("bert.embeddings.word_embeddings.weight")
    table = table - table.mean(0)
    axes = torch.linalg.eigh(table.T @ table).eigenvectors[:, -PRETRAINED_SIZE:]
    reduced: torch.Tensor = table @ axes
    return reduced / reduced.std() / 2
