"""Cut a file into ranges that workers can read on their own. Nothing is decoded or parsed here."""

import codecs
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO

from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.readers.containers import parquet_rows
from coarsen.readers.formats.table import format_for
from coarsen.readers.reading import Content, Span
from coarsen.readers.source import Container, Source

# In these, a newline is one byte that is part of no other character, and there is no state.
_PLAIN_ENCODINGS = ("ascii", "cp125", "iso8859", "koi8")
_BLOCK = 1 << 16
# A worker must decode a row group from its start, so a large one is cut into only a few tasks.
_MOST_CUTS_OF_A_GROUP = 8


def can_be_cut(content: Content, options: Settings) -> bool:
    format = format_for(content.file.format, options)
    if content.is_compressed or not format.can_be_cut or content.container is Container.BLANK:
        return False
    if format.layout and content.container is not Container.JSON_LINES:
        return content.container is Container.PARQUET  # A row of CSV may hold newlines.
    encoding = codecs.lookup(options.encoding).name
    return encoding == "utf-8" or encoding.startswith(_PLAIN_ENCODINGS)


def cut(content: Content, options: Settings, size: int) -> Iterator[tuple[Span, int]]:
    """Ranges of about `size` bytes of text, each with its share of the stored bytes."""
    file = content.file
    with file.opened() as stream:
        if content.container is not Container.PARQUET:
            yield from ((span, span.length) for span in _cut_lines(stream, size))
            return
        groups = parquet_rows.row_groups(Source(stream, file.name, file.label, options, Report()))
    rows = sum(count for count, _ in groups)
    for span in _cut_rows(groups, size):
        yield span, content.share * span.length // rows


def _cut_lines(stream: BinaryIO, size: int) -> Iterator[Span]:
    import numpy as np  # It counts several times as fast as `bytes.count`.

    first, offset = 1, 0
    while block := stream.read(size):
        lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        length = len(block)
        while block and not block.endswith(b"\n"):
            block = stream.readline(_BLOCK)
            lines, length = lines + block.count(b"\n"), length + len(block)
        yield Span(first, length, offset)
        first, offset = first + lines, offset + length


def _cut_rows(groups: list[tuple[int, int]], size: int) -> Iterator[Span]:
    """Small row groups are put together, and a large one is divided."""
    first, rows, total = 1, 0, 0
    for number, (count, expanded) in enumerate(groups, 1):
        rows, total = rows + count, total + expanded
        if total >= size or number == len(groups):
            cuts = min(max(total // (2 * size), 1), _MOST_CUTS_OF_A_GROUP)
            bounds = (first + rows * step // cuts for step in range(cuts + 1))
            yield from (
                Span(start, stop - start) for start, stop in pairwise(bounds) if start < stop
            )
            first, rows, total = first + rows, 0, 0
