"""Refuse a reading option that nothing would follow, since a misspelt path would store nulls."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.core.terminal import nearest, quoted
from coarsen.files.inputs import InputFile
from coarsen.readers import containers
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.format import Format, Joining
from coarsen.readers.formats.table import format_for
from coarsen.readers.head import Head
from coarsen.readers.layout import named_fields
from coarsen.readers.paths import MISSING, columns_of, find, getter
from coarsen.readers.shapes import list_of_messages
from coarsen.readers.source import BadRecord

_ITEMS_OF_A_FILE, _ITEMS_IN_ALL = 10_000, 100_000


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


def check_paths(files: Iterable[InputFile], options: Settings, report: Report) -> None:
    """Look for each path of --field and --keep, until all have been seen."""
    unseen = {*named_fields(options).values(), *(path for _, path in options.kept)}
    known: set[str] = set()
    searched, is_certain = 0, not options.append
    for file in files if unseen else ():
        if not (format := format_for(file.format, options)).has_fields:
            continue
        head = Head(file, options)
        for count, item in enumerate(_items(head, format, columns_of(unseen)), 1):
            if not (unseen := {path for path in unseen if find(item, path) is MISSING}):
                return
            known.update(item, *head.rows[:1])
            searched += 1
            if count == _ITEMS_OF_A_FILE:  # A table's later rows have no other columns.
                is_certain = is_certain and not head.records
                break
        if searched >= _ITEMS_IN_ALL:
            is_certain = False
            break
    if unseen and known:
        path = min(unseen)
        fault = f"the field {quoted(path)}. The nearest is {quoted(nearest(path, sorted(known)))}"
        if is_certain:
            raise CoarsenError(f"No record has {fault}. Correct --field or --keep.")
        report.notes.append(f"None of the first records has {fault}.")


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
