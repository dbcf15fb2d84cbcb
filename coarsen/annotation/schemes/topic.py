"""The topic scheme: one token an utterance, `NAME_topic` or `no_topic`.

It reads the text and not the tokens, so a folder gives the same topics under any tokenizer.
"""

from collections.abc import Sequence

import numpy as np

from coarsen.annotation.schemes.coarse import Coarse, Found
from coarsen.annotation.tokenizers import WordTable
from coarsen.annotation.topics.folder import TopicFolder
from coarsen.annotation.topics.vectors import Embedder

_UTTERANCES_AT_ONCE = 2048


class TopicScheme:
    def __init__(self, folder: TopicFolder) -> None:
        self._centres, self._embedder = folder.centres, Embedder()
        self._labels = WordTable()
        self._label_of_topic = self._labels.encode(folder.tokens)

    def extract(self, texts: Sequence[str]) -> Coarse:
        topics = np.empty(len(texts), np.intp)
        for start in range(0, len(texts), _UTTERANCES_AT_ONCE):
            block = slice(start, start + _UTTERANCES_AT_ONCE)
            topics[block] = self._centres.assign(self._embedder.embed(texts[block]))
        found = Found.own(self._label_of_topic[topics])
        return Coarse.assemble(self._labels.words, [found], len(texts))
