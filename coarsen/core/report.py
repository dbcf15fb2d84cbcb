"""The account of everything in the input that did not become a dialogue."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

BAD_RECORDS = "bad records"
EMPTY_MESSAGES = "empty messages"
STRAY_FILES = "files that are not data"
_EXAMPLES = 10


@dataclass
class Report:
    left_out: Counter[str] = field(default_factory=Counter)
    """How many were left out, by reason."""
    examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The first few places, by reason."""
    notes: list[str] = field(default_factory=list)

    def leave_out(self, reason: str, example: str | None = None, *, count: int = 1) -> None:
        if count:
            self.left_out[reason] += count
        if example and len(self.examples[reason]) < _EXAMPLES:
            self.examples[reason].append(example)

    def lines(self) -> list[str]:
        """The report for people. It is empty when there is nothing to tell."""
        lines = list(self.notes)
        for reason, count in self.left_out.items():
            examples = self.examples.get(reason, [])
            lines.append(f"Left out {reason}: {count:,}")
            lines += (f"  {example}" for example in examples)
            if 0 < len(examples) < count:
                lines.append(f"  and {count - len(examples):,} more")
        return lines


def shown(text: str) -> str:
    """A name or value from the input, made safe for one line of a terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def quoted(value: object) -> str:
    """The start of a value from the input, for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
