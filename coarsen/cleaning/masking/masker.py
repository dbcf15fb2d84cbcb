"""The stage that masks a batch of dialogues: their texts, and all else that reaches a data set.

What a column holds, by `COLUMNS`, decides how it is treated.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, compress, count, repeat
from operator import attrgetter, itemgetter
from typing import TypeAlias

import pyarrow as pa

from coarsen.cleaning.masking.json_cells import ID, Leaf, close_json, flatten, open_json
from coarsen.cleaning.masking.kinds import kinds_in
from coarsen.cleaning.masking.names import PLACEHOLDER, Names, Unmasked
from coarsen.cleaning.masking.quotes import find_in_message
from coarsen.cleaning.masking.search import NAMES, Search, Texts
from coarsen.cleaning.masking.sources import mask_sources
from coarsen.cleaning.masking.spans import Found, Sieve, merge_overlaps
from coarsen.core.corpora import MASKS, PLACEHOLDER_PATTERN
from coarsen.core.messages import KEPT, Column, Holds, Messages, column_named, without_addressee
from coarsen.core.report import Report
from coarsen.core.settings import Settings

Cleaner: TypeAlias = Callable[[Messages, Report], Messages]
_MAY_BE_JSON = r"^\s*[\[{]"


def mask_message(text: str, settings: Settings) -> str:
    """Return an error or a line of the report without the masked values that it quotes."""
    asked = (settings.mask or "").lower()
    # This may be the very message that refuses an unknown kind.
    kinds = [kind for kind in MASKS if kind in asked or "all" in asked]
    searchable = text.encode(errors="replace").decode()  # A file's name may not be UTF-8.
    found = find_in_message(searchable, kinds, settings) if kinds else []
    return Placeholders(False).put(text, found)


class Placeholders:
    """Gives one dialogue's placeholders. Pseudonyms count by kind, in order of first appearance."""

    def __init__(self, are_numbered: bool) -> None:
        self._are_numbered = are_numbered
        self._given: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()
        self.taken: set[str] = set()
        """Those that the input holds already, as a masked data set does."""

    def choose(self, kind: str, identity: str) -> str:
        if not self._are_numbered:
            return MASKS[kind]
        while (kind, identity) not in self._given:
            self._counts[kind] += 1
            if (placeholder := f"{MASKS[kind][:-1]}_{self._counts[kind]}>") not in self.taken:
                self._given[kind, identity] = placeholder
        return self._given[kind, identity]

    def put(self, text: str, found: Sequence[Found]) -> str:
        parts: list[str] = []
        done, is_plain = 0, not self._are_numbered
        for start, end, kind, identity in found:
            parts += text[done:start], MASKS[kind] if is_plain else self.choose(kind, identity)
            done = end
        return "".join(parts) + text[done:]


class Masker:
    def __init__(self, settings: Settings, remove_bots: Cleaner | None = None) -> None:
        """Bots go first, being known by name. Whoever goes with them is still masked."""
        self._remove_bots = remove_bots
        self.kinds = kinds_in(settings.mask or "all")
        self.pseudonyms, self.unmasked = settings.pseudonyms, Unmasked(settings.unmask)

    def __call__(self, messages: Messages, report: Report) -> Messages:
        rest = self._remove_bots(messages, report) if self._remove_bots else messages
        if not len(rest):
            return rest
        masked = Findings(self, rest, messages).mask(report.masked).without("mentions")
        if NAMES in self.kinds and masked.has("source"):
            return masked.with_columns({"source": mask_sources(masked["source"])})
        return masked


class Findings:
    """What is to be masked in one batch."""

    def __init__(self, masker: Masker, messages: Messages, as_read: Messages | None = None) -> None:
        self._messages, self._masker = messages, masker
        self._owners: list[int] = messages.owners.tolist()
        self._columns = _list_private_columns(messages)
        self._values = {name: messages.values(name) for name in self._columns}
        self._texts = Texts(speakers=messages.numbers("speaker").tolist())
        self._cells: dict[str, dict[int, int]] = {}
        """By column and row: the number of the cell's text."""
        self._json: dict[int, tuple[tuple[Leaf, ...], range]] = {}
        """By the number of a cell that holds JSON: its values, and their numbers as texts."""
        self._names: dict[int, Names] = defaultdict(Names)
        self._people: dict[str, list[str | None]] = {}
        """By column and row: whom the cell names, unless the name is to stay."""

        for name, column in self._columns.items():
            if column.holds is Holds.PERSON and NAMES in masker.kinds:
                self._people[name] = self._meet_people(name)
            else:
                self._cells[name] = self._collect(name, column.holds)
        self._open_json()
        self._meet_bystanders()
        if as_read is not None and len(as_read) > len(messages):
            self._recall(as_read)
        self.found = Search(self._texts, masker.kinds, masker.unmasked, self._names).run()
        """The places to mask by the number of their text, which for a message is its row."""
        self._find_addressees()

    def _collect(self, name: str, holds: Holds) -> dict[int, int]:
        """Add a column's cells to the texts to search, and return their numbers by row."""
        values, texts = self._values[name], self._texts
        rows = list(range(len(values)) if name == "text" else compress(count(), values))
        label = None if name == "text" else ID if holds is Holds.ID else name.removeprefix(KEPT)
        numbers = dict(zip(rows, count(len(texts.texts))))
        texts.texts += [values[row] or "" for row in rows]
        texts.owners += [self._owners[row] for row in rows]
        texts.labels += [label] * len(rows)
        return numbers

    def _open_json(self) -> None:
        """Search JSON by its values, in whatever column it is: a tool's result is a text."""
        texts = self._texts
        for cell in Sieve(texts.texts).find(_MAY_BE_JSON):
            leaves = open_json(texts.texts[cell], texts.labels[cell] or "")
            if leaves is not None and texts.labels[cell] != ID:
                first, texts.texts[cell] = len(texts.texts), ""
                for leaf in flatten(leaves):
                    texts.add(leaf.text, texts.owners[cell], leaf.label)
                self._json[cell] = leaves, range(first, len(texts.texts))

    def _meet_people(self, column: str) -> list[str | None]:
        """Learn the names in a column of people. All of a speaker's names are one person's."""
        speakers = self._texts.speakers if column == "author" else repeat(None)
        cells = list(zip(self._owners, speakers, self._values[column], strict=False))
        hidden = {n for n in set(self._values[column]) if n and n not in self._masker.unmasked}
        people = {
            (owner, speaker, name): self._names[owner].add(
                name, takes_part=True, person=None if speaker is None else f"speaker {speaker}"
            )
            for owner, speaker, name in dict.fromkeys(cells)
            if name in hidden
        }
        return list(map(people.get, cells))

    def _meet_bystanders(self) -> None:
        if NAMES in self._masker.kinds and self._messages.has("mentions"):
            for owner, names in zip(self._owners, self._messages.values("mentions"), strict=True):
                for name in names or ():
                    self._names[owner].add(name)

    def _recall(self, as_read: Messages) -> None:
        """Learn also from the messages that have gone, since those that stay may repeat them."""
        ids = self._messages.firsts().values("dialogue_id")
        owners = {id_: owner for owner, id_ in enumerate(ids)}
        columns = map(as_read.values, ("dialogue_id", "text", "author"))
        staying = set(zip(self._owners, self._values["text"], strict=True))
        for id_, text, author in zip(*columns, strict=True):
            if id_ in owners and (owners[id_], text) not in staying:
                self._texts.add(text or "", owners[id_], None)
                if author and NAMES in self._masker.kinds and author not in self._masker.unmasked:
                    self._names[owners[id_]].add(author, takes_part=True)

    def _find_addressees(self) -> None:
        """Mask the name that opens a message, however ordinary a word it is."""
        for row, person in enumerate(self._people.get("addressee", ())):
            text, name = self._values["text"][row], self._values["addressee"][row]
            if person and without_addressee(text, name) != text:
                opening = Found(0, text.index(name) + len(name), NAMES, person)
                self.found[row] = merge_overlaps([opening, *self.found.get(row, ())])

    def mask(self, counts: Counter[str]) -> Messages:
        """Return the batch with its placeholders, and count them by kind."""
        hit = set(self.found)
        hit |= {cell for cell, (_, numbers) in self._json.items() if not hit.isdisjoint(numbers)}
        rows = {name: list(compress(count(), people)) for name, people in self._people.items()} | {
            name: list(compress(cells, map(hit.__contains__, cells.values())))
            for name, cells in self._cells.items()
        }
        changes: list[tuple[int, str]] = []
        # Pseudonyms are numbered as one reads: row by row, and the author before the text.
        order = sorted(filter(rows.get, self._columns), key=lambda name: name != "author")
        for name in order:
            if self._goes_whole(name):
                for row in rows[name]:
                    self._values[name][row] = None
            else:
                changes += zip(rows[name], repeat(name))
        placeholders, put = self._prepare_placeholders(), list[Found]()
        for row, name in sorted(changes, key=itemgetter(0)):
            own = placeholders[self._owners[row]]
            self._values[name][row] = self._mask_cell(row, name, own, put)
        counts.update(map(attrgetter("kind"), put))
        return self._messages.with_columns({name: self._values[name] for name in order})

    def _goes_whole(self, name: str) -> bool:
        """Whether a cell of this column becomes null if it holds anything to mask."""
        if name in self._people:
            return name == "author" and not self._masker.pseudonyms
        # Two messages could come to share an id. A call's must stay as its JSON has it.
        return self._columns[name].holds is Holds.ID and not self._columns[name].chat_key

    def _mask_cell(self, row: int, name: str, placeholders: Placeholders, put: list[Found]) -> str:
        """Return a cell with its placeholders, and add those that are to be counted to `put`."""
        if name in self._people:
            return placeholders.choose(NAMES, self._people[name][row] or "")
        cell, value = self._cells[name][row], self._values[name][row]
        put = [] if name == "addressee" else put  # It is counted in the text.
        if cell not in self._json:
            put += self.found[cell]
            return placeholders.put(value, self.found[cell])
        leaves, numbers = self._json[cell]
        found = [self.found.get(number, ()) for number in numbers]
        put += chain.from_iterable(found)
        texts = self._texts.texts[numbers.start : numbers.stop]
        return close_json(value, leaves, map(placeholders.put, texts, found))

    def _prepare_placeholders(self) -> dict[int, Placeholders]:
        if not self._masker.pseudonyms:
            plain = Placeholders(False)
            return defaultdict(lambda: plain)
        placeholders: dict[int, Placeholders] = defaultdict(lambda: Placeholders(True))
        for values in self._values.values():
            for row in Sieve(values).find(PLACEHOLDER_PATTERN):
                taken = (each[0] for each in PLACEHOLDER.finditer(values[row]))
                placeholders[self._owners[row]].taken.update(taken)
        return placeholders


def _list_private_columns(messages: Messages) -> dict[str, Column]:
    """Return the stored columns that may hold private text: `text`, `author`, and then the rest."""
    names = ["text", *filter(messages.has, ["author", *sorted(messages.names)])]
    return {
        name: column
        for name in names
        if (column := column_named(name)).since
        and column.holds is not Holds.NOTHING_PRIVATE
        and column.type == pa.string()
    }
