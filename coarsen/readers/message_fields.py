"""Read the fields of single messages by a layout, a column at a time."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import ASSISTANT, KEPT, TOOL, Messages, as_mask
from coarsen.core.report import ATTACHMENTS
from coarsen.core.terminal import quoted
from coarsen.readers.chats import (
    CALL_ROLES,
    INDISPENSABLE,
    MEDIA,
    REASONING,
    Parts,
    holds_parts,
    read_chat_columns,
    spell,
    split_call,
    split_parts,
)
from coarsen.readers.containers.csv_files import Names
from coarsen.readers.containers.json_files import Object, whole_characters
from coarsen.readers.fields import (
    MISSING,
    as_text,
    as_texts,
    find,
    strip_texts,
    unpack,
    without_nulls,
)
from coarsen.readers.format import Joining
from coarsen.readers.ids import IdReader, nick, plain_ids
from coarsen.readers.layout import TEMPLATE_SETTINGS, Layout, name_of
from coarsen.readers.records import ObjectRecords, Records, as_list
from coarsen.readers.source import MAX_RECORD, TOO_LARGE, BadRecord, Source
from coarsen.readers.times import UNCLEAR_TIMES, AmbiguousTime, parse_time, plain_times

_NOT_CARRIED = {
    **dict.fromkeys(("tool_calls", "function_call"), "tool calls"),
    **dict.fromkeys(REASONING, "reasoning beside a message"),
    **dict.fromkeys((*MEDIA, "attachments"), ATTACHMENTS),
    TEMPLATE_SETTINGS: "settings for a chat template",
    "reasoning_details": "details of reasoning",
}
"""Fields that only a chat's layout reads, and what the report calls them in any other."""
_UNCLEAR = -(2**63)
_OTHER_ROLES = "roles other than user, assistant, system and tool"


class MessageReader:
    def __init__(self, layout: Layout, source: Source) -> None:
        self._layout, self._source, self._report = layout, source, source.report
        self._joining = layout.joining(source.options)

    def read(self, items: Records) -> Messages:
        """Return a row for each item. Those of a bad record are still among them."""
        columns = self._read_people(items) | {"time": self._read_times(items)}
        columns |= self.read_kept(items)
        self._check_speakers_and_times(items, columns["sender"], columns["time"])
        columns |= self._read_ids(items) | (
            read_chat_columns(items) if self._layout.is_chat else {}
        )
        for name, values in self._read_content(items, columns["role"]).items():
            columns[name] = pc.coalesce(columns.get(name, values), values)
        self.check_carried(items)
        if self._layout.is_chat and "channel" in items.keys():  # noqa: SIM118
            self._refuse_analysis(items, columns["role"])
        places = {"source": pa.repeat(self._source.name, len(items)), "record": items.numbers}
        return Messages.of(columns | places)

    def _read_people(self, items: Records) -> dict[str, pa.Array]:
        """Read the role, the author, and what tells speakers apart."""
        layout, roles, given = self._layout, self._layout.roles, items.column(self._layout.role)
        role = items.convert(given, lambda value: roles.get(nick(str(value)).rstrip(".")))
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
        if layout.speaker[:1] == layout.role[:1]:  # `Assistant` and `assistant` are one speaker.
            sender = pc.coalesce(role, sender)
        return {
            "role": role,
            "author": pc.coalesce(author, other_role),
            "sender": pc.coalesce(sender, role, role_name),
        }

    def _read_times(self, items: Records) -> pa.Array:
        """Read the times. An ambiguous one is null and counted, unless the order depends on it."""
        source, spelling = self._source, self._source.options.time_format
        is_strict = self._layout.needs_true_times
        decides_order = self._joining in (Joining.DIALOGUES, Joining.STREAM)

        def read_time(value: object) -> int | None:
            try:
                return parse_time(value, spelling, source.is_day_first)
            except BadRecord as fault:
                if is_strict and (decides_order or not isinstance(fault, AmbiguousTime)):
                    raise
                self._report.leave_out(UNCLEAR_TIMES, f"{fault}.", count=0)
                return _UNCLEAR

        values = items.column(self._layout.time)
        times = items.convert(
            values, read_time, pa.int64(), at_once=None if spelling else plain_times
        )
        is_unclear = as_mask(pc.equal(times, _UNCLEAR))
        self._report.leave_out(UNCLEAR_TIMES, count=int(is_unclear.sum()))
        return pc.if_else(is_unclear, pa.scalar(None, pa.int64()), times)

    def read_kept(self, items: Records) -> dict[str, pa.Array]:
        return {
            KEPT + name: items.convert(items.column((path,)), as_text, at_once=as_texts)
            for name, path in self._source.options.kept
        }

    def _check_speakers_and_times(self, items: Records, senders: pa.Array, times: pa.Array) -> None:
        layout, is_stream = self._layout, self._joining is Joining.STREAM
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
                items, layout.id, layout.read_id, self._joining is Joining.REPLIES
            ),
        }

    def read_group(self, records: Records) -> dict[str, pa.Array]:
        """Read the id of each message's dialogue or channel."""
        layout = self._layout
        parts = [paths for paths in (layout.folder, layout.dialogue) if paths]
        if not parts:
            return {}
        ids = [_read_id(records, paths, layout.read_id, is_needed=True) for paths in parts]
        group = pc.binary_join_element_wise(*ids, "\n")
        return {"group": group, **({"channel": group} if self._joining is Joining.STREAM else {})}

    def _read_content(self, items: Records, roles: pa.Array) -> dict[str, pa.Array]:
        """Read each text, and the reasoning and calls in its place or among its parts."""
        layout, values = self._layout, items.column(self._layout.text)
        is_call = np.zeros(len(items), bool)
        if layout.is_chat:
            is_call = as_mask(
                pc.is_in(items.convert(items.column(layout.role), str), pa.array(CALL_ROLES))
            )
        is_odd = np.ones(len(items), bool)
        texts = pa.nulls(len(items), pa.string())
        if isinstance(values, pa.Array) and values.type == pa.string():
            texts, is_odd = values, is_call | as_mask(values.is_null())
        columns = {"text": texts}
        if len(rows := np.flatnonzero(is_odd)):
            odd = ObjectRecords(items.numbers[rows], items.faults, items.objects(rows))
            given = list(
                zip(
                    as_list(values if len(rows) == len(items) else texts.take(rows)),
                    odd.objects(),
                    is_call[rows],
                    as_mask(pc.equal(roles, TOOL))[rows],
                    strict=True,
                )
            )
            parts = [each or Parts("") for each in odd.each(given, lambda each: self._split(*each))]
            for name in ("text", "reasoning", "tool_calls"):
                found = pa.array([getattr(each, name) for each in parts], pa.string())
                columns[name] = pc.replace_with_mask(
                    columns.get(name, pa.nulls(len(items), "string")), is_odd, found
                )
        texts = layout.mend(columns["text"]) if layout.mend else columns["text"]
        if texts.nbytes > MAX_RECORD:
            items.fail(as_mask(pc.greater(pc.utf8_length(texts), MAX_RECORD)), TOO_LARGE)
        # White space is part of what a model should learn, as in code.
        is_exact = roles.is_valid() if layout.is_chat else False
        return columns | {"text": pc.if_else(is_exact, texts, strip_texts(texts))}

    def _split(self, value: Any, message: Object, is_call: bool, is_result: bool) -> Parts:
        """Return what a message says, from a value of any kind."""
        source, paths = self._source, self._layout.text
        if isinstance(value, bytes):
            value = source.checked(value.decode(source.options.encoding, "surrogateescape"))
        if is_call:
            return split_call(value if isinstance(value, str) else as_text(value) or "")
        if isinstance(value, str):
            return Parts(whole_characters(value))
        if is_result and value is not None and not holds_parts(value):
            return Parts(as_text(value) or "")
        if isinstance(value, list):
            parts = split_parts(value if source.container.is_json else without_nulls(value))
            if parts.others and self._layout.is_chat:
                raise _not_carried(parts.others[0])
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

    def _refuse_analysis(self, items: Records, roles: pa.Array) -> None:
        """Refuse Harmony's messages of reasoning, which would be learned as replies."""
        is_analysis = pc.equal(items.convert(items.column(("channel",)), as_text), "analysis")
        fault = BadRecord(
            "a reply has the channel 'analysis'", "Put its text in the next reply's 'reasoning'"
        )
        items.fail(as_mask(pc.and_(is_analysis, pc.equal(roles, ASSISTANT))), fault)

    def check_carried(self, records: Records) -> None:
        """Count the fields that are not carried. A chat that needs its images is a bad record."""
        layout = self._layout
        unread = (
            {*INDISPENSABLE, "attachments", "reasoning_details", TEMPLATE_SETTINGS}
            if layout.is_chat
            else _NOT_CARRIED.keys()
        )
        kept = {path for _, path in self._source.options.kept}
        for key in sorted(records.keys() & unread - {*layout.text, *kept}):
            values = map(unpack, as_list(records.column((key,))))
            counts = np.array(
                [len(v) if isinstance(v, list) else v not in (None, "", {}) for v in values], int
            )
            if layout.is_chat and key in INDISPENSABLE:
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
