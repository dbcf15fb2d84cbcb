"""Refuse a reading option that nothing would follow, since a misspelt path would store nulls."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.core.terminal import nearest, quoted
from coarsen.readers import containers
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.format import Format, Joining
from coarsen.readers.formats.table import format_for
from coarsen.readers.head import Head
from coarsen.readers.layout import named_fields
from coarsen.readers.messages import list_of_messages
from coarsen.readers.paths import MISSING, columns_of, find, getter
from coarsen.readers.source import BadRecord
from coarsen.storage.files import InputFile

_RECORDS_SEARCHED = 10_000


def check_options(names: set[str], options: Settings) -> None:
    """`names` are the formats of the inputs."""
    formats = [format_for(name, options) for name in sorted(names)]
    followed = {
        "field": any(format.layout for format in formats),
        "keep": any(format.has_fields for format in formats),
        "disentangle": any(each.joining in (Joining.STREAM, Joining.LOGS) for each in formats),
    }
    for name, is_followed in followed.items():
        if formats and getattr(options, name) and not is_followed and not options.append:
            raise CoarsenError(
                f"--{name} has no effect on the format {', '.join(sorted(names))}. Leave it out, "
                "or give a table or a JSON file with --field text=PATH."
            )


def check_paths(files: Iterator[InputFile], options: Settings, report: Report) -> None:
    """Look for each path of --field and --keep, until all have been seen."""
    unseen = {*named_fields(options).values(), *(path for _, path in options.kept)}
    known: set[str] = set()
    searched, is_certain = 0, True
    while unseen and (file := next(files, None)):
        if not (format := format_for(file.format, options)).has_fields:
            continue
        head = Head(file, options)
        known.update(name for names in head.rows[:1] for name in names)
        for item in islice(_items(head, format, columns_of(unseen)), _RECORDS_SEARCHED - searched):
            unseen = {path for path in unseen if find(item, path) is MISSING}
            known.update(item)
            searched += 1
            if not unseen:
                return
        is_certain = searched < _RECORDS_SEARCHED or not head.records
        if searched == _RECORDS_SEARCHED:
            break
    if unseen and searched and known:
        path = min(unseen)
        fault = (
            f"has the field {quoted(path)}. The nearest is {quoted(nearest(path, sorted(known)))}"
        )
        if is_certain and not options.append:
            raise CoarsenError(f"No record {fault}. Correct --field or --keep.")
        report.notes.append(f"None of the first records {fault}.")


def _items(head: Head, format: Format, columns: tuple[str, ...]) -> Iterator[Object]:
    """Each record, and each message or tweet in it."""
    wanted = format.layout.wanted(head.options) if format.layout else format.columns
    lists = format.layout.messages if format.layout else ("data", "statuses", "tweet")
    get_list = getter(lists)
    with head.source() as source:
        for _, record in containers.objects(source, wanted._replace(optional=columns)):
            yield record
            inner = get_list(record)
            if isinstance(inner, dict):
                yield inner
            with suppress(BadRecord):
                yield from list_of_messages(inner, "")
