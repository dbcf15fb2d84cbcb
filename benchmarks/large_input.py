"""Grow the IRC logs to the size of a real corpus, with new words entering as in real text.

Each copy reshuffles the messages into new dialogues and respells some of the chunks that occur
only once, so that the distinct chunks follow Heaps's law. Plain repetition would flatter a cache.
"""

import gzip
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from string import ascii_lowercase

HEAPS_EXPONENT = 0.66  # Takes the logs' 153,000 distinct chunks past a million in 21 copies.
_MESSAGES_PER_DIALOGUE = 8
_LETTERS = re.compile(r"[a-z]{2}")


def dialogues_in(path: Path) -> Iterator[list[str]]:
    """The utterances of each line, read plainly so that the baseline owes nothing to coarsen."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        for line in file:
            texts = line.decode().replace("__eot__", "").split("__eou__")
            yield [text.strip() for text in texts[:-1]]


def count_words(path: Path) -> int:
    return sum(len(text.split()) for texts in dialogues_in(path) for text in texts)


def write_copies(logs: Path, output: Path, copies: int) -> int:
    """Gives the number of distinct white-space chunks written."""
    random = Random(0)
    messages = [text.split() for texts in dialogues_in(logs) for text in texts]
    counts = Counter(chunk for message in messages for chunk in message)
    rare = [chunk for chunk, count in counts.items() if count == 1 and _LETTERS.search(chunk)]
    seen = set(counts)
    with output.open("w", encoding="utf-8") as file:
        for copy in range(1, copies + 1):
            wanted = round(len(counts) * copy**HEAPS_EXPONENT) - len(seen)
            chosen = random.sample(rare, min(wanted, len(rare)))
            new = {chunk: _respelled(chunk, random) for chunk in chosen}
            seen.update(new.values())
            random.shuffle(messages)
            texts = [" ".join(map(new.get, message, message)) for message in messages]
            for start in range(0, len(texts), _MESSAGES_PER_DIALOGUE):
                dialogue = texts[start : start + _MESSAGES_PER_DIALOGUE]
                file.write(" ".join(f"{text} __eou__ __eot__" for text in dialogue) + "\n")
    return len(seen)


def _respelled(chunk: str, random: Random) -> str:
    return _LETTERS.sub("".join(random.choices(ascii_lowercase, k=3)), chunk, count=1)
