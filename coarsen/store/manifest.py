"""manifest.json: what a data set holds, and what it was made from."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from coarsen.core.corpora import CORPORA, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.store import layout
from coarsen.store.layout import PartPaths

Count = Annotated[int, msgspec.Meta(ge=0)]


class BuildSettings(Struct, frozen=True):
    """Each field has the name of its command-line option."""

    corpus: str
    tokenizer: str
    encoding: str
    skip_bad: bool
    chains: str
    split: str | None
    """None for ready-made splits, like the seed."""
    seed: int | None
    shard_size: int
    max_words: int | None
    """None for no cut-off."""
    max_nouns: int | None
    max_activity_entities: int | None
    vocab_from: str | None
    """The SHA-256 of the borrowed vocabularies."""

    def cut_off(self, stream: str) -> int | None:
        cut_offs = (self.max_words, self.max_nouns, self.max_activity_entities)
        return cut_offs[layout.STREAMS.index(stream)]


class Input(Struct, frozen=True):
    name: str
    format: str
    split: str | None
    sha256: str


class Tools(Struct, frozen=True):
    """What every worker of a build must have in common."""

    lexicon: str
    """Its SHA-256."""
    tagger: str
    versions: dict[str, str]


class Recipe(Tools, frozen=True):
    """All that decides a data set's bytes."""

    settings: BuildSettings
    inputs: list[Input]


class Part(Struct, frozen=True):
    """The counts of a part. The dictionaries are by stream."""

    dialogues: Count
    utterances: Count
    ids: dict[str, Count]
    """The length of STREAM.tokens.npy, which holds markers too."""
    tokens: dict[str, Count]
    """Without markers."""
    unknown: dict[str, Count]


class Manifest(Recipe, frozen=True):
    format_version: int
    fingerprint: str
    vocabularies: dict[str, Count]
    """The number of ids of each stream, reserved ones included."""
    splits: dict[str, list[Part]]
    """All three splits. An empty one has no part."""
    left_out: dict[str, Count]
    """By reason."""
    duplicates: dict[str, Count]
    """For validation and test, the dialogues whose text is in an earlier split too."""
    files: dict[str, str]
    """The SHA-256 of every other file. The names are the layout's own, and no others."""

    def __post_init__(self) -> None:
        if self.settings.corpus not in CORPORA:
            raise ValueError("its corpus is unknown")
        if self.streams not in (layout.STREAMS[:2], layout.STREAMS):
            raise ValueError("its streams are not the format's")
        if set(self.splits) != set(layout.SPLITS):
            raise ValueError("its splits are not the format's")
        for _, part in self.parts():
            if not set(part.ids) == set(part.tokens) == set(part.unknown) == set(self.streams):
                raise ValueError("a part's streams are not the data set's")
        in_parts = [name for paths, _ in self.parts() for name in paths.files(self.streams)]
        if set(self.files) != {layout.CARD, *map(layout.vocabulary_path, self.streams), *in_parts}:
            raise ValueError("its list of files does not fit its parts")

    @property
    def corpus(self) -> Corpus:
        return CORPORA[self.settings.corpus]

    @property
    def streams(self) -> tuple[str, ...]:
        # A tool that sorts the keys of JSON must not change the order of the streams.
        known = [stream for stream in layout.STREAMS if stream in self.vocabularies]
        return (*known, *(self.vocabularies.keys() - known))

    def parts(self, *splits: str) -> list[tuple[PartPaths, Part]]:
        """The parts of these splits in order, or of all splits."""
        return [
            (PartPaths(split, number), part)
            for split in splits or layout.SPLITS
            for number, part in enumerate(self.splits[split])
        ]

    def total(self, *splits: str) -> Part:
        """The summed counts of these splits, or of all splits."""
        parts = [part for _, part in self.parts(*splits)]
        return Part(
            dialogues=sum(part.dialogues for part in parts),
            utterances=sum(part.utterances for part in parts),
            ids={stream: sum(part.ids[stream] for part in parts) for stream in self.streams},
            tokens={stream: sum(part.tokens[stream] for part in parts) for stream in self.streams},
            unknown={stream: sum(p.unknown[stream] for p in parts) for stream in self.streams},
        )

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


class _Header(Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]


def read_manifest(folder: StrPath) -> Manifest:
    """The manifest of the finished data set in a folder."""
    path = Path(folder) / layout.MANIFEST
    if path.is_file():
        return read_manifest_file(path)
    if (Path(folder) / layout.WORK).is_dir():
        raise CoarsenError(
            f"{folder} holds an unfinished build. Run the same `coarsen build` again to finish it."
        )
    cause = f"it has no {layout.MANIFEST}" if Path(folder).is_dir() else "there is no such folder"
    raise CoarsenError(f"{folder} is not a data set: {cause}. Make one with `coarsen build`.")


def read_manifest_file(path: Path) -> Manifest:
    try:
        text = path.read_text(encoding="utf-8-sig")
        # The version comes first, since a newer format may have changed all the rest.
        version = msgspec.json.decode(text, type=_Header).format_version
        if version > layout.FORMAT_VERSION:
            raise CoarsenError(
                f"{path} has format version {version}, and this coarsen reads up to version "
                f"{layout.FORMAT_VERSION}. Upgrade coarsen to open so new a data set."
            )
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CoarsenError(
            f"{path} is damaged, or not a coarsen manifest: {error}. "
            "Restore it, or build the data set again."
        ) from error
