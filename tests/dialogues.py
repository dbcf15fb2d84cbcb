"""Dialogues as plain objects, from and to the batches that the pipeline passes."""

from itertools import pairwise
from types import SimpleNamespace
from typing import NamedTuple

from coarsen.core.messages import COLUMNS, KEPT, Messages
from coarsen.readers.dialogues import number_speakers, with_places


class Dialogue(NamedTuple):
    texts: list
    speakers: list
    turns: list
    source: str
    record: int
    root: str
    gaps: list
    details: list


def unpack(batches):
    """Each dialogue of some batches. One that only holds a line's place has no text."""
    return [
        _unpack(batch.slice(start, stop))
        for batch in batches
        for start, stop in pairwise(batch.offsets.tolist())
    ]


def _unpack(messages):
    if messages.has("time"):
        times = messages["time"].cast("int64").to_pylist()
    rows = [dict.fromkeys(COLUMNS) | row for row in messages.without("time").batch.to_pylist()]
    for number, row in enumerate(rows):
        row["time"] = times[number] if messages.has("time") else None
        del row["dialogue_id"]  # It shows where the batches were cut.
        row["kept"] = tuple(row[name] for name in row if name.startswith(KEPT))
    first, said = rows[0], [row for row in rows if row["text"] is not None]
    gaps = None if first["opening"] is None else [first["opening"], *(r["closing"] for r in said)]
    return Dialogue(
        *([row[name] for row in said] for name in ("text", "speaker", "turn")),
        *(first[name] for name in ("source", "record", "root")),
        gaps,
        [
            SimpleNamespace(**row | {"record": row["own_record"], "source": row["own_source"]})
            for row in said
        ],
    )


def batch_of(*dialogues):
    """From lists of an author, a text and perhaps a dictionary of more columns."""
    rows = [
        {"dialogue_id": number, "text": text, "sender": author, "author": author}
        | {"source": "log", "record": record}
        | (more[0] if more else {})
        for number, messages in enumerate(dialogues)
        for record, (author, text, *more) in enumerate(messages, 1)
    ]
    return number_speakers(with_places(Messages.from_rows(rows)))
