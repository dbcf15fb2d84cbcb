"""One message of a record, read by a layout: its text, its speaker and its details."""

from functools import lru_cache, partial
from typing import Any

from coarsen.core.dialogue import Details, Message
from coarsen.readers.containers.json_lines import Object, whole_characters
from coarsen.readers.format import Joining
from coarsen.readers.ids import required_id
from coarsen.readers.layout import Layout, name_of
from coarsen.readers.paths import as_text, getter, unpack
from coarsen.readers.shapes import text_of
from coarsen.readers.source import BadRecord, Source, check_size
from coarsen.readers.times import parse_time, time_if_clear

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

Kept = tuple[str | None, ...]


class MessageReader:
    def __init__(self, layout: Layout, source: Source, joining: Joining) -> None:
        self.layout, self.source, self._joining = layout, source, joining
        self._text, self._speaker = getter(layout.text), getter(layout.speaker)
        self._role, self._time = getter(layout.role), getter(layout.time)
        self._id, self._parent = getter(layout.id), getter(layout.parent)
        self._author = self._speaker if layout.author is None else getter(layout.author)
        self._kept = [getter((path,)) for _, path in source.options.kept]
        self._speaker_path = " or ".join(layout.speaker)
        carried = {*layout.system, *layout.text, *(path for _, path in source.options.kept)}
        self._extras = frozenset(EXTRAS.keys() - carried)
        self._is_joined = joining is not Joining.NONE
        self._plain_forms = [
            (*keys, lru_cache(partial(self._beside_text, *keys)))
            for keys in zip(layout.speaker or layout.role, layout.text, strict=False)
            if layout.messages and not self._kept and not self._is_joined
        ]

    def plain(self, item: Object) -> Message | None:
        """A quick way for the commonest kind of message, which has only a role and a text."""
        if len(item) == 2:
            for speaker_key, text_key, known in self._plain_forms:
                who, text = item.get(speaker_key), item.get(text_key)
                if type(who) is str and type(text) is str and (rest := known(who)):
                    return Message(whole_characters(text).strip(), *rest)
        return None

    def _beside_text(self, speaker_key: str, text_key: str, who: str) -> tuple[Any, ...] | None:
        """The speaker and details of a plain message, unless there would be something to count."""
        item = {speaker_key: who, text_key: ""}
        if not who.strip() or (speaker_key in self.layout.role and not self._known_role(who)):
            return None
        return self.message(item, 0)[1:]

    def message(self, item: Object, number: int, outer: Kept = ()) -> Message:
        """`outer` has the kept fields of the record that holds the item, for those it lacks."""
        layout, given_role, who = self.layout, self._role(item), self._speaker(item)
        role, author = self._known_role(given_role), name_of(self._author(item))
        if role is None and (other_role := name_of(given_role)):
            self.source.report.leave_out("roles other than user, assistant, system and tool")
            author = author or other_role
        speaker = None if who is None else layout.identify(who, self._speaker_path)
        if speaker is None:
            speaker = role or name_of(given_role)
        time, kept = self._read_time(item), self.kept(item) if self._kept else ()
        if outer:
            kept = tuple(own or common for own, common in zip(kept, outer, strict=True))
        self._check(speaker, time)
        place = (number, self.source.name) if self._is_joined else (None, None)
        details = Details(author, role, time, *self._read_ids(item), None, kept, *place)
        text = self._read_text(item)
        if not self._extras.isdisjoint(item):
            self.count_extras(item)
        return Message(text, speaker, details)

    def kept(self, record: Object) -> Kept:
        return tuple([as_text(get(record)) for get in self._kept])

    def count_extras(self, record: Object) -> None:
        """Count the fields of a message or a record that are not carried."""
        for key in sorted(self._extras.intersection(record)):
            if (value := unpack(record[key])) not in (None, "", [], {}):
                count = len(value) if isinstance(value, list) else 1
                self.source.report.leave_out(EXTRAS[key], count=count)

    def _known_role(self, value: object) -> str | None:
        if value is None:
            return None
        roles, name = self.layout.roles, str(value)
        return roles.get(name) or roles.get(name.strip().lower())

    def _check(self, speaker: str | None, time: int | None) -> None:
        if speaker is None and (self.layout.needs_speaker or self._joining is Joining.STREAM):
            names = " or ".join(map(repr, dict.fromkeys(self.layout.speaker + self.layout.role)))
            raise BadRecord(f"a message has no {names}", "Name it with --field speaker=PATH")
        if time is None and self._joining is Joining.STREAM:
            raise BadRecord("a message has no time, which --disentangle needs")

    def _read_time(self, item: Object) -> int | None:
        if (value := self._time(item)) is None:
            return None
        if self.layout.needs_true_times:
            return parse_time(value)
        return time_if_clear(value, self.source.report)

    def _read_ids(self, item: Object) -> tuple[str | None, str | None]:
        layout, own, parent = self.layout, self._id(item), self._parent(item)
        if own is None and parent is None and self._joining is not Joining.REPLIES:
            return None, None
        if not layout.parent:
            return name_of(own), None
        reply_to = layout.read_id(parent, layout.parent[0])
        if self._joining is Joining.REPLIES:
            return required_id(own, layout.id[0], layout.read_id), reply_to
        return layout.read_id(own, layout.id[0]), reply_to

    def _read_text(self, item: Object) -> str:
        text = text_of(self._text(item), item, self.layout.text, self.source)
        check_size(len(text))
        return (self.layout.mend(text) if self.layout.mend else text).strip()
