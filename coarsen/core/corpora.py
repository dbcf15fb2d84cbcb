"""What sets the corpora apart: their markers, placeholders and schemes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from operator import ne

from coarsen.core.errors import CoarsenError

END_OF_UTTERANCE, END_OF_TURN = "__eou__", "__eot__"
END_OF_TWEET, END_OF_DIALOGUE = "</s>", "</d>"
SPEAKER_MARKERS = ("<first_speaker>", "<second_speaker>", "<third_speaker>", "<minor_speaker>")
UNKNOWN_WORD = "**unknown**"
MASKS = {
    "emails": "<email>",
    "ips": "<ip>",
    "phones": "<phone>",
    "secrets": "<secret>",
    "cards": "<card>",
    "addresses": "<address>",
    "accounts": "<account>",
    "names": "<name>",
}
"""The placeholder for each kind of `--mask`."""
PLACEHOLDER_PATTERN = rf"<({'|'.join(each[1:-1] for each in MASKS.values())})(?:_[0-9]+)?>"
"""Matches a placeholder, also with the number that `--pseudonyms` adds, as in `<name_1>`."""


@dataclass(frozen=True)
class Corpus:
    name: str
    markers: tuple[str, ...]
    placeholders: tuple[str, ...]
    schemes: tuple[str, ...]

    @property
    def marks_speakers(self) -> bool:
        """Twitter's markers name each speaker. The others' only end utterances and turns."""
        return END_OF_TWEET in self.markers

    def opening(self, speaker: int) -> tuple[str, ...]:
        """The markers that come before an utterance of this speaker."""
        if not self.marks_speakers:
            return ()
        return (SPEAKER_MARKERS[min(speaker, len(SPEAKER_MARKERS) - 1)],)

    def closing(self, *, ends_turn: bool, ends_dialogue: bool) -> tuple[str, ...]:
        """The markers that come after an utterance."""
        if not self.marks_speakers:
            return (END_OF_UTTERANCE, END_OF_TURN) if ends_turn else (END_OF_UTTERANCE,)
        return (END_OF_TWEET, END_OF_DIALOGUE) if ends_dialogue else (END_OF_TWEET,)

    def gaps(self, speakers: Sequence[int], turns: Sequence[int]) -> list[str]:
        """The markers before, between and after a dialogue's utterances, joined by spaces."""
        if not speakers:
            return [""]
        first, last = self.opening(speakers[0]), self.closing(ends_turn=True, ends_dialogue=True)
        inner = map(_inner_gap, repeat(self.name), map(ne, turns, turns[1:]), speakers[1:])
        return [" ".join(first), *inner, " ".join(last)]


UBUNTU = Corpus(
    name="ubuntu",
    markers=(END_OF_UTTERANCE, END_OF_TURN),
    placeholders=(UNKNOWN_WORD,),
    schemes=("noun", "activity-entity"),
)
TWITTER = Corpus(
    name="twitter",
    markers=(*SPEAKER_MARKERS, END_OF_TWEET, END_OF_DIALOGUE),
    placeholders=("<at>", "<url>", "<number>", "<heart>", "<cont>", UNKNOWN_WORD),
    schemes=("noun",),
)
CHAT = Corpus(
    name="chat",
    markers=UBUNTU.markers,
    placeholders=UBUNTU.placeholders,
    schemes=("noun", "keywords"),
)
CORPORA = {corpus.name: corpus for corpus in (UBUNTU, TWITTER, CHAT)}
_ALL_MARKERS = frozenset(UBUNTU.markers + TWITTER.markers)


@lru_cache(maxsize=1024)
def _inner_gap(name: str, ends_turn: bool, next_speaker: int) -> str:
    """The markers between two utterances in the corpus of this name."""
    corpus = CORPORA[name]
    closing = corpus.closing(ends_turn=ends_turn, ends_dialogue=False)
    return " ".join(closing + corpus.opening(next_speaker))


def corpus_named(name: str) -> Corpus:
    if name not in CORPORA:
        raise CoarsenError(f"There is no corpus {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name]


def escape(token: str) -> str:
    """Keep a message's token that spells a marker from being read back as one."""
    return "\\" + token if token in _ALL_MARKERS else token
