"""One message a line, with blank lines between conversations."""

from collections.abc import Iterator
from itertools import chain, groupby

from coarsen.core.dialogue import Dialogue, Message
from coarsen.readers.conversations import dialogues, plain_message
from coarsen.readers.format import Format
from coarsen.readers.source import Source, is_blank


def read(source: Source) -> Iterator[Dialogue]:
    return dialogues(source, _blocks(source))


def _blocks(source: Source) -> Iterator[tuple[int, Iterator[Message]]]:
    for blank, lines in groupby(source.lines(), lambda numbered: is_blank(numbered[1])):
        if not blank:
            first = next(lines)
            texts = source.parsed(chain([first], lines), source.checked)  # noqa: B031
            yield first[0], (plain_message(text) for _, text in texts)


FORMAT = Format(read)
