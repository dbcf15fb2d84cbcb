"""Know an input file again by its content, whether it has been compressed, renamed or has grown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.core.ragged import Bools, Ints
from coarsen.files.streams import READ_ERRORS, decompressed
from coarsen.joining.recalling import Known
from coarsen.pipeline.building.job import Naming
from coarsen.pipeline.building.pieces import Piece
from coarsen.readers.source import Container
from coarsen.readers.tasks import Content, is_shared
from coarsen.store.history import SCHEMAS
from coarsen.store.layout import HISTORY_SOURCES
from coarsen.store.manifest import Input, Manifest
from coarsen.store.rows import read_rows
from coarsen.store.snapshot import Snapshot

_CHUNK = 1 << 20
_BY_LINES = (Container.TEXT, Container.JSON_LINES)
_ENDING = b"] \t\r\n"
"""What a JSON array loses at its end when it grows."""


class Measure(NamedTuple):
    sha256: str
    size: int | None
    start: str | None = None
    """The SHA-256 of the longest old file that it opens with."""
    lines: int = 0
    """How many of its lines were whole in that file."""
    is_unfinished: bool = False
    """Whether that file ended in the middle of a line."""


class Sources:
    """The files that have gone into a data set. One that has grown has a row for each time."""

    def __init__(self, table: pa.Table | None = None) -> None:
        self._rows: list[dict[str, object]] = table.to_pylist() if table else []
        self._names = {str(row["sha256"]): str(row["name"]) for row in self._rows}
        self._latest = {str(row["name"]): row["sha256"] for row in self._rows}
        self.unfinished: dict[str, int] = {}
        """The files whose dialogues after this record were stored, but must be read again."""
        self.namesakes: dict[str, list[str]] = {}
        """For a file of whole dialogues, the earlier ones that had its name."""

    @classmethod
    def of_inputs(cls, inputs: Iterable[Input]) -> "Sources":
        """Make them for format 1 or 2, which hashed only the bytes as they were stored."""
        rows = [{"name": file.name, "sha256": file.sha256} for file in inputs]
        return cls(pa.Table.from_pylist(rows, SCHEMAS[HISTORY_SOURCES]))

    def as_table(self) -> pa.Table:
        return pa.Table.from_pylist(self._rows, SCHEMAS[HISTORY_SOURCES])

    def take_in(
        self,
        contents: Sequence[Content],
        digests: Mapping[str, str],
        whole: Mapping[str, bool],
        naming: Naming,
        run: Callable[..., Iterable[Measure]] = map,
    ) -> list[Known | None]:
        """Return what is known of each file, or None if it holds nothing new.

        `digests` has, by their locations, the SHA-256 of the files as they are stored. `whole` has
        the formats whose records are dialogues, and whether each record can be read by itself.
        """
        olds, own = list(self._latest), {content.file.name for content in contents}
        known: list[Known | None] = []
        for content, measure in zip(contents, self._measure(contents, digests, run), strict=True):
            if measure.sha256 in self._names:
                known.append(None)
                continue
            name, held = self._find_start(content, measure, whole)
            if name is None:
                name = given = naming.name(content.file.name)
                if given in self._latest:
                    name = _rename(given, content.file.location, self._latest.keys() | own, naming)
                if given in self._latest and content.file.format in whole and not held:
                    self.namesakes[name] = [old for old in olds if f"/{old}".endswith(f"/{given}")]
            known.append(Known(name, held))
            if olds:  # In a first build, two files may have one name: pipes, or one a split.
                self._latest[name] = measure.sha256
            self._rows.append({"name": name, "sha256": measure.sha256, "size": measure.size})
        return known

    def _find_start(
        self, content: Content, measure: Measure, whole: Mapping[str, bool]
    ) -> tuple[str | None, int]:
        """Return the old file that has grown into this one, and how many records are stored.

        A file that has gone another way than the old one after some lines has those, but no name.
        """
        is_header = measure.lines < 2 and content.file.suffix in (".csv", ".tsv")
        if measure.start is None or is_header:
            return None, 0
        name, format = self._names[measure.start], content.file.format
        held = measure.lines if content.container in _BY_LINES and whole.get(format, True) else 0
        # Single messages in JSON are told from the old ones as those of any other export are.
        if self._latest[name] != measure.start or not (held or format in whole):
            return None, held
        if format in whole and (measure.is_unfinished or not held):
            self.unfinished[name] = held
        return name, held

    def _measure(
        self,
        contents: Sequence[Content],
        digests: Mapping[str, str],
        run: Callable[..., Iterable[Measure]],
    ) -> list[Measure]:
        """Read only the files whose stored bytes do not tell all, such as the compressed ones."""
        sizes = np.unique([row["size"] or 0 for row in self._rows if row["size"] != -1])
        unsized = frozenset(str(row["sha256"]) for row in self._rows if row["size"] is None)
        measure = partial(_measure, sizes[sizes > 0].astype(np.int64), set(self._names), unsized)
        found: dict[int, Measure] = {}
        for number, (file, container, is_compressed, *_) in enumerate(contents):
            can_grow = container in _BY_LINES
            is_plain = not is_compressed and container is not Container.JSON
            is_told = is_plain and not (can_grow and (self._rows or file.size is None))
            if is_told and file.location in digests:
                found[number] = Measure(digests[file.location], file.size if can_grow else -1)
        rest = [number for number in range(len(contents)) if number not in found]
        # With old files to look for, their hashes would have to travel with every task.
        shared = [n for n in rest if is_shared(contents[n].file) and not self._rows]
        found |= zip(
            shared, run(measure, (contents[n]._replace(context=None) for n in shared)), strict=True
        )
        return [found.get(number) or measure(each) for number, each in enumerate(contents)]


def find_repeated(
    old: Snapshot[Manifest], namesakes: Mapping[str, list[str]], pieces: Sequence[Piece]
) -> list[Bools]:
    """Mark in each piece the dialogues that were in an earlier file of the same name.

    That holds only for a file with most of the last one's dialogues, as when a history is exported
    again in a form that is not just longer. Any other may well say the same things by chance.
    """
    marks = [np.zeros(len(piece.splits), bool) for piece in pieces]
    stored = {name: Counter[int]() for names in namesakes.values() for name in names}
    for part in old.manifest.parts() if stored else ():
        hashes = iter(np.load(old.check_hash(part[0].text_hashes))[:, 0].tolist())
        for rows in read_rows(old, part, ["source", "utterance"]):
            sources = rows["source"].filter(rows["utterance"].to_numpy() == 0).to_pylist()
            for source, text in zip(sources, hashes, strict=False):
                if source in stored:
                    stored[source][text] += 1
    new = defaultdict(list)
    for piece, its_marks in zip(pieces, marks, strict=True):
        for place, source in enumerate(piece.places.values("source") if piece.places else ()):
            if source in namesakes:
                new[source].append((int(piece.hashes[place, 0]), its_marks, place))
    for source, dialogues in new.items():
        earlier = list(filter(None, map(stored.get, namesakes[source]))) or [Counter()]
        shared = (earlier[-1] & Counter(text for text, _, _ in dialogues)).total()
        if shared > max(earlier[-1].total() // 2, 1):
            left = sum(earlier, Counter[int]())
            for text, its_marks, place in dialogues:
                its_marks[place], left[text] = left[text] > 0, left[text] - 1
    return marks


def _rename(given: str, location: str, taken: set[str], naming: Naming) -> str:
    """Put a file's folder before its name, as one build would, or else a number."""
    steps = PurePosixPath(location).parts
    name, number = naming.name("/".join(steps[-given.count("/") - 2 :]).lstrip("/")), 1
    while name in taken or not name.endswith(given):
        name = f"{(number := number + 1)}/{given}"
    return name


def _measure(sizes: Ints, digests: set[str], unsized: frozenset[str], content: Content) -> Measure:
    """Hash a file's content, and look on the way for the old files that have these sizes."""
    digest, done, lines = sha256(), 0, 0
    start: tuple[str | None, int, bool] = None, 0, False
    can_grow = content.container in (*_BY_LINES, Container.JSON)
    is_whole, found = True, None
    with content.file.opened() as stored:
        chunks = _read_chunks(decompressed(stored) if content.is_compressed else stored, content)
        for chunk in chunks:
            # Only in such an encoding is every 0x0A a line's end.
            can_grow = can_grow and (done > 0 or b"\0" not in chunk[:4])
            ends = sizes[slice(*sizes.searchsorted([done, done + len(chunk)]))] - done
            if unsized:
                breaks = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))
                ends = np.union1d(
                    ends, np.concatenate((breaks, breaks[breaks + 1 < len(chunk)] + 1))
                )
            at = 0
            for end in [*ends.tolist(), None] if can_grow else [None]:
                digest.update(part := chunk[at:end])
                lines, at = lines + part.count(b"\n"), end or 0
                is_whole = part.endswith(b"\n") if part else is_whole
                if end is not None and (found := digest.hexdigest()) in digests:
                    ends_now = not is_whole and chunk[end] in b"\r\n"
                    start = found, lines + ends_now, not (is_whole or ends_now)
            done += len(chunk)
    return Measure(digest.hexdigest(), done if can_grow else -1, *start)


def _read_chunks(stream: BinaryIO, content: Content) -> Iterator[bytes]:
    """Yield the content. A broken file ends early, and its reader will tell what is wrong."""
    try:
        chunk = stream.read(_CHUNK)
        while following := stream.read(_CHUNK):
            yield chunk
            chunk = following
    except READ_ERRORS:
        yield content.file.sha256().encode()
        return
    yield chunk.rstrip(_ENDING) if content.container is Container.JSON else chunk
