"""The account of what was read, and of everything that did not become a dialogue."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import Messages
from coarsen.core.ragged import Bools

ATTACHMENTS = "attachments, such as images"
BAD_RECORDS = "bad records"
EMPTY_MESSAGES = "empty messages"
STRAY_FILES = "files that are not data"
DROPPED_SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "record": pa.int64(),
        "reason": pa.string(),
        "duplicate_of": pa.int64(),  # The `dialogue_id` of the copy that stayed.
        "item": pa.string(),  # What it overlaps in a file of --exclude. Since format 3.
    }
)
_EXAMPLES = 10


class Drop(NamedTuple):
    """A record that was left out: one row of a data set's `dropped` view."""

    source: str
    record: int
    reason: str


class Overlap(NamedTuple):
    """A dialogue that `--exclude` left out, with the name of the item that it overlaps."""

    source: str
    record: int
    reason: str
    item: str


@dataclass
class Report:
    left_out: Counter[str] = field(default_factory=Counter)
    """How many were left out, by reason. A reason is a plural that names its unit."""
    examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The first few places, by reason."""
    notes: list[str] = field(default_factory=list)
    masked: Counter[str] = field(default_factory=Counter)
    """How many values were masked, by kind."""
    dialogues_read: int = 0
    dialogues_dropped: Counter[str] = field(default_factory=Counter)
    """Those of the dialogues read that a stage left out whole. They are in `left_out` too."""
    drops: list[Drop | Overlap] = field(default_factory=list)
    """The records left out since `take_drops` was last called."""

    def leave_out(self, reason: str, example: str | None = None, *, count: int = 1) -> None:
        """Count what is no record of its own, such as a file or a part of a message."""
        if count:
            self.left_out[reason] += count
        if example and len(self.examples[reason]) < _EXAMPLES:
            self.examples[reason].append(example)

    def drop(self, reason: str, source: str, record: int, example: str | None = None) -> None:
        """Count a line, row or message, and keep its place."""
        self.leave_out(reason, example)
        self.drops.append(Drop(source, record, reason))

    def drop_messages(self, reason: str, messages: Messages, items: Sequence[str] = ()) -> None:
        """Count messages that are left out, and keep the place of each."""
        if len(messages):
            own = "own_" if messages.has("own_record") else ""
            sources, records = (
                pc.coalesce(messages[own + name], messages[name]).to_pylist()
                for name in ("source", "record")
            )
            self.leave_out(reason, count=len(messages))
            places = sources, records, repeat(reason)
            self.drops += map(Overlap, *places, items) if items else map(Drop, *places)

    def drop_dialogues(
        self, reason: str, messages: Messages, goes: Bools, items: Sequence[str] = ()
    ) -> Messages:
        """Count the dialogues that go, and return the others.

        `goes` has an entry for each dialogue, and `items` may have one for each that goes.
        """
        if not goes.any():
            return messages
        self.drop_messages(reason, messages.firsts().without("own_record").where(goes), items)
        self.dialogues_dropped[reason] += int(goes.sum())
        return messages.dialogues_where(~goes)

    def count_dialogues(self, reason: str, count: int) -> None:
        """Count dialogues whose places are listed elsewhere."""
        self.leave_out(reason, count=count)
        self.dialogues_dropped += Counter({reason: count})

    def take_drops(self) -> list[Drop | Overlap]:
        drops, self.drops = self.drops, []
        return drops

    def take(self) -> "Report":
        """Return all that was counted so far, and start again from nothing."""
        taken = replace(self)
        vars(self).update(vars(Report()))
        return taken

    def add(self, other: "Report") -> None:
        """Take in the counts of a later part of the input, but not its `drops`."""
        self.left_out += other.left_out
        self.masked += other.masked
        self.dialogues_read += other.dialogues_read
        self.dialogues_dropped += other.dialogues_dropped
        self.notes += [note for note in other.notes if note not in self.notes]
        for reason, examples in other.examples.items():
            self.examples[reason] = [*self.examples[reason], *examples][:_EXAMPLES]

    def lines(self) -> list[str]:
        """Return the report for people. It is empty when there is nothing to tell."""
        lines = list(self.notes)
        for reason, count in sorted(self.left_out.items()):
            examples = self.examples.get(reason, [])
            lines.append(f"Left out {reason}: {count:,}")
            lines += (f"  {example}" for example in examples)
            if 0 < len(examples) < count:
                lines.append(f"  and {count - len(examples):,} more")
        lines += (f"Masked {kind}: {count:,}" for kind, count in sorted(self.masked.items()))
        return lines


def as_table(drops: Sequence[Drop | Overlap]) -> pa.Table:
    """Return drops as the rows of a data set's `dropped` view."""
    sources, records, reasons = ([drop[place] for drop in drops] for place in range(3))
    items = [drop.item if isinstance(drop, Overlap) else None for drop in drops]
    return pa.table([sources, records, reasons, pa.nulls(len(drops)), items], schema=DROPPED_SCHEMA)
