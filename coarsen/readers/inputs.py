"""All the inputs of one run: their files, each one's format, and their common corpus."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

from coarsen.core.corpora import CHAT, UBUNTU, Corpus, corpus_named
from coarsen.core.errors import CoarsenError
from coarsen.core.report import BAD_RECORDS, Report
from coarsen.core.settings import Group, Settings, names_in
from coarsen.core.terminal import nearest, quoted
from coarsen.files.inputs import InputFile, expand, label_of, make_names_distinct
from coarsen.readers.containers.json_files import Object
from coarsen.readers.fields import MISSING, columns_of, find, getter, list_of_messages
from coarsen.readers.format import Format, Joining
from coarsen.readers.formats.registry import FORMATS
from coarsen.readers.head import Head
from coarsen.readers.iterables import paths_or_file
from coarsen.readers.layout import named_fields
from coarsen.readers.records import read_objects
from coarsen.readers.selection import splits_named_in
from coarsen.readers.source import BadRecord, Container
from coarsen.readers.survey import Survey
from coarsen.readers.tables import format_for
from coarsen.readers.tasks import Content

_ITEMS_OF_A_FILE, _ITEMS_IN_ALL = 10_000, 100_000


def check_options(names: set[str], options: Settings) -> None:
    """Refuse an option that none of the inputs' formats, which have these names, would follow."""
    formats = [format_for(name, options) for name in sorted(names)]
    followed = {
        "field": any(format.layout for format in formats),
        "keep": any(format.has_fields for format in formats),
        "disentangle": any(format.has_channels for format in formats),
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
                is_certain = is_certain and not (format.items or head.records)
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
    """Yield each record, and each message or tweet in it."""
    wanted = format.layout.wanted(head.options) if format.layout else format.columns
    lists = format.layout.messages if format.layout else ("data", "statuses", "tweet")
    get_list = getter(lists)
    with head.source() as source:
        if format.items:
            yield from format.items(source)
            return
        for _, record in read_objects(source, wanted._replace(optional=columns)):
            yield record
            inner = get_list(record)
            if isinstance(inner, dict):
                yield inner
            with suppress(BadRecord):
                yield from list_of_messages(inner, "")


_FOR_READING = (*names_in([Group.READING]), "mask", "min_turns")


class Inputs:
    """Files, folders, archives, globs and "-", or an iterable of dialogues.

    `files`, `corpus` and `size` are known at once. `joining.planning` reads the dialogues.
    """

    def __init__(self, paths: Any, options: Settings | None = None) -> None:
        given = options or Settings()
        if given.format not in (None, *FORMATS):
            raise CoarsenError(
                f"There is no format {given.format!r}. Choose from: {', '.join(FORMATS)}."
            )
        # Read tasks carry these settings, and so not the user's functions.
        options = Settings(**{name: getattr(given, name) for name in _FOR_READING})
        self.report = Report()
        self.files: list[InputFile] = []
        self.contents: list[Content] = []
        """What there is to read: the files, with each archive's members in its place."""
        survey = Survey(options, self.report, given.workers or 1)
        default = self._find(paths_or_file(paths), survey)
        self.named_splits = splits_named_in([content.file for content in self.contents])
        """The split that each of `contents` is named for."""
        self.has_loose_files = survey.has_loose_files
        """Whether a file was named by itself, and not as part of a folder or an archive."""
        make_names_distinct([content.file for content in self.contents])
        self.contents, consulted = survey.look_around(self.contents)
        self.files += consulted
        self.corpus = corpus_named(given.corpus) if given.corpus else self._common_corpus(default)
        self.options = replace(options, corpus=self.corpus.name)
        asked = replace(self.options, append=given.append)
        filled = (each for each in self.contents if each.container is not Container.BLANK)
        check_options({content.file.format for content in filled}, asked)
        check_paths((survey.replayable(each.file) for each in self.contents), asked, self.report)

    def _find(self, paths: Any, survey: Survey) -> Corpus:
        """List the files, and give the corpus that they have if none of them implies one."""
        if isinstance(paths, InputFile):
            self.files, self.contents = [paths], survey.contents_of(paths)
            self._label = f"the {paths.name}"
            return CHAT
        first, *others = expanded = expand(paths)
        self._label = label_of(first) + (" or the other inputs" if others else "")
        for path in expanded:
            files, contents = survey.files_at(path)
            self.files += files
            self.contents += contents
        return UBUNTU

    def _common_corpus(self, default: Corpus) -> Corpus:
        files = (content.file for content in reversed(self.contents))
        implied = {file.corpus: file for file in files if file.corpus}
        if implied.pop(CHAT, None):  # Any chat can be read as another corpus.
            default = CHAT
        if len(implied) > 1:
            both = " and ".join(f"{file.label} is {each.name}" for each, file in implied.items())
            raise CoarsenError(
                f"The inputs are of two corpora: {both}. Read each in a run of its own."
            )
        return next(iter(implied), default)

    @property
    def size(self) -> int | None:
        """The stored bytes, unless a pipe hides them."""
        if any(file.size is None for file in self.files):
            return None
        return sum(content.share for content in self.contents)

    @property
    def formats(self) -> set[str]:
        return {content.file.format for content in self.contents}

    def joining(self, format: str) -> Joining:
        return format_for(format, self.options).joining

    def of_split(self, split: str) -> "Inputs":
        """Return the files that are named for this split. The report stays common to all."""
        part, pairs = copy(self), zip(self.contents, self.named_splits, strict=True)
        part.contents = [content for content, named in pairs if named == split]
        others = {each.file.location for each in self.contents}
        others -= {each.file.location for each in part.contents}
        part.files = [file for file in self.files if file.location not in others]
        return part

    def pass_over(self, files: list[InputFile]) -> None:
        """Leave these of `files` unread, and the members of those that are archives."""
        locations = {file.location for file in files}
        own = {content.file.location for content in self.contents}
        archives = tuple(f"{location}/" for location in locations - own)
        self.files = [file for file in self.files if file.location not in locations]
        self.contents = [
            each
            for each in self.contents
            if each.file.location not in locations and not each.file.location.startswith(archives)
        ]

    def whole_report(self, of_tasks: Report) -> Report:
        """Add the tasks' counts to its own, once all is read. No dialogue at all is an error."""
        self.report.add(of_tasks)
        if not self.report.dialogues_read:
            raise CoarsenError(self.why_none())
        return self.report

    def why_none(self) -> str:
        left_out = sorted(self.report.left_out.items())
        counts = ", ".join(f"{why} ({count:,})" for why, count in left_out)
        cause = f"all was left out, as {counts}" if counts else "it holds no message"
        remedy = "Check that it is the right file."
        if bad := self.report.examples.get(BAD_RECORDS):
            remedy = f"The first: {bad[0]}"
        elif self.report.notes:
            remedy = self.report.notes[-1]
        elif Joining.REPLIES in map(self.joining, self.formats):
            remedy = "Give replies with the messages that they answer, or name other --field roles."
        return f"No dialogue in {self._label}: {cause}. {remedy}"
