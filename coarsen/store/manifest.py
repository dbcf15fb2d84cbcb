"""manifest.json: what a data set holds, and what it was made from, in every released format."""

from itertools import filterfalse
from typing import Annotated, Any

import msgspec
from msgspec import Struct, field

from coarsen.core.corpora import CORPORA, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.settings import ABOUT, Settings
from coarsen.store import layout
from coarsen.store.layout import PartPaths

Count = Annotated[int, msgspec.Meta(ge=0)]


class Input(Struct, frozen=True, omit_defaults=True):
    name: str
    format: str
    split: str | None
    sha256: str
    day: str | None = None
    """The date in a log's path, which gives its messages their times."""


class Stream(Struct, frozen=True):
    """All that a reader needs to know of a stream, so that none imports its scheme."""

    name: str
    scheme: str | None = None
    """None for the words."""
    code: str | None = None
    """The SHA-256 of a user's scheme. None for a built-in one."""
    own_tokens: tuple[str, ...] = ()
    """Those that point back to no word."""
    empty_tokens: tuple[str, ...] = ()
    """Those that say "none"."""
    suffixes: tuple[str, ...] = ()
    """The endings that tell a token's kind."""
    closing: Count = 0
    """How many tokens at a sequence's end are kept when a batch cuts it."""

    @property
    def is_users(self) -> bool:
        """Whether a user's function makes it. The topics have a `code` too, and own tokens."""
        return bool(self.code) and not self.own_tokens


class Tools(Struct, frozen=True, kw_only=True):
    """What every worker of a build must have in common."""

    lexicon: str
    """Its SHA-256."""
    tagger: str
    versions: dict[str, str]
    code: str
    """The SHA-256 of coarsen's own source and resources. Empty in format 1."""
    described: list[Stream] = field(name="streams")
    is_own_lexicon: bool = False
    """Whether the user gave the lexicon. An upgrade may change only the built-in one."""

    @property
    def streams(self) -> tuple[str, ...]:
        """The streams' names, the words first."""
        return tuple(stream.name for stream in self.described)

    def stream(self, name: str) -> Stream:
        return self.described[self.streams.index(name)]


class Recipe(Tools, frozen=True, kw_only=True):
    """All that decides a data set's bytes."""

    settings: Settings
    """Only the recorded ones. One that has no effect is None, and a filter is NAME@DIGEST."""
    inputs: list[Input]
    key_digest: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$")] = ""
    """Under `--mask`, what tells the secret that keys its hashes."""

    @property
    def corpus(self) -> Corpus:
        return CORPORA[str(self.settings.corpus)]

    @property
    def kept_columns(self) -> list[str]:
        return [name for name, _ in self.settings.kept]


class Part(Struct, frozen=True):
    """The counts of a part. The dictionaries are by stream."""

    dialogues: Count
    utterances: Count
    ids: dict[str, Count]
    """The length of STREAM.tokens.npy, which holds markers too."""
    tokens: dict[str, Count]
    """Without markers."""
    unknown: dict[str, Count]
    run: Count = 0
    """The build or append that began it, from 0."""
    vocabularies: dict[str, Count] = {}
    """How many ids each stream had when it was written. A token with a later id is <unk> in it."""
    last_id: Count = 0
    """That of its last dialogue, by which an append finds a dialogue's part. Since format 3."""
    bad_replies: Count = 0
    """Those of weight 0. Only where there are some must a loader read the Parquet file."""


class Run(Struct, frozen=True):
    """The first build, or one append."""

    inputs: Count
    """How many of the manifest's inputs it added, in order."""
    versions: dict[str, str]
    code: str
    reading: dict[str, Any] = {}
    """The settings in which its reading differed from the first build's."""


class Account(Struct, frozen=True):
    """`read` is the dialogues that were written plus those that were dropped."""

    read: Count
    dropped_dialogues: dict[str, Count]
    """By reason."""
    dropped_records: dict[str, Count]
    """The rows of `dropped/` by reason: those dialogues, and bad records and messages too."""


class Manifest(Recipe, frozen=True, kw_only=True):
    format_version: int
    fingerprint: str
    vocabularies: dict[str, Count]
    """The number of ids of each stream, reserved ones included."""
    splits: dict[str, list[Part]]
    """All three splits. An empty one has no part."""
    runs: list[Run]
    account: Account | None
    """None in format 1."""
    left_out: dict[str, Count]
    """By reason, in any unit."""
    masked: dict[str, Count]
    """By kind."""
    duplicates: dict[str, Count]
    """For validation and test, the dialogues whose text is in an earlier split too."""
    files: dict[str, str]
    """The SHA-256 of every other file. The names are the layout's own, and no others."""
    sizes: dict[str, Count]
    """Their bytes, which are quick to check. Empty in format 1."""

    shared_prompts: dict[str, Count] = {}
    """For validation and test, the dialogues whose prompt is in an earlier split too."""
    next_id: Count
    """No dialogue has had this id, or a higher one."""
    has_old_masks: bool = False
    """Whether some of its text was masked by format 2's release, which knew fewer kinds."""
    joins: Count = 0
    """How many joins and channels have been given positions in `history/`."""
    split_rule: int = 1
    """Which rule draws its splits. A data set keeps the one that it was built with."""

    def __post_init__(self) -> None:
        streams = self.streams
        if self.settings.corpus not in CORPORA:
            raise ValueError("its corpus is unknown")
        are_named = all(map(layout.STREAM_NAME.fullmatch, streams))
        if (
            not are_named
            or streams[:1] != (layout.WORDS,)
            or sorted(streams) != sorted(self.vocabularies)
        ):
            raise ValueError("its streams are not the format's")
        if set(self.splits) != set(layout.SPLITS):
            raise ValueError("its splits are not the format's")
        for _, part in self.parts():
            if not set(part.ids) == set(part.tokens) == set(part.unknown) == set(streams):
                raise ValueError("a part's streams are not the data set's")
            if part.run >= len(self.runs):
                raise ValueError("a part comes from no run")
        if set(filterfalse(layout.HISTORY_FILE.fullmatch, self.files)) != set(self._file_names()):
            raise ValueError("its list of files does not fit its parts")

    @property
    def dropped_files(self) -> list[str]:
        """The files of `dropped/`. Format 1 has none."""
        return (
            [] if self.format_version == 1 else [*map(layout.dropped_path, range(len(self.runs)))]
        )

    def parts(self, *splits: str) -> list[tuple[PartPaths, Part]]:
        """Return the parts of these splits in order, or of all splits."""
        return [
            (PartPaths(split, number), part)
            for split in splits or layout.SPLITS
            for number, part in enumerate(self.splits[split])
        ]

    def count_ids(self, part: Part) -> dict[str, int]:
        """Return how many ids each stream had when this part was written."""
        return self.vocabularies | part.vocabularies

    def parts_by_run(self) -> list[list[PartPaths]]:
        by_run: list[list[PartPaths]] = [[] for _ in self.runs]
        for paths, part in self.parts():
            by_run[part.run].append(paths)
        return by_run

    def total(self, *splits: str, run: int | None = None) -> Part:
        """Add up the counts of these splits, or of all; with `run`, of its parts alone."""
        parts = [part for _, part in self.parts(*splits) if run in (None, part.run)]
        return Part(
            dialogues=sum(part.dialogues for part in parts),
            utterances=sum(part.utterances for part in parts),
            ids={stream: sum(part.ids[stream] for part in parts) for stream in self.streams},
            tokens={stream: sum(part.tokens[stream] for part in parts) for stream in self.streams},
            unknown={stream: sum(p.unknown[stream] for p in parts) for stream in self.streams},
        )

    def to_json(self) -> bytes:
        fields = msgspec.to_builtins(self) | {"settings": self.settings.recorded()}
        return msgspec.json.format(msgspec.json.encode(fields)) + b"\n"

    def _file_names(self) -> list[str]:
        names = [layout.CARD, *map(layout.vocabulary_path, self.streams), *self.dropped_files]
        for paths, _ in self.parts():
            names += paths.files(self.streams)
            if self.format_version > 1:
                names += paths.key_files(has_copy_keys=bool(self.settings.dedup))
        return names


class _Header(Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]
    kind: str = "data set"


def parse_manifest(content: bytes, label: str) -> Manifest:
    """Read a manifest of any released format, in today's form. `label` names it in a message."""
    try:
        text = content.decode("utf-8-sig")
        # The version comes first, since a newer format may have changed all the rest.
        header = msgspec.json.decode(text, type=_Header)
        if header.kind != "data set":
            raise CoarsenError(
                f"{label} is of packed rows. Give the data set that they were packed from."
            )
        if header.format_version > layout.FORMAT_VERSION:
            raise CoarsenError(
                f"{label} has format version {header.format_version}, and this coarsen reads up to "
                f"version {layout.FORMAT_VERSION}. Upgrade coarsen to open so new a data set."
            )
        fields = msgspec.json.decode(text)
        if header.format_version == 1:
            fields = _upgrade_format_1(fields)
        if header.format_version <= 2:
            fields = _upgrade_format_2(fields)
        return _converted(fields)
    except (ValueError, msgspec.DecodeError) as error:
        raise CoarsenError(
            f"{label} is damaged, or not a coarsen manifest: {error}. "
            "Restore it, or build the data set again."
        ) from error


def _converted(fields: dict[str, Any]) -> Manifest:
    stored = msgspec.convert(fields.get("settings"), dict[str, Any])
    # Any other setting could name code to run, and a data file must never do that.
    recorded = {name: stored[name] for name in ABOUT if ABOUT[name].is_recorded and name in stored}
    try:
        return msgspec.convert(fields | {"settings": Settings(**recorded)}, Manifest)
    except CoarsenError as error:
        raise ValueError(str(error).partition(". ")[0]) from error


# Spelt out here, since the schemes may change and a released format may not.
_TENSES = [
    f"{name}_tenses"
    for name in (
        *("no", "past", "present", "past_present"),
        *("future", "past_future", "present_future", "past_present_future"),
    )
]
_FORMAT_1_STREAMS = [
    {"name": "words"},
    {
        "name": "noun",
        "scheme": "noun",
        "own_tokens": [*_TENSES, "no_nouns"],
        "empty_tokens": ["no_tenses", "no_nouns"],
        "suffixes": ["_tenses"],
    },
    {
        "name": "activity_entity",
        "scheme": "activity-entity",
        "own_tokens": [*_TENSES, "none_activity", "cmd", "no_cmd"],
        "empty_tokens": ["no_tenses", "none_activity", "no_cmd"],
        "suffixes": ["_tenses", "_activity", "_entity"],
        "closing": 1,
    },
]


class _Format1(msgspec.Struct):
    vocabularies: dict[str, int]
    inputs: list[Any]
    versions: dict[str, str]


def _upgrade_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Read format 1's manifest as one of today's. It had no `dropped/` and no key files."""
    old = msgspec.convert(fields, _Format1)
    return fields | {
        "code": "",
        "streams": _FORMAT_1_STREAMS
        if "activity_entity" in old.vocabularies
        else _FORMAT_1_STREAMS[:2],
        "runs": [{"inputs": len(old.inputs), "versions": old.versions, "code": ""}],
        "account": None,
        "masked": {},
        "sizes": {},
    }


_RELEASED_LEXICONS = (
    "271cfd8cfc1a8befca72addf6f8e0fcea07f5841ea0e66c43cd686d66f485d3e",
    "519cb9d047335d3028d66d1dd656ad5daac18c4d2cd771cd334cc75e3989d32d",
)
"""The built-in ones of the releases that did not record whose a lexicon was."""


class _Format2(msgspec.Struct):
    lexicon: str
    settings: dict[str, Any]
    splits: dict[str, list[Part]]


def _upgrade_format_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Add what format 2 did not record. Its ids had no gaps."""
    old = msgspec.convert(fields, _Format2)
    return fields | {
        "is_own_lexicon": old.lexicon not in _RELEASED_LEXICONS,
        "has_old_masks": old.settings.get("mask") is not None,
        "next_id": sum(part.dialogues for parts in old.splits.values() for part in parts),
    }
