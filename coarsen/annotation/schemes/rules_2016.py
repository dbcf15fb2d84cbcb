"""Match as the MrRNN authors did in 2016, with the quirks that published scores depend on."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.coarse import (
    COMMAND,
    NO_ACTIVITY,
    NO_COMMAND,
    TENSE_TOKENS,
    Coarse,
    tense_masks,
)
from coarsen.annotation.tagging import TAG_IDS, TAGS, Tagger, Tags, tags_starting
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.corpora import UNKNOWN_WORD
from coarsen.core.ragged import Bools, split

_Match: TypeAlias = tuple[str, list[int]]
"""A coarse token, and the positions of the words that gave it."""

_STAND_IN = "something"
_STAND_INS = {UNKNOWN_WORD: _STAND_IN, "<url>": "somewhere", "<path>": "somewhere"}
_URL_SIGNS = re.compile(r"http|www\.|\.com|\.net|\.org|\.edu")
_ON_PRONOUN = re.compile(
    r"(i|you|he|she|it|we|they|that|there|here|what|who|where|how)?['’](m|s|re|ll|ve|d)"
    r"|i(m|ve|ll|d)|you(re|ve|ll|d)|they(re|ve|ll|d)|(it|he|she|that|there|here|what|who)s",
    re.IGNORECASE,
)
# The authors' script took some words for misspellings of listed forms, going by word vectors that
# are not among their files. These are the ones that recur in their published output.
_TAKEN_FOR = {
    **{"doing": "going", "gave": "give", "lose": "loose", "chose": "choose", "broke": "broken"},
    **{"cleared": "cleaned", "tryed": "tried", "tring": "trying", "sayin": "saying"},
    **{"runing": "running", "recomend": "recommend", "suported": "supported"},
    **{"formated": "formatted", "formating": "formatting"},
}
_IN_ENTITY, _IN_COMMAND = "entity", "command"


class _Reading(NamedTuple):
    """All that is known of an utterance before it is tagged."""

    entities: list[_Match]
    roles: list[str | None]
    """For each word, whether it is hidden as part of an entity or of a command."""


class Rules2016:
    def __init__(self, lexicon: Lexicon) -> None:
        self._entities = {form.replace(" ", "_"): name for form, name in lexicon.entities.items()}
        self._longest_entity = max(map(len, self._entities), default=0)
        self._activities = {
            _squeeze(form): f"{name.replace('-', '')}_activity"
            for form, name in lexicon.activities.items()
        }
        for slip, form in _TAKEN_FOR.items():
            if form in self._activities:
                self._activities.setdefault(slip, self._activities[form])
        self._sure_commands = lexicon.commands - lexicon.ambiguous_commands
        self._listed_commands = lexicon.commands | lexicon.ambiguous_commands
        self._cached_entity = lru_cache(maxsize=1 << 17)(self._name_entity)

    def tag(self, tokens: Tokens, tagger: Tagger) -> Tags:
        """Tag the tokens, with each run of entities or commands shown as one "something".

        The words of such a run share its tag.
        """
        seen: list[list[str]] = []
        is_new: list[bool] = []
        for words in tokens.lists():
            roles = self._read(words).roles
            opens = [role is None or role != before for before, role in pairwise([None, *roles])]
            shown = _put_stand_ins(words, roles)
            seen.append([word for word, is_seen in zip(shown, opens, strict=True) if is_seen])
            is_new += opens
        tags = tagger.tag(Tokens.from_lists(seen))[np.cumsum(is_new, dtype=np.int64) - 1]
        # The authors' tagger saw no verb in i'm or 's, so no tense; and no activity in "thanks".
        on_pronoun = tokens.table.column(_are_on_pronouns)[tokens.ids]
        tags[on_pronoun & tags_starting("VB", "MD")[tags]] = TAG_IDS["PRP"]
        tags[tokens.table.column(_are_thanks)[tokens.ids]] = TAG_IDS["UH"]
        return tags

    def extract(self, tokens: Tokens, tags: Tags) -> Coarse:
        tenses = tense_masks(tags, tokens.offsets).tolist()
        tag_lists = split([TAGS[tag] for tag in tags.tolist()], tokens.offsets)
        sequences = [
            self._make_sequence(words, word_tags, TENSE_TOKENS[tense])
            for words, word_tags, tense in zip(tokens.lists(), tag_lists, tenses, strict=True)
        ]
        return Coarse.from_lists(
            [list(sequence) for sequence in sequences],
            [list(sequence.values()) for sequence in sequences],
        )

    def _make_sequence(self, words: list[str], tags: list[str], tense: str) -> dict[str, list[int]]:
        entities, roles = self._read(words)
        activities = [
            (self._activities[form], positions)
            for form, positions in self._list_verb_forms(_put_stand_ins(words, roles), tags)
            if form in self._activities
        ]
        sequence: dict[str, list[int]] = {tense: []}
        for token, positions in (*(activities or [(NO_ACTIVITY, [])]), *entities):
            sequence.setdefault(token, positions)
        sequence[COMMAND if _IN_COMMAND in roles else NO_COMMAND] = []
        return sequence

    def _list_verb_forms(
        self, words: list[str], tags: list[str]
    ) -> Iterator[tuple[str, list[int]]]:
        """Yield the possible activities: single verbs first, then each with its next word."""
        verbs = [at for at, tag in enumerate(tags) if tag.startswith("VB")]
        for at in verbs:
            form = _squeeze(words[at])
            yield from (
                (part, [at]) for part in ([form] if form in self._activities else form.split("/"))
            )
        for at in verbs:
            if at + 1 < len(words):
                yield _squeeze(words[at] + words[at + 1]), [at, at + 1]
        if not verbs and words and tags[0].startswith("NN"):
            yield words[0], [0]

    def _read(self, words: list[str]) -> _Reading:
        entities: list[_Match] = []
        roles: list[str | None] = [None] * len(words)
        for at, word in enumerate(words):
            paired = self._name_entity(f"{word}_{words[at + 1]}") if at + 1 < len(words) else None
            if name := paired or self._cached_entity(word):
                positions = [at, at + 1] if paired else [at]
                entities.append((f"{name}_entity", positions))
                roles[at] = roles[positions[-1]] = _IN_ENTITY
        if not self._sure_commands.isdisjoint(words):
            self._mark_commands(words, roles)
        return _Reading(entities, roles)

    def _mark_commands(self, words: list[str], roles: list[str | None]) -> None:
        places = range(len(words))
        for order in (places, reversed(places)):
            beside_command = False
            for at in order:
                joins = beside_command and (words[at] in self._listed_commands or "-" in words[at])
                if roles[at] is None and (joins or words[at] in self._sure_commands):
                    roles[at] = _IN_COMMAND
                beside_command = roles[at] == _IN_COMMAND
        for at in places[1:-1]:
            if roles[at - 1 : at + 2] == [_IN_COMMAND, None, _IN_COMMAND]:
                roles[at] = _IN_COMMAND

    def _name_entity(self, text: str) -> str | None:
        if name := self._look_up_entity(text):
            return name
        if "." in text and _URL_SIGNS.search(text):
            return "<url>"
        if text.startswith("/") and "/" in text[1:]:
            return "<path>"
        # A head lacks the separator that ended it, so this goes three deep at most.
        if 4 <= len(head := _cut_at_separator(text)) < len(text):
            return self._name_entity(head)
        return self._name_without_digits(text) if text[-1:].isdigit() else None

    def _name_without_digits(self, text: str) -> str | None:
        """Drop final digits one by one until the lexicon lists what is left.

        Dropping them can change what the table says, but no other rule.
        """
        stem = len(text.rstrip(string.digits))
        longest = min(len(text) - 1, stem + self._longest_entity)
        names = (self._look_up_entity(text[:end]) for end in range(longest, max(stem, 3) - 1, -1))
        return next(filter(None, names), None)

    def _look_up_entity(self, text: str) -> str | None:
        name_of, lowered = self._entities.get, text.lower()
        return name_of(text) or name_of(lowered) or name_of(lowered.replace(".", ""))


def _cut_at_separator(text: str) -> str:
    """Return the part before the first separator, or all of the text."""
    if "-" in text:
        return text.partition("-")[0]
    if text.strip("/\\") != text:
        return text
    return text.partition("/" if "/" in text else "\\")[0]


def _squeeze(form: str) -> str:
    return form.lower().replace("-", "").replace("_", "").replace(" ", "")


def _put_stand_ins(words: list[str], roles: list[str | None]) -> list[str]:
    return [
        _STAND_IN if role else _STAND_INS.get(word, word)
        for word, role in zip(words, roles, strict=True)
    ]


def _are_on_pronouns(words: list[str]) -> Bools:
    return np.array([_ON_PRONOUN.fullmatch(word) is not None for word in words], dtype=bool)


def _are_thanks(words: list[str]) -> Bools:
    return np.array([word.lower() == "thanks" for word in words], dtype=bool)
