"""Bring back the old messages that new ones join, so that an append joins them as one build would.

A data set keeps every single message as it went into its join, with a `position` in the order of
all runs. Its `unit` is the position of the first message of its thread or dialogue. A unit comes
back whole or not at all, and what is made of it then replaces all that was made of it before.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import Messages, as_mask, run_offsets
from coarsen.core.ragged import Bools, Ints
from coarsen.core.report import Report
from coarsen.joining.hiding import conceal_all, reveal
from coarsen.readers.format import Joining
from coarsen.readers.tasks import ReadTask

JOIN_SIZE = 1 << 32
"""Each join, and each channel, has so many positions to itself."""
MINUTE = 60_000_000
NO_TIME = -(2**63)
_JOINED_BY = ("group", "sender", "message_id", "reply_to")


class StoredFile(NamedTuple):
    """A file of old messages."""

    lowest: int
    highest: int
    """The bounds of its units."""
    read: Callable[[tuple[str, ...] | None], Messages]
    """Gives these columns, or all."""


class Known(NamedTuple):
    """What a data set knows of an input file."""

    name: str
    """What the data set calls it. No other of its files has this name."""
    held: int = 0
    """The records up to this one are stored already."""
    stored_ids: Mapping[int, int] = {}
    """By record, the dialogues after those that are stored, but may have been unfinished."""


@dataclass(frozen=True)
class ReadUnseen:
    """A task without the records that are stored already, and with the data set's names."""

    task: ReadTask
    known: Mapping[str, Known]

    @property
    def size(self) -> int:
        return self.task.size

    @property
    def name(self) -> str:
        return self.task.name

    def read(self, report: Report) -> Iterator[Messages]:
        own = Report()
        yield from filter(len, map(self._leave_out_held, self.task.read(own)))
        add_unseen(report, own, self.known)

    def _leave_out_held(self, messages: Messages) -> Messages:
        sources = messages["source"].dictionary_encode()
        known = [self.known.get(name, Known(name)) for name in sources.dictionary.to_pylist()]
        files, records = sources.indices.to_numpy(), messages.numbers("record")
        names = pa.array([each.name for each in known]).take(files)
        columns: dict[str, Any] = {
            name: names for name in ("source", "own_source") if name in messages.names
        }
        if any(each.stored_ids for each in known):
            places = zip(files.tolist(), records.tolist(), strict=True)
            columns["stored_id"] = [known[file].stored_ids.get(record) for file, record in places]
        held = np.array([each.held or -1 for each in known])[files]
        return messages.with_columns(columns).where(records > held)


def add_unseen(report: Report, read: Report, known: Mapping[str, Known]) -> None:
    """Add what a reader has left out to a report, but for the records that an earlier run read."""
    read, again = read.take(), Counter[str]()
    for drop in read.drops:
        name, held, _ = known.get(drop.source, Known(drop.source))
        if 0 < drop.record <= held:
            again[drop.reason] += 1
        else:
            report.drops.append(drop._replace(source=name))
    read.left_out -= again
    report.add(read)


def read_clock(messages: Messages) -> pa.Array:
    """Return what orders a chat's messages. A reader's `minute` never goes back, unlike a time."""
    return pc.coalesce(pc.multiply(messages["minute"], MINUTE), messages["time"].cast(pa.int64()))


@dataclass
class History:
    """The old messages of a data set. A first build has none, and only gives out positions."""

    files: Sequence[StoredFile] = ()
    joins: int = 0
    """How many have been given positions."""
    known: Mapping[str, Known] = field(default_factory=dict)
    """By the names that they have in this run, the files that have grown or need another name."""
    key: bytes = field(default=b"", repr=False)
    """That of the stand-ins. Without `--mask` there is none."""
    on_recall: Callable[[Messages], Messages] = lambda messages: messages
    """Sees all that comes back, and may add columns."""
    split: int | None = None
    """The ready-made split that is being read. Nothing is joined across those."""

    def begin_join(self) -> int:
        """Return the first position of a new join or channel."""
        self.joins += 1
        return (self.joins - 1) * JOIN_SIZE

    def scan(
        self, joining: Joining, columns: Sequence[str], origin: int | None = None
    ) -> Iterator[Messages]:
        """Yield some columns of the old messages of one kind, or of the channel at `origin`."""
        for file in self.files:
            if origin is None or (file.highest >= origin and file.lowest < origin + JOIN_SIZE):
                rows = file.read(("joining", "split", "unit", *columns))
                fits = as_mask(pc.equal(rows["joining"], joining.name))
                if self.split is not None:
                    fits &= rows.numbers("split") == self.split
                if origin is not None:
                    fits &= rows.numbers("unit") // JOIN_SIZE == origin // JOIN_SIZE
                if fits.any():
                    yield rows.where(fits)

    def take(self, units: Ints) -> Messages:
        """Return the messages of these units, in the order of their positions."""
        units, found = np.unique(units), []
        for file in self.files:
            if units.searchsorted(file.lowest) < units.searchsorted(file.highest, "right"):
                is_wanted = np.isin(file.read(("unit",)).numbers("unit"), units)
                found += [file.read(None).where(is_wanted)] if is_wanted.any() else []
        old = Messages.concat(found)
        old = self.on_recall(old.take(np.argsort(old.numbers("position"))))
        for name, held, _ in self.known.values():  # A file's unfinished last line is read again.
            if held:
                is_its = as_mask(pc.equal(old["source"], name))
                old = old.where(~is_its | (old.numbers("record") <= held))
        return old.without("left_out")

    def recall(self, joining: Joining, new: Iterable[Messages]) -> Messages:
        """Return the old messages of the threads or dialogues that these new ones belong to."""
        if not self.files or (joining is Joining.IN_FILE and not self.known):
            return Messages.from_rows([])
        keys = self.list_keys(new)
        find = self._find_threads if joining is Joining.REPLIES else self._find_groups
        units = np.concatenate([np.zeros(0, np.int64), *find(joining, keys)])
        return self.reveal(self.take(units), keys, new).without("joining", "unit")

    def list_keys(self, new: Iterable[Messages]) -> pa.Table:
        """Return what new messages are joined by."""
        return pa.concat_tables(
            pa.table(
                {name: messages[name] for name in (*_JOINED_BY, "source")}
                | {"clock": read_clock(messages).fill_null(NO_TIME)}
            )
            for messages in new
        )

    def spell(self, *columns: pa.ChunkedArray) -> pa.Array:
        """Return the distinct values, and after them the stand-ins that may be stored for them."""
        values = _distinct(*columns)
        return pa.concat_arrays([values, conceal_all(values, self.key)]) if self.key else values

    def reveal(self, old: Messages, keys: pa.Table, new: Iterable[Messages]) -> Messages:
        """Put back the values that the new messages have too, so that the two compare as equal."""
        if not self.key or not len(old):
            return old
        old_ids = (pa.chunked_array([old[name]]) for name in ("message_id", "reply_to"))
        ids = _distinct(keys["message_id"], keys["reply_to"], *old_ids)
        known = {name: _distinct(keys[name]) for name in ("group", "sender")}
        known |= {"message_id": ids, "reply_to": ids}
        columns = {
            name: pc.coalesce(reveal(old[name], known[name], self.key), old[name]) for name in known
        }
        texts = [reveal(old["text_key"], messages["text"], self.key) for messages in new]
        return old.with_columns(columns | {"text": pc.coalesce(*texts, old["text"])})

    def _find_threads(self, joining: Joining, keys: pa.Table) -> Iterator[Ints]:
        own, linked = self.spell(keys["message_id"]), self.spell(keys["reply_to"])
        groups = self.spell(keys["group"])
        for rows in self.scan(joining, ["group", "message_id", "reply_to"]):
            is_met = _is_in(rows["message_id"], own) | _is_in(rows["message_id"], linked)
            is_met |= _is_in(rows["reply_to"], own)
            is_in_scope = rows.is_null("group") | _is_in(rows["group"], groups)
            yield rows.numbers("unit")[is_met & is_in_scope]

    def _find_groups(self, joining: Joining, keys: pa.Table) -> Iterator[Ints]:
        """Of a private chat, only the dialogues from the last before the new messages come back."""
        old, earliest = self.find_in_groups(joining, keys)
        if joining is Joining.IN_FILE:
            old = old.where(_is_in(old["source"], _distinct(keys["source"])))
        units = old.numbers("unit")
        if joining is Joining.CHATS and len(old):
            groups, clock = (
                old.numbers("dialogue_id"),
                read_clock(old).fill_null(NO_TIME).to_numpy(),
            )
            is_before = (clock < earliest[groups]) & (clock != NO_TIME)
            before = np.flatnonzero(is_before)
            before = before[np.lexsort((clock[before], groups[before]))]
            yield units[before[run_offsets(groups[before])[1:] - 1]]
            units = units[~is_before]
        yield units

    def find_in_groups(self, joining: Joining, keys: pa.Table) -> tuple[Messages, Ints]:
        """Return the keys of the new groups' old messages, and when each group's new ones begin.

        `dialogue_id` numbers the groups, and `group` has each as the new messages spell it.
        """
        named = keys.select(["clock"]).append_column("group", keys["group"].fill_null(""))
        starts = named.group_by("group", use_threads=False).aggregate([("clock", "min")])
        groups, found = starts["group"].combine_chunks(), []
        spelled = pa.concat_arrays([groups, conceal_all(groups, self.key)]) if self.key else groups
        columns = ["group", "source", "position", "minute", "time", "message_id", "log"]
        for rows in self.scan(joining, columns):
            rows = rows.where(rows.is_null("log"))
            places = pc.index_in(rows["group"].fill_null(""), value_set=spelled)
            rows = rows.where(as_mask(places.is_valid()))
            numbers = places.drop_null().to_numpy() % len(groups)
            found.append(rows.with_columns({"dialogue_id": numbers, "group": groups.take(numbers)}))
        return Messages.concat(found), starts["clock_min"].to_numpy()


def _distinct(*columns: pa.ChunkedArray) -> pa.Array:
    chunks = [chunk for column in columns for chunk in column.chunks]
    return pa.chunked_array(chunks, pa.string()).unique().drop_null()


def _is_in(values: pa.Array, others: pa.Array) -> Bools:
    return as_mask(pc.is_in(values, value_set=others))


def as_waiting(messages: Messages, reasons: str | pa.Array) -> Messages:
    """Return messages that are in no dialogue, each by itself, to be kept for an append."""
    count = len(messages)
    reasons = pa.repeat(reasons, count) if isinstance(reasons, str) else reasons
    columns = {"dialogue_id": np.arange(count), "speaker": np.zeros(count, np.int32)}
    return messages.with_columns(columns | {"left_out": reasons})
