"""DailyDialog: one dialogue a line, where `__eou__` ends an utterance and its turn."""

import re
from collections.abc import Iterator

from coarsen.core.corpora import END_OF_UTTERANCE
from coarsen.core.dialogue import Dialogue
from coarsen.readers.conversations import dialogue, said
from coarsen.readers.source import BadRecord, Source

_END = re.compile(rf"(?<!\S){END_OF_UTTERANCE}(?!\S)")


def read(source: Source) -> Iterator[Dialogue]:
    for number, line in source.lines():
        try:
            texts = _END.split(source.checked(line))
        except BadRecord as fault:
            source.reject(f"line {number}", fault)
            yield Dialogue.placeholder(source.name, number)
            continue
        if not texts[-1].strip():
            texts.pop()
        yield dialogue(said(source, ((None, text) for text in texts)), source.name, number)
