"""Read the records of any container by a layout, a column at a time.

A record is either a dialogue with a list of messages, or one message that is joined later.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT, SYSTEM, TOOL, USER, Messages, Row, as_mask
from coarsen.core.settings import Settings
from coarsen.readers.chats import (
    REASONING,
    RECORD_MARKS,
    TOOLS,
    as_turns,
    filled_texts,
    find_bad,
    flatten_tree,
    history_as_turns,
    rank_sides,
    spell,
    spell_tools,
    spread_results,
)
from coarsen.readers.containers.csv_files import Names, Wanted, needing
from coarsen.readers.dialogues import NO_MESSAGE, as_dialogues
from coarsen.readers.fields import columns_of, getter, list_of_messages, where_matching
from coarsen.readers.format import ANY, Companions, Format, Found, Joining
from coarsen.readers.formats.registry import format_named
from coarsen.readers.head import Head
from coarsen.readers.layout import CHOSEN, EXCHANGE, REJECTED, REPLY, SIDES, Layout, named_fields
from coarsen.readers.message_fields import MessageReader
from coarsen.readers.records import Records, Values, as_list, read_objects, read_records
from coarsen.readers.source import BATCH_RECORDS, BadRecord, Container, Source
from coarsen.readers.times import find_date_order

_DATES_TO_LOOK_AT = 200
_SINGLE = (
    "Each record was read as a dialogue of one message. To join them, add --field dialogue=PATH, "
    "or --field id=PATH --field parent=PATH, or --disentangle."
)


def known_layout(
    layout: Layout, signs: Wanted, corpus: Corpus | None, *companions: Companions
) -> Format:
    """The format of records in this layout. A file that has the fields `signs` is taken for it."""
    return Format(
        partial(read, layout),
        partial(_recognizes, layout, signs),
        corpus,
        containers=ANY,
        has_fields=True,
        layout=layout,
        companions=companions,
    )


def _recognizes(layout: Layout, signs: Wanted, head: Head) -> bool:
    named = named_fields(head.options)
    # In a table, "Messages" may be a title, and not a column of lists.
    is_doubtful = layout.messages and head.container in (Container.TEXT, Container.XLSX)
    if is_doubtful or not head.has(signs):
        paths = (named["messages"],) if "messages" in named else layout.messages
        is_chat = layout.is_chat and layout.messages and "speaker" not in named
        if not (is_chat and _lists_roles(head, paths, layout.role)):
            return False
    if layout.prompt and named and "prompt" not in named:
        return False  # The user reads it as single messages.
    # Where --field finds a text beside the list, the record is a message, and the list is not its.
    text = named.get("text")
    return not (layout.messages and text and head.has(needing(text)))


def _lists_roles(head: Head, paths: Names, roles: Names) -> bool:
    """Whether the first record has a list of messages with roles at one of these paths."""
    wanted = needing(columns_of(paths))
    if head.has(wanted):
        with head.source() as source, suppress(CoarsenError, BadRecord, StopIteration):
            _, record = next(read_objects(source, wanted))
            return any(getter(roles)(each) for each in list_of_messages(getter(paths)(record), ""))
    return False


@lru_cache(maxsize=64)
def format_for(name: str, options: Settings) -> Format:
    """Return a format as --field, --role and --disentangle change it."""
    format = format_named(name)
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
    if (
        not layout.holds_dialogues
        and reader.joining is Joining.NONE
        and _SINGLE not in source.report.notes
    ):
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
        lists, name = records.column(layout.messages), layout.messages[0]
        return records.items(lists, lambda value: spread_results(list_of_messages(value, name)))
    if layout.is_tree and not records.keys().isdisjoint(("replies", "prompt")):
        return records.items(records.objects(), flatten_tree)
    return records


class _Reader:
    def __init__(self, layout: Layout, source: Source) -> None:
        self._layout, self._source, self._report = layout, source, source.report
        self.joining = layout.joining(source.options)
        self._fields = MessageReader(layout, source)
        plain = replace(source, options=replace(source.options, disentangle=False))
        self._turns = MessageReader(replace(EXCHANGE, roles=layout.roles), plain)

    def read(self, records: Records) -> Messages:
        """Return the messages of the good records, and reject the others."""
        layout, source = self._layout, self._source
        if layout.holds_dialogues:
            messages = self._read_dialogues(records)
        else:
            items = _items_of(records, layout)
            group = (
                {"dialogue_id": items.numbers}
                if self.joining is Joining.NONE
                else self._fields.read_group(items)
            )
            messages = self._fields.read(items).with_columns(group)
        for number in sorted(records.faults):
            source.reject(number, records.faults[number])
        numbers, bad = messages.numbers("record"), list(records.faults)
        for number in np.setdiff1d(records.numbers, np.append(numbers, bad)).tolist():
            source.drop(NO_MESSAGE, number)
        messages = messages.where(~np.isin(numbers, bad))
        if self.joining is Joining.NONE:
            return as_dialogues(messages, source.options, self._report)
        if layout.holds_dialogues:  # Each record is a channel of its own.
            group = pc.binary_join_element_wise(
                source.name, messages["record"].cast("string"), "\n"
            )
            return messages.without("dialogue_id").with_columns({"group": group})
        return messages

    def _read_dialogues(self, records: Records) -> Messages:
        """Read records that hold a dialogue. A kept field may be the record's or a message's."""
        layout, outer = self._layout, self._fields.read_kept(records)
        system = self._read_turns(records, records.column(layout.system), SYSTEM)
        if layout.messages:
            listed = self._fields.read(_items_of(records, layout))
            parts = [listed, *self._read_last_replies(records, listed)]
        else:
            parts = self._read_exchanges(records)
        messages = Messages.concat([_without_repeats(system, parts[0]), *parts])
        messages = messages.take(np.argsort(messages.numbers("record"), kind="stable"))
        messages = messages.with_columns({"dialogue_id": 2 * messages.numbers("record")})
        self._fields.check_carried(records)
        if layout.is_chat:
            messages = self._with_tools_and_labels(self._with_sides(messages, records), records)
        owners = records.numbers.searchsorted(messages.numbers("record"))
        return messages.with_columns(
            {n: pc.coalesce(messages[n], outer[n].take(owners)) for n in outer}
        )

    def _read_turns(self, records: Records, values: Values, role: str) -> Messages:
        """Read a column in which each value is one text from this role, or some messages."""
        if not isinstance(values, pa.Array) or values.type != pa.string() or _holds_turns(values):
            items = records.items(values, partial(as_turns, role=role))
            return self._turns.read(items)
        roles, name = (pa.repeat(each, len(values)) for each in (role, self._source.name))
        columns = {
            "text": values,
            "role": roles,
            "sender": roles,
            "source": name,
            "record": records.numbers,
        }
        return Messages.of(columns).where(as_mask(pc.not_equal(values, "")))

    def _read_last_replies(self, records: Records, listed: Messages) -> list[Messages]:
        """Read the reply that stands beside a chat's list, where the list ends without one."""
        keys = records.keys()
        if not self._layout.is_chat or keys.isdisjoint(REPLY) or not keys.isdisjoint(CHOSEN):
            return []
        last = dict(zip(listed.values("record"), listed.values("role"), strict=True))
        beside = zip(records.numbers.tolist(), as_list(records.column(REPLY)), strict=True)
        replies = [reply if last.get(number) in (USER, TOOL) else None for number, reply in beside]
        return [self._read_turns(records, replies, ASSISTANT)]

    def _read_exchanges(self, records: Records) -> list[Messages]:
        """Read the earlier turns, the prompts and the replies of records that are one exchange."""
        parts = [records.column(paths) for paths in self._layout.prompt]
        prompts = parts[0]
        has_more = any(isinstance(part, list) or part.null_count < len(part) for part in parts[1:])
        # A prompt that is a list of messages is whole, unless --field says otherwise.
        if has_more and (self._layout.given or not any(map(_is_list, as_list(prompts)))):
            prompts = _join_paragraphs(
                [records.convert(part, spell, at_once=filled_texts) for part in parts]
            )
        prompt = self._read_turns(records, prompts, USER)
        reply = self._read_turns(records, records.column(self._layout.reply), ASSISTANT)
        if records.keys().isdisjoint(SIDES):
            for name, found in ("prompt", prompt), ("reply", reply):
                records.fail(
                    ~np.isin(records.numbers, found.numbers("record")),
                    BadRecord(f"it has no {name}"),
                )
        # A reply within the prompt is context, as it is for TRL.
        is_context = pc.equal(prompt["role"], ASSISTANT)
        prompt = prompt.with_columns({"weight": pc.if_else(is_context, 0.0, prompt["weight"])})
        if not records.keys().isdisjoint(REASONING):
            beside = records.convert(records.column(REASONING), spell, at_once=filled_texts)
            beside = where_matching(beside, "(?s).{7}")  # Not a switch, such as "on" or "medium".
            beside = beside.take(records.numbers.searchsorted(reply.numbers("record")))
            is_first = np.diff(reply.numbers("record"), prepend=-1) != 0
            own = reply["reasoning"]
            reasoning = pc.if_else(is_first, pc.coalesce(own, beside), own)
            reply = reply.with_columns({"reasoning": reasoning})
        if "history" not in records.keys():  # noqa: SIM118
            return [prompt, reply]
        return [
            self._fields.read(records.items(records.column(("history",)), history_as_turns)),
            prompt,
            reply,
        ]

    def _with_sides(self, messages: Messages, records: Records) -> Messages:
        """Make two dialogues of each record that has a chosen and a rejected reply."""
        if records.keys().isdisjoint(SIDES):
            return messages
        sides = [
            self._read_turns(records, records.column(side), ASSISTANT)
            for side in (CHOSEN, REJECTED)
        ]
        prompts, chosen, rejected = (_rows_by_record(each) for each in (messages, *sides))
        rows: list[Row] = []
        for number in records.numbers.tolist():
            dialogues = [prompts.get(number, [])]
            ends_on_reply = dialogues[0] and dialogues[0][-1]["role"] == ASSISTANT
            if number in rejected and ends_on_reply and records.keys().isdisjoint(CHOSEN):
                chosen[number] = [dialogues[0].pop()]  # As ms-swift has it.
            try:
                if (number in chosen) != (number in rejected):
                    raise BadRecord("it has only one of 'chosen' and 'rejected'")
                if number in chosen:
                    dialogues = rank_sides(dialogues[0], chosen[number], rejected[number])
            except BadRecord as fault:
                records.faults.setdefault(number, fault)
            rows += (
                row | {"dialogue_id": 2 * number + at}
                for at, each in enumerate(dialogues)
                for row in each
            )
        return Messages.from_rows(rows) if rows else messages

    def _with_tools_and_labels(self, messages: Messages, records: Records) -> Messages:
        """Put a record's tools on its first row, and take the loss off replies labelled as bad."""
        owners, keys = records.numbers.searchsorted(messages.numbers("record")), records.keys()
        if not keys.isdisjoint(columns_of(TOOLS)):
            tools = records.convert(records.objects_at(TOOLS), spell_tools)
            is_later = np.diff(messages.owners, prepend=-1) == 0
            tools = pc.coalesce(tools.take(pa.array(owners, mask=is_later)), messages["tools"])
            messages = messages.with_columns({"tools": tools})
        if (is_bad := find_bad(records, RECORD_MARKS)[owners]).any():
            is_bad &= as_mask(pc.equal(messages["role"], ASSISTANT))
            messages = messages.with_columns(
                {"weight": pc.if_else(is_bad, 0.0, messages["weight"])}
            )
        return messages


def _without_repeats(system: Messages, listed: Messages) -> Messages:
    """Leave out the system prompts beside a list that has them too."""
    if not len(system):
        return system
    own = listed.where(as_mask(pc.equal(listed["role"], SYSTEM)))
    had = set(zip(own.values("record"), own.values("text"), strict=True))
    given = zip(system.values("record"), system.values("text"), strict=True)
    return system.where(np.array([each not in had for each in given]))


def _is_list(value: object) -> bool:
    return isinstance(value, list)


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
