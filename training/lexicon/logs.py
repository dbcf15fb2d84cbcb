"""What the IRC logs show of each word: how often it is written, and in what role."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs

# Dots and hyphens stay inside a word, and a URL or a path stays whole so that its parts count
# for nothing.
_WORD = re.compile(r"[\w/~-][\w+./'@=~:-]*[\w+]|\w")
_ADDRESSEE = re.compile(r"([\w-]+) ?[:,]")
_INSTALLED = re.compile(r"\b(?:apt-get|aptitude|apt) (?:install|remove|purge)((?: [\w+.-]+)+)")
_DESCRIBED_BY_THE_BOT = re.compile(r"([\w+.-]+)(?: \(source: [^)]+\))?: .* in component ")


@dataclass(frozen=True)
class Usage:
    written: Counter[str]
    addressed: Counter[str]
    """How often it opens a message as a nickname does."""
    packages: frozenset[str]
    """Words given to a package manager, or described as packages by the channel's bot."""

    def is_nickname(self, word: str) -> bool:
        return 4 * self.addressed[word] >= self.written[word] > 0


def read_usage(path: Path) -> Usage:
    messages = [text.lower() for batch in read_dialogues(Inputs(path)) for text in batch.bodies]
    written = Counter(word for text in messages for word in _WORD.findall(text))
    addressed: Counter[str] = Counter()
    packages = set()
    for text in messages:
        if match := _DESCRIBED_BY_THE_BOT.match(text):
            packages.add(match[1])
        elif match := _ADDRESSEE.match(text):
            addressed[match[1]] += 1
        # Prose and placeholders follow "install" too, but seldom with a hyphen.
        for arguments in _INSTALLED.findall(text):
            packages.update(word for word in arguments.split() if "-" in word)
    return Usage(written, addressed, frozenset(packages))
