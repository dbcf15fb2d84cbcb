"""One dialogue a line, with tabs between its turns, as response-selection papers pack it.

Where every line opens with 0 or 1, that says whether the last turn is the true response.
"""

from collections.abc import Iterator
from dataclasses import replace

from coarsen.core.dialogue import Dialogue
from coarsen.readers.conversations import dialogue, drop_empty
from coarsen.readers.format import Format
from coarsen.readers.formats.ubuntu_v2 import FALSE_RESPONSES, LABEL, turns_of
from coarsen.readers.source import BadRecord, Source
from coarsen.storage.streams import borrowed, seekable


def read(source: Source) -> Iterator[Dialogue]:
    with seekable(source.stream) as file:

        def from_start() -> Source:
            file.seek(0)
            return replace(source, stream=borrowed(file))

        has_labels = _has_labels(from_start())
        for number, line in from_start().lines():
            try:
                yield _dialogue(source, source.checked(line), number, has_labels=has_labels)
            except BadRecord as fault:
                source.reject(number, fault)
                yield Dialogue.placeholder(source.name, number)


def _has_labels(source: Source) -> bool:
    for labelled, (number, line) in enumerate(source.filled_lines()):
        first, tab, _ = line.partition("\t")
        if not (tab and LABEL.fullmatch(first)):
            if labelled:
                source.report.notes.append(
                    f"{source.label}, line {number}: it does not open with 0 or 1 as the lines "
                    "before it do, so those were read as turns and not as labels."
                )
            return False
    return True


def _dialogue(source: Source, line: str, number: int, *, has_labels: bool) -> Dialogue:
    # A spreadsheet pads short rows with tabs.
    cells = line.rstrip().split("\t") if line.strip() else []
    if has_labels and cells and cells.pop(0).strip().startswith("0") and cells:
        cells.pop()
        source.drop(FALSE_RESPONSES, number)
    return dialogue(
        drop_empty(turns_of(cells), source.report, source.name, number), source.name, number
    )


FORMAT = Format(read)
