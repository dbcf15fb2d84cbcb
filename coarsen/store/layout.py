"""Where each file lies within the folder, and what the ids mean."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from coarsen.core.corpora import Corpus

FORMAT_VERSION = 3
MANIFEST, CARD = "manifest.json", "README.md"
HISTORY = "history"
HISTORY_SOURCES, HISTORY_DIALOGUES = f"{HISTORY}/sources.parquet", f"{HISTORY}/dialogues.parquet"
SEALED = ".sealed"
HISTORY_FILE = re.compile(r"history/(sources|dialogues|part-\d+-\d+)\.parquet(\.sealed)?")
FOLDERS = ("vocab", "parquet", "arrays", "dropped", HISTORY)
WORK = ".coarsen-work"
"""Holds a build's lock and unfinished work, and is gone when the build is."""

SPLITS = ("train", "validation", "test")
WORDS, NOUN, ACTIVITY_ENTITY = "words", "noun", "activity_entity"
STREAM_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
"""A stream's name is a file's, a column's and a view's too."""

DATA_FILE = re.compile(
    r"vocab/\w+\.parquet"
    r"|parquet/(train|validation|test)/part-\d+\.parquet"
    r"|arrays/(train|validation|test)/part-\d+/[\w.]+\.npy"
    r"|dropped/part-\d+\.parquet"
    f"|{HISTORY_FILE.pattern}"
)

PAD, UNK = "<pad>", "<unk>"
PAD_ID, UNK_ID = 0, 1


def stream_of(scheme: str) -> str:
    return scheme.replace("-", "_")


def column_of(stream: str) -> str:
    """Return the Parquet column that spells out a stream."""
    return "tokens" if stream == WORDS else stream


def reserved_tokens(corpus: Corpus) -> tuple[str, ...]:
    """Return the first tokens of every vocabulary, in the order of their ids."""
    return (PAD, UNK, *corpus.markers)


def id_dtype(vocabulary_size: int) -> str:
    return "<u2" if vocabulary_size <= 1 << 16 else "<i4"


def vocabulary_path(stream: str) -> str:
    return f"vocab/{stream}.parquet"


def dropped_path(run: int) -> str:
    """Return the file of the records that one build or append left out."""
    return f"dropped/part-{run:05}.parquet"


def history_path(run: int, number: int, *, is_sealed: bool) -> str:
    """Return a file of the single messages that one build or append has joined."""
    return f"{HISTORY}/part-{run:05}-{number:05}.parquet" + SEALED * is_sealed


class PartPaths(NamedTuple):
    """The files of one part, as in `folder / PartPaths("train", 0).tokens("words")`."""

    split: str
    number: int

    @property
    def name(self) -> str:
        return f"{self.split}/part-{self.number:05}"

    @property
    def parquet(self) -> str:
        return f"parquet/{self.name}.parquet"

    @property
    def arrays(self) -> str:
        return f"arrays/{self.name}"

    @property
    def dialogues(self) -> str:
        return f"{self.arrays}/dialogues.offsets.npy"

    @property
    def speakers(self) -> str:
        return f"{self.arrays}/speakers.npy"

    @property
    def text_hashes(self) -> str:
        """With `copy_keys`, what lets an append find copies without reading the old text."""
        return f"{self.arrays}/text_hashes.npy"

    @property
    def copy_keys(self) -> str:
        return f"{self.arrays}/copy_keys.npy"

    def tokens(self, stream: str) -> str:
        return f"{self.arrays}/{stream}.tokens.npy"

    def offsets(self, stream: str) -> str:
        return f"{self.arrays}/{stream}.offsets.npy"

    def files(self, streams: Iterable[str]) -> list[str]:
        packed = [path(stream) for stream in streams for path in (self.tokens, self.offsets)]
        return [self.parquet, self.dialogues, self.speakers, *packed]

    def key_files(self, *, has_copy_keys: bool) -> list[str]:
        """Return the files that format 2 adds to a part."""
        return [self.text_hashes, self.copy_keys] if has_copy_keys else [self.text_hashes]
