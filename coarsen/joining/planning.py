"""Cut the inputs into the read tasks that give their dialogues, in order.

Where each record is a dialogue, a task is some of the input itself. Single messages take two
rounds: workers first parse them, the driver keeps them in a spool and sorts them by their ids, and
the tasks then hold whole groups, threads or stretches of a channel.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc

from coarsen.core.corpora import TWITTER, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages, as_mask, gather
from coarsen.core.ragged import Ints
from coarsen.core.report import Report
from coarsen.files.urls import is_url
from coarsen.joining.channels import channel_tasks, log_tasks, reopen_channels
from coarsen.joining.disentangling.stretches import Opening
from coarsen.joining.groups import group_tasks, sort_channels
from coarsen.joining.recalling import History, ReadUnseen
from coarsen.joining.spool import Spool, temporary_spool
from coarsen.joining.threads import thread_tasks
from coarsen.readers.format import Joining
from coarsen.readers.inputs import Inputs
from coarsen.readers.source import Span
from coarsen.readers.tasks import (
    Content,
    ReadAlready,
    ReadFailed,
    ReadFiles,
    ReadTask,
    can_be_cut,
    cut,
    is_shared,
)

RunTasks: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Runs a function on each item, perhaps in other processes, and gives the results in order."""

_EXPANSION = 4
"""About how much larger text is than its compressed file."""
_COST_OF_OPENING = 200
"""In characters, so that a task of tiny files stays short."""
_MANY_FILES, _TASKS_IN_A_FILE = 16, 8
"""With many files to share out, a worker may take one that is as large as several tasks."""
_DROPS_IN_A_TASK = 10_000
_ACROSS_FILES = (Joining.DIALOGUES, Joining.CHATS, Joining.REPLIES, Joining.STREAM)
_PARSING_SHARE = 4
"""For the progress bar, the first round of a join counts as one part in so many."""


def read_tasks(
    inputs: Inputs,
    characters: int,
    run: RunTasks = map,
    history: History | None = None,
    *,
    by_driver: bool = False,
) -> Iterator[ReadTask]:
    """Yield tasks of about this much text each, which give the dialogues in the input's order.

    With a `history`, old messages are joined too, and the tasks also give the messages that wait.
    `by_driver` is for workers that cannot open the driver's local files.
    """
    try:
        yield from _Planner(inputs, characters, run, history, by_driver).tasks()
    except CoarsenError as error:
        yield ReadFailed(error)


def repeat_tasks(
    inputs: Inputs, characters: int, history: History, units: Ints
) -> Iterator[ReadTask]:
    """Yield tasks that give the dialogues of these old units again, as they are."""
    return _Planner(inputs, characters, map, history, by_driver=False).repeat(history.take(units))


def read_dialogues(inputs: Inputs) -> Iterator[Messages]:
    """Yield all the dialogues, read in this process. At the end, `inputs.report` is whole."""
    for task in read_tasks(inputs, 500_000):
        yield from filter(len, task.read(inputs.report))


class _Planner:
    def __init__(
        self,
        inputs: Inputs,
        characters: int,
        run: RunTasks,
        history: History | None,
        by_driver: bool,
    ) -> None:
        self._history = history
        self._inputs, self._options, self._report = inputs, inputs.options, Report()
        self._characters, self._run, self._by_driver = characters, run, by_driver
        has_many = len(inputs.contents) >= _MANY_FILES
        self._largest = characters * (_TASKS_IN_A_FILE if has_many else 1)
        self._joinings = {name: inputs.joining(name) for name in inputs.formats}

    def tasks(self) -> Iterator[ReadTask]:
        for joining, run in groupby(
            self._contents(Joining.NONE, Joining.IN_FILE), self._joining_of
        ):
            if joining is Joining.NONE:
                yield from self._file_tasks(run)
            else:
                for content in run:
                    yield from self._join([content])
        for joining in _ACROSS_FILES:
            if contents := self._contents(joining):
                yield from self._join(contents)
        files = [content.file for content in self._contents(Joining.LOGS)]
        by_driver = self._by_driver and not all(is_url(file.location) for file in files)
        yield from self._with_counts(
            log_tasks(files, self._options, self._report, self._history, by_driver=by_driver)
        )

    def repeat(self, old: Messages) -> Iterator[ReadTask]:
        for joining, messages in _by_joining(old, Joining.NONE):
            if joining is Joining.STREAM:
                opening = Opening(None, len(messages), messages)
                yield from channel_tasks([], self._options, self._report, opening)
                continue
            with temporary_spool() as spool:
                spool.add(messages.without("unit"))
                unit = _name_unit(self._inputs.corpus)
                yield from self._joined_tasks(joining, spool, unit, {})

    def _joining_of(self, content: Content) -> Joining:
        return self._joinings[content.file.format]

    def _contents(self, *joinings: Joining) -> list[Content]:
        return [each for each in self._inputs.contents if self._joining_of(each) in joinings]

    def _file_tasks(self, contents: Iterable[Content]) -> Iterator[ReadTask]:
        """Put small files together and cut large ones. The driver reads what allows neither."""
        chosen: list[Content] = []
        total = 0
        for content in contents:
            file, weight = content.file, _weight_of(content)
            is_open = is_shared(file) and (not self._by_driver or is_url(file.location))
            if not is_open and file.size is not None and weight <= self._characters:
                with file.opened() as stream:
                    content, is_open = _holding(content, stream.read()), True
            is_cut = weight > self._characters or not is_open
            is_cut = is_cut and can_be_cut(content, self._options, is_open_to_workers=is_open)
            is_whole = is_open and not is_cut and weight <= self._largest
            if chosen and (not is_whole or total + weight > self._characters):
                yield self._task(chosen)
                chosen, total = [], 0
            if is_whole:
                chosen.append(content)
                total += weight
            elif is_cut:
                spans = cut(content, self._options, self._characters, is_open_to_workers=is_open)
                yield from (self._task([content], span, size) for span, size in spans)
            else:
                yield from self._read_here(content)
        if chosen:
            yield self._task(chosen)

    def _task(self, contents: list[Content], span: Span | None = None, size: int = 0) -> ReadTask:
        if span and span.content is not None:
            contents = [_holding(content, b"") for content in contents]
        size = size if span else sum(each.share for each in contents)
        task = ReadFiles(contents, span, size, self._options, len(self._inputs.contents) > 1)
        known = self._history.known if self._history else {}
        own = {
            each.file.name: known[each.file.name] for each in contents if each.file.name in known
        }
        return ReadUnseen(task, own) if own else task

    def _read_here(self, content: Content) -> Iterator[ReadTask]:
        report = Report()
        for messages in filter(len, self._task([content]).read(report)):
            is_whole = "dialogue_id" not in messages.names
            for batch in [messages] if is_whole else messages.in_batches(self._characters):
                yield ReadAlready(batch, 0, report.take())
        yield ReadAlready(None, content.share, report)

    def _join(self, contents: list[Content]) -> Iterator[ReadTask]:
        spools: dict[Joining, Spool] = {}
        usual, rest, history = self._joining_of(contents[0]), 0, self._history
        position = history.begin_join() if history else 0
        with ExitStack() as stack:
            for batches, report, size in self._run(_parse, self._file_tasks(contents)):
                for batch in batches:
                    if history:
                        positions = np.arange(position, position := position + len(batch))
                        batch = batch.with_columns({"position": positions})
                    for joining, messages in _by_joining(batch, usual):
                        if joining not in spools:
                            spools[joining] = stack.enter_context(temporary_spool())
                        spools[joining].add(messages)
                rest += size - size // _PARSING_SHARE
                yield ReadAlready(None, size // _PARSING_SHARE, report)
            spools = {joining: spool for joining, spool in spools.items() if spool.count}
            openings: dict[str, Opening] = {}
            for joining, spool in spools.items() if history else ():
                assert history
                if joining is Joining.STREAM:
                    openings, old = reopen_channels(history, spool)
                else:
                    old = history.recall(joining, spool)
                spool.put_first(old)
            unit = _name_unit(contents[0].file.corpus)
            total = sum(spool.count for spool in spools.values())
            for joining in filter(spools.__contains__, Joining):
                for task in self._joined_tasks(joining, spools[joining], unit, openings):
                    parts = task.stretch.blocks if joining is Joining.STREAM else [task]
                    count = sum(len(part.messages) for part in parts)
                    yield from self._with_counts([replace(task, size=rest * count // total)])
                yield from self._with_counts([])

    def _joined_tasks(
        self, joining: Joining, spool: Spool, unit: str, openings: dict[str, Opening]
    ) -> Iterator[Any]:
        options, report, size = self._options, self._report, self._characters
        if joining is Joining.STREAM:
            for channel in sort_channels(spool, size, report):
                first = next(channel)
                opening = openings.get(first["group"][0].as_py() or "")
                opening = opening or Opening(self._history.begin_join() if self._history else None)
                yield from channel_tasks(chain([first], channel), options, report, opening)
        elif joining is Joining.REPLIES:
            yield from thread_tasks(spool, options, report, size, unit)
        else:
            yield from group_tasks(spool, options, report, size, joining)

    def _with_counts(self, tasks: Iterable[ReadTask]) -> Iterator[ReadTask]:
        """Pass on tasks, and what the driver has left out while it made them."""
        for task in tasks:
            if len(self._report.drops) >= _DROPS_IN_A_TASK:
                yield ReadAlready(None, 0, self._report.take())
            yield task
        if self._report != Report():
            yield ReadAlready(None, 0, self._report.take())


def _name_unit(corpus: Corpus | None) -> str:
    """Return what the report calls a message."""
    return "tweet" if corpus == TWITTER else "message"


def _by_joining(messages: Messages, usual: Joining) -> Iterator[tuple[Joining, Messages]]:
    if not messages.has("joining"):
        yield usual, messages
        return
    names = messages["joining"].fill_null(usual.name)
    for name in names.unique().to_pylist():
        yield Joining[name], messages.where(as_mask(pc.equal(names, name))).without("joining")


def _holding(content: Content, stored: bytes) -> Content:
    """Return a file that opens as these bytes, since a pipe or an archive cannot travel."""
    return content._replace(file=replace(content.file, open=partial(io.BytesIO, stored)))


def _parse(task: ReadTask) -> tuple[list[Messages], Report, int]:
    """Read single messages, in a worker."""
    report = Report()
    return list(map(Messages.concat, gather(task.read(report), 4_000_000))), report, task.size


def _weight_of(content: Content) -> int:
    """Return about how much text a file holds."""
    is_packed = content.is_compressed or content.container.is_binary
    return content.share * (_EXPANSION if is_packed else 1) + _COST_OF_OPENING
