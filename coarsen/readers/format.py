"""How a format describes itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, TypeAlias

from coarsen.core.corpora import Corpus
from coarsen.core.messages import Messages, Row
from coarsen.readers.containers.csv_files import Wanted
from coarsen.readers.source import Container, Source

if TYPE_CHECKING:
    from coarsen.readers.head import Head
    from coarsen.readers.layout import Layout

Found: TypeAlias = Iterator[Messages | list[Row]]
"""What a format reads: batches, or lists of rows.

Where each record is a dialogue, a batch is finished, and a list is one dialogue. Elsewhere both
hold single messages, with the `group` or the ids by which they are joined.
"""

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
