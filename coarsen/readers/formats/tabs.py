"""One dialogue a line, with tabs between its turns, as response-selection papers pack it.

Where every line opens with 0 or 1, that says whether the last turn is the true response.
"""

from collections.abc import Iterator
from dataclasses import replace

from coarsen.core.dialogue import Dialogue
from coarsen.files.streams import borrowed, seekable
from coarsen.readers.conversations import dialogue, drop_empty
from coarsen.readers.format import Format
from coarsen.readers.formats.ubuntu_v2 import FALSE_RESPONSES, LABEL, turns_of
from coarsen.readers.source import BadRecord, Source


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
    lines = tabbed = labelled = first_without = 0
    for number, line in source.filled_lines():
        first, tab, _ = line.partition("\t")
        lines, tabbed = lines + 1, tabbed + len(tab)
        if tab and LABEL.fullmatch(first):
            labelled += 1
        else:
            first_without = first_without or number
    if lines and not tabbed:
        source.report.notes.append(f"{source.label} holds no tab, so each line is one turn.")
    elif lines > labelled >= lines / 2:
        source.report.notes.append(
            f"{source.label}, line {first_without}: it does not open with 0 or 1 as most lines do, "
            "so those were read as turns. If they are labels, mend or remove it."
        )
    return lines == labelled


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
