"""What a model needs to know of a stream's ids."""

from typing import NamedTuple, Self

import coarsen

PAD, UNK = 0, 1


class Vocabulary(NamedTuple):
    size: int
    markers: range
    end_of_utterance: int

    @classmethod
    def of(cls, dataset: coarsen.Dataset, stream: str = "words") -> Self:
        tokens = dataset.vocabulary(stream)
        return cls(
            size=len(tokens),
            markers=range(UNK + 1, UNK + 1 + len(dataset.markers)),
            end_of_utterance=tokens.index("__eou__" if dataset.corpus == "ubuntu" else "</s>"),
        )
