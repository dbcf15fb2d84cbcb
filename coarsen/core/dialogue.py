"""A dialogue as the readers hand it on."""

import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

ROLES = USER, ASSISTANT, SYSTEM, TOOL = ("user", "assistant", "system", "tool")

_AFTER_ADDRESSEE = re.compile(r"\s*[:,;>]*\s*")


class Details(NamedTuple):
    """What the input says of one utterance besides its text. None is where it does not say."""

    author: str | None = None
    role: str | None = None
    """One of ROLES."""
    time: int | None = None
    """Microseconds since 1970, in UTC."""
    message_id: str | None = None
    reply_to: str | None = None
    addressee: str | None = None
    """The nickname with which the text opens, spelt as it is there."""
    kept: tuple[str | None, ...] = ()
    """The fields of `--keep` as text, in its order. Empty if the format has no such fields."""
    record: int | None = None
    """Its own line or row, where a record is one message."""
    source: str | None = None
    """The file of that record, if it is not the dialogue's."""
    mentions: tuple[str, ...] = ()
    """The nicknames of the channel that the text holds. No data set stores them."""


class Message(NamedTuple):
    """One message of a stream that is still to be cut into dialogues."""

    text: str
    speaker: str | None
    """What tells one speaker from another. It may differ from `details.author`, as in case."""
    details: Details
    """With its `source` and `record`."""


class Dialogue(NamedTuple):
    """`texts`, `speakers`, `turns` and `details` hold one entry an utterance.

    Speakers and turns count from 0, speakers by first appearance. A dialogue with no utterance
    holds the place of a blank or skipped line, so that output line N belongs to input line N.
    """

    texts: list[str]
    speakers: list[int]
    turns: list[int]
    source: str
    """The input file's name, without its folder."""
    record: int
    """The line or row of that file where the dialogue starts, from 1."""
    root: str | None = None
    """The id of the thread's first message, in the reply-linked forms."""
    gaps: list[str] | None = None
    """For line input, the markers before, between and after the utterances, as they stood."""
    details: list[Details] | None = None
    is_counted: bool = False
    """Whether it is a placeholder for a record that the report counts as left out."""

    @classmethod
    def placeholder(cls, source: str, record: int) -> "Dialogue":
        return cls([], [], [], source, record, is_counted=True)

    @property
    def bodies(self) -> list[str]:
        """The texts that are tokenized: each without its leading addressee."""
        if self.details is None:
            return self.texts
        return [
            without_addressee(text, details.addressee)
            for text, details in zip(self.texts, self.details, strict=True)
        ]


def without_addressee(text: str, addressee: str | None) -> str:
    """`try this` for `ann: try this` or `@ann, try this`."""
    if not addressee:
        return text
    rest = text if text.startswith(addressee) else text.removeprefix("@")
    if not rest.startswith(addressee):
        return text
    return _AFTER_ADDRESSEE.sub("", rest[len(addressee) :], count=1)


def speakers_and_turns(authors: Iterable[Hashable]) -> tuple[list[int], list[int]]:
    """Speakers are numbered by first appearance, and a turn is a run of one speaker."""
    numbers: dict[Hashable, int] = {}
    speakers = [numbers.setdefault(author, len(numbers)) for author in authors]
    changes = (before != after for before, after in pairwise(speakers))
    return speakers, list(accumulate(changes, initial=0)) if speakers else []


def batched(dialogues: Iterable[Dialogue], characters: int) -> Iterator[list[Dialogue]]:
    """Runs of whole dialogues, each closed when it holds about this much text."""
    batch: list[Dialogue] = []
    size = 0
    for dialogue in dialogues:
        batch.append(dialogue)
        # Empty utterances and blank lines take memory too.
        size += sum(map(len, dialogue.texts)) + 8 * len(dialogue.texts) + 32
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
