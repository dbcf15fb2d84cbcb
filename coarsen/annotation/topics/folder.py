"""A folder of topics: where each lies among the vectors, and what a person has named it.

`centres.npz` holds the directions, and is never edited. `topics.txt` names them by number. A centre
without a name still draws its messages, which get `no_topic`: so dropping one topic never changes
another. The centres of small talk have no number.
"""

import io
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from coarsen.annotation.lexicon.folder import numbered_lines
from coarsen.annotation.topics import ENDING, NO_TOPIC
from coarsen.annotation.topics.vectors import ALIKE, UNIT, Directions, builtin_vectors
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.ragged import Ints
from coarsen.core.terminal import quoted
from coarsen.files.folders import folder_at
from coarsen.files.output import OutputKind, claimed

NAMES, CENTRES = "topics.txt", "centres.npz"
FORMAT = 1
NOWHERE = -1
# A folder may hold hours of editing, so none counts as one that may be written over.
_OUTPUT = OutputKind(
    "empty", ".coarsen-topics", re.compile(f"{NAMES}|{CENTRES}"), (), lambda _: False
)
_ADVICE = """\
# Each topic is a line `NUMBER: name`. Its token is the name with `_topic` after it.
# To rename a topic, change its name. To merge topics, give them the same name.
# To drop one, delete its line: its messages then get `no_topic`.
# Whatever follows a # is a comment. The examples quote real messages.
"""
_COMMENT = re.compile(r"(?:^|\s)#.*", re.DOTALL)
_LINE = re.compile(r"([0-9]{1,9}(?:\s*,\s*[0-9]{1,9})*)(?:\s*:|\s)\s*(.*)")
_NAME = re.compile(r"\w[\w+#&/.,'’()-]{0,79}")


class Centres(NamedTuple):
    """All are whole numbers, so that `find_nearest` is exact."""

    origin: Directions
    """The mean of the messages that were learned from. Directions are taken from here."""
    directions: Directions
    """Those of the topics, and then those of small talk."""
    reaches: Ints
    """For each topic, the least similarity of a message that belongs to it."""

    def find_nearest(self, messages: Directions) -> tuple[Ints, Ints]:
        """Return each message's nearest centre, and its similarity as a share of `ALIKE`."""
        moved = messages - self.origin
        products = moved @ self.directions.T
        nearest = products.argmax(axis=1)
        lengths = np.sqrt(np.einsum("ij,ij->i", moved, moved, dtype=np.float64).clip(1))
        similarities = products[np.arange(len(moved)), nearest] * (UNIT / lengths)
        return nearest, np.where(messages.any(axis=1), similarities, -ALIKE).astype(np.int64)

    def assign(self, messages: Directions) -> Ints:
        """Return each message's topic from 0, or `NOWHERE`."""
        nearest, similarities = self.find_nearest(messages)
        is_near = similarities >= self.reaches.take(nearest, mode="clip")
        return np.where(is_near & (nearest < len(self.reaches)), nearest, NOWHERE)


class TopicFolder(NamedTuple):
    centres: Centres
    tokens: tuple[str, ...]
    """For each topic, and last for `NOWHERE`."""

    @property
    def digest(self) -> str:
        """The SHA-256 of what decides the tokens. Comments and line ends do not."""
        numbers = b"".join(array.astype("<i4").tobytes() for array in self.centres)
        return sha256(numbers + " ".join(self.tokens).encode()).hexdigest()


def load_topics(folder: StrPath) -> TopicFolder:
    """Read a folder that `coarsen topics` has made, and a person may have edited."""
    for name in (CENTRES, NAMES):
        if not (Path(folder) / name).is_file():
            cause = f"it has no {name}" if Path(folder).is_dir() else "there is no such folder"
            raise CoarsenError(
                f"{folder} is not a folder of topics: {cause}. Make one with `coarsen topics`."
            )
    centres = _read_centres(Path(folder) / CENTRES)
    return TopicFolder(centres, _read_tokens(Path(folder) / NAMES, len(centres.reaches)))


def _read_centres(path: Path) -> Centres:
    vectors = builtin_vectors()
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if (arrays["format"].item(), arrays["vectors"].item()) != (FORMAT, vectors.digest):
                raise CoarsenError(
                    f"{path} was made by a coarsen with other word vectors or another format. "
                    "Use that version, or run `coarsen topics` again."
                )
            origin, directions, reaches = (arrays[name] for name in Centres._fields)
        width = vectors.table.shape[1]
        if origin.shape != (width,) or directions.shape[1:] != (width,) or not len(reaches):
            raise ValueError("its arrays do not fit together")
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise CoarsenError(f"{path} is damaged. Restore it, or learn the topics again.") from error
    return Centres(origin.astype(np.float32), directions.astype(np.float32), reaches)


def _read_tokens(path: Path, count: int) -> tuple[str, ...]:
    tokens: dict[int, str] = {}
    for place, line in numbered_lines(path):
        if not (content := _COMMENT.sub("", line).strip()):
            continue
        start = f"{path}:{place}:"
        if not (match := _LINE.fullmatch(content)) or not match[2]:
            raise CoarsenError(
                f"{start} {quoted(content)} is not a number and a name, as in `3: late parcel`. "
                "To drop a topic, delete its line."
            )
        if not _NAME.fullmatch(name := "_".join(match[2].lower().split())):
            raise CoarsenError(
                f"{start} {quoted(match[2])} cannot be a name. Use up to 80 letters, digits and "
                "spaces, and put a # before a comment."
            )
        for number in map(int, match[1].split(",")):
            if number in tokens or not 1 <= number <= count:
                fault = "is named twice" if number in tokens else f"is not one of 1 to {count}"
                raise CoarsenError(f"{start} topic {number} {fault}. Keep the numbers.")
            tokens[number] = name.removesuffix(ENDING) + ENDING
    if not tokens:
        raise CoarsenError(f"{path} names no topic. Restore it, or learn the topics again.")
    return (*(tokens.get(number, NO_TOPIC) for number in range(1, count + 1)), NO_TOPIC)


def require_unused(folder: StrPath) -> None:
    """Raise unless topics can be written here."""
    _OUTPUT.check_may_write(folder_at(folder))


def write_topics(folder: StrPath, centres: Centres, lines: Iterable[str]) -> None:
    """Write a new folder, whole or not at all. `lines` name the topics."""
    content = io.BytesIO()
    arrays = {name: array.astype("<i4") for name, array in centres._asdict().items()}
    np.savez_compressed(content, format=FORMAT, vectors=builtin_vectors().digest, **arrays)
    with claimed(folder, _OUTPUT) as output:
        staged = output.work_on(None)
        (staged / CENTRES).write_bytes(content.getvalue())
        (staged / NAMES).write_bytes((_ADVICE + "".join(f"{line}\n" for line in lines)).encode())
        output.publish(staged)
