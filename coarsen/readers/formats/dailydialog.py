"""DailyDialog: one dialogue a line, where `__eou__` ends an utterance and its turn."""

import re
from collections.abc import Iterator

from coarsen.core.corpora import END_OF_UTTERANCE
from coarsen.core.dialogue import Dialogue
from coarsen.readers.conversations import dialogue, drop_empty, plain_message
from coarsen.readers.format import Format
from coarsen.readers.source import BadRecord, Source

_END = re.compile(rf"(?<!\S){END_OF_UTTERANCE}(?!\S)")


def read(source: Source) -> Iterator[Dialogue]:
    for number, line in source.lines():
        try:
            texts = _END.split(source.checked(line))
        except BadRecord as fault:
            source.reject(number, fault)
            yield Dialogue.placeholder(source.name, number)
            continue
        if not texts[-1].strip():
            texts.pop()
        messages = drop_empty(map(plain_message, texts), source.report, source.name, number)
        yield dialogue(messages, source.name, number)


FORMAT = Format(read, can_be_cut=True)
