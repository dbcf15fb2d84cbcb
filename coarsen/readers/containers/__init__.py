"""The rows or objects of a CSV, JSON, Parquet or Arrow file, whatever they mean."""

from collections.abc import Iterator

from coarsen.readers.containers import arrow_rows, csv_rows, json_arrays, json_lines, parquet_rows
from coarsen.readers.containers.csv_headers import Wanted
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.source import Container, Source


def objects(source: Source, wanted: Wanted) -> Iterator[tuple[int, Object]]:
    """Each record with its number. A table gives only the wanted columns."""
    match source.container:
        case Container.TEXT:
            return csv_rows.objects(source, wanted)
        case Container.PARQUET:
            return parquet_rows.objects(source, wanted)
        case Container.ARROW:
            return arrow_rows.objects(source, wanted)
        case _:
            return json_objects(source)


def json_objects(source: Source) -> Iterator[tuple[int, Object]]:
    is_document = source.container is Container.JSON
    return json_arrays.objects(source) if is_document else json_lines.objects(source)
