"""A layout says where a record keeps each part of a message. `--field` makes or changes one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT, ROLES, SYSTEM, TOOL, USER
from coarsen.core.settings import Settings
from coarsen.core.terminal import nearest, quoted
from coarsen.readers.containers.csv_files import Names, Wanted
from coarsen.readers.fields import as_text, columns_of
from coarsen.readers.format import Joining
from coarsen.readers.ids import IdReader, any_id

FIELDS = ("text", "speaker", "role", "time", "id", "parent", "dialogue", "messages")
ROLE_NAMES = {
    **{role: role for role in ROLES},
    **dict.fromkeys(("human", "prompter", "customer", "client"), USER),
    **dict.fromkeys(("gpt", "chatgpt", "bard", "bing", "ai", "bot", "model", "agent"), ASSISTANT),
    **dict.fromkeys(("function", "observation", "ipython"), TOOL),
    "developer": SYSTEM,
}
_WHOLE_FLOAT = re.compile(r"([0-9]+)\.0")


def name_of(value: object, path: str = "") -> str | None:
    """An author as given, but for the `.0` that pandas adds to a number."""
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
    """Each part has a list of paths, of which the first that is not null counts."""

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
    needs_speaker: bool = False
    needs_true_times: bool = True
    """If not, a time that cannot be read is counted and stored as null."""
    given: frozenset[str] = frozenset()
    """The parts that --field has named."""

    def joining(self, options: Settings) -> Joining:
        if options.disentangle:
            return Joining.STREAM
        if self.messages:
            return Joining.NONE
        if self.parent and ("parent" in self.given or "dialogue" not in self.given):
            return Joining.REPLIES
        if self.dialogue:
            return Joining.IN_FILE if self.folder else Joining.DIALOGUES
        return Joining.NONE

    def wanted(self, options: Settings) -> Wanted:
        """The columns of a table that are read."""
        kept = [path for _, path in options.kept]
        if self.messages:
            return Wanted((columns_of(self.messages),), columns_of([*self.system, *kept]))
        named = [getattr(self, part) for part in FIELDS if part in self.given - {"text"}]
        needed = [paths for paths in (self.id, self.parent, self.folder, self.dialogue) if paths]
        parts = (self.speaker, self.role, self.time, self.author or ())
        optional = [*kept, *(path for paths in parts for path in paths)]
        groups = dict.fromkeys(map(columns_of, [*needed, *named, self.text]))
        return Wanted(tuple(groups), columns_of(optional))

    def steered(self, options: Settings) -> "Layout":
        """With the paths that --field gives."""
        named = named_fields(options)
        paths: dict[str, Any] = {part: (path,) for part, path in named.items()}
        layout = replace(self, given=frozenset(named), **paths)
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


def named_fields(options: Settings) -> dict[str, str]:
    """The path of each part that --field names."""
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
        if named.setdefault(part, path) != path:
            raise CoarsenError(f"--field gives {part} twice. Give it once.")
    # `turns.text` and `turns[].text` are `text` in the items of `turns`.
    inside = re.compile(rf"\A{re.escape(named.get('messages', 'messages'))}(?:\[\])?\.")
    return {
        part: path if part == "messages" else inside.sub("", path) for part, path in named.items()
    }
