"""The stage that masks a dialogue: its texts, and all else of it that reaches a data set.

Some values are known only by the words around them, such as a phone number after "call". So what
was found anywhere in a dialogue is then looked for everywhere in it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from importlib import import_module
from itertools import chain, pairwise
from typing import Any, TypeAlias

from coarsen.cleaning.masking.literals import Literals
from coarsen.cleaning.masking.names import Names
from coarsen.cleaning.masking.spans import Found, Span, merge_overlaps, put_placeholders
from coarsen.core.corpora import MASKS
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Holds, Messages, column_named, without_addressee
from coarsen.core.report import Report

Finder: TypeAlias = Callable[[str], Iterable[Span]]
Cleaner: TypeAlias = Callable[[Messages, Report], Messages]

NAMES = "names"
_SHORTEST_REPEATED = 7
"""A shorter value, such as a URL's user `root`, is likely to be an ordinary word too."""


def kinds_in(setting: str) -> list[str]:
    kinds = {kind.strip().lower() for kind in setting.split(",")}
    if unknown := kinds - {"all", *MASKS}:
        raise CoarsenError(
            f"--mask has no kind {min(unknown)!r}. "
            f"Give all, or a comma-separated choice of: {', '.join(MASKS)}."
        )
    return [kind for kind in MASKS if kinds & {kind, "all"}]


class Masker:
    def __init__(self, setting: str, remove_bots: Cleaner | None = None) -> None:
        """Bots go first, being known by name. Whoever goes with them is still masked."""
        self._kinds, self._remove_bots = kinds_in(setting), remove_bots
        self._finders: dict[str, Finder] = {
            kind: getattr(import_module(f"{__package__}.{kind}"), f"find_{kind}")
            for kind in self._kinds
            if kind != NAMES
        }

    def __call__(self, messages: Messages, report: Report) -> Messages:
        rest = self._remove_bots(messages, report) if self._remove_bots else messages
        names = [name for name in messages.names if messages.has(name) and _is_private(name)]
        as_read = {name: messages.by_dialogue(name) for name in (*names, "mentions")}
        numbers = messages.numbers("dialogue_id")[messages.offsets[:-1]]
        places = numbers.searchsorted(rest.firsts().numbers("dialogue_id")).tolist()
        columns = {name: rest.values(name) for name in names}
        for place, (start, stop) in zip(places, pairwise(rest.offsets.tolist()), strict=True):
            findings = self.search({name: lists[place] for name, lists in as_read.items()})
            masked = findings.mask(
                {n: values[start:stop] for n, values in columns.items()}, report.masked
            )
            for name, values in masked.items():
                columns[name][start:stop] = values
        return rest.with_columns(columns).without("mentions")

    def search(self, dialogue: dict[str, list[Any]]) -> "Findings":
        return Findings(dialogue, self._finders, has_names=NAMES in self._kinds)


class Findings:
    """What is to be masked in one dialogue, which is given as lists by their columns' names."""

    def __init__(
        self, dialogue: dict[str, list[Any]], finders: dict[str, Finder], has_names: bool
    ) -> None:
        strings = {text for name in filter(_is_private, dialogue) for text in dialogue[name]} - {
            None
        }
        self._has_names = has_names
        self._by_form = {text: _find(finders, text) for text in strings}
        values = defaultdict(set)
        for text, found in self._by_form.items():
            for start, end, kind in found:
                if end - start >= _SHORTEST_REPEATED:
                    values[kind].add(text[start:end])
        self._known: dict[str, Finder] = {k: Literals(values[k]).find for k in finders if values[k]}
        if has_names:
            given = filter(None, [*dialogue.get("author", ()), *dialogue.get("addressee", ())])
            mentions = chain.from_iterable(filter(None, dialogue.get("mentions", ())))
            self._known[NAMES] = Names(given, mentions).find

    def places(self, text: str, addressee: str | None = None) -> list[Found]:
        """For one of the dialogue's strings."""
        found = self._by_form[text] + _find(self._known, text)
        if self._has_names and addressee and without_addressee(text, addressee) != text:
            found.append(Found(0, text.index(addressee) + len(addressee), NAMES))
        return merge_overlaps(found)

    def mask(self, dialogue: dict[str, list[Any]], counts: Counter[str]) -> dict[str, list[Any]]:
        addressees = dialogue.get("addressee") or [None] * len(dialogue["text"])
        masked: dict[str, list[Any]] = {}
        for name, values in dialogue.items():
            if name == "text":
                pairs = zip(values, addressees, strict=True)
                masked[name] = [
                    put_placeholders(text, self.places(text, to), counts) for text, to in pairs
                ]
            elif (holds := column_named(name).holds) is Holds.ID:
                masked[name] = list(map(self._harmless_id, values))
            elif holds is Holds.PERSON and self._has_names:
                masked[name] = [
                    value and MASKS[NAMES] if name == "addressee" else None for value in values
                ]
            else:  # An addressee is counted in the text.
                own = Counter[str]() if name == "addressee" else counts
                masked[name] = [self._mask_field(value, own) for value in values]
        return masked

    def _mask_field(self, value: str | None, counts: Counter[str]) -> str | None:
        return value and put_placeholders(value, self.places(value), counts)

    def _harmless_id(self, id_: str | None) -> str | None:
        """An id with a masked value in it goes whole, or two messages could share one."""
        return None if id_ and self.places(id_) else id_


def _find(finders: dict[str, Finder], text: str) -> list[Found]:
    return [Found(*span, kind) for kind, find in finders.items() for span in find(text)]


def _is_private(name: str) -> bool:
    column = column_named(name)
    return bool(column.since) and column.holds is not Holds.NOTHING_PRIVATE
