"""Find all that is to be masked in the texts of a batch.

1. Each text is read without its disguises, and also as it was written.
2. Values are found by their form, by the name of their field and by the question that they answer.
3. Many show what they are in only one of their places, such as a phone number after "call". So
   what was found anywhere in a dialogue is then looked for everywhere in it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count

from coarsen.cleaning.masking import (
    accounts,
    addresses,
    cards,
    context,
    disguises,
    emails,
    handles,
    ips,
    phones,
    secrets,
)
from coarsen.cleaning.masking.json_cells import ID, KEY
from coarsen.cleaning.masking.literals import find_literals
from coarsen.cleaning.masking.names import Names, Needs, Unmasked, sift_people
from coarsen.cleaning.masking.people import find_people
from coarsen.cleaning.masking.spans import Found, Sieve, Span, merge_overlaps
from coarsen.cleaning.masking.words import fold, is_any_word, squash

NAMES = "names"
FINDERS = {
    "emails": emails.FINDERS,
    "cards": cards.FINDERS,
    "phones": phones.FINDERS,
    "ips": ips.FINDERS,
    "accounts": accounts.FINDERS,
    "secrets": secrets.FINDERS,
    "addresses": addresses.FINDERS,
    NAMES: (*handles.FINDERS, context.NAME_FINDER),
}
"""Of two kinds that find the very same stretch, the earlier names it."""
_MOST_ANSWERS = 4
_PHONES_OWN_DIGITS = 9
"""This many at its end are the same with and without a country code."""
_LONGEST_REPEATED, _SHORTEST_REPEATED_SECRET = 200, 7
_OPENING_WORD = re.compile(r"[A-Za-z]\w{3,30}+(?=[:,;]? )")
_GREETED = re.compile(r"(@\w+) +(?:Hi|Hello|Hey|Dear)(?: there)?,? ")
"""Whoever is greeted next is the owner of this handle."""
_NUMBER_GOES_ON = re.compile(r"(?<=\d)[.,]?\d")


@dataclass
class Texts:
    """The strings of a batch: its messages, its other cells, and the values inside JSON."""

    speakers: Sequence[int]
    """Who wrote each of the first texts, which are the messages in their order."""
    texts: list[str] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    """The dialogue of each."""
    labels: list[str | None] = field(default_factory=list)
    """The name of each one's column or JSON key. A message has none."""

    def add(self, text: str, owner: int, label: str | None) -> int:
        self.texts.append(text)
        self.owners.append(owner)
        self.labels.append(label)
        return len(self.texts) - 1


class Search:
    def __init__(
        self, given: Texts, kinds: Collection[str], unmasked: Unmasked, names: Mapping[int, Names]
    ) -> None:
        """`names` has each dialogue's participants, and gains the people who are found."""
        self._kinds, self._unmasked, self._names = kinds, unmasked, names
        self._given = given
        self._all = Texts(given.speakers, [*given.texts], [*given.owners], [*given.labels])
        self._disguised: dict[int, tuple[disguises.Reading, int]] = {}
        """By a text's number: how it reads, and the number of its copy as written."""
        for number in Sieve(given.texts).find(disguises.SIGN):
            text = given.texts[number]
            if (reading := disguises.read_plainly(text)).text != text:
                self._all.texts[number] = reading.text
                # In `C:\Users\nancy`, only the text as written shows the name.
                copy = self._all.add(text, given.owners[number], given.labels[number])
                self._disguised[number] = reading, copy
        self._found: dict[int, list[Found]] = defaultdict(list)
        self._values: dict[int, dict[str, tuple[str, str]]] = defaultdict(dict)
        """By dialogue and folded spelling: the kind and identity of each value that is no name."""

    def run(self) -> dict[int, list[Found]]:
        """Return the places to mask, in order and apart, by the number of their text."""
        self._find_by_form()
        self._find_by_label()
        self._find_answers()
        if NAMES in self._kinds:
            self._find_misspelt()
            self._find_people()
        self._find_known()

        found = {
            number: self._tidy(number) if len(own) > 1 or self._unmasked else own
            for number, own in self._found.items()
        }
        for number, (reading, copy) in self._disguised.items():
            plain = list(map(reading.as_written, found.get(number, ())))
            covered = {place for start, end, *_ in plain for place in range(start, end)}
            more = [f for f in found.pop(copy, ()) if covered.isdisjoint(range(f.start, f.end))]
            found[number] = merge_overlaps(plain + more)
        return {number: each for number, each in found.items() if each}

    def _find_by_form(self) -> None:
        texts, labels = self._all.texts, self._all.labels
        searched = {
            number: text
            for number, text, label in zip(count(), texts, labels)
            if label != ID or "@" in text or "+" in text
        }
        distinct = list(dict.fromkeys(searched.values()))
        sieve, found = Sieve(distinct), defaultdict(list)
        for kind in filter(self._kinds.__contains__, FINDERS):
            for signs, find in FINDERS[kind]:
                for row in sieve.find(*signs):
                    if spans := list(find(distinct[row])):
                        found[distinct[row]].append((kind, spans))
        for number, text in searched.items():
            for kind, spans in found.get(text, ()):
                self._note(number, kind, spans)

    def _find_by_label(self) -> None:
        for number, label in enumerate(self._given.labels):
            if label is not None and label not in (ID, KEY):
                text = self._all.texts[number]
                for kind in context.find_in_field(label, text):
                    self._note(number, kind, [(0, len(text))])

    def _find_answers(self) -> None:
        """Search the others' messages after each question, until its asker speaks again."""
        texts, owners, speakers = self._all.texts, self._all.owners, self._all.speakers
        sieve = Sieve(texts[: len(speakers)])
        read_questions = cache(context.read_questions)
        for question in sieve.find(context.QUESTION_SIGN):
            answers: list[int] = []
            for row in range(question + 1, min(question + 1 + _MOST_ANSWERS, len(speakers))):
                is_asker = speakers[row] == speakers[question]
                if owners[row] != owners[question] or (is_asker and answers):
                    break
                answers += [row] * (not is_asker)
            for asked in read_questions(texts[question]) if answers else ():
                for row in answers:
                    self._note(row, asked.kind, asked.find(context.read_reply(texts[row])))
        for row in sieve.find(phones.LONE_SIGN):
            self._note(row, "phones", phones.find_lone_phone(texts[row]))

    def _find_people(self) -> None:
        prose = {
            number: text
            for number, label in enumerate(self._given.labels)
            if (text := self._all.texts[number])
            and (label is None or (label not in (KEY, ID) and context.may_name_people(label, text)))
        }
        sift = cache(lambda text, *spans: list(sift_people(text, spans, self._unmasked)))
        found = find_people(list(prose.values()), [self._all.owners[n] for n in prose])
        people = [
            (number, *span)
            for number, spans in zip(prose, found, strict=True)
            if spans
            for span in sift(prose[number], *spans)
        ]
        # Full names go first, so that a first name is taken for the same person's.
        for number, start, end in sorted(people, key=lambda each: each[1] - each[2]):
            name, owner = prose[number][start:end], self._all.owners[number]
            if fold(name) in self._values.get(owner, ()) or self._is_covered(number, start, end):
                continue
            if greeted := _GREETED.fullmatch(prose[number], 0, start):
                names = self._names[owner]
                names.add(name, person=names.add(greeted[1]))
            self._note(number, NAMES, [(start, end)])

    def _find_misspelt(self) -> None:
        """Find the word that opens a message and is nearly a participant's name."""
        texts, owners = self._all.texts, self._all.owners
        for row in range(len(self._all.speakers)):
            word = owners[row] in self._names and _OPENING_WORD.match(texts[row])
            if word and (person := self._names[owners[row]].guess(fold(word[0]))):
                self._found[row].append(Found(*word.span(), NAMES, person))

    def _is_covered(self, number: int, start: int, end: int) -> bool:
        # A text seldom has more, and looking at all of them would take quadratic time.
        return any(f[0] <= start and end <= f[1] for f in self._found.get(number, ())[:20])

    def _note(self, number: int, kind: str, spans: Iterable[Span]) -> None:
        """Keep these places of a text, and learn their values for the rest of its dialogue."""
        text, owner = self._all.texts[number], self._all.owners[number]
        for start, end in spans if kind in self._kinds else ():
            if (value := text[start:end]) in self._unmasked:
                continue
            if kind == NAMES and end - start <= 3 and value.isupper():
                identity = value  # Staff's initials spell other things too.
            elif kind == NAMES:
                identity = self._names[owner].add(value)
            else:
                identity = _identify(kind, value)
                for spelling in _list_spellings(kind, value):
                    self._values[owner].setdefault(spelling, (kind, identity))
            self._found[number].append(Found(start, end, kind, identity))

    def _find_known(self) -> None:
        texts, owners, labels = self._all.texts, self._all.owners, self._all.labels
        known: dict[int, Collection[str]] = {n: each.spellings for n, each in self._names.items()}
        known |= {owner: {*known.get(owner, ()), *own} for owner, own in self._values.items()}
        # Most of a tweet's names are its handles, which are found already.
        settled = [
            (number, each[0] + 1)
            for number, own in self._found.items()
            for each in own
            if texts[number][each[0]] == "@"
        ]
        for number, start, end, spelling in find_literals(texts, owners, known, settled):
            owner, text = owners[number], texts[number]
            if value := self._values.get(owner, {}).get(spelling):
                if not _NUMBER_GOES_ON.match(text, end):
                    self._found[number].append(Found(start, end, *value))
                continue
            _, needs, person = self._names[owner].spellings[spelling]
            may_be_meant = needs is Needs.NOTHING or labels[number] not in (KEY, ID)
            if may_be_meant and (span := self._names[owner].locate(spelling, text, start, end)):
                self._found[number].append(Found(*span, NAMES, person))

    def _tidy(self, number: int) -> list[Found]:
        """Take out what is to stay, merge what overlaps, and join the parts of one name."""
        text, found = self._all.texts[number], self._found[number]
        if staying := self._unmasked.find(text):
            found = [f for f in found if f.kind != NAMES or not {f.start, f.end - 1} <= staying]
        return list(_join_parts(text, merge_overlaps(found))) if len(found) > 1 else found


def _join_parts(text: str, found: list[Found]) -> Iterator[Found]:
    """Make one place of `Verhoef Odile`, but leave two for `@odile Odile`."""
    last = found[0]
    for each in found[1:]:
        if text[last.start] != "@" and _are_parts(text, last, each):
            last = last._replace(end=each.end)
        else:
            yield last
            last = each
    yield last


def _are_parts(text: str, left: Found, right: Found) -> bool:
    first, second = text[left.start : left.end], text[right.start : right.end]
    is_one_person = left.kind == NAMES and left[2:] == right[2:] and fold(first) != fold(second)
    return is_one_person and "@" not in first + second and text[left.end : right.start] in " _.-"


def _identify(kind: str, value: str) -> str:
    if kind == "phones":
        return squash(re.split(r"(?i)e?x", value)[0])[-_PHONES_OWN_DIGITS:]
    if kind in ("emails", "ips"):
        return fold(value).replace("%40", "@")
    return value if kind == "secrets" else squash(value)


def _list_spellings(kind: str, value: str) -> list[str]:
    """Return the spellings to look for in the rest of a dialogue: none that a word or count has."""
    folded = fold(value)
    is_short = kind == "secrets" and len(value) < _SHORTEST_REPEATED_SECRET
    if is_short or len(value) > _LONGEST_REPEATED or is_any_word(folded):
        return []
    if kind == "addresses":
        street = re.split(r"[,\n]", folded)[0]
        return [folded, street] if street[0].isdigit() and " " in street else [folded]
    is_a_number = kind in ("phones", "cards", "accounts") and any(map(str.isdigit, value))
    return [folded, squash(value)] if is_a_number else [folded]
