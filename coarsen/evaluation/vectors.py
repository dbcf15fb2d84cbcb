"""Read word vectors, and score by them: average, greedy and extrema (Liu et al. 2016)."""

import codecs
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath, require_local
from coarsen.evaluation.estimates import Floats, Sample
from coarsen.files.streams import READ_ERRORS, decompressed

_MAX_DIMENSIONS = 20_000
_MAX_LINE = 50 * _MAX_DIMENSIONS
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_TEXT_RECORD = re.compile(rb"\s*+\S++(?:\s++[-+]?(?:\.?\d[-+.,\deE]*+|nan|inf))++\s*+")
_FRACTION = re.compile(rb"\s-?\d\.\d+$")

_Record: TypeAlias = tuple[bytes, bytes | list[bytes]]
"""A word, and its numbers as packed floats or as text."""


class WordVectors(NamedTuple):
    vectors: dict[str, Floats]
    digest: str
    """The SHA-256 of the file."""


def read_vectors(path: StrPath, words: Iterable[str]) -> WordVectors:
    """Read the vectors of these words. The others are not kept, so the file can be of any size."""
    require_local(path, "--embeddings")
    if not Path(path).is_file():
        raise CoarsenError(f"{path}: there is no such file of word vectors. Check the path.")
    wanted = {word.encode(): word for word in words}
    with Path(path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(0)
        try:
            vectors = {
                wanted.pop(word): _parse_vector(word, numbers)
                for word, numbers in _read_records(decompressed(file))
                if word in wanted
            }
        except (ValueError, *READ_ERRORS) as error:
            raise CoarsenError(
                f"{path}: {error}. Give a whole file of word2vec or GloVe vectors."
            ) from error
    return WordVectors(vectors, digest)


def _read_records(stream: BinaryIO) -> Iterator[_Record]:
    """Tell the file's format from its first lines, and return its records."""
    lines = iter(partial(stream.readline, _MAX_LINE), b"")
    first = next(lines, b"").removeprefix(codecs.BOM_UTF8)
    if not (header := _HEADER.fullmatch(first)):
        if not _TEXT_RECORD.fullmatch(first):
            raise ValueError("line 1 is neither a header nor a word with its numbers")
        return _read_text_records(chain([first], lines), len(first.split()) - 1, start=1)
    count, size = int(header[1]), int(header[2])
    if not 0 < size <= _MAX_DIMENSIONS:
        raise ValueError(f"the header gives {size:,} dimensions, not 1 to {_MAX_DIMENSIONS:,}")
    second = next(lines, b"")
    # Packed floats can spell a digit and a line end, but not this many numbers.
    if _TEXT_RECORD.fullmatch(second) and len(second.split()) > min(size, 2):
        return _check_count(count, _read_text_records(chain([second], lines), size, start=2))
    chunks = chain([second], iter(partial(stream.read, 1 << 16), b""))
    return _check_count(count, _read_binary_records(chunks, size))


def _read_text_records(lines: Iterable[bytes], size: int, start: int) -> Iterator[_Record]:
    for number, line in enumerate(lines, start):
        # Splitting from the right keeps the few GloVe words that hold a space.
        word, *numbers = line.rsplit(maxsplit=size) or [b""]
        if word and (len(numbers) < size or _FRACTION.search(word)):
            found = len(line.split()) - 1
            raise ValueError(f"line {number} has {found} numbers instead of {size}")
        if word:
            yield word.lstrip(), numbers


def _read_binary_records(chunks: Iterable[bytes], size: int) -> Iterator[_Record]:
    record = re.compile(rb"\n?+([^ ]*+) (.{%d})" % (4 * size), re.DOTALL)
    rest = b""
    for chunk in chunks:
        rest, position = rest + chunk, 0
        while match := record.match(rest, position):
            yield match[1], match[2]
            position = match.end()
        if len(rest := rest[position:]) > _MAX_LINE:
            break
    if rest.strip():
        raise ValueError("a vector is cut short")


def _check_count(count: int, records: Iterator[_Record]) -> Iterator[_Record]:
    """Yield the records, and raise if there are not as many as the header says."""
    found = 0
    for record in records:
        found += 1
        yield record
    if found != count:
        raise ValueError(f"the header promises {count:,} vectors, and there are {found:,}")


def _parse_vector(word: bytes, numbers: bytes | list[bytes]) -> Floats:
    with suppress(ValueError):
        values = np.frombuffer(numbers, "<f4") if isinstance(numbers, bytes) else numbers
        if np.isfinite(vector := np.array(values, dtype=np.float64)).all():
            return vector
    raise ValueError(f"the vector of {word.decode()!r} holds something that is not a number")


class _Bag(NamedTuple):
    """A text's distinct words that have vectors, one a row, and how often each comes."""

    vectors: Floats
    counts: Floats


def similarity_scores(
    references: Sequence[Sequence[str]],
    responses: Sequence[Sequence[str]],
    vectors: Mapping[str, Floats],
) -> dict[str, Sample]:
    """Score each pair by the three embedding metrics.

    A reference with no known word cannot be matched, so its pair does not count.
    """
    metrics = {"average": _score_average, "greedy": _score_greedy, "extrema": _score_extrema}
    rows, counted = [], []
    for reference, response in zip(references, responses, strict=True):
        wanted, given = _make_bag(reference, vectors), _make_bag(response, vectors)
        rows.append([score(wanted, given) if wanted and given else 0 for score in metrics.values()])
        counted.append(wanted is not None)
    return {
        f"embedding_{name}": Sample.of(column, counted)
        for name, column in zip(metrics, np.array(rows).T, strict=True)
    }


def _make_bag(words: Sequence[str], vectors: Mapping[str, Floats]) -> _Bag | None:
    if not (counts := Counter(word for word in words if word in vectors)):
        return None
    return _Bag(np.array([vectors[word] for word in counts]), np.array([*counts.values()], float))


def _score_average(first: _Bag, second: _Bag) -> float:
    return _cosine(first.counts @ first.vectors, second.counts @ second.vectors)


def _score_greedy(first: _Bag, second: _Bag) -> float:
    cosines = _normalize(first.vectors) @ _normalize(second.vectors).T
    forward = np.average(cosines.max(axis=1), weights=first.counts)
    backward = np.average(cosines.max(axis=0), weights=second.counts)
    return float(forward + backward) / 2


def _score_extrema(first: _Bag, second: _Bag) -> float:
    return _cosine(_find_extremes(first.vectors), _find_extremes(second.vectors))


def _find_extremes(vectors: Floats) -> Floats:
    highest, lowest = vectors.max(axis=0), vectors.min(axis=0)
    extremes: Floats = np.where(highest >= -lowest, highest, lowest)
    return extremes


def _cosine(first: Floats, second: Floats) -> float:
    return float(_normalize(first) @ _normalize(second))


def _normalize(vectors: Floats) -> Floats:
    """Scale to length 1. A vector of zeros stays as it is, and so has a cosine of 0."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.where(lengths > 0, lengths, 1)
    return scaled
