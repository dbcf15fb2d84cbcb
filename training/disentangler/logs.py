"""The annotated logs of Kummerfeld et al. 2019."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from coarsen.core.messages import Row
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import named_file
from coarsen.readers.formats.irc import Log, read_channel


class AnnotatedLog(NamedTuple):
    path: Path
    messages: list[Row]
    links: set[tuple[int, int]]
    """Pairs of a line and its parent, counted from 1. They include lines that are no message."""

    @property
    def lines(self) -> list[int]:
        return [row["record"] for row in self.messages]

    def find_parents(self) -> dict[int, list[int]]:
        """The links between messages, by their places in `messages`."""
        rows, parents = {line: row for row, line in enumerate(self.lines)}, defaultdict(list)
        for line, parent in sorted(self.links):
            if line in rows and parent in rows:
                parents[rows[line]].append(rows[parent])
        return dict(parents)


def read_split(data: Path, split: str) -> list[AnnotatedLog]:
    logs = []
    for path in sorted((data / "irc" / split / "logs").iterdir()):
        messages = list(read_channel([Log(named_file(str(path)), None)], Settings(), Report()))
        rows = (data / "irc" / split / "links" / path.name.replace(".txt.gz", ".tsv")).read_text()
        links = {tuple(map(int, row.split())) for row in rows.splitlines()}
        logs.append(AnnotatedLog(path, messages, links))
    return logs
