"""Read the items of a benchmark for `--exclude`, in any layout.

An item is a record of JSON, Parquet, Arrow or CSV, or a line of text, and its texts are all the
strings that it holds at any depth. Nothing here needs to know the names of its fields.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from itertools import chain, islice, repeat
from typing import Any, BinaryIO, NamedTuple

import ijson

from coarsen.core.corpora import CORPORA
from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.archives import members
from coarsen.files.inputs import (
    InputFile,
    expand,
    files_in,
    is_folder,
    label_of,
    make_names_distinct,
    named_file,
)
from coarsen.files.streams import READ_ERRORS, decompressed, peeked, unreadable
from coarsen.readers.containers.csv_files import Wanted, readings
from coarsen.readers.head import Head
from coarsen.readers.records import read_objects
from coarsen.readers.selection import JSON_SUFFIXES, data_files, has_data_name
from coarsen.readers.source import MAX_RECORD, Container

_TRAVELS_WITH_TASKS = 2_000_000
"""Bytes, as stored. A worker opens a larger file itself."""
_MARKER = re.compile("|".join(re.escape(m) for each in CORPORA.values() for m in each.markers))


@dataclass(frozen=True)
class Benchmark:
    """One file of `--exclude`, which workers can read too."""

    name: str
    sha256: str
    file: InputFile = field(compare=False, repr=False)

    def __fspath__(self) -> str:
        return self.file.location


class Item(NamedTuple):
    name: str
    """Its file, and the number of its line or record, as in `test.jsonl:17`."""
    texts: list[tuple[str, str]]
    """Each after the name of its field or, in a chat, its role."""


def find_benchmarks(specs: Iterable[Any]) -> tuple[Benchmark, ...]:
    """Return the files that paths, URLs, globs and folders name, each content once."""
    files: list[InputFile] = []
    for spec in specs:
        for path in expand(spec):
            if not is_folder(path):
                files.append(named_file(path))
            elif found := data_files(files_in(path, Report()), Report(), bare_names=False):
                files += found
            else:
                raise CoarsenError(f"--exclude {label_of(path)} holds no data file. Name a file.")
    make_names_distinct(files)
    return tuple({each.sha256: each for each in map(_identify, files)}.values())


def _identify(file: InputFile) -> Benchmark:
    if file.size is not None and file.size > _TRAVELS_WITH_TASKS:
        return Benchmark(file.name, file.sha256(), file)
    with file.opened() as stream:
        content = stream.read()
    held = replace(file, size=len(content), open=partial(io.BytesIO, content))
    return Benchmark(file.name, sha256(content).hexdigest(), held)


def list_files(benchmark: Benchmark) -> list[InputFile]:
    """Return the file or an archive's members, or raise if it is not what the driver has seen."""
    file = benchmark.file
    try:
        is_same = InputFile.sha256(file) == benchmark.sha256
    except CoarsenError:
        is_same = False
    if not is_same:
        raise CoarsenError(
            f"--exclude {file.label} has changed, or a worker cannot read it. Keep it unchanged "
            "in a bucket, or on a file system that all machines mount at the same path."
        )
    if not (archive := _look_at(file).archive):
        return [file]
    is_data = partial(has_data_name, bare_names=False)
    with file.opened() as stored:
        found = members(file, decompressed(stored), Report(), is_data, is_zip=bool(archive["zip"]))
    found = data_files(found, Report(), bare_names=False)
    return [replace(member, name=f"{file.name}/{member.name}") for member in found]


def read_items(file: InputFile) -> Iterator[Item]:
    try:
        for number, record in _read_records(_look_at(file)):
            texts = [(key, _MARKER.sub("\n", text)) for key, text in find_texts(record)]
            yield Item(f"{file.name}:{number}", texts)
    except UnicodeError as error:
        raise _not_utf8(file) from error
    except (ijson.JSONError, csv.Error, RecursionError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CoarsenError(f"--exclude {file.label} cannot be read ({cause}). Mend it.") from error
    except READ_ERRORS as error:
        raise unreadable(file.label, error) from error


def find_texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string in a value after its field's name, also those of JSON inside a string."""
    if isinstance(value, str):
        if (decoded := _decode(value)) is value:
            yield key, value
        else:
            yield from find_texts(decoded, key)
    elif isinstance(value, dict):
        # The parts of a message take its role.
        role = value.get("role") or value.get("from") or (key if "type" in value else None)
        for name, each in value.items():
            is_said = isinstance(role, str) and name in ("content", "value", "text")
            yield from find_texts(each, str(role if is_said else name))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from find_texts(each, key)


def _decode(text: str) -> Any:
    if text.lstrip()[:1] in '{["':
        with suppress(ValueError, RecursionError):
            return json.loads(text, strict=False)
    return text


def _look_at(file: InputFile) -> Head:
    try:
        return Head(file, Settings())
    except CoarsenError as error:
        if "--encoding" in str(error):  # That option is for the inputs alone.
            raise _not_utf8(file) from error
        raise


def _not_utf8(file: InputFile) -> CoarsenError:
    return CoarsenError(f"--exclude {file.label} is not UTF-8 text. Save it as UTF-8.")


def _read_records(head: Head) -> Iterator[tuple[int, Any]]:
    with head.source() as source:
        if head.container.is_binary:
            source.options = Settings()
            yield from read_objects(source, Wanted((), tuple(head.rows[0])))
        elif head.container is Container.JSON:
            yield from _open_lone_record(enumerate(_read_document(source.stream), 1))
        else:
            with io.TextIOWrapper(source.stream, "utf-8-sig", newline="") as text:
                if head.lines and head.file.suffix in (".csv", ".tsv"):
                    yield from _read_rows(text, head)
                else:
                    yield from _open_lone_record(_read_lines(text, head.file))


def _read_lines(text: Iterable[str], file: InputFile) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text, 1):
        record = _decode(line.removeprefix("\ufeff"))
        if file.suffix in JSON_SUFFIXES and line.lstrip()[:1] == "{" and isinstance(record, str):
            raise CoarsenError(f"--exclude {file.label}, line {number}: not JSON. Mend it.")
        if line.strip():
            yield number, record


def _read_document(stream: BinaryIO) -> Iterator[Any]:
    start, stream = peeked(stream, 512)
    if start != (start := start.removeprefix("\ufeff".encode())):
        stream.read(3)
    prefix = "item" if start.lstrip().startswith(b"[") else ""
    records: Iterator[Any] = ijson.items(stream, prefix, multiple_values=True)
    return records


def _open_lone_record(records: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Yield the records or, if one holds them all as in `{"examples": [...]}`, those inside it."""
    first = list(islice(records, 2))
    return enumerate(_find_inner(first[0][1]), 1) if len(first) == 1 else chain(first, records)


def _find_inner(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        yield from value
    elif isinstance(value, dict) and any(isinstance(v, list | dict) for v in value.values()):
        for each in value.values():
            yield from each if isinstance(each, list) else [each]
    else:
        yield value


def _read_rows(text: Iterable[str], head: Head) -> Iterator[tuple[int, Any]]:
    """Yield each row after its first line's number. The first may be a header, or an item too."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    delimiter, _ = max(readings(head.lines[0]), key=lambda each: len(each[1]), default=(",", []))
    # Most tab-separated files have no quoting, and a stray quote would swallow rows.
    is_tabbed = "\t" in head.lines[0] or head.file.suffix == ".tsv"
    rows = (
        csv.reader(text, delimiter="\t", quoting=csv.QUOTE_NONE)
        if is_tabbed
        else csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    )
    number, names = 1, list[str]()
    for cells in rows:
        keys = chain(names, repeat(""))
        yield number, [{key: cell} for key, cell in zip(keys, cells, strict=False)]
        number, names = rows.line_num + 1, names or [cell[:20] for cell in cells]
