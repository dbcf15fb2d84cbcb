"""A batch of a file's records, from which a layout takes whole columns.

CSV, Parquet and Arrow give `ArrowRecords`, and JSON gives `ObjectRecords`. Either way, a column
comes out as an Arrow array, unless its values are of mixed kinds. Plain values stay in Arrow. Only
the odd ones, such as the id `3.0`, are handed to a Python function, each distinct one once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import as_mask
from coarsen.core.ragged import Bools, Ints
from coarsen.readers.containers import arrow_files, csv_files, json_files, xlsx_files
from coarsen.readers.containers.csv_files import Names, Wanted
from coarsen.readers.containers.json_files import Object
from coarsen.readers.fields import (
    MISSING,
    columns_of,
    find,
    getter,
    without_nulls,
)
from coarsen.readers.source import BadRecord, Container, Source

Values: TypeAlias = pa.Array | list[Any]
_TEXT = pa.string()
_TABLES = {Container.TEXT: csv_files, Container.XLSX: xlsx_files}
_JSON_TYPE = "arrow.json"


def read_records(source: Source, wanted: Wanted) -> Iterator["Records"]:
    """Yield a file's records in batches. A table gives only the wanted columns."""
    if source.container.is_json:
        for run in source.batched(json_files.read_objects(source)):
            numbers, objects = zip(*run, strict=True)
            yield ObjectRecords(np.array(numbers), {}, list(objects))
        return
    container = _TABLES.get(source.container, arrow_files)
    for rows, batch in container.read_batches(source, wanted):
        fields = pa.StructArray.from_arrays(batch.columns, fields=list(batch.schema))
        yield ArrowRecords(rows, {}, fields)


def read_objects(source: Source, wanted: Wanted) -> Iterator[tuple[int, Object]]:
    """Yield each record as a dictionary, after its number."""
    if source.container.is_json:
        return json_files.read_objects(source)
    return chain.from_iterable(
        zip(records.numbers.tolist(), records.objects(), strict=True)
        for records in read_records(source, wanted)
    )


class Records(ABC):
    """Some records, or the messages in their lists."""

    def __init__(self, numbers: Ints, faults: dict[int, BadRecord]) -> None:
        self.numbers = numbers
        """The line or row of the record that each comes from."""
        self.faults = faults
        """The first fault of each bad record, by its number. Records share it with their items."""

    def __len__(self) -> int:
        return len(self.numbers)

    @abstractmethod
    def keys(self) -> set[str]:
        """Return the fields that any of them has."""

    @abstractmethod
    def objects(self, rows: Ints | None = None) -> list[Object]:
        """Return these rows, or all, as dictionaries."""

    @abstractmethod
    def column(self, paths: Names) -> Values:
        """Return each row's value at the first of these paths that is not null."""

    def items(self, values: Values, read: Callable[[Any], Iterable[Object]]) -> "Records":
        """Return the messages in each row's value. `read` lists those not in Arrow lists."""
        if isinstance(values, pa.StructArray) and not values.null_count:
            values = _as_list_of_structs(values)
        if isinstance(values, pa.ListArray | pa.LargeListArray) and not values.null_count:
            items = values.flatten()
            if isinstance(items, pa.StructArray) and not items.null_count:
                numbers = self.numbers.repeat(values.value_lengths().to_numpy())
                return ArrowRecords(numbers, self.faults, items)
        lists = [items or [] for items in self.each(values, lambda value: list(read(value)))]
        numbers = self.numbers.repeat(list(map(len, lists)))
        return ObjectRecords(numbers, self.faults, list(chain.from_iterable(lists)))

    def objects_at(self, paths: Names) -> Values:
        """Return a column with its objects as they were before Parquet held them."""
        values = self.column(paths)
        is_nested = isinstance(values, pa.Array) and pa.types.is_nested(values.type)
        return without_nulls(as_list(values)) if is_nested else values

    def fail(self, rows: Bools, fault: BadRecord) -> None:
        for number in self.numbers[rows].tolist():
            self.faults.setdefault(number, fault)

    def each(self, values: Values, read: Callable[[Any], Any]) -> list[Any]:
        """Call a function on each row's value. Where it raises BadRecord, the result is None."""
        results = []
        for number, value in zip(self.numbers.tolist(), as_list(values), strict=True):
            try:
                results.append(read(value))
            except BadRecord as fault:
                self.faults.setdefault(number, fault)
                results.append(None)
        return results

    def convert(
        self,
        values: Values,
        read: Callable[[Any], Any],
        kind: pa.DataType = _TEXT,
        *,
        at_once: Callable[[pa.Array], pa.Array] | None = None,
    ) -> pa.Array:
        """Return what `read` makes of each value that is not null, as an array of this kind.

        `at_once` does the same for a whole array, and gives null for a value that it leaves to
        `read`.
        """
        if isinstance(values, list) or pa.types.is_nested(values.type):
            return pa.array(self.each(values, lambda v: None if v is None else read(v)), kind)
        nulls = pa.nulls(len(values), kind)
        if values.null_count == len(values):
            return nulls
        done = at_once(values) if at_once else nulls
        is_odd = as_mask(pc.and_(done.is_null(), values.is_valid()))
        if not is_odd.any():
            return done
        odd = values.filter(is_odd).dictionary_encode()
        results, faults = [], {}
        for code, value in enumerate(as_list(odd.dictionary)):
            try:
                results.append(read(value))
            except BadRecord as fault:
                results.append(None)
                faults[code] = fault
        if faults:
            for number, code in zip(self.numbers[is_odd], odd.indices.to_pylist(), strict=True):
                if code in faults:
                    self.faults.setdefault(int(number), faults[code])
        return pc.replace_with_mask(done, is_odd, pa.array(results, kind).take(odd.indices))


class ObjectRecords(Records):
    def __init__(self, numbers: Ints, faults: dict[int, BadRecord], objects: list[Object]) -> None:
        super().__init__(numbers, faults)
        self._objects = objects
        self._keys: set[str] = set().union(*objects)

    def keys(self) -> set[str]:
        return self._keys

    def objects(self, rows: Ints | None = None) -> list[Object]:
        return self._objects if rows is None else [self._objects[row] for row in rows.tolist()]

    def column(self, paths: Names) -> Values:
        present = tuple(path for path in paths if not self._keys.isdisjoint(columns_of([path])))
        if not present:
            return pa.nulls(len(self), _TEXT)
        return _as_text_array(list(map(getter(present), self._objects)))


class ArrowRecords(Records):
    def __init__(self, numbers: Ints, faults: dict[int, BadRecord], rows: pa.StructArray) -> None:
        super().__init__(numbers, faults)
        self._rows = rows

    def keys(self) -> set[str]:
        return {field.name for field in self._rows.type}

    def objects(self, rows: Ints | None = None) -> list[Object]:
        return as_list(self._rows if rows is None else self._rows.take(rows))

    def column(self, paths: Names) -> Values:
        found = [each for path in paths if (each := _find_column(self._rows, path)) is not None]
        if len(found) < 2:
            return found[0] if found else pa.nulls(len(self), _TEXT)
        if all(isinstance(each, pa.Array) and each.type == _TEXT for each in found):
            return pc.coalesce(*found)
        rows = zip(*map(as_list, found), strict=True)
        return [next((value for value in row if value is not None), None) for row in rows]


def as_list(values: Values) -> list[Any]:
    """Return values as Python objects, with any JSON that their type declares decoded."""
    if isinstance(values, list):
        return values
    decode = _decoder_of(pa.field("", values.type))
    if (plain := _in_microseconds(values.type)) != values.type:
        values = values.cast(plain, safe=False)
    objects: list[Any] = values.to_pylist()
    return list(map(decode, objects)) if decode else objects


def _as_text_array(values: list[Any]) -> Values:
    if set(map(type, values)) <= {str, type(None)}:
        with suppress(UnicodeError):  # JSON can spell half of a character.
            return pa.array(values, _TEXT)
    return values


def _find_column(rows: pa.StructArray, path: str) -> Values | None:
    """Return the values at a dotted path, or None if no field begins it."""
    names = [field.name for field in rows.type]
    if not (key := next((key for key in columns_of([path]) if key in names), None)):
        return None
    place, rest = names.index(key), path[len(key) + 1 :]
    values = pc.struct_field(rows, [place])
    if rest and isinstance(values, pa.StructArray):
        return _find_column(values, rest)
    if rest:
        found = (find(value, rest) for value in as_list(values))
        return _as_text_array([None if value is MISSING else value for value in found])
    if _is_json(rows.type[place]):
        return _as_text_array(list(map(_decode, values.to_pylist())))
    if isinstance(values, pa.DictionaryArray):
        values = values.dictionary_decode()
    return values.cast(_TEXT) if values.type in (pa.large_string(), pa.string_view()) else values


def _as_list_of_structs(lists: pa.StructArray) -> pa.Array:
    """Turn an object of lists of one length, as Hugging Face stores a `Sequence`, inside out."""
    fields = lists.flatten()
    if not fields or not all(
        isinstance(field, pa.ListArray) and not field.null_count for field in fields
    ):
        return lists
    if not all(field.offsets.equals(fields[0].offsets) for field in fields):
        return lists
    items = pa.StructArray.from_arrays(
        [field.flatten() for field in fields],
        fields=[field.type.value_field.with_name(field.name) for field in lists.type],
    )
    return pa.ListArray.from_arrays(pc.subtract(fields[0].offsets, fields[0].offsets[0]), items)


def _in_microseconds(kind: pa.DataType) -> pa.DataType:
    """Nanoseconds would need pandas, and a zone its tables. Without a zone, a value is in UTC."""
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us")
    if pa.types.is_struct(kind):
        return pa.struct([each.with_type(_in_microseconds(each.type)) for each in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        list_of = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return list_of(kind.value_field.with_type(_in_microseconds(kind.value_type)))
    return kind


def _is_json(field: pa.Field) -> bool:
    """Whether it has the type in which Hugging Face stores values of several kinds."""
    # An older Arrow does not know the type, and gives its name in the metadata.
    named = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return _JSON_TYPE in (getattr(field.type, "extension_name", None), named)


def _decoder_of(field: pa.Field) -> Callable[[Any], Any] | None:
    """Return the function that decodes the JSON within a field's value, if it holds any."""
    if _is_json(field):
        return _decode
    if pa.types.is_struct(field.type):
        inner = {each.name: decode for each in field.type if (decode := _decoder_of(each))}
        if inner:
            return lambda row: row and row | {name: inner[name](row[name]) for name in inner}
    elif hasattr(field.type, "value_field") and (of_item := _decoder_of(field.type.value_field)):
        return lambda items: items and list(map(of_item, items))
    return None


def _decode(stored: str | bytes | None) -> Any:
    """A text that is itself JSON, such as `42`, is stored without quotes, and must stay text."""
    text = stored.decode() if isinstance(stored, bytes) else stored  # As an older Arrow gives it.
    if text and text.startswith(('"', "[", "null")):
        with suppress(BadRecord):
            value = json_files.load(text)
            if not isinstance(value, list) or (value and all(map(_is_part, value))):
                return value
    return text


def _is_part(item: object) -> bool:
    return isinstance(item, dict) and "type" in item
