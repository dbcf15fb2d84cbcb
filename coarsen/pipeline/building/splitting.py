"""Draw each dialogue's split, and count what crosses from one split to another.

A split comes from a seeded hash of one key, which is taken from the dialogue as it was read and
from no other. The key is the first of these that the dialogue has:

- for a line of text, all of its text;
- for a conversation cut from a channel or a private chat, who said what in its first message;
- the id of its thread, with the scope in which that id holds, or the id of the dialogue;
- its prompt, so that the answers to one question stay together;
- all of its text.

No key holds a file's name, and an id or a first message stays as it is when a dialogue grows.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from hashlib import sha256
from itertools import accumulate
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coarsen.core.errors import CoarsenError
from coarsen.core.letters import SPACES
from coarsen.core.messages import SYSTEM, USER, Messages, as_mask
from coarsen.core.ragged import Bools, Ints
from coarsen.core.settings import Settings
from coarsen.readers.format import Joining
from coarsen.store.layout import SPLITS

SPLIT_RULE = 2
"""The rule of a new data set. Rule 1 knew only a thread's id without its scope, and the text."""
Hashes: TypeAlias = NDArray[np.uint64]

_TEXT, _RESPACED, _PROMPT = range(3)
"""The columns of `text_hashes`. 0 stands for no hash."""
_CUT_FROM_STREAMS = (Joining.CHATS.name, Joining.STREAM.name)
_GREETING = re.compile(r"\W*+([^\W\d]*+)\W*+([^\W\d]*+)\W*+")
_GREETING_BYTES = 12
_LOWERED = bytes(range(256)).lower()
_ASCII_SPACES = SPACES.encode("ascii", "ignore")
_BRIEF_PROMPT, _LONG_SYSTEM = 50, 400
"""In characters. "Sum up the text above" says nothing without a system prompt that holds it."""


def checked_shares(split: str) -> str:
    """Return three percentages in their plainest spelling, so that equal ones are one setting."""
    fields = [field.strip() for field in split.split("/")]
    if len(fields) == len(SPLITS) and all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", f) for f in fields):
        shares = list(map(Decimal, fields))
        if sum(shares) == 100:
            return "/".join(f"{share.normalize():f}" for share in shares)
    raise CoarsenError(
        f"--split is {split!r}. Give the percentages of train, validation and test, "
        "which add up to 100, as in 80/10/10."
    )


def draw_splits(
    messages: Messages, settings: Settings, rule: int, known: Hashes | None = None
) -> Ints:
    """Return each dialogue's index into SPLITS. `known` spares working out their `text_hashes`."""
    are_lines = rule != 1 and not messages.firsts().is_null("opening").any()
    if are_lines and known is not None:
        draws = known[:, _TEXT]
    else:
        draws = _hash(_list_keys(messages, rule), settings.seed)
    totals = accumulate(map(Decimal, str(settings.split).split("/")))
    # A draw loses a bit so that the bound of a 100% share fits in 64.
    bounds = np.array([int(total * 2**63 / 100) for total in totals], np.uint64)
    return np.searchsorted(bounds, draws >> 1, side="right")


def _list_keys(messages: Messages, rule: int) -> list[str]:
    keys = _join_texts(messages)
    if rule == 1:
        keys = pc.coalesce(messages.firsts()["root"], pa.array(keys, pa.string())).to_pylist()
    elif (is_other := messages.firsts().is_null("opening")).any():
        others = messages.dialogues_where(is_other)
        for place, key in zip(np.flatnonzero(is_other), _choose_keys(others), strict=True):
            keys[place] = key or _squeeze(keys[place])
    return keys


def _choose_keys(messages: Messages) -> Iterator[str | None]:
    """Yield what decides each dialogue's split, or None if only its whole text can."""
    firsts = messages.firsts()
    columns = map(firsts.values, ("joining", "group", "root", "author", "text"))
    has_ids = as_mask(pc.equal(firsts["joining"], Joining.REPLIES.name)) | ~firsts.is_null("group")
    prompts = [None] * len(firsts) if has_ids.all() else _find_prompts(messages)
    rows = zip(*columns, firsts.numbers("time").tolist(), prompts, strict=True)
    for joining, group, root, author, text, time, prompt in rows:
        if joining in _CUT_FROM_STREAMS:
            # A log has no group. Its dates come from its files' names, so its times are left out.
            yield f"{0 if group is None else time}\n{author}\n{text}"
        elif joining == Joining.REPLIES.name:
            yield root if group is None else f"{group}\n{root}"
        else:
            yield group or prompt or root


def _find_prompts(messages: Messages) -> list[str | None]:
    """List what each dialogue's user says up to the first message that is more than a greeting."""
    texts, roles = (
        messages[name].take(messages.offsets[:-1]).to_pylist() for name in ("text", "role")
    )
    is_first = [
        r in (USER, None) and not _is_greeting(t) for t, r in zip(texts, roles, strict=True)
    ]
    later = _find_later_prompts(messages.dialogues_where(~np.array(is_first, bool)))
    return [_squeeze(t) if first else next(later) for t, first in zip(texts, is_first, strict=True)]


def _find_later_prompts(messages: Messages) -> Iterator[str | None]:
    """Yield the prompts of dialogues that open with something else, such as a system's message."""
    texts, roles = messages.values("text"), messages.values("role")
    starts, stops = messages.offsets[:-1], messages.offsets[1:]
    # The chains of one record must agree, so only what comes before their ranked replies counts.
    has_chains = ~messages.firsts().is_null("root")
    is_ranked = ~messages.is_null("rank")
    for start, stop, is_chain in zip(starts.tolist(), stops.tolist(), has_chains, strict=True):
        shared = start + int(is_ranked[start:stop].argmax()) if is_chain else stop
        asked, system, prompt = "", "", None
        for row in range(start, stop):
            if asked and row >= shared:
                break
            if roles[row] == SYSTEM:
                system += texts[row]
            elif roles[row] in (USER, None):
                asked += texts[row]
                if not _is_greeting(texts[row]):
                    needs_system = len(asked) < _BRIEF_PROMPT and len(system) > _LONG_SYSTEM
                    prompt = _squeeze(system + asked if needs_system else asked)
                    break
        yield prompt


def _is_greeting(text: str) -> bool:
    """Return whether a text is at most two short words, with no digit."""
    words = _GREETING.fullmatch(text)
    return words is not None and len((words[1] + words[2]).encode()) <= _GREETING_BYTES


def _squeeze(text: str) -> str:
    """Return the text in one case, and without white space."""
    if text.isascii():
        return text.encode().translate(_LOWERED, _ASCII_SPACES).decode()
    # Plain spaces go first, which spares making a string of each word.
    return "".join(text.replace(" ", "").casefold().split())


def _join_texts(messages: Messages) -> list[str]:
    texts = pa.ListArray.from_arrays(pa.array(messages.offsets, pa.int32()), messages["text"])
    joined: list[str] = pc.binary_join(texts, "\0").to_pylist()
    return joined


def _hash(keys: Iterable[str | None], seed: int | None) -> Hashes:
    digests = [
        bytes(8) if key is None else sha256(f"{seed}\0{key}".encode()).digest()[:8] for key in keys
    ]
    return np.frombuffer(b"".join(digests), "<u8")


def text_hashes(messages: Messages, seed: int | None) -> Hashes:
    """Return a row for each dialogue: the hashes of its text, that unspaced, and its prompt."""
    texts = _join_texts(messages)
    # Without the columns that only a reader has, so that a stored dialogue gives the same.
    prompts = _find_prompts(messages.without("root"))
    return np.column_stack([_hash(keys, seed) for keys in (texts, map(_squeeze, texts), prompts)])


class Duplicates:
    """Counts the dialogues of validation and test that have something from an earlier split."""

    def __init__(self) -> None:
        self._hashes: dict[str, list[Hashes]] = {split: [] for split in SPLITS}

    def add(self, split: str, hashes: Hashes) -> None:
        """Take in rows of `text_hashes`. Format 2 stored only their first column."""
        self._hashes[split].append(hashes.reshape(-1, 1) if hashes.ndim == 1 else hashes)

    def crossing(self) -> dict[str, int]:
        """Count those whose text is in an earlier split, whatever its case and spacing."""
        return self._count(_TEXT, _RESPACED)

    def shared_prompts(self) -> dict[str, int]:
        """Count those whose prompt is in an earlier split."""
        return self._count(_PROMPT)

    def _count(self, *columns: int) -> dict[str, int]:
        return {
            split: int(np.any([self._find(split, column) for column in columns], axis=0).sum())
            for split in SPLITS[1:]
        }

    def _find(self, split: str, column: int) -> Bools:
        hashes = self._gather([split], column)
        earlier = self._gather(SPLITS[: SPLITS.index(split)], column)
        earlier.sort()
        is_found: Bools = earlier.searchsorted(hashes) < earlier.searchsorted(hashes, "right")
        is_found &= hashes != 0
        return is_found

    def _gather(self, splits: Iterable[str], column: int) -> Hashes:
        runs = [
            rows[:, column] if column < rows.shape[1] else np.zeros(len(rows), np.uint64)
            for split in splits
            for rows in self._hashes[split]
        ]
        return np.concatenate([np.zeros(0, np.uint64), *runs])
