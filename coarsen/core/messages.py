"""`Messages`, the one type that crosses the pipeline, and the table of its columns.

A reader makes a batch with one row a message, and every later step takes and returns one. Masking,
the Parquet files, the views, the nulls of older formats and the chat export all follow `COLUMNS`,
so a new column is one entry there.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.ragged import Bools, Ints, offsets_of, rows_of, split

ROLES = USER, ASSISTANT, SYSTEM, TOOL = ("user", "assistant", "system", "tool")
Row: TypeAlias = dict[str, Any]
"""One message, by the names of its columns. A time is in microseconds since 1970, in UTC."""


class Holds(Enum):
    """What a column holds, which decides how `--mask` treats it."""

    TEXT = auto()
    JSON = auto()
    """Text inside JSON, which must still be JSON afterwards."""
    PERSON = auto()
    ID = auto()
    NOTHING_PRIVATE = auto()


class Column(NamedTuple):
    name: str
    type: pa.DataType = pa.string()
    holds: Holds = Holds.TEXT
    chat_key: str | None = None
    """What a chat message calls it. The chat readers and the chat export use this key."""
    since: int | None = None
    """The format that first stored it. None if it serves only while the data is on its way."""


_PLAIN = Holds.NOTHING_PRIVATE
_DECLARED = (
    Column("dialogue_id", pa.int64(), _PLAIN, since=1),
    Column("turn", pa.int32(), _PLAIN, since=1),
    Column("utterance", pa.int32(), _PLAIN, since=1),
    Column("speaker", pa.int32(), _PLAIN, since=1),
    Column("text", since=1),
    # A reader gives each message's file and line. In a dialogue, they are the dialogue's.
    Column("source", holds=_PLAIN, since=1),
    Column("record", pa.int64(), _PLAIN, since=1),
    Column("author", holds=Holds.PERSON, since=2),
    Column("role", holds=_PLAIN, since=2),
    Column("time", pa.timestamp("us", "UTC"), _PLAIN, since=2),
    Column("message_id", holds=Holds.ID, since=2),
    Column("reply_to", holds=Holds.ID, since=2),
    Column("addressee", holds=Holds.PERSON, since=2),
    Column("channel", since=3),
    Column("reasoning", chat_key="reasoning_content", since=3),
    Column("tool_calls", holds=Holds.JSON, chat_key="tool_calls", since=3),
    Column("tool_call_id", holds=Holds.ID, chat_key="tool_call_id", since=3),
    Column("tools", holds=Holds.JSON, since=3),
    Column("weight", pa.float64(), _PLAIN, chat_key="weight", since=3),
    Column("rank", pa.int32(), _PLAIN, since=3),
    # What tells one speaker from another. It may differ from `author`, as in case.
    Column("sender"),
    # The id by which single messages are joined: that of their dialogue, or of their stream.
    Column("group"),
    # The id of the first message of a reply chain's thread.
    Column("root"),
    # The name of a `Joining`, where a message is not joined as the rest of its format is.
    # In a dialogue that replies, silences or the disentangler made, which of them did.
    Column("joining"),
    # Whether an export marks its author as a bot. Null where it does not say.
    Column("is_bot", pa.bool_()),
    Column("is_deleted", pa.bool_()),
    Column("own_source"),
    Column("own_record", pa.int64()),
    # In a line of text, the markers before the first utterance and after each, as they stood.
    Column("opening"),
    Column("closing"),
    # On a channel's clock, which runs also where the date, and so the time, is unknown.
    Column("minute", pa.int64()),
    Column("is_action", pa.bool_()),
    # The nicknames of the channel that the text holds.
    Column("mentions", pa.list_(pa.string())),
    # The rest of this block is for appends, as `joining.recalling` and `joining.hiding` explain.
    Column("position", pa.int64()),
    Column("unit", pa.int64()),
    Column("hidden"),
    Column("text_key"),
    # The place in SPLITS of a dialogue that opens with it, and the id of one that ended with it.
    Column("split", pa.int8()),
    Column("stored_id", pa.int64()),
    # Why it is in no dialogue. It travels along only to wait for an append.
    Column("left_out"),
    # A stand-in for its log's channel and day, and whether the disentangler chose `reply_to`.
    Column("log"),
    Column("is_guessed", pa.bool_()),
    # Read back from a data set: the utterance's coarse sequence under one scheme.
    Column("plan", pa.list_(pa.string())),
)
COLUMNS = {column.name: column for column in _DECLARED}
STORED = tuple(column for column in _DECLARED if column.since)
KEPT = "kept:"
"""Opens the name of a `--keep` field's column, which therefore never clashes with another."""

THINKING = re.compile(r"(\s*<think>|)(.*?)(</think>\s*)", re.DOTALL)
"""Matches the reasoning with which a reply's text opens. Some models write only the closing tag."""
_AFTER_ADDRESSEE = re.compile(r"\s*[:,;>]*\s*")


def column_named(name: str) -> Column:
    return Column(name, since=2) if name.startswith(KEPT) else COLUMNS[name]


class Messages:
    """An Arrow batch with one row a message. A column that it does not hold reads as null.

    Once messages are in dialogues, the rows of each are adjacent, and `dialogue_id` rises. It
    counts within the batch as it was read, so it has gaps where a stage has left a dialogue out.
    """

    def __init__(self, batch: pa.RecordBatch) -> None:
        self.batch = batch
        self.names: list[str] = batch.schema.names

    @classmethod
    def of(cls, columns: Mapping[str, Any]) -> "Messages":
        """Make a batch from lists or arrays of one length, by the names of their columns."""
        return cls(pa.record_batch({name: _typed(name, each) for name, each in columns.items()}))

    @classmethod
    def from_rows(cls, rows: Sequence[Row]) -> "Messages":
        names = dict.fromkeys(chain(["text"], chain.from_iterable(rows)))
        return cls.of({name: [row.get(name) for row in rows] for name in names})

    @classmethod
    def concat(cls, batches: Sequence["Messages"]) -> "Messages":
        """Put batches end to end. `dialogue_id` stays as it is in each."""
        names = dict.fromkeys(name for each in batches for name in each.names)
        if len(batches) < 2:
            return batches[0] if batches else cls.from_rows([])
        return cls.of({name: pa.concat_arrays([each[name] for each in batches]) for name in names})

    def __len__(self) -> int:
        return int(self.batch.num_rows)

    def __getitem__(self, name: str) -> pa.Array:
        if name in self.names:
            return self.batch.column(name)
        return pa.nulls(len(self), column_named(name).type)

    def __reduce__(self) -> tuple[Any, ...]:
        # Arrow's own pickle of a slice holds the whole batch that it was cut from.
        return Messages.from_bytes, (self.to_bytes(),)

    def to_bytes(self) -> bytes:
        return b"".join((self.batch.schema.serialize(), self.batch.serialize()))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Messages":
        return cls(pa.ipc.open_stream(content).read_next_batch())

    def has(self, name: str) -> bool:
        """Whether any row has a value in this column."""
        return name in self.names and self[name].null_count < len(self)

    def values(self, name: str) -> list[Any]:
        """Return a column as Python objects."""
        values: list[Any] = self[name].to_pylist() if self.has(name) else [None] * len(self)
        return values

    def numbers(self, name: str, fill: int = 0) -> Ints:
        """Return a column of whole numbers or times as an array, with `fill` for null."""
        numbers: Ints = self[name].cast(pa.int64()).fill_null(fill).to_numpy()
        return numbers

    def is_null(self, name: str) -> Bools:
        return as_mask(self[name].is_null())

    def is_empty(self) -> Bools:
        """Return for each row whether it says nothing: no text, no reasoning and no call."""
        is_blank = as_mask(pc.equal(self["text"], ""))
        if self.has("role"):  # A call needs its result, even an empty one.
            is_blank &= ~as_mask(pc.equal(self["role"], TOOL))
        return is_blank & self.is_null("reasoning") & self.is_null("tool_calls")

    def text_sizes(self) -> Ints:
        """Return the bytes of each row's text."""
        sizes: Ints = pc.binary_length(self["text"]).fill_null(0).to_numpy().astype(np.int64)
        return sizes

    def with_columns(self, columns: Mapping[str, Any]) -> "Messages":
        return Messages.of(dict(zip(self.names, self.batch.columns, strict=True)) | dict(columns))

    def without(self, *names: str) -> "Messages":
        return Messages(self.batch.select([name for name in self.names if name not in names]))

    def take(self, rows: Ints) -> "Messages":
        return Messages(self.batch.take(rows))

    def where(self, stays: Bools) -> "Messages":
        return self if stays.all() else self.take(np.flatnonzero(stays))

    def slice(self, start: int, stop: int) -> "Messages":
        return Messages(self.batch.slice(start, stop - start))

    @cached_property
    def offsets(self) -> Ints:
        """The row at which each dialogue starts, and then the number of rows."""
        return run_offsets(self.numbers("dialogue_id"))

    @property
    def dialogue_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def owners(self) -> Ints:
        """For each row, which of the batch's dialogues it is in, from 0 and without gaps."""
        return rows_of(self.offsets)

    def firsts(self) -> "Messages":
        """Return the first row of each dialogue."""
        return self.take(self.offsets[:-1])

    def by_dialogue(self, name: str) -> list[list[Any]]:
        """Return a column as Python objects, in a list for each dialogue."""
        return split(self.values(name), self.offsets)

    def dialogues_where(self, stays: Bools) -> "Messages":
        """Keep whole dialogues. `stays` has an entry for each."""
        return self.where(stays[self.owners])

    @cached_property
    def bodies(self) -> list[str]:
        """The texts that are tokenized: each without its leading addressee or reasoning."""
        texts = self.values("text")
        for row in self._find_thinking():
            texts[row] = THINKING.sub("", texts[row], count=1)
        if not self.has("addressee"):
            return texts
        return list(map(without_addressee, texts, self.values("addressee")))

    def body_column(self) -> pa.Array:
        """Return `bodies` as Arrow's strings."""
        may_differ = self.has("addressee") or self._find_thinking()
        return pa.array(self.bodies, pa.string()) if may_differ else self["text"]

    def _find_thinking(self) -> list[int]:
        """Return the rows of the replies whose text holds their reasoning."""
        if not self.has("role"):
            return []
        has_tag = pc.match_substring_regex(self["text"], "</think>")  # Faster than a plain search.
        return list(np.flatnonzero(as_mask(pc.and_(pc.equal(self["role"], ASSISTANT), has_tag))))

    def with_speakers(self, senders: Ints) -> "Messages":
        """Fill `speaker`, `turn` and `utterance` from a number for each row's sender.

        Speakers count by first appearance in their dialogue, and a turn is a run of one speaker.
        """
        starts = self.offsets[self.owners]
        pairs = self.owners << 32 | senders & 0xFFFFFFFF
        _, firsts, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
        new_speakers = offsets_of(np.bincount(firsts, minlength=len(self)))
        turns = np.cumsum(np.diff(pairs, prepend=-1) != 0)
        return self.with_columns(
            {
                "speaker": new_speakers[firsts[pair_of_row]] - new_speakers[starts],
                "turn": turns - turns[starts],
                "utterance": np.arange(len(self)) - starts,
            }
        )

    def in_batches(self, size: int) -> Iterator["Messages"]:
        """Cut between dialogues, into batches of about this many bytes of text."""
        sizes = np.diff(offsets_of(self.text_sizes() + ROW_BYTES)[self.offsets])
        for start, stop in pairwise(self.offsets[cut_by_size(sizes, size)].tolist()):
            yield self.slice(start, stop)


ROW_BYTES = 16
"""What a row counts for beside its text, since an empty one takes memory too."""


def without_addressee(text: str, addressee: str | None) -> str:
    """Return `try this` for `ann: try this` or `@ann, try this`."""
    if not addressee:
        return text
    rest = text if text.startswith(addressee) else text.removeprefix("@")
    if not rest.startswith(addressee):
        return text
    return _AFTER_ADDRESSEE.sub("", rest[len(addressee) :], count=1)


def as_mask(flags: pa.Array) -> Bools:
    """Return Arrow's booleans as NumPy's, with false for null."""
    mask: Bools = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def run_offsets(keys: Ints) -> Ints:
    """Return the place at which each run of equal keys starts, and then the number of keys."""
    changes = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    return np.concatenate(([0], changes, [len(keys)])) if len(keys) else np.zeros(1, np.int64)


def cut_by_size(sizes: Ints, size: int) -> Ints:
    """Return the offsets that cut items of these sizes into runs of about `size`."""
    return run_offsets(offsets_of(sizes)[:-1] // size)


def gather(batches: Iterable[Messages], size: int) -> Iterator[list[Messages]]:
    """Group small batches into runs of about this many bytes of text."""
    run, total = [], 0
    for batch in filter(len, batches):
        run.append(batch)
        if (total := total + int(batch.text_sizes().sum()) + ROW_BYTES * len(batch)) >= size:
            yield run
            run, total = [], 0
    if run:
        yield run


def _typed(name: str, values: Any) -> pa.Array:
    kind = column_named(name).type
    if isinstance(values, np.ndarray):
        values = pa.array(values)
    return values.cast(kind) if isinstance(values, pa.Array) else pa.array(values, kind)
