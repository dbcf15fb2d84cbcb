"""A layout says where a record keeps each part of a message. `--field` makes or changes one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import pyarrow as pa

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT, ROLES, SYSTEM, TOOL, USER
from coarsen.core.settings import Settings
from coarsen.core.terminal import nearest, quoted
from coarsen.readers.chats import CALL_ROLES, KEYS, MEDIA, REASONING, RECORD_MARKS, TOOLS
from coarsen.readers.containers.csv_files import Names, Wanted
from coarsen.readers.fields import as_text, columns_of
from coarsen.readers.format import Joining
from coarsen.readers.ids import IdReader, any_id, nick

FIELDS = (
    "text",
    "speaker",
    "role",
    "time",
    "id",
    "parent",
    "dialogue",
    "messages",
    "prompt",
    "reply",
)
ROLE_NAMES = {
    **{role: role for role in ROLES},
    **dict.fromkeys(("human", "prompter", "customer", "client", "end-user", "end_user"), USER),
    **dict.fromkeys(("contact", "lead", "visitor"), USER),
    **dict.fromkeys(("admin", "teammate", "chatbot", *CALL_ROLES), ASSISTANT),
    **dict.fromkeys(("gpt", "chatgpt", "bard", "bing", "ai", "bot", "model", "agent"), ASSISTANT),
    **dict.fromkeys(("function", "observation", "ipython", "tool_response"), TOOL),
    **dict.fromkeys(("environment", "tool_result", "tool_output", "function_response"), TOOL),
    "developer": SYSTEM,
}
CHOSEN = ("chosen", "chosen_response", "preferred_output")
REJECTED = ("rejected", "rejected_response", "rejected_messages", "non_preferred_output")
SIDES = CHOSEN + REJECTED
REPLY = ("completion", "response", "answer", "output")
TEMPLATE_SETTINGS = "chat_template_kwargs"
_BESIDE_A_CHAT = (*TOOLS, *RECORD_MARKS, *SIDES, *MEDIA, *REASONING, "history", TEMPLATE_SETTINGS)
_WHOLE_FLOAT = re.compile(r"([0-9]+)\.0")


def name_of(value: object, path: str = "") -> str | None:
    """Return an author as given, but for the `.0` that pandas adds to a number."""
    if value is None:
        return None
    text = as_text(value) or ""
    return (
        match[1]
        if text.endswith(".0") and (match := _WHOLE_FLOAT.fullmatch(text))
        else text or None
    )


@dataclass(frozen=True)
class Layout:
    """Where a record keeps each part. Of a part's paths, the first that is not null counts."""

    text: Names = ("text",)
    speaker: Names = ()
    """What tells speakers apart. Without it the role does, and without that two alternate."""
    role: Names = ()
    time: Names = ()
    id: Names = ()
    parent: Names = ()
    dialogue: Names = ()
    messages: Names = ()
    """The list of a record that is a whole dialogue. The other paths then start in its items."""
    prompt: tuple[Names, ...] = ()
    """The parts of the prompt of a record that is one exchange. A blank line joins them."""
    reply: Names = ()
    author: Names | None = None
    """The name to store, where it is not the speaker."""
    system: Names = ()
    """A system prompt beside the list."""
    folder: Names = ()
    """With it, a dialogue's id holds only in its folder and file, and rows keep their order."""
    roles: Mapping[str, str] = field(default_factory=lambda: ROLE_NAMES)
    identify: IdReader = name_of
    """From the speaker's value and path to what is compared."""
    read_id: IdReader = any_id
    mend: Callable[[pa.Array], pa.Array] | None = None
    """Undoes what the exporter did to the texts."""
    is_chat: bool = False
    """Whether it is for training a model: its texts stay exact, and calls and weights are read."""
    is_tree: bool = False
    """Whether a message may hold its answers, in `replies`."""
    needs_speaker: bool = False
    needs_true_times: bool = True
    """If not, a time that cannot be read is counted and stored as null."""
    given: frozenset[str] = frozenset()
    """The parts that --field has named."""

    @property
    def holds_dialogues(self) -> bool:
        """Whether a record is a whole dialogue, and not one message."""
        return bool(self.messages or self.prompt)

    def joining(self, options: Settings) -> Joining:
        if options.disentangle:
            return Joining.STREAM
        if self.holds_dialogues:
            return Joining.NONE
        if self.parent and ("parent" in self.given or "dialogue" not in self.given):
            return Joining.REPLIES
        if self.dialogue:
            return Joining.IN_FILE if self.folder else Joining.DIALOGUES
        return Joining.NONE

    def wanted(self, options: Settings) -> Wanted:
        """Return the columns of a table that are read."""
        kept = [path for _, path in options.kept]
        if self.holds_dialogues:
            parts = [self.messages] if self.messages else [*self.prompt[:1], self.reply]
            if not (self.messages or self.given):  # Ranked replies may stand for either.
                parts = [(*paths, *CHOSEN) for paths in parts]
            others = [*self.system, *chain(*self.prompt), *_BESIDE_A_CHAT, *kept]
            others += REPLY if self.messages and self.is_chat else ()
            return Wanted(tuple(map(columns_of, parts)), columns_of(others))
        named = [getattr(self, part) for part in FIELDS if part in self.given - {"text"}]
        needed = [paths for paths in (self.id, self.parent, self.folder, self.dialogue) if paths]
        optional = [*kept, *self.speaker, *self.role, *self.time, *(self.author or ())]
        optional += [*KEYS, "replies"] * self.is_chat
        groups = dict.fromkeys(map(columns_of, [*needed, *named, self.text]))
        return Wanted(tuple(groups), columns_of(optional))

    def steered(self, options: Settings) -> "Layout":
        """Return this layout with the paths that --field gives, and the roles that --role gives."""
        named = named_fields(options)
        paths: dict[str, Any] = {part: (path,) for part, path in named.items()}
        prompt = tuple(paths.pop(part) for part in named if part.startswith("prompt"))
        roles = {**self.roles, **named_roles(options)}
        layout = replace(self, given=frozenset(named), roles=roles, **paths)
        if prompt:
            reply = layout.reply or (*REPLY, "chosen")
            layout = replace(EXCHANGE, given=layout.given, roles=roles, prompt=prompt, reply=reply)
        if "speaker" in named:
            layout = replace(layout, author=None)
        if "time" in named:
            layout = replace(layout, needs_true_times=True)
        if "dialogue" in named:
            layout = replace(layout, folder=())
        return layout

    def check(self, options: Settings) -> None:
        if self.parent and not self.id:
            raise CoarsenError("--field parent needs the ids that it names. Add --field id=PATH.")
        if options.disentangle and not (self.time and self.speaker):
            raise CoarsenError(
                "--disentangle needs each message's speaker and time. "
                "Name them with --field speaker=PATH --field time=PATH."
            )


EXCHANGE = Layout(
    text=("content", "value", "text"),
    role=("role", "from"),
    author=("name",),
    system=("system", "system_prompt"),
    is_chat=True,
    needs_speaker=True,
)
"""What all records of one prompt and its reply have in common. Either may be a list of messages."""


def named_roles(options: Settings) -> dict[str, str]:
    """Return what --role says of each of the input's roles."""
    roles = {}
    for entry in options.role:
        name, _, role = (nick(half).rstrip(".") for half in entry.rpartition("="))
        if not name or role not in ROLES:
            raise CoarsenError(
                f"--role is {quoted(entry)}. Write NAME=ROLE, with one of: {', '.join(ROLES)}."
            )
        roles[name] = role
    return roles


def named_fields(options: Settings) -> dict[str, str]:
    """Return the path of each part that --field names."""
    named: dict[str, str] = {}
    for entry in options.field:
        part, _, path = (half.strip() for half in entry.partition("="))
        if not path:
            raise CoarsenError(f"--field is {quoted(entry)}. Write ROLE=PATH, as in text=body.")
        if part not in FIELDS:
            raise CoarsenError(
                f"--field has no role {quoted(part)}. Did you mean {nearest(part, FIELDS)}? "
                f"Write ROLE=PATH, with one of: {', '.join(FIELDS)}."
            )
        if part == "prompt" and part in named:
            part = f"prompt {len(named)}"
        if named.setdefault(part, path) != path:
            raise CoarsenError(f"--field gives {part} twice. Give it once.")
    if "reply" in named and "prompt" not in named:
        raise CoarsenError("--field reply needs what it answers. Add --field prompt=PATH.")
    # `turns.text` and `turns[].text` are `text` in the items of `turns`.
    inside = re.compile(rf"\A{re.escape(named.get('messages', 'messages'))}(?:\[\])?\.")
    return {
        part: path if part == "messages" else inside.sub("", path) for part, path in named.items()
    }
