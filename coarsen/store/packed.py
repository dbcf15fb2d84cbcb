"""A packed folder: where its files lie, what its numbers mean, and its manifest."""

from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from typing import Annotated, Literal

import msgspec
from msgspec import Struct

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import shown
from coarsen.store.hashes import FINGERPRINT_DIGITS
from coarsen.store.layout import SPLITS
from coarsen.store.manifest import Count
from coarsen.store.snapshot import Snapshot

KIND, FORMAT_VERSION = "packed", 2
FOLDERS = ("rows", "spelling")
ARRAYS = ("ids", "kinds", "offsets", "lengths", "dialogue_ids")
SPELLING_BYTES, SPELLING_OFFSETS = "spelling/bytes.npy", "spelling/offsets.npy"
"""Each id's text in UTF-8, so that `show` needs no tokenizer."""
DROPPED = "dropped.csv"
"""All that was left out, by dialogue. Format 2 added it."""
UNITS = DIALOGUES, REPLIES, MESSAGES, PIECES = ("dialogues", "replies", "messages", "pieces")

KIND_NAMES = ("padding", "context", "plan", "reply", "prompt")
PADDING, CONTEXT, PLAN, REPLY, PROMPT = range(len(KIND_NAMES))
"""A token's kind. Loss falls on PLAN and all above it. PROMPT comes only with `--loss all`."""


class Packing(Struct, frozen=True, kw_only=True):
    """All that decides a packed folder's bytes."""

    data_set: str
    """A digest of its Parquet files. Its fingerprint would miss a change of case or of role."""
    model: str
    tokenizer: str
    template: str
    """A digest, as is `tokenizer`."""
    context: Annotated[int, msgspec.Meta(ge=1)]
    plan: str | None
    loss: str
    date: str | None
    """The day that the template was given, if it asks for one."""
    leaking_design: str | None = None
    """The model's type, if that gave each sequence a row of its own."""
    code: str
    versions: dict[str, str]


class PackedPart(Struct, frozen=True):
    rows: Count
    sequences: Count
    """Whole dialogues, and windows of those that were cut."""
    dialogues: Count
    tokens: dict[str, Count]
    """By kind."""


class PackAccount(Struct, frozen=True):
    """`dialogues` and `replies` count all that were read, so those left out too."""

    dialogues: Count
    cut: Count
    replies: Count
    learned_replies: Count
    dropped_dialogues: dict[str, Count]
    dropped_replies: dict[str, Count]
    dropped_messages: dict[str, Count]
    """Other than replies, from dialogues that were packed. All are by reason."""
    dropped_pieces: dict[str, Count] = {}
    """Reasoning, text beside a call and tool definitions, of what was packed."""
    own_sequences: Count = 0
    """Those that were added for replies that the template cuts."""
    examples: dict[str, list[int]] = {}
    """The first few dialogues' ids, by unit and reason."""


class PackedManifest(Packing, frozen=True, kw_only=True):
    kind: Literal["packed"]
    format_version: int
    fingerprint: str
    vocabulary: Count
    """One more than the highest id."""
    pad_id: Count
    splits: dict[str, list[PackedPart]]
    account: PackAccount
    files: dict[str, str]
    sizes: dict[str, Count]

    def __post_init__(self) -> None:
        if set(self.splits) != set(SPLITS):
            raise ValueError("its splits are not the format's")
        if any(set(part.tokens) != set(KIND_NAMES) for *_, part in self.parts()):
            raise ValueError("a part's kinds of token are not the format's")
        arrays = (array_path(split, n, name) for split, n, _ in self.parts() for name in ARRAYS)
        others = [SPELLING_BYTES, SPELLING_OFFSETS, *[DROPPED] * (self.format_version > 1)]
        if not set(self.files) == set(self.sizes) == {*arrays, *others}:
            raise ValueError("its list of files does not fit its parts")

    def parts(self, *splits: str) -> list[tuple[str, int, PackedPart]]:
        """List the split, number and counts of each part of these splits, or of all splits."""
        return [(s, n, part) for s in splits or SPLITS for n, part in enumerate(self.splits[s])]

    def total(self, *splits: str) -> PackedPart:
        parts = [part for *_, part in self.parts(*splits)]
        return PackedPart(
            rows=sum(part.rows for part in parts),
            sequences=sum(part.sequences for part in parts),
            dialogues=sum(part.dialogues for part in parts),
            tokens={kind: sum(part.tokens[kind] for part in parts) for kind in KIND_NAMES},
        )

    def imbalance(self) -> str | None:
        """Say how the counts fail to add up, if they do."""
        account = self.account
        for unit, read, packed, dropped in (
            ("dialogues", account.dialogues, self.total().dialogues, account.dropped_dialogues),
            ("replies", account.replies, account.learned_replies, account.dropped_replies),
        ):
            if read != packed + (left_out := Counter(dropped).total()):
                return f"{read:,} {unit} read, but {packed:,} packed and {left_out:,} left out"
        return None


def array_path(split: str, number: int, name: str) -> str:
    return f"rows/{split}/part-{number:05}/{name}.npy"


def fingerprint_of(files: Mapping[str, str]) -> str:
    """Return the rows' fingerprint. Their files' bytes depend on nothing but their numbers."""
    listed = sorted(f"{name} {digest}" for name, digest in files.items() if name.startswith("rows"))
    return sha256("\n".join(listed).encode()).hexdigest()[:FINGERPRINT_DIGITS]


def changed_packing(old: Packing, new: Packing) -> list[str]:
    """Say how two recipes differ. The model's name alone decides nothing."""
    digested = {
        "data_set": "the data set",
        "tokenizer": "the tokenizer",
        "template": "the chat template",
        "leaking_design": "the model's design",
        "code": "the code of coarsen",
    }
    changes = [
        f"{what} changed" for k, what in digested.items() if getattr(old, k) != getattr(new, k)
    ]
    before, after = _settings_and_versions(old), _settings_and_versions(new)
    return changes + [
        shown(f"{name} changed from {before.get(name) or 'none'} to {after.get(name) or 'none'}")
        for name in before | after
        if before.get(name) != after.get(name)
    ]


def _settings_and_versions(packing: Packing) -> dict[str, object]:
    flags = {f"setting --{k}": getattr(packing, k) for k in ("context", "plan", "loss", "date")}
    return flags | {f"the version of {name}": number for name, number in packing.versions.items()}


class _Header(Struct):
    format_version: int
    kind: str = "data set"


def open_packed(location: StrPath) -> Snapshot[PackedManifest]:
    return Snapshot(location, parse_packed)


def parse_packed(content: bytes, label: str) -> PackedManifest:
    try:
        text = content.decode("utf-8-sig")
        header = msgspec.json.decode(text, type=_Header)
        if header.kind != KIND:
            raise CoarsenError(f"{label} is not of packed rows. Make those with `coarsen pack`.")
        if header.format_version > FORMAT_VERSION:
            raise CoarsenError(
                f"{label} has format version {header.format_version}, and this coarsen reads "
                f"packed rows up to version {FORMAT_VERSION}. Upgrade coarsen."
            )
        return msgspec.json.decode(text, type=PackedManifest)
    except (ValueError, msgspec.DecodeError) as error:
        raise CoarsenError(
            f"{label} is damaged, or not a coarsen manifest: {error}. Restore it, or pack again."
        ) from error
