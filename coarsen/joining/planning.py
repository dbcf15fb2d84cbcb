"""Cut the inputs into read tasks.

A worker opens its own files: several small ones, or a range of a large one. What cannot be cut is
read here, in the driver, and so are messages that must be joined across the whole input.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from enum import Enum, auto
from itertools import groupby
from typing import Any

from coarsen.core.corpora import TWITTER
from coarsen.core.dialogue import Dialogue, batched
from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.files.urls import is_url
from coarsen.readers import InputFile, Inputs
from coarsen.readers.cutting import can_be_cut, cut
from coarsen.readers.format import Joining
from coarsen.readers.reading import Content, Span
from coarsen.readers.tasks import ReadAlready, ReadFailed, ReadFiles, ReadTask, is_shared

_EXPANSION = 4
"""About how much larger text is than its compressed file."""
_COST_OF_OPENING = 200
"""In characters, so that a task of tiny files stays short."""
_MANY_FILES, _TASKS_IN_A_FILE = 16, 8
"""With many files to share out, a worker may take one that is as large as several tasks."""
_DROPS_IN_A_TASK = 10_000


class _Way(Enum):
    WHOLE = auto()
    CUT = auto()
    BY_DRIVER = auto()


def read_tasks(inputs: Inputs, characters: int, *, by_driver: bool = False) -> Iterator[ReadTask]:
    """Tasks of about this much text each, which give the dialogues in the input's order.

    `by_driver` is for workers that cannot open the driver's local files.
    """
    try:
        yield from _Planner(inputs, characters, by_driver).tasks()
    except CoarsenError as error:
        yield ReadFailed(error)


def read_dialogues(inputs: Inputs) -> Iterator[Dialogue]:
    """All the dialogues, read in this process. After the last one, `inputs.report` is whole."""
    for task in read_tasks(inputs, 500_000):
        yield from task.read(inputs.report)


class _Planner:
    def __init__(self, inputs: Inputs, characters: int, by_driver: bool) -> None:
        self._inputs, self._options = inputs, inputs.options
        self._characters, self._by_driver = characters, by_driver
        self._reader = inputs.reader(Report())
        self._report = self._reader.report
        has_many = len(inputs.contents) >= _MANY_FILES
        self._largest = characters * (_TASKS_IN_A_FILE if has_many else 1)
        self._joinings = {name: inputs.joining(name) for name in inputs.formats}

    def tasks(self) -> Iterator[ReadTask]:
        for way, run in groupby(self._contents(Joining.NONE, Joining.IN_FILE), self._way_of):
            if way is _Way.WHOLE:
                yield from self._whole_files(run)
            elif way is _Way.CUT:
                yield from self._ranges(run)
            else:
                dialogues = (each for content in run for each in self._read_file(content))
                yield from self._read_already(batched(dialogues, self._characters))
        yield from self._join_groups(self._contents(Joining.DIALOGUES))
        yield from self._join_threads(self._contents(Joining.REPLIES))
        yield from self._disentangle(self._contents(Joining.STREAM))
        yield from self._read_logs(self._contents(Joining.LOGS))

    def _contents(self, *joinings: Joining) -> list[Content]:
        formats = {name for name, joining in self._joinings.items() if joining in joinings}
        return [content for content in self._inputs.contents if content.file.format in formats]

    def _way_of(self, content: Content) -> _Way:
        is_joined = self._joinings[content.file.format] is not Joining.NONE
        if is_joined or not self._is_open_to_workers(content.file):
            return _Way.BY_DRIVER
        weight = _weight_of(content)
        if weight > self._characters and can_be_cut(content, self._options):
            return _Way.CUT
        return _Way.WHOLE if weight <= self._largest else _Way.BY_DRIVER

    def _is_open_to_workers(self, file: InputFile) -> bool:
        return is_shared(file) and (not self._by_driver or is_url(file.location))

    def _whole_files(self, contents: Iterable[Content]) -> Iterator[ReadTask]:
        chosen: list[Content] = []
        weight = 0
        for content in contents:
            if chosen and weight + _weight_of(content) > self._characters:
                yield self._task(chosen, None, sum(each.share for each in chosen))
                chosen, weight = [], 0
            chosen.append(content)
            weight += _weight_of(content)
        yield self._task(chosen, None, sum(each.share for each in chosen))

    def _ranges(self, contents: Iterable[Content]) -> Iterator[ReadTask]:
        for content in contents:
            for span, size in cut(content, self._options, self._characters):
                yield self._task([content], span, size)

    def _task(self, contents: list[Content], span: Span | None, size: int) -> ReadTask:
        return ReadFiles(contents, span, size, self._options, self._reader.names_empty_files)

    def _read_file(self, content: Content) -> Iterator[Dialogue]:
        if self._joinings[content.file.format] is Joining.NONE:
            return self._reader.read(content)
        from coarsen.joining.groups import join_groups

        return join_groups(self._entries([content]), self._options, self._report, by_time=False)

    def _join_groups(self, contents: list[Content]) -> Iterator[ReadTask]:
        if contents:
            from coarsen.joining.groups import join_groups

            joined = join_groups(self._entries(contents), self._options, self._report, by_time=True)
            yield from self._read_already(batched(joined, self._characters))

    def _join_threads(self, contents: list[Content]) -> Iterator[ReadTask]:
        if contents:
            from coarsen.joining.threads import join_threads

            unit = "tweet" if contents[0].file.corpus == TWITTER else "message"
            entries = self._entries(contents)
            batches = join_threads(entries, self._options, self._report, self._characters, unit)
            yield from self._read_already(batches)

    def _disentangle(self, contents: list[Content]) -> Iterator[ReadTask]:
        if contents:
            from coarsen.joining.channels import channel_tasks
            from coarsen.joining.groups import sort_channels

            is_masked = bool(self._options.mask)
            for messages in sort_channels(self._entries(contents), self._report):
                tasks = channel_tasks(messages, self._report, with_mentions=is_masked)
                yield from self._with_counts(tasks)
            yield from self._counts()

    def _read_logs(self, contents: list[Content]) -> Iterator[ReadTask]:
        if contents:
            from coarsen.joining.channels import log_tasks

            files = [content.file for content in contents]
            by_driver = self._by_driver and not all(is_url(file.location) for file in files)
            tasks = log_tasks(files, self._options, self._report, by_driver=by_driver)
            yield from self._with_counts(tasks)

    def _entries(self, contents: list[Content]) -> Iterator[Any]:
        return (entry for content in contents for entry in self._reader.read(content))

    def _read_already(self, batches: Iterable[list[Dialogue]]) -> Iterator[ReadTask]:
        for batch in batches:
            yield ReadAlready(batch, self._reader.take_progress(), self._take_report())
        yield from self._counts()

    def _with_counts(self, tasks: Iterable[ReadTask]) -> Iterator[ReadTask]:
        """Another stage's tasks, with what the driver has left out while it made them."""
        for task in tasks:
            if len(self._report.drops) >= _DROPS_IN_A_TASK:
                yield from self._counts()
            yield task
        yield from self._counts()

    def _counts(self) -> Iterator[ReadTask]:
        """A task with no dialogue, if the driver has counts or progress to pass on."""
        if (size := self._reader.take_progress()) or self._report != Report():
            yield ReadAlready([], size, self._take_report())

    def _take_report(self) -> Report:
        """The driver's counts since the last task. The readers go on with the same object."""
        taken = copy(self._report)
        vars(self._report).update(vars(Report()))
        return taken


def _weight_of(content: Content) -> int:
    """About how much text a file holds."""
    is_packed = content.is_compressed or content.container.is_binary
    return content.share * (_EXPANSION if is_packed else 1) + _COST_OF_OPENING
