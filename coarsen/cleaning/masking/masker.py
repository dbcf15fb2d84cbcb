"""The stage that masks a batch of dialogues: their texts, and all else that reaches a data set.

What a column holds, by `COLUMNS`, decides how it is treated.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

import pyarrow as pa

from coarsen.cleaning.masking.json_cells import Leaf, close_json, flatten, open_json
from coarsen.cleaning.masking.names import PLACEHOLDER, Names, Unmasked
from coarsen.cleaning.masking.quotes import find_in_message
from coarsen.cleaning.masking.search import ID, NAMES, Search, Texts
from coarsen.cleaning.masking.spans import Found, Sieve, merge_overlaps
from coarsen.core.corpora import MASKS, PLACEHOLDER_PATTERN
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import KEPT, Holds, Messages, column_named, without_addressee
from coarsen.core.report import Report
from coarsen.core.settings import Settings

Cleaner: TypeAlias = Callable[[Messages, Report], Messages]
_MAY_BE_JSON = r"^\s*[\[{]"


def kinds_in(setting: str) -> list[str]:
    """Return the kinds that a value of `--mask` names."""
    kinds = {kind.strip().lower() for kind in setting.split(",")}
    if unknown := kinds - {"all", *MASKS}:
        raise CoarsenError(
            f"--mask has no kind {min(unknown)!r}. "
            f"Give all, or a comma-separated choice of: {', '.join(MASKS)}."
        )
    return [kind for kind in MASKS if kinds & {kind, "all"}]


def mask_message(text: str, settings: Settings) -> str:
    """Return an error or a line of the report without the masked values that it quotes."""
    asked = (settings.mask or "").lower()
    # This may be the very message that refuses an unknown kind.
    kinds = [kind for kind in MASKS if kind in asked or "all" in asked]
    found = find_in_message(text, kinds, settings) if kinds else []
    return Placeholders(False).put(text, found, Counter())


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

    def put(self, text: str, found: Sequence[Found], counts: Counter[str]) -> str:
        parts: list[str] = []
        done = 0
        for start, end, kind, identity in found:
            parts += text[done:start], self.choose(kind, identity)
            counts[kind] += 1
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
        return Findings(self, rest, messages).mask(report.masked) if len(rest) else rest


class Findings:
    """What is to be masked in one batch."""

    def __init__(self, masker: Masker, messages: Messages, as_read: Messages | None = None) -> None:
        self._messages, self._masker = messages, masker
        self._owners: list[int] = messages.owners.tolist()
        self._holds = _list_private_columns(messages)
        self._values = {name: messages.values(name) for name in self._holds}
        self._texts = Texts(speakers=messages.numbers("speaker").tolist())
        self._cells: list[tuple[int, str]] = []
        """The row and column of each of the first texts."""
        self._json: dict[int, tuple[tuple[Leaf, ...], range]] = {}
        """By the number of a cell that holds JSON: its values, and their numbers as texts."""
        self._names: dict[int, Names] = defaultdict(Names)
        self._people: dict[tuple[int, str], str] = {}
        """Whom a cell names, by its row and column. A name that is to stay is absent."""

        for name, holds in self._holds.items():
            if holds is Holds.PERSON and NAMES in masker.kinds:
                self._meet_people(name)
            else:
                self._collect(name, holds)
        self._open_json()
        self._meet_bystanders()
        if as_read is not None and len(as_read) > len(messages):
            self._recall(as_read)
        self.found = Search(self._texts, masker.kinds, masker.unmasked, self._names).run()
        """The places to mask by the number of their text, which for a message is its row."""
        self._find_addressees()

    def _collect(self, name: str, holds: Holds) -> None:
        """Add a column's cells to the texts to search."""
        values = self._values[name]
        rows = [row for row, value in enumerate(values) if value or name == "text"]
        label = None if name == "text" else ID if holds is Holds.ID else name.removeprefix(KEPT)
        self._cells += [(row, name) for row in rows]
        self._texts.texts += [values[row] or "" for row in rows]
        self._texts.owners += [self._owners[row] for row in rows]
        self._texts.labels += [label] * len(rows)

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

    def _meet_people(self, column: str) -> None:
        """Learn the names in a column of people. All of a speaker's names are one person's."""
        met: dict[tuple[int, int | None, str], str | None] = {}
        for row, name in enumerate(self._values[column]):
            key = self._owners[row], self._texts.speakers[row] if column == "author" else None, name
            if name and key not in met:
                owner, speaker, _ = key
                stays = name in self._masker.unmasked
                person = None if speaker is None else f"speaker {speaker}"
                met[key] = (
                    None if stays else self._names[owner].add(name, takes_part=True, person=person)
                )
            if person := met.get(key):
                self._people[row, column] = person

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
                if author and NAMES in self._masker.kinds:
                    self._names[owners[id_]].add(author, takes_part=True)

    def _find_addressees(self) -> None:
        """Mask the name that opens a message, however ordinary a word it is."""
        for row, name in enumerate(self._values.get("addressee", ())):
            text = self._values["text"][row]
            if (person := self._people.get((row, "addressee"))) and without_addressee(
                text, name
            ) != text:
                opening = Found(0, text.index(name) + len(name), NAMES, person)
                self.found[row] = merge_overlaps([opening, *self.found.get(row, ())])

    def mask(self, counts: Counter[str]) -> Messages:
        """Return the batch with its placeholders, and count them by kind."""
        changed = {cell for cell in self.found if cell < len(self._cells)}
        changed |= {
            cell for cell, (_, own) in self._json.items() if any(map(self.found.__contains__, own))
        }
        cells: dict[tuple[int, str], int | None] = dict.fromkeys(self._people)
        cells |= {self._cells[cell]: cell for cell in changed}
        order = {name: (name != "author", place) for place, name in enumerate(self._holds)}
        placeholders = self._prepare_placeholders()
        for row, name in sorted(cells, key=lambda each: (each[0], order[each[1]])):
            own, cell = placeholders[self._owners[row]], cells[row, name]
            if cell is not None:
                # An addressee is counted in the text.
                masked = self._mask_cell(cell, own, Counter() if name == "addressee" else counts)
            elif name != "author" or self._masker.pseudonyms:
                masked = own.choose(NAMES, self._people[row, name])
            else:
                masked = None
            self._values[name][row] = masked
        new = {name: self._values[name] for name in {name for _, name in cells}}
        return self._messages.with_columns(new).without("mentions")

    def _mask_cell(self, cell: int, placeholders: Placeholders, counts: Counter[str]) -> str | None:
        row, name = self._cells[cell]
        if self._holds[name] is Holds.ID:
            return None  # With a placeholder in it, two messages could share an id.
        if cell not in self._json:
            return placeholders.put(self._values[name][row], self.found[cell], counts)
        leaves, numbers = self._json[cell]
        masked = (
            placeholders.put(self._texts.texts[n], self.found.get(n, ()), counts) for n in numbers
        )
        return close_json(self._values[name][row], leaves, masked)

    def _prepare_placeholders(self) -> dict[int, Placeholders]:
        numbered = self._masker.pseudonyms
        placeholders: dict[int, Placeholders] = defaultdict(lambda: Placeholders(numbered))
        for name in self._holds if numbered else ():
            for row in Sieve(self._values[name]).find(PLACEHOLDER_PATTERN):
                taken = PLACEHOLDER.finditer(self._values[name][row])
                placeholders[self._owners[row]].taken.update(each[0] for each in taken)
        return placeholders


def _list_private_columns(messages: Messages) -> dict[str, Holds]:
    """Return the stored columns that may hold private text, with `text` first."""
    columns = (
        column_named(name)._replace(name=name) for name in messages.names if messages.has(name)
    )
    return {"text": Holds.TEXT} | {
        column.name: column.holds
        for column in sorted(columns, key=lambda column: (column.name != "author", column.name))
        if column.since and column.holds is not Holds.NOTHING_PRIVATE and column.type == pa.string()
    }
