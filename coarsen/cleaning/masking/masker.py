"""The stage that masks a dialogue: its texts, and all else of it that reaches a data set.

Some values are known only by the words around them, such as a phone number after "call". So what
was found anywhere in a dialogue is then looked for everywhere in it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import TypeAlias

from coarsen.cleaning.masking.literals import Literals
from coarsen.cleaning.masking.names import Names
from coarsen.cleaning.masking.spans import Found, Span, merge_overlaps, put_placeholders
from coarsen.core.corpora import MASKS
from coarsen.core.dialogue import Details, Dialogue, without_addressee
from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report

Finder: TypeAlias = Callable[[str], Iterable[Span]]
Cleaner: TypeAlias = Callable[[list[Dialogue], Report], list[Dialogue]]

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

    def __call__(self, dialogues: list[Dialogue], report: Report) -> list[Dialogue]:
        rest = self._remove_bots(dialogues, report) if self._remove_bots else dialogues
        return [
            self.search(as_read).mask(dialogue, report.masked) if dialogue.texts else dialogue
            for as_read, dialogue in zip(dialogues, rest, strict=True)
        ]

    def search(self, dialogue: Dialogue) -> "Findings":
        return Findings(dialogue, self._finders, has_names=NAMES in self._kinds)


class Findings:
    """What is to be masked in one dialogue."""

    def __init__(self, dialogue: Dialogue, finders: dict[str, Finder], has_names: bool) -> None:
        self._has_names = has_names
        self._by_form = {text: _find(finders, text) for text in _strings_of(dialogue)}
        values = defaultdict(set)
        for text, found in self._by_form.items():
            for start, end, kind in found:
                if end - start >= _SHORTEST_REPEATED:
                    values[kind].add(text[start:end])
        self._known: dict[str, Finder] = {k: Literals(values[k]).find for k in finders if values[k]}
        if has_names:
            self._known[NAMES] = Names(dialogue).find

    def places(self, text: str, addressee: str | None = None) -> list[Found]:
        """For one of the dialogue's strings."""
        found = self._by_form[text] + _find(self._known, text)
        if self._has_names and addressee and without_addressee(text, addressee) != text:
            found.append(Found(0, text.index(addressee) + len(addressee), NAMES))
        return merge_overlaps(found)

    def mask(self, dialogue: Dialogue, counts: Counter[str]) -> Dialogue:
        details = dialogue.details or [Details()] * len(dialogue.texts)
        texts = [
            put_placeholders(text, self.places(text, each.addressee), counts)
            for text, each in zip(dialogue.texts, details, strict=True)
        ]
        if not dialogue.details:
            return dialogue._replace(texts=texts)
        details = [self._mask_details(each, counts) for each in details]
        return dialogue._replace(texts=texts, details=details)

    def _mask_details(self, details: Details, counts: Counter[str]) -> Details:
        if self._has_names:
            author, addressee = None, details.addressee and MASKS[NAMES]
        else:
            author = self._mask_field(details.author, counts)
            addressee = self._mask_field(details.addressee, Counter())  # Counted in the text.
        return details._replace(
            author=author,
            addressee=addressee,
            mentions=() if self._has_names else details.mentions,
            message_id=self._harmless_id(details.message_id),
            reply_to=self._harmless_id(details.reply_to),
            kept=tuple(self._mask_field(value, counts) for value in details.kept),
        )

    def _mask_field(self, value: str | None, counts: Counter[str]) -> str | None:
        return value and put_placeholders(value, self.places(value), counts)

    def _harmless_id(self, id_: str | None) -> str | None:
        """An id with a masked value in it goes whole, or two messages could share one."""
        return None if id_ and self.places(id_) else id_


def _find(finders: dict[str, Finder], text: str) -> list[Found]:
    return [Found(*span, kind) for kind, find in finders.items() for span in find(text)]


def _strings_of(dialogue: Dialogue) -> set[str]:
    return {*dialogue.texts, *_fields_of(dialogue.details or ())}


def _fields_of(details: Iterable[Details]) -> Iterator[str]:
    for each in details:
        yield from filter(None, (each.author, each.addressee, *each.kept))
        yield from filter(None, (each.message_id, each.reply_to))
