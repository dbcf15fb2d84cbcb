"""A run of a channel's messages, as the arrays from which the features are worked out."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from coarsen.core.messages import Row
from coarsen.core.ragged import Ints, offsets_of, rows_of
from coarsen.joining.disentangling.events import AHEAD, REACH, Events, join_keys
from coarsen.joining.disentangling.overlap import Overlap
from coarsen.joining.disentangling.words import LINK, NAME, NOBODY, mark_names, split_words

RARE, ABSENT = 0, 1
"""The ids of a word outside the vocabulary, and of no word. The vocabulary's ids follow."""
OPENING_WORDS = 20
_STEM = 5


class Window:
    """Arrays with an entry for each message. `vocabulary` gives the common words' ids."""

    def __init__(self, messages: Sequence[Row], vocabulary: Mapping[str, int]) -> None:
        self.rows: Ints = np.arange(len(messages))
        self.minutes: Ints = np.array([message["minute"] for message in messages])
        authors = [message["author"] or "" for message in messages]
        speakers = _number_speakers([message["sender"] for message in messages], authors)
        words = [split_words(message["text"]) for message in messages]
        namings = np.array(mark_names(words, authors, speakers, vocabulary))
        self.speakers: Ints = np.array(speakers)
        self.named, self.also_named, self.is_name_guessed = namings.T.copy()
        self.is_action = np.array([bool(message.get("is_action")) for message in messages])
        self.is_command = np.array([_is_command(each) for each in words])
        self._read_words(words, vocabulary)
        self._follow_speakers()

    def _read_words(self, words: list[list[str]], vocabulary: Mapping[str, int]) -> None:
        self.lengths: Ints = np.array([len(each) for each in words])
        flat, offsets = list(chain.from_iterable(words)), offsets_of(self.lengths)
        numbers = {word: number for number, word in enumerate(dict.fromkeys(flat))}
        types = np.fromiter(map(numbers.__getitem__, flat), np.int64, len(flat))
        stems, rows = _number_stems(numbers)[types], rows_of(offsets)
        self.overlap = Overlap(stems[stems >= 0], rows[stems >= 0], len(words))
        ids = np.array([vocabulary.get(word, RARE) for word in numbers], np.int64)[types]
        self.has_question = np.bincount(rows[types == numbers.get("?")], minlength=len(words)) > 0
        ids, columns = np.append(ids, ABSENT), np.arange(OPENING_WORDS)
        places = np.where(columns < self.lengths[:, None], offsets[:-1, None] + columns, -1)
        self.opening: Ints = ids[places]
        self.last_word: Ints = ids[np.where(self.lengths > 0, offsets[1:] - 1, -1)]
        self.has_name_first = self.opening[:, 0] == vocabulary[NAME]

    def _follow_speakers(self) -> None:
        rows, speakers = self.rows, self.speakers
        named, twice = np.concatenate((self.named, self.also_named)), np.tile(rows, 2)
        self.shared_with_speaker = self.overlap.by_group(speakers)
        self.spoke = Events(speakers, rows)
        self.was_named = Events(named, twice)
        self.named_anyone = Events(np.where(self.named >= 0, speakers, NOBODY), rows)
        self.named_whom = Events(join_keys(np.tile(speakers, 2), named), twice)
        self.since_own, self.until_own = self.spoke.around(speakers, rows)
        self.own_before = self.spoke.count(speakers, np.zeros_like(rows), rows)
        self.since_named, self.until_named = self.was_named.around(speakers, rows)
        self.since_naming, self.until_naming = self.named_anyone.around(speakers, rows)
        # Whom the author named before and names next, and who named and next names the author.
        self.last_to = self.look_back(self.named, self.since_naming)
        self.next_to = self.look_ahead(self.named, self.until_naming)
        self.last_from = self.look_back(speakers, self.since_named)
        self.next_from = self.look_ahead(speakers, self.until_named)
        latest = np.where(self.since_naming < self.since_named, self.last_to, self.last_from)
        self.partners = np.where(self.named >= 0, self.named, latest)

    def look_back(self, values: Ints, distances: Ints, absent: int = NOBODY) -> Ints:
        """Return the value at each distance before its row, or `absent` if out of reach."""
        return np.where(distances <= REACH, values.take(self.rows - distances, mode="clip"), absent)

    def look_ahead(self, values: Ints, distances: Ints, absent: int = NOBODY) -> Ints:
        return np.where(distances <= AHEAD, values.take(self.rows + distances, mode="clip"), absent)


def _number_speakers(speakers: list[str | None], authors: list[str]) -> list[int]:
    """Return the number of each message's speaker.

    Who comes back under a nick that another speaker bore here is most likely that speaker.
    """
    by_speaker: dict[str | None, int] = {}
    by_author: dict[str, int] = {}
    numbers = []
    for speaker, author in zip(speakers, authors, strict=True):
        if speaker not in by_speaker:
            by_speaker[speaker] = (
                by_author.get(author, len(by_speaker)) if author else len(by_speaker)
            )
        by_author[author] = by_speaker[speaker]
        numbers.append(by_speaker[speaker])
    return numbers


def _number_stems(words: Iterable[str]) -> Ints:
    """Number the words by stem: one number for `mount` and `mounting`, -1 for a mark or letter."""
    stems = {NAME[:_STEM]: -1, LINK[:_STEM]: -1}
    numbers = [stems.setdefault(word[:_STEM], len(stems)) if word[1:] else -1 for word in words]
    return np.array(numbers, np.int64)


def _is_command(words: list[str]) -> bool:
    """Say whether the words are a call to a bot, such as `!help`."""
    return len(words) > 1 and words[0] in "!.?~$%" and words[1][0].isalpha()
