"""A proposed entry, and its lines in a lexicon's file."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from coarsen.annotation.lexicon.syntax import format_entry
from coarsen.mining.usage import Tally

_COMMENT_COLUMN = 48


class Evidence(NamedTuple):
    uses: int
    example: str

    @classmethod
    def of(cls, forms: list[str], tally: Tally) -> "Evidence":
        commonest = max(forms, key=tally.__getitem__)
        return cls(sum(tally[form] for form in forms), tally.examples.get(commonest, ""))

    def __str__(self) -> str:
        # A message must neither end its comment nor act on the terminal that shows the file.
        return f"{self.uses} | {''.join(filter(str.isprintable, self.example))}"


class Proposal(NamedTuple):
    name: str
    forms: list[str]
    evidence: Evidence
    misspellings: Mapping[str, Evidence] = {}

    def lines(self) -> Iterator[str]:
        """The entry is one line, so that deleting that line deletes all of it."""
        entry = format_entry(self.name, [*self.forms, *self.misspellings])
        yield f"{entry:{_COMMENT_COLUMN}}  # {self.evidence}"
        for slip, evidence in self.misspellings.items():
            yield f"{'':{_COMMENT_COLUMN}}  #   misspelt {slip}: {evidence}"

    def joined(self, other: "Proposal") -> "Proposal":
        evidence = self.evidence._replace(uses=self.evidence.uses + other.evidence.uses)
        return Proposal(self.name, self.forms + other.forms, evidence)

    def beyond(self, known: Mapping[str, str]) -> "Proposal | None":
        """What this adds to a lexicon, under that lexicon's name for it. None if nothing."""
        name = next((known[form] for form in self.forms if form in known), self.name)
        forms = [form for form in self.forms if form not in known]
        return self._replace(name=name, forms=forms) if forms or self.misspellings else None
