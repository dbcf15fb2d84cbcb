"""How a format describes itself: how it is read and recognized, and which files are its own."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from coarsen.core.corpora import Corpus
from coarsen.core.messages import Messages, Row
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.readers.containers.csv_files import Wanted
from coarsen.readers.containers.json_files import Object
from coarsen.readers.source import Container, Source

if TYPE_CHECKING:
    from coarsen.readers.head import Head
    from coarsen.readers.layout import Layout

Found: TypeAlias = Iterator[Messages | list[Row]]
"""What a format reads: batches, or lists of rows.

Where each record is a dialogue, a batch is finished, and a list is one dialogue. Elsewhere both
hold single messages, with the `group` or the ids by which they are joined.
"""
FindFile: TypeAlias = Callable[[InputFile, str], InputFile | None]
"""Finds a file by its path from another's folder, such as `../users.json`."""

TEXT = frozenset({Container.TEXT, Container.JSON_LINES, Container.JSON, Container.BLANK})
JSON = frozenset({Container.JSON_LINES, Container.JSON, Container.BLANK})
ANY = frozenset(Container)


class Joining(Enum):
    """How records become dialogues. The run's files of each kind are joined in this order."""

    NONE = auto()
    """Each record is a dialogue."""
    IN_FILE = auto()
    """By the dialogue's id, within one file and in its order."""
    DIALOGUES = auto()
    """By the dialogue's id, across files and in order of time."""
    CHATS = auto()
    """By the id of a private or small chat, in order of time, and cut at long silences."""
    REPLIES = auto()
    STREAM = auto()
    """By the disentangler."""
    LOGS = auto()
    """By the disentangler, from the files of each channel's consecutive days."""


class Companions(NamedTuple):
    """The files that only come with some data. Each is a pattern for paths below one folder."""

    data: str
    """Here `.+` stays within one step of the path."""
    others: str = ".*"
    sign: str = ""
    """A file that must be there too, where the data's own name says too little."""


@dataclass(frozen=True)
class Format:
    read: Callable[[Source], Found]
    recognizes: Callable[["Head"], bool] = lambda head: False
    corpus: Corpus | None = None
    """Its corpus, unless --corpus names another. None follows the other inputs."""
    joining: Joining = Joining.NONE
    can_be_cut: bool = False
    """Whether each record can be read without those before it."""
    containers: frozenset[Container] = TEXT
    is_text: bool = False
    """Whether it is recognized in a `.txt` file and on standard input too."""
    has_fields: bool = False
    """Whether its records have fields for --keep."""
    columns: Wanted = Wanted(())  # noqa: RUF009
    """Those that its tables must have, if it has no layout."""
    layout: "Layout | None" = None
    """Where it keeps each part of a message, if --field can change that."""
    items: Callable[[Source], Iterable[Object]] | None = None
    """Gives the objects whose fields --keep names, if they are not the file's records."""
    suffixes: tuple[str, ...] = ()
    """Its own endings. In a folder, such a file is data only if the format recognizes it."""
    names: str = ""
    """A pattern for the names of its files that have no data's ending."""
    companions: tuple[Companions, ...] = ()
    look_around: Callable[[list[InputFile], FindFile, Settings], list[Any]] | None = None
    """Gives a `Source.context` for each of the run's files of this format."""
    named_steps: int = 0
    """How many last steps of a path are named for a channel, and so never for a split."""

    @property
    def has_channels(self) -> bool:
        return self.joining in (Joining.CHATS, Joining.STREAM, Joining.LOGS)
