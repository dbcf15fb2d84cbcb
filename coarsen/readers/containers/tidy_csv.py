"""Cut and parse CSV text by whole arrays, where it is *tidy*: as a program would have written it.

That is several times as fast as the csv module. Whatever needs a judgement or an error message,
such as a stray quote or a repeated header, is left to `csv_files`, which reads the rest alike.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from coarsen.core.ragged import Ints

_QUOTE, _NEWLINE, _RETURN, _SPACE = b'"\n\r '


def find_tidy_end(text: bytes, delimiter: str) -> int:
    """Return where the rows end in which every quote opens a cell, closes one, or is doubled.

    Up to there, a line ends a row if an even number of quotes come before.
    """
    codes, is_edge = np.frombuffer(text, np.uint8), np.zeros(256, bool)
    is_edge[[ord(delimiter), _QUOTE, _NEWLINE]] = True
    quotes = np.flatnonzero(codes == _QUOTE)
    opens, closes = quotes[::2], quotes[1::2]
    before, after, later = (
        codes.take(at, mode="clip") for at in (opens - 1, closes + 1, closes + 2)
    )
    is_closed = is_edge[after] | ((after == _RETURN) & (later == _NEWLINE))
    stray = np.concatenate([opens[~is_edge[before]], closes[~is_closed]])
    end = text.rfind(b"\n", 0, int(stray.min(initial=len(text)))) + 1
    while (count := int(quotes.searchsorted(end))) % 2:
        end = text.rfind(b"\n", 0, quotes[count - 1]) + 1
    return end


def parse_tidy(text: bytes, delimiter: str, header: Sequence[str]) -> tuple[Ints, pa.Table] | None:
    """Return each row's first line, from 0, and its cells. Return None unless all is tidy UTF-8."""
    text = text.replace(b"\r\n", b"\n") if b"\r" in text else text
    has_odd_bytes = b"\r" in text or b"\0" in text or "\n\ufeff".encode() in b"\n" + text
    if has_odd_bytes or find_tidy_end(text, delimiter) < len(text):
        return None
    codes = np.frombuffer(b"\n" + text, np.uint8)
    quotes, breaks = np.flatnonzero(codes == _QUOTE), np.flatnonzero(codes == _NEWLINE)
    lines = np.flatnonzero(quotes.searchsorted(breaks) % 2 == 0)
    edges = np.concatenate([np.flatnonzero(codes == ord(delimiter)), breaks[:-1]])
    if (quotes.searchsorted(edges[codes[edges + 1] == _SPACE]) % 2 == 0).any():
        return None  # A cell is padded with spaces.
    names = list(map(str, range(len(header))))
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(codes)),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(cells) != len(lines) - 1 or _has_blank_row(cells) or _has_header(cells, header):
        return None
    return lines[:-1], cells


def _has_blank_row(cells: pa.Table) -> bool:
    for column in range(cells.num_columns):
        is_blank = pc.or_(pc.equal(cells[column], ""), pc.utf8_is_space(cells[column]))
        cells = cells.filter(is_blank)
    return len(cells) > 0


def _has_header(cells: pa.Table, header: Sequence[str]) -> bool:
    """Tell whether some row ends in one of a header's cells, and has one of its names."""
    cells = cells.filter(pc.is_in(cells.columns[-1], pa.array(header)))
    names = pa.array(filter(None, header), pa.string())
    return bool(pc.any(reduce(pc.or_, (pc.is_in(each, names) for each in cells.columns))).as_py())
