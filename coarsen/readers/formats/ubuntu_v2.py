"""The ranking files of the Ubuntu Dialogue Corpus v2: a context and candidate responses."""

import re
from collections.abc import Iterable, Iterator

from coarsen.core.corpora import UBUNTU
from coarsen.core.dialogue import Details, Dialogue, Message
from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import quoted
from coarsen.readers import containers
from coarsen.readers.containers.csv_headers import needing
from coarsen.readers.containers.json_lines import Object, text_field
from coarsen.readers.conversations import NO_DETAILS, dialogues
from coarsen.readers.format import ANY, Format
from coarsen.readers.formats import lines
from coarsen.readers.paths import as_text
from coarsen.readers.source import BadRecord, Source

FALSE_RESPONSES = "responses with label 0"
LABEL = re.compile(r"\s*([01])(?:[.,]0+)?(?:[eE]\+?0+)?\s*")

_TRUTH = "Ground Truth Utterance"
_WANTED = needing("Context", ("Utterance", _TRUTH), ("Label", _TRUTH))


def read(source: Source) -> Iterator[Dialogue]:
    return dialogues(source, _conversations(source))


def _conversations(source: Source) -> Iterator[tuple[int, list[Message]]]:
    paths = tuple(path for _, path in source.options.kept)
    for number, row in containers.objects(source, _WANTED._replace(optional=paths)):
        if row.keys() >= {"Utterance", "Label", _TRUTH}:
            raise CoarsenError(
                f"{source.label}: the header is ambiguous: it has both (Utterance, Label) "
                f"and {_TRUTH}. Remove one."
            )
        try:
            cells = _cells(row)
        except BadRecord as fault:
            source.reject(number, fault)
            continue
        if len(cells) == 1:
            source.drop(FALSE_RESPONSES, number)
        kept = tuple(as_text(row.get(path)) for path in paths)
        yield number, turns_of(cells, Details(kept=kept) if kept else NO_DETAILS)


def _cells(row: Object) -> list[str]:
    """The context and, if it is the true one, the response."""
    context = text_field(row, "Context")
    if _TRUTH in row:
        return [context, text_field(row, _TRUTH)]
    if not (label := LABEL.fullmatch(str(row.get("Label")))):
        raise BadRecord(f"the label {quoted(row.get('Label'))} is neither 0 nor 1")
    return [context, text_field(row, "Utterance")] if label[1] == "1" else [context]


def turns_of(cells: Iterable[str], details: Details = NO_DETAILS) -> list[Message]:
    """Each cell starts a turn, and may hold markers. An empty one is one empty message."""
    messages, first = [], 0
    for cell in cells:
        texts, speakers, *_ = lines.parse(cell, UBUNTU)
        for text, speaker in zip(texts or [""], speakers or [0], strict=True):
            messages.append(Message(text, "ab"[first ^ speaker], details))
        first ^= speaker ^ 1
    return messages


FORMAT = Format(
    read, lambda head: head.has(_WANTED), UBUNTU, containers=ANY, has_fields=True, columns=_WANTED
)
