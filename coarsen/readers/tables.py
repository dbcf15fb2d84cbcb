"""Read the records of any container by a layout, a column at a time.

A record is either a dialogue with a list of messages, or one message that is joined later.
"""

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

EXTRAS = {
    **dict.fromkeys(("tool_calls", "function_call"), "tool calls"),
    **dict.fromkeys(("tools", "functions"), "definitions of tools"),
    **dict.fromkeys(("reasoning", "reasoning_content", "thinking"), "reasoning beside a message"),
    **dict.fromkeys(
        ("image", "images", "audio", "audios", "video", "videos", "attachments"),
        "attachments, such as images",
    ),
    "tool_call_id": "ids of tool calls",
    "refusal": "refusals beside a message",
    "weight": "weights of messages",
    "system": "system prompts beside a list of messages",
}
"""The fields of a chat that a data set does not carry, and what the report calls them."""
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
    if layout.messages and head.container is Container.TEXT:
        return False  # "Messages" is more likely a title than a column of lists.
    if not head.has(signs):
        return False
    # Where --field finds a text beside the list, the record is a message, and the list is not its.
    text = named_fields(head.options).get("text")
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
    if layout.messages:  # They are read only to be counted.
        wanted = wanted._replace(optional=(*wanted.optional, *EXTRAS))
    elif reader.joining is Joining.NONE and _SINGLE not in source.report.notes:
        source.report.notes.append(_SINGLE)
    batches = read_records(source, wanted)
    while True:
        with source.rejecting_in_order():
            records = next(batches, None)
            messages = None if records is None else reader.read(records)
        if messages is None:
            return
        yield messages


class _Reader:
    def __init__(self, layout: Layout, source: Source) -> None:
        self._layout, self._source, self._report = layout, source, source.report
        self.joining = layout.joining(source.options)

    def read(self, records: Records) -> Messages:
        """Return the messages of the good records, and reject the others."""
        layout, source = self._layout, self._source
        if layout.messages:
            messages = self._read_lists(records)
        else:
            group = self._read_group(records)
            messages = self._read_messages(records).with_columns(group)
        for number in sorted(records.faults):
            source.reject(number, records.faults[number])
        numbers = messages.numbers("record")
        messages = messages.where(~np.isin(numbers, list(records.faults)))
        for number in np.setdiff1d(
            records.numbers, [*np.unique(numbers), *records.faults]
        ).tolist():
            source.drop(NO_MESSAGE, number)
        if self.joining is Joining.NONE:
            numbered = messages.with_columns({"dialogue_id": messages["record"]})
            return as_dialogues(numbered, source.options, self._report)
        if layout.messages:  # Each record is a channel of its own.
            group = pc.binary_join_element_wise(
                source.name, messages["record"].cast("string"), "\n"
            )
            return messages.with_columns({"group": group})
        return messages

    def _read_lists(self, records: Records) -> Messages:
        """Read records that hold a dialogue. A kept field may be the record's or a message's."""
        layout, outer = self._layout, self._read_kept(records)
        messages = self._read_messages(records.items(layout.messages))
        self._count_extras(records)
        prompts = records.convert(records.column(layout.system), as_text, at_once=as_texts)
        if prompts.null_count < len(prompts):
            role, name = (pa.repeat(each, len(prompts)) for each in (SYSTEM, self._source.name))
            columns = {"text": prompts, "role": role, "sender": role, "source": name}
            system = Messages.of(columns | {"record": records.numbers})
            messages = Messages.concat([system.where(~system.is_null("text")), messages])
            messages = messages.take(np.argsort(messages.numbers("record"), kind="stable"))
        owners = records.numbers.searchsorted(messages.numbers("record"))
        kept = {name: pc.coalesce(messages[name], outer[name].take(owners)) for name in outer}
        return messages.with_columns(kept)

    def _read_messages(self, items: Records) -> Messages:
        columns = self._read_people(items) | {"time": self._read_times(items)}
        columns |= self._read_kept(items)
        self._check_speakers_and_times(items, columns["sender"], columns["time"])
        columns |= self._read_ids(items) | {"text": self._read_texts(items)}
        self._count_extras(items)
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
        """Read the times. Unless the layout depends on them, an unclear one is only counted."""
        values, faults = items.column(self._layout.time), items.faults
        if self._layout.needs_true_times:
            return items.convert(values, parse_time, pa.int64(), at_once=plain_times)
        numbers, items.numbers, items.faults = items.numbers, np.arange(len(items)), {}
        times = items.convert(values, parse_time, pa.int64(), at_once=plain_times)
        for fault in items.faults.values():
            self._report.leave_out(UNCLEAR_TIMES, f"{fault}.")
        items.numbers, items.faults = numbers, faults
        return times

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

    def _read_texts(self, items: Records) -> pa.Array:
        paths, values = self._layout.text, items.column(self._layout.text)
        if not isinstance(values, pa.Array) or values.type != pa.string():
            pairs = list(zip(as_list(values), items.objects(), strict=True))
            values = pa.array(items.each(pairs, lambda pair: self._text_of(*pair)), pa.string())
        elif len(rows := np.flatnonzero(as_mask(values.is_null()))):
            for row, item in zip(rows.tolist(), items.objects(rows), strict=True):
                if _lacks_text(item, paths):
                    items.faults.setdefault(int(items.numbers[row]), _no_text(paths))
        texts = values.fill_null("")
        if texts.nbytes > MAX_RECORD:
            items.fail(as_mask(pc.greater(pc.utf8_length(texts), MAX_RECORD)), TOO_LARGE)
        return strip_texts(self._layout.mend(texts) if self._layout.mend else texts)

    def _text_of(self, value: Any, message: Object) -> str:
        """Return a message's text, from a value of any kind."""
        source, paths = self._source, self._layout.text
        if isinstance(value, str):
            return whole_characters(value)
        if isinstance(value, list):
            return self._join_parts(value)
        if isinstance(value, bytes):
            return source.checked(value.decode(source.options.encoding, "surrogateescape"))
        if value is not None and value == value:  # NaN is how pandas spells nothing.
            name = next(path for path in paths if find(message, path) not in (None, MISSING))
            raise BadRecord(f"'{name}' is not text but {quoted(value)}")
        if _lacks_text(message, paths):
            raise _no_text(paths)
        return ""

    def _join_parts(self, parts: list[Any]) -> str:
        """The text parts of a message that may also hold images and the like."""
        found = (
            part.get("text") if isinstance(part, dict) else part for part in map(unpack, parts)
        )
        texts = [whole_characters(text) for text in found if isinstance(text, str)]
        self._report.leave_out("message parts that are not text", count=len(parts) - len(texts))
        return "\n".join(texts)

    def _count_extras(self, records: Records) -> None:
        """Count the fields of messages or records that are not carried."""
        layout = self._layout
        carried = {*layout.system, *layout.text, *(path for _, path in self._source.options.kept)}
        for key in sorted(records.keys() & EXTRAS.keys() - carried):
            for value in map(unpack, as_list(records.column((key,)))):
                if value not in (None, "", [], {}):
                    self._report.leave_out(
                        EXTRAS[key], count=len(value) if isinstance(value, list) else 1
                    )


def _read_id(items: Records, paths: Names, read_id: IdReader, is_needed: bool) -> pa.Array:
    ids = items.convert(items.column(paths), lambda v: read_id(v, paths[0]), at_once=plain_ids)
    if is_needed:
        items.fail(as_mask(ids.is_null()), BadRecord(f"it has no {paths[0]}"))
    return ids


def _lacks_text(message: Object, paths: Names) -> bool:
    # Parquet gives every message the fields of all, so a null field is an empty message.
    return all(find(message, path) is MISSING for path in (*paths, "tool_calls", "function_call"))


def _no_text(paths: Names) -> BadRecord:
    names = " or ".join(map(repr, paths))
    return BadRecord(f"a message has no {names}", "Name its text with --field text=PATH")
