"""The small model in PyTorch, and its conversion to the whole numbers that coarsen ships."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from coarsen.annotation.tagging import TAGS
from coarsen.annotation.tagging.builtin import BUCKET_BITS, REACH, WINDOW
from coarsen.annotation.tagging.network import LARGEST_ACTIVATION, SHARE_DIVISOR, Network

VECTOR_SIZE, HIDDEN_SIZE = 64, 128
# Steps per unit. A weight is at most 127 steps, which keeps every sum below 2^24.
VECTOR_SCALE, HIDDEN_WEIGHT_SCALE, TAG_WEIGHT_SCALE = 32, 128, 64
ACTIVATION_SCALE = VECTOR_SCALE * HIDDEN_WEIGHT_SCALE // SHARE_DIVISOR
SCORE_SCALE = ACTIVATION_SCALE * TAG_WEIGHT_SCALE


class Layers(nn.Module):
    """A network over the vectors of the words at `steps`, with a score for each of `tags`."""

    def __init__(self, steps: range, units: int, tags: Sequence[int]) -> None:
        super().__init__()
        self.steps, self.tags = steps, tags
        self.hidden = nn.Linear(len(steps) * VECTOR_SIZE, units)
        self.scores = nn.Linear(units, len(tags))

    def forward(self, windows: Tensor) -> Tensor:
        hidden = self.hidden(windows).clamp(0, LARGEST_ACTIVATION / ACTIVATION_SCALE)
        scores: Tensor = self.scores(hidden)
        return scores

    @torch.no_grad()
    def keep_in_range(self) -> None:
        self.hidden.weight.clamp_(-127 / HIDDEN_WEIGHT_SCALE, 127 / HIDDEN_WEIGHT_SCALE)
        self.scores.weight.clamp_(-127 / TAG_WEIGHT_SCALE, 127 / TAG_WEIGHT_SCALE)

    @torch.no_grad()
    def whole_numbers(self, margin: float = 0) -> Network:
        by_slot = self.hidden.weight.view(-1, len(self.steps), VECTOR_SIZE).permute(1, 2, 0)
        return Network(
            steps=np.array(self.steps, np.int8),
            hidden_weights=_steps(by_slot, HIDDEN_WEIGHT_SCALE, np.float32),
            hidden_bias=_steps(self.hidden.bias, ACTIVATION_SCALE, np.int16, 4095),
            tag_weights=_steps(self.scores.weight.T, TAG_WEIGHT_SCALE, np.float32),
            tag_bias=_steps(self.scores.bias, SCORE_SCALE, np.float32, 1 << 20),
            tags=np.array(self.tags, np.uint8),
            margin=np.array(round(margin * SCORE_SCALE), np.float32),
        )


class Student(nn.Module):
    """A word's vector is part its own and part a projection of a pretrained one.

    The projection carries over to words that the training text lacks. The last row of
    `pretrained` stands for the unknown word.
    """

    def __init__(self, pretrained: Tensor) -> None:
        super().__init__()
        self.pretrained = pretrained
        self.project = nn.Linear(pretrained.shape[1], VECTOR_SIZE, bias=False)
        self.own = nn.Embedding(len(pretrained), VECTOR_SIZE)
        self.features = nn.EmbeddingBag(1 << BUCKET_BITS, VECTOR_SIZE, mode="sum")
        self.layers = Layers(range(-REACH, REACH + 1), HIDDEN_SIZE, range(len(TAGS)))
        nn.init.zeros_(self.own.weight)
        nn.init.normal_(self.features.weight, std=0.01)

    def vectors(self, rows: Tensor, buckets: Tensor, keeps_own: Tensor) -> Tensor:
        own = self.own(rows) * keeps_own[:, None]
        vectors: Tensor = own + self.project(self.pretrained[rows]) + self.features(buckets)
        return vectors

    def forward(self, stream: Tensor) -> Tensor:
        """Tag scores for every full window of a stream of word vectors."""
        stream = nn.functional.dropout(stream, 0.15, self.training)
        scores: Tensor = self.layers(stream.flatten().unfold(0, WINDOW * VECTOR_SIZE, VECTOR_SIZE))
        return scores

    @torch.no_grad()
    def whole_numbers(self) -> dict[str, Any]:
        word_vectors = self.own.weight + self.project(self.pretrained)
        return {
            "word_vectors": _steps(word_vectors, VECTOR_SCALE, np.int8),
            "feature_vectors": _steps(self.features.weight, VECTOR_SCALE, np.int8),
            "networks": (self.layers.whole_numbers(),),
        }


def _steps(weights: Tensor, scale: int, dtype: Any, most: int = 127) -> Any:
    return (weights * scale).round().clamp(-most, most).contiguous().numpy().astype(dtype)
