"""Which reader each format has, and how a file's first lines give the format away."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from coarsen.core.corpora import TWITTER, UBUNTU, Corpus
from coarsen.core.dialogue import Dialogue
from coarsen.core.terminal import quoted
from coarsen.readers.containers import json_lines
from coarsen.readers.containers.csv_headers import find_header, missing_columns
from coarsen.readers.formats import (
    blocks,
    dailydialog,
    lines,
    messages,
    twcs,
    twitter_v1,
    twitter_v2,
    ubuntu_kaggle,
    ubuntu_raw,
    ubuntu_v2,
)
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.tweets import Tweet

FORMATS = (
    "lines",
    "blocks",
    "dailydialog",
    "messages",
    "ubuntu-v2",
    "ubuntu-raw",
    "ubuntu-kaggle",
    "twcs",
    "twitter-v1",
    "twitter-v2",
)
TWEET_READERS: dict[str, Callable[[Source], Iterator[Tweet]]] = {
    "twcs": twcs.read,
    "twitter-v1": twitter_v1.read,
    "twitter-v2": twitter_v2.read,
}
CORPUS_OF_FORMAT = {
    **dict.fromkeys(("ubuntu-v2", "ubuntu-raw", "ubuntu-kaggle"), UBUNTU),
    **dict.fromkeys(TWEET_READERS, TWITTER),
}

_BY_COLUMNS = {
    **dict.fromkeys(ubuntu_v2.SHAPES, "ubuntu-v2"),
    ubuntu_kaggle.COLUMNS: "ubuntu-kaggle",
    twcs.COLUMNS: "twcs",
}
_BY_KEYS = {
    "messages": messages.recognizes,
    "twitter-v1": twitter_v1.recognizes,
    "twitter-v2": twitter_v2.recognizes,
}


def dialogue_readers(corpus: Corpus) -> dict[str, Callable[[Source], Iterator[Dialogue]]]:
    return {
        "lines": partial(lines.read, corpus=corpus),
        "blocks": blocks.read,
        "dailydialog": dailydialog.read,
        "messages": messages.read,
        "ubuntu-v2": ubuntu_v2.read,
        "ubuntu-raw": ubuntu_raw.read,
        "ubuntu-kaggle": ubuntu_kaggle.read,
    }


def format_of(line: str) -> str | None:
    """The structured format of which this line is the header or a record."""
    if ubuntu_raw.recognizes(line):
        return "ubuntu-raw"
    if not line.lstrip().startswith("{"):
        header = find_header(line, _BY_COLUMNS)
        return _BY_COLUMNS[header.columns] if header else None
    with suppress(BadRecord):
        record = json_lines.parse(line)
        return next((name for name, recognizes in _BY_KEYS.items() if recognizes(record)), None)
    return None


def why_unknown(head: list[str]) -> BadRecord:
    """The likeliest reason that a table or JSON file with these first lines has no format."""
    if head[0].lstrip().startswith(("{", "[")):
        try:
            keys = quoted(list(json_lines.parse(head[0])))
        except BadRecord as fault:
            return fault
        return BadRecord(
            f"a record with the keys {keys} is not a tweet and has no 'messages' list",
            "Put its messages in such a list, or name its --format",
        )
    if missing := missing_columns(head, _BY_COLUMNS):
        return BadRecord(f"the header has no column {' or '.join(missing)}", "Add or rename it")
    return BadRecord(
        f"{quoted(head[0].strip())} is not the header or a record of a known format",
        "Restore its header, or name its --format",
    )
