"""A dialogue as the readers hand it on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from coarsen.core.corpora import Corpus


class Dialogue(NamedTuple):
    """`texts`, `speakers` and `turns` hold one entry an utterance.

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
    """The id of the thread's first tweet, in the reply-linked forms."""
    gaps: list[str] | None = None
    """For line input, the markers before, between and after the utterances, as they stood."""

    def as_line(self, bodies: Sequence[str], corpus: Corpus) -> str:
        """The corpus's text form, with `bodies` in the place of the utterances."""
        parts = [""] * (2 * len(self.texts) + 1)
        parts[::2] = self.gaps or corpus.gaps(self.speakers, self.turns)
        parts[1::2] = bodies
        return " ".join(filter(None, parts))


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
