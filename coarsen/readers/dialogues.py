"""Make dialogues of messages that stand in order: number the speakers, and drop what is empty.

A format gives a batch, or one dialogue as a list of rows. A row with no text at all holds the place
of a line, so that the filters' output line N belongs to input line N.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import Messages, Row, as_mask
from coarsen.core.ragged import offsets_of
from coarsen.core.report import BAD_RECORDS, EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.readers.source import MAX_RECORD, TOO_LARGE, Source, excuse

DELETED = "deleted messages, and the replies below them"
NO_MESSAGE = "conversations with no message"


def place_of_line(source: Source, number: int, *, is_counted: bool = False) -> Row:
    """Return the row that holds a line's place. One that is counted already has no record."""
    return {"source": source.name, "record": None if is_counted else number}


def within_limit(source: Source, number: int, rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Yield the rows as one dialogue, unless they are none or over the size limit."""
    taken, size = [], 0
    for row in rows:
        taken.append({"source": source.name, "record": number, "own_record": number} | row)
        if (size := size + len(row["text"])) > MAX_RECORD:
            source.reject(number, TOO_LARGE)
            return
    if taken:
        yield taken
    else:
        source.drop(NO_MESSAGE, number)


def as_dialogues(messages: Messages, options: Settings, report: Report) -> Messages:
    """Finish the dialogues that `dialogue_id` marks. Each takes the place of its first row."""
    messages = with_places(messages)
    messages = drop_empty(_drop_oversized(messages, options, report), report)
    return number_speakers(messages)


def with_places(messages: Messages, firsts: Messages | None = None) -> Messages:
    """Give each row its dialogue's source and record, which are those of its row in `firsts`."""
    firsts = messages.firsts() if firsts is None else firsts
    places = ("source", "record")
    own = {f"own_{name}": pc.coalesce(messages[f"own_{name}"], messages[name]) for name in places}
    return messages.with_columns(own | {n: firsts[n].take(messages.owners) for n in places})


def _drop_oversized(messages: Messages, options: Settings, report: Report) -> Messages:
    if messages.text_sizes().sum() <= MAX_RECORD:
        return messages
    characters = pc.utf8_length(messages["text"]).fill_null(0).to_numpy()
    is_over = np.diff(offsets_of(characters)[messages.offsets]) > MAX_RECORD
    firsts = messages.firsts().where(is_over)
    for source, record in zip(firsts.values("source"), firsts.values("record"), strict=True):
        example = excuse(f"{source}, the dialogue from record {record}", TOO_LARGE, options)
        report.drop(BAD_RECORDS, source, record, example)
    return messages.dialogues_where(~is_over)


def drop_empty(messages: Messages, report: Report) -> Messages:
    """Leave out the messages that say nothing or are deleted, and dialogues of nothing else."""
    is_deleted = as_mask(messages["is_deleted"])
    is_empty, is_place = messages.is_empty() | is_deleted, messages.is_null("text")
    if not (is_empty.any() or is_place.any()):
        return messages
    report.drop_messages(EMPTY_MESSAGES, messages.where(is_empty & ~is_deleted))
    report.drop_messages(DELETED, messages.where(is_deleted))
    is_said, count = ~is_empty & ~is_place, messages.dialogue_count
    has_said = np.bincount(messages.owners[is_said], minlength=count) > 0
    stays = is_said | (is_place & ~has_said[messages.owners])
    is_gone = np.bincount(messages.owners[stays], minlength=count) == 0
    report.drop_messages(NO_MESSAGE, messages.firsts().without("own_record").where(is_gone))
    kept = messages.where(stays)
    if messages.has("tools"):  # They stand on a dialogue's first row, which may have gone.
        starts = pa.array(
            messages.offsets[messages.owners[stays]], mask=np.diff(kept.owners, prepend=-1) == 0
        )
        kept = kept.with_columns({"tools": messages["tools"].take(starts)})
    return kept


def number_speakers(messages: Messages) -> Messages:
    """Fill in the speakers and turns. Messages with no sender alternate between two."""
    senders = messages["sender"].dictionary_encode().indices
    alternating = -1 - (np.arange(len(messages)) - messages.offsets[messages.owners]) % 2
    codes = np.where(as_mask(senders.is_null()), alternating, senders.fill_null(0).to_numpy())
    return messages.with_speakers(codes)


def concat_dialogues(batches: list[Messages]) -> Messages:
    """Put batches of dialogues end to end, and number the dialogues from 0."""
    starts = offsets_of([batch.dialogue_count for batch in batches])
    numbers = [start + batch.owners for start, batch in zip(starts, batches, strict=False)]
    return Messages.concat(batches).with_columns({"dialogue_id": np.concatenate(numbers)})
