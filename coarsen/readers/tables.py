"""Read the records of any container by a layout, a column at a time.

A record is either a dialogue with a list of messages, or one message that is joined later.
"""

from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT, USER, Row
from coarsen.readers.chats import CALL_ROLES, MEDIA, Parts, as_turns, filled_texts, flatten_tree, history_as_turns, is_false, rank_sides, read_chat_columns, spell, spell_tools, split_call, split_parts
from coarsen.readers.fields import list_of_messages, without_nulls
from coarsen.readers.layout import EXCHANGE, LABELS, SIDES, TOOLS
from coarsen.readers.records import ObjectRecords, Values
from coarsen.readers.source import BATCH_RECORDS
from coarsen.readers.times import AmbiguousTime, find_date_order
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.corpora import Corpus
from coarsen.core.messages import KEPT, SYSTEM, Messages, as_mask
from coarsen.core.settings import Settings
from coarsen.core.terminal import quoted
from coarsen.readers.containers.csv_files import Names, Wanted, needing
from coarsen.readers.containers.json_files import Object, whole_characters
from coarsen.readers.dialogues import NO_MESSAGE, as_dialogues
from coarsen.readers.fields import MISSING, as_text, as_texts, find, strip_texts, unpack
from coarsen.readers.format import ANY, Format, Found, Joining
from coarsen.readers.head import Head
from coarsen.readers.ids import IdReader, plain_ids
from coarsen.readers.layout import Layout, name_of, named_fields
from coarsen.readers.records import Records, as_list, read_records
from coarsen.readers.source import MAX_RECORD, TOO_LARGE, BadRecord, Container, Source
from coarsen.readers.times import UNCLEAR_TIMES, parse_time, plain_times

_NOT_CARRIED = {
    **dict.fromkeys(("tool_calls", "function_call"), "tool calls"),
    **dict.fromkeys(("reasoning", "reasoning_content", "thinking"), "reasoning beside a message"),
    **dict.fromkeys((*MEDIA, "attachments"), "attachments, such as images"),
}
"""Fields that only a chat's layout reads, and what the report calls them in any other."""
_UNCLEAR = -(2**63)
_DATES_TO_LOOK_AT = 200
_OTHER_ROLES = "roles other than user, assistant, system and tool"
_SINGLE = (
    "Each record was read as a dialogue of one message. To join them, add --field dialogue=PATH, "
    "or --field id=PATH --field parent=PATH, or --disentangle."
)


def known_layout(layout: Layout, signs: Wanted, corpus: Corpus | None) -> Format:
    """The format of records in this layout. A file that has the fields `signs` is taken for it."""
    return Format(
        partial(read, layout),
        partial(_recognizes, layout, signs),
        corpus,
        containers=ANY,
        has_fields=True,
        layout=layout,
    )


def _recognizes(layout: Layout, signs: Wanted, head: Head) -> bool:
    if layout.messages and head.container in (Container.TEXT, Container.XLSX):
        return False  # "Messages" is more likely a title than a column of lists.
    if not head.has(signs):
        return False
    named = named_fields(head.options)
    if layout.prompt and named and "prompt" not in named:
        return False  # The user reads it as single messages.
    # Where --field finds a text beside the list, the record is a message, and the list is not its.
    text = named.get("text")
    return not (layout.messages and text and head.has(needing(text)))


def steer(format: Format, options: Settings) -> Format:
    """The format as --field and --disentangle change it."""
    if format.layout is None:
        return format
    layout = format.layout.steered(options)
    layout.check(options)
    joining = layout.joining(options)
    return replace(
        format,
        read=partial(read, layout),
        layout=layout,
        joining=joining,
        can_be_cut=True,
    )


def read(layout: Layout, source: Source) -> Found:
    reader, wanted = _Reader(layout, source), layout.wanted(source.options)
    if not layout.holds_dialogues and reader.joining is Joining.NONE and _SINGLE not in source.report.notes:
        source.report.notes.append(_SINGLE)
    batches = read_records(source, wanted)
    while True:
        with source.rejecting_in_order():
            records = next(batches, None)
            messages = None if records is None else reader.read(records)
        if messages is None:
            return
        yield messages


def settle_date_order(layout: Layout, source: Source) -> bool | None:
    """Read on until some date shows whether the day comes first, if the first times are such."""
    source.batch_records, has_such_dates = _DATES_TO_LOOK_AT, False
    with suppress(CoarsenError):  # The reading proper reports it.
        for records in read_records(source, layout.wanted(source.options)):
            times = _items_of(records, layout).column(layout.time)
            distinct = times.unique() if isinstance(times, pa.StringArray) else []
            has_more, is_day_first = find_date_order(as_list(distinct))
            if is_day_first is not None or not (has_such_dates := has_such_dates or has_more):
                return is_day_first
            source.batch_records = BATCH_RECORDS
    return None


def _items_of(records: Records, layout: Layout) -> Records:
    """Return the single messages that some records are, or hold in a list or a tree."""
    if layout.messages:
        read_list = partial(list_of_messages, name=layout.messages[0])
        return records.items(records.column(layout.messages), read_list)
    if layout.is_tree and not records.keys().isdisjoint(("replies", "prompt")):
        return records.items(records.objects(), flatten_tree)
    return records


class _Reader:
    def __init__(self, layout: Layout, source: Source) -> None:
        self._layout, self._source, self._report = layout, source, source.report
        self.joining = layout.joining(source.options)

    def read(self, records: Records) -> Messages:
        """Return the messages of the good records, and reject the others."""
        layout, source = self._layout, self._source
        if layout.holds_dialogues:
            messages = self._read_dialogues(records)
        else:
            items = _items_of(records, layout)
            group = {"dialogue_id": items.numbers} if self.joining is Joining.NONE else self._read_group(items)
            messages = self._read_messages(items).with_columns(group)
        for number in sorted(records.faults):
            source.reject(number, records.faults[number])
        numbers, bad = messages.numbers("record"), list(records.faults)
        for number in np.setdiff1d(records.numbers, np.append(numbers, bad)).tolist():
            source.drop(NO_MESSAGE, number)
        messages = messages.where(~np.isin(numbers, bad))
        if self.joining is Joining.NONE:
            return as_dialogues(messages, source.options, self._report)
        if layout.holds_dialogues:  # Each record is a channel of its own.
            group = pc.binary_join_element_wise(source.name, messages["record"].cast("string"), "\n")
            return messages.without("dialogue_id").with_columns({"group": group})
        return messages

    def _read_dialogues(self, records: Records) -> Messages:
        """Read records that hold a dialogue. A kept field may be the record's or a message's."""
        layout, outer = self._layout, self._read_kept(records)
        parts = [self._read_turns(records, records.column(layout.system), SYSTEM)]
        if layout.messages:
            parts.append(self._read_messages(_items_of(records, layout)))
        else:
            parts += self._read_exchanges(records)
        messages = Messages.concat(parts)
        messages = messages.take(np.argsort(messages.numbers("record"), kind="stable"))
        messages = messages.with_columns({"dialogue_id": 2 * messages.numbers("record")})
        self._check_carried(records)
        if layout.is_chat:
            messages = self._with_tools_and_labels(self._with_sides(messages, records), records)
        owners = records.numbers.searchsorted(messages.numbers("record"))
        return messages.with_columns({n: pc.coalesce(messages[n], outer[n].take(owners)) for n in outer})

    def _read_turns(self, records: Records, values: Values, role: str) -> Messages:
        """Read a column in which each value is one text from this role, or some messages."""
        if not isinstance(values, pa.Array) or values.type != pa.string() or _holds_turns(values):
            items = records.items(values, partial(as_turns, role=role))
            return _Reader(replace(EXCHANGE, roles=self._layout.roles), self._source)._read_messages(items)
        roles, name = (pa.repeat(each, len(values)) for each in (role, self._source.name))
        columns = {"text": values, "role": roles, "sender": roles, "source": name, "record": records.numbers}
        return Messages.of(columns).where(as_mask(pc.not_equal(values, "")))

    def _read_exchanges(self, records: Records) -> list[Messages]:
        """Read the earlier turns, the prompts and the replies of records that are one exchange."""
        parts = [records.column(paths) for paths in self._layout.prompt]
        prompts = parts[0]
        if len(parts) > 1 and any(isinstance(part, list) or part.null_count < len(part) for part in parts[1:]):
            prompts = _join_paragraphs([records.convert(part, spell, at_once=filled_texts) for part in parts])
        prompt = self._read_turns(records, prompts, USER)
        reply = self._read_turns(records, records.column(self._layout.reply), ASSISTANT)
        if records.keys().isdisjoint(SIDES):
            for name, found in ("prompt", prompt), ("reply", reply):
                records.fail(~np.isin(records.numbers, found.numbers("record")), BadRecord(f"it has no {name}"))
        # A reply within the prompt is context, as it is for TRL.
        is_context = pc.equal(prompt["role"], ASSISTANT)
        prompt = prompt.with_columns({"weight": pc.if_else(is_context, 0.0, prompt["weight"])})
        if "history" not in records.keys():  # noqa: SIM118
            return [prompt, reply]
        return [self._read_messages(records.items(records.column(("history",)), history_as_turns)), prompt, reply]

    def _with_sides(self, messages: Messages, records: Records) -> Messages:
        """Make two dialogues of each record that has a chosen and a rejected reply."""
        if records.keys().isdisjoint(SIDES):
            return messages
        sides = [self._read_turns(records, records.column((side,)), ASSISTANT) for side in SIDES]
        prompts, chosen, rejected = (_rows_by_record(each) for each in (messages, *sides))
        rows: list[Row] = []
        for number in records.numbers.tolist():
            dialogues = [prompts.get(number, [])]
            try:
                if (number in chosen) != (number in rejected):
                    raise BadRecord("it has only one of 'chosen' and 'rejected'")
                if number in chosen:
                    dialogues = rank_sides(dialogues[0], chosen[number], rejected[number])
            except BadRecord as fault:
                records.faults.setdefault(number, fault)
            rows += (row | {"dialogue_id": 2 * number + at} for at, each in enumerate(dialogues) for row in each)
        return Messages.from_rows(rows) if rows else messages

    def _with_tools_and_labels(self, messages: Messages, records: Records) -> Messages:
        """Put a record's tools on its first row, and take the loss off replies labelled as bad."""
        owners, keys = records.numbers.searchsorted(messages.numbers("record")), records.keys()
        if not keys.isdisjoint(TOOLS):
            tools = records.convert(records.objects_at(TOOLS), spell_tools)
            is_later = np.diff(messages.owners, prepend=-1) == 0
            messages = messages.with_columns({"tools": tools.take(pa.array(owners, mask=is_later))})
        if not keys.isdisjoint(LABELS):
            is_bad = records.convert(records.column(LABELS), is_false, pa.bool_()).take(owners)
            is_bad = as_mask(pc.and_(is_bad, pc.equal(messages["role"], ASSISTANT)))
            messages = messages.with_columns({"weight": pc.if_else(is_bad, 0.0, messages["weight"])})
        return messages

    def _read_messages(self, items: Records) -> Messages:
        columns = self._read_people(items) | {"time": self._read_times(items)}
        columns |= self._read_kept(items)
        self._check_speakers_and_times(items, columns["sender"], columns["time"])
        columns |= self._read_ids(items) | (read_chat_columns(items) if self._layout.is_chat else {})
        for name, values in self._read_content(items, columns["role"]).items():
            columns[name] = pc.coalesce(columns.get(name, values), values)
        self._check_carried(items)
        places = {"source": pa.repeat(self._source.name, len(items)), "record": items.numbers}
        return Messages.of(columns | places)

    def _read_people(self, items: Records) -> dict[str, pa.Array]:
        """Read the role, the author, and what tells speakers apart."""
        layout, roles, given = self._layout, self._layout.roles, items.column(self._layout.role)
        role = items.convert(
            given, lambda v: roles.get(str(v)) or roles.get(str(v).strip().lower())
        )
        role_name = items.convert(given, name_of)
        other_role = pc.if_else(role.is_null(), role_name, pa.scalar(None, pa.string()))
        self._report.leave_out(_OTHER_ROLES, count=len(items) - other_role.null_count)
        authors = items.column(layout.speaker if layout.author is None else layout.author)
        author = items.convert(authors, name_of, at_once=plain_ids)
        sender = items.convert(
            items.column(layout.speaker),
            lambda value: layout.identify(value, " or ".join(layout.speaker)),
            at_once=partial(plain_ids, digits_only=layout.identify is not name_of),
        )
        return {
            "role": role,
            "author": pc.coalesce(author, other_role),
            "sender": pc.coalesce(sender, role, role_name),
        }

    def _read_times(self, items: Records) -> pa.Array:
        """Read the times. An ambiguous one is null and counted, unless the order depends on it."""
        source, spelling = self._source, self._source.options.time_format
        is_strict = self._layout.needs_true_times
        decides_order = self.joining in (Joining.DIALOGUES, Joining.STREAM)

        def read_time(value: object) -> int | None:
            try:
                return parse_time(value, spelling, source.is_day_first)
            except BadRecord as fault:
                if is_strict and (decides_order or not isinstance(fault, AmbiguousTime)):
                    raise
                self._report.leave_out(UNCLEAR_TIMES, f"{fault}.", count=0)
                return _UNCLEAR

        values = items.column(self._layout.time)
        times = items.convert(values, read_time, pa.int64(), at_once=None if spelling else plain_times)
        is_unclear = as_mask(pc.equal(times, _UNCLEAR))
        self._report.leave_out(UNCLEAR_TIMES, count=int(is_unclear.sum()))
        return pc.if_else(is_unclear, pa.scalar(None, pa.int64()), times)

    def _read_kept(self, items: Records) -> dict[str, pa.Array]:
        return {
            KEPT + name: items.convert(items.column((path,)), as_text, at_once=as_texts)
            for name, path in self._source.options.kept
        }

    def _check_speakers_and_times(self, items: Records, senders: pa.Array, times: pa.Array) -> None:
        layout, is_stream = self._layout, self.joining is Joining.STREAM
        if layout.needs_speaker or is_stream:
            names = " or ".join(map(repr, dict.fromkeys(layout.speaker + layout.role)))
            fault = BadRecord(f"a message has no {names}", "Name it with --field speaker=PATH")
            items.fail(as_mask(senders.is_null()), fault)
        if is_stream:
            fault = BadRecord("a message has no time, which --disentangle needs")
            items.fail(as_mask(times.is_null()), fault)

    def _read_ids(self, items: Records) -> dict[str, pa.Array]:
        layout = self._layout
        if not layout.parent:
            return {
                "message_id": items.convert(items.column(layout.id), name_of, at_once=plain_ids)
            }
        return {
            "reply_to": _read_id(items, layout.parent, layout.read_id, is_needed=False),
            "message_id": _read_id(
                items, layout.id, layout.read_id, self.joining is Joining.REPLIES
            ),
        }

    def _read_group(self, records: Records) -> dict[str, pa.Array]:
        """Read the id of each message's dialogue or channel."""
        layout = self._layout
        parts = [paths for paths in (layout.folder, layout.dialogue) if paths]
        if not parts:
            return {}
        ids = [_read_id(records, paths, layout.read_id, is_needed=True) for paths in parts]
        group = pc.binary_join_element_wise(*ids, "\n")
        return {"group": group, **({"channel": group} if self.joining is Joining.STREAM else {})}

    def _read_content(self, items: Records, roles: pa.Array) -> dict[str, pa.Array]:
        """Read each text, and the reasoning and calls that stand in its place or among its parts."""
        layout, values = self._layout, items.column(self._layout.text)
        is_call = np.zeros(len(items), bool)
        if layout.is_chat:
            is_call = as_mask(pc.is_in(items.convert(items.column(layout.role), str), pa.array(CALL_ROLES)))
        is_odd = np.ones(len(items), bool)
        texts = pa.nulls(len(items), pa.string())
        if isinstance(values, pa.Array) and values.type == pa.string():
            texts, is_odd = values, is_call | as_mask(values.is_null())
        columns = {"text": texts}
        if len(rows := np.flatnonzero(is_odd)):
            odd = ObjectRecords(items.numbers[rows], items.faults, items.objects(rows))
            given = list(zip(as_list(values if len(rows) == len(items) else texts.take(rows)), odd.objects(), is_call[rows], strict=True))
            parts = [each or Parts("") for each in odd.each(given, lambda each: self._split(*each))]
            for name in ("text", "reasoning", "tool_calls"):
                found = pa.array([getattr(each, name) for each in parts], pa.string())
                columns[name] = pc.replace_with_mask(columns.get(name, pa.nulls(len(items), "string")), is_odd, found)
        texts = layout.mend(columns["text"]) if layout.mend else columns["text"]
        if texts.nbytes > MAX_RECORD:
            items.fail(as_mask(pc.greater(pc.utf8_length(texts), MAX_RECORD)), TOO_LARGE)
        # White space is part of what a model should learn, as in code.
        is_exact = roles.is_valid() if layout.is_chat else False
        return columns | {"text": pc.if_else(is_exact, texts, strip_texts(texts))}

    def _split(self, value: Any, message: Object, is_call: bool) -> Parts:
        """Return what a message says, from a value of any kind."""
        source, paths = self._source, self._layout.text
        if isinstance(value, bytes):
            value = source.checked(value.decode(source.options.encoding, "surrogateescape"))
        if is_call:
            return split_call(value if isinstance(value, str) else as_text(value) or "")
        if isinstance(value, str):
            return Parts(whole_characters(value))
        if isinstance(value, list):
            parts = split_parts(without_nulls(value))
            if parts.others and self._layout.is_chat:
                raise _not_carried(f"a part of the type {quoted(parts.others[0])}")
            self._report.leave_out("message parts that are not text", count=len(parts.others))
            return parts
        if value is not None and value == value:  # NaN is how pandas spells nothing.
            name = next(path for path in paths if find(message, path) not in (None, MISSING))
            raise BadRecord(f"'{name}' is not text but {quoted(value)}")
        # Parquet gives every message the fields of all, so a null field is an empty message.
        if all(find(message, path) is MISSING for path in (*paths, *_NOT_CARRIED, "refusal")):
            names = " or ".join(map(repr, paths))
            raise BadRecord(f"a message has no {names}", "Name its text with --field text=PATH")
        return Parts(spell(message.get("refusal")) or "")

    def _check_carried(self, records: Records) -> None:
        """Count the fields that are not carried. A chat that needs its images is a bad record."""
        layout = self._layout
        unread = {*MEDIA, "attachments"} if layout.is_chat else _NOT_CARRIED.keys()
        kept = {path for _, path in self._source.options.kept}
        for key in sorted(records.keys() & unread - {*layout.text, *kept}):
            values = map(unpack, as_list(records.column((key,))))
            counts = np.array([len(v) if isinstance(v, list) else v not in (None, "", {}) for v in values], int)
            if layout.is_chat and key in MEDIA:
                records.fail(counts > 0, _not_carried(quoted(key)))
            else:
                self._report.leave_out(_NOT_CARRIED[key], count=int(counts.sum()))


def _read_id(items: Records, paths: Names, read_id: IdReader, is_needed: bool) -> pa.Array:
    ids = items.convert(items.column(paths), lambda v: read_id(v, paths[0]), at_once=plain_ids)
    if is_needed:
        items.fail(as_mask(ids.is_null()), BadRecord(f"it has no {paths[0]}"))
    return ids


def _not_carried(what: str) -> BadRecord:
    return BadRecord(f"the chat has {what}, which a data set cannot carry", "Take such chats out")


def _holds_turns(texts: pa.Array) -> bool:
    return bool(pc.any(pc.starts_with(texts, "\n\nHuman:")).as_py())


def _join_paragraphs(parts: list[pa.Array]) -> pa.Array:
    joined = parts[0]
    for part in parts[1:]:
        joined = pc.coalesce(pc.binary_join_element_wise(joined, part, "\n\n"), joined, part)
    return joined


def _rows_by_record(messages: Messages) -> dict[int, list[Row]]:
    rows = groupby(messages.batch.to_pylist(), itemgetter("record"))
    return {number: list(of_record) for number, of_record in rows}
