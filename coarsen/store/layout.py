"""Format version 1: where each file lies within the folder, and what the ids mean."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from coarsen.core.corpora import Corpus

FORMAT_VERSION = 1
MANIFEST, CARD = "manifest.json", "README.md"
FOLDERS = ("vocab", "parquet", "arrays")
WORK = ".coarsen-work"
"""Holds a build's lock and unfinished work, and is gone when the build is."""

SPLITS = ("train", "validation", "test")
WORDS, NOUN, ACTIVITY_ENTITY = STREAMS = ("words", "noun", "activity_entity")

DATA_FILE = re.compile(
    r"vocab/(words|noun|activity_entity)\.parquet"
    r"|parquet/(train|validation|test)/part-\d+\.parquet"
    r"|arrays/(train|validation|test)/part-\d+/[a-z_.]+\.npy"
)

PAD, UNK = "<pad>", "<unk>"
PAD_ID, UNK_ID = 0, 1


def stream_of(scheme: str) -> str:
    return scheme.replace("-", "_")


def scheme_of(stream: str) -> str:
    return stream.replace("_", "-")


def column_of(stream: str) -> str:
    """The Parquet column that spells out a stream."""
    return "tokens" if stream == WORDS else stream


def reserved_tokens(corpus: Corpus) -> tuple[str, ...]:
    """The first tokens of every vocabulary, in the order of their ids."""
    return (PAD, UNK, *corpus.markers)


def id_dtype(vocabulary_size: int) -> str:
    return "<u2" if vocabulary_size <= 1 << 16 else "<i4"


def vocabulary_path(stream: str) -> str:
    return f"vocab/{stream}.parquet"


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

    def tokens(self, stream: str) -> str:
        return f"{self.arrays}/{stream}.tokens.npy"

    def offsets(self, stream: str) -> str:
        return f"{self.arrays}/{stream}.offsets.npy"

    def files(self, streams: Iterable[str]) -> list[str]:
        packed = [path(stream) for stream in streams for path in (self.tokens, self.offsets)]
        return [self.parquet, self.dialogues, self.speakers, *packed]
