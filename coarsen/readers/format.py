"""How a format describes itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, TypeAlias

from coarsen.core.corpora import Corpus
from coarsen.core.dialogue import Message
from coarsen.readers.containers.csv_headers import Wanted
from coarsen.readers.source import Container, Source

if TYPE_CHECKING:
    from coarsen.readers.head import Head
    from coarsen.readers.layout import Layout

Entry: TypeAlias = tuple[str | None, Message]
"""A message that is still to be joined with others, after the id of its dialogue or channel."""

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
    REPLIES = auto()
    STREAM = auto()
    """By the disentangler."""
    LOGS = auto()
    """By the disentangler, whose stage reads the files itself."""


@dataclass(frozen=True)
class Format:
    read: Callable[[Source], Iterator[Any]]
    """Gives a `Dialogue` for each record or, if records are joined, an `Entry`."""
    recognizes: Callable[["Head"], bool] = lambda head: False
    corpus: Corpus | None = None
    """Its corpus, unless --corpus names another. None follows the other inputs."""
    joining: Joining = Joining.NONE
    can_be_cut: bool = False
    """Whether each line or row can be read without those before it."""
    containers: frozenset[Container] = TEXT
    is_text: bool = False
    """Whether it is recognized in a `.txt` file and on standard input too."""
    has_fields: bool = False
    """Whether its records have fields for --keep."""
    columns: Wanted = Wanted(())  # noqa: RUF009
    """Those that its tables must have, if it has no layout."""
    layout: "Layout | None" = None
    """Where it keeps each part of a message, if --field can change that."""
