"""Keep `history/` up to date: hand out the old messages that are wanted, and store the new."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from hashlib import sha256
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.core.messages import Messages, cut_by_size, run_offsets
from coarsen.core.ragged import Ints
from coarsen.joining.recalling import History, Known, StoredFile
from coarsen.pipeline.building.account import Undone
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.numbering import Numbering
from coarsen.pipeline.building.remembering import Remembered, keep_columns, mask_history
from coarsen.store.hashes import file_sha256
from coarsen.store.history import (
    is_sealed,
    list_message_files,
    read_bounds,
    read_old_messages,
    write_table,
)
from coarsen.store.layout import SPLITS, history_path
from coarsen.store.manifest import Manifest
from coarsen.store.rows import read_rows
from coarsen.store.snapshot import Snapshot

MESSAGES_IN_A_FILE = 100_000
_READS_KEPT = 8


class Stored(NamedTuple):
    name: str
    sha256: str
    size: int


class Keeper:
    def __init__(
        self, job: Job, old: Snapshot[Manifest] | None, numbering: Numbering, undone: Undone
    ) -> None:
        self._job, self._old, self._numbering, self._undone = job, old, numbering, undone
        self._names = list_message_files(old.manifest) if old else []
        paths = [old.check_hash(name) for name in self._names] if old else []
        read = lru_cache(_READS_KEPT)(read_old_messages)  # Many channels may share a file.
        self.history = History(
            [StoredFile(*read_bounds(p, job.seal), partial(read, p, job.seal)) for p in paths],
            old.manifest.joins if old else 0,
            key=job.key,
            on_recall=self._withdraw,
        )
        self._recalled: list[Ints] = [np.zeros(0, np.int64)]
        self.remembered: list[Remembered] = []

    def _withdraw(self, messages: Messages) -> Messages:
        """Give up all that was made of messages that have come back, and tell them their ids."""
        self._recalled.append(units := np.unique(messages.numbers("unit")))
        ids = self._numbering.withdraw_units(units)
        columns = map(messages.values, ("source", "record", "left_out"))
        for source, record, reason in zip(*columns, strict=True):
            self._undone.places.add((source, record))
            if reason:
                self._undone.rows[source, record, reason, None] += 1
        return messages.with_columns({"stored_id": list(map(ids.get, messages.values("position")))})

    def know_files(self, known: Mapping[str, Known], unfinished: Mapping[str, int]) -> None:
        """`unfinished` has the files whose dialogues after some record are read a second time."""
        ids: dict[str, dict[int, int]] = {name: {} for name in unfinished}
        for part in self._old.manifest.parts() if self._old and unfinished else ():
            assert self._old
            for rows in read_rows(
                self._old, part, ["source", "record", "dialogue_id", "utterance"]
            ):
                firsts = rows.filter(rows["utterance"].to_numpy() == 0).to_pydict()
                for source, record, id_, _ in zip(*firsts.values(), strict=True):
                    if record > unfinished.get(source, record):
                        ids[source].setdefault(record, id_)
                        self._numbering.withdraw(id_, SPLITS.index(part[0].split))
        self._undone.after |= {each.name: each.held for each in known.values() if each.held}
        self._undone.after |= unfinished
        self.history.known = {
            name: each._replace(stored_ids=ids.get(each.name, {})) for name, each in known.items()
        }

    def write(self, run: int, run_tasks: Callable[..., Iterable[Any]]) -> Iterator[Stored | str]:
        """Yield each file of messages that is written, and the name of each that is now empty."""
        recalled = np.unique(np.concatenate(self._recalled))
        for name, file in zip(self._names, self.history.files, strict=True):
            if recalled.searchsorted(file.lowest) == recalled.searchsorted(file.highest, "right"):
                continue
            stays = ~np.isin(file.read(("unit",)).numbers("unit"), recalled)
            if not stays.all():
                yield _store(self._job, name, file.read(None).where(stays)) if stays.any() else name
        yield from run_tasks(_write_new, self._plan(run))

    def _plan(self, run: int) -> Iterator[tuple[str, int, int, list[str]]]:
        """Cut the new messages into files of whole units."""
        remembered = [each for each in self.remembered if len(each.units)]
        if not remembered:
            return
        units, sizes = (np.concatenate([each[n] for each in remembered]) for n in (1, 2))
        order = np.argsort(units)
        starts = run_offsets(units[order])[:-1]
        units, sizes = units[order][starts], np.add.reduceat(sizes[order], starts)
        for number, (start, stop) in enumerate(pairwise(cut_by_size(sizes, MESSAGES_IN_A_FILE))):
            lowest, highest = int(units[start]), int(units[stop - 1])
            names = [e.name for e in remembered if e.units[0] <= highest and e.units[-1] >= lowest]
            yield history_path(run, number, is_sealed=bool(self._job.seal)), lowest, highest, names

    def take_over(
        self, data_set: Snapshot[Manifest], run_tasks: Callable[..., Iterable[Any]]
    ) -> Iterable[Stored]:
        """Store the messages of a data set that is the input, masked further if that is asked."""
        job, copies, was_sealed = self._job, [], is_sealed(data_set.manifest)
        self.history.joins = data_set.manifest.joins
        for number, name in enumerate(list_message_files(data_set.manifest)):
            new_name = history_path(0, number, is_sealed=was_sealed or bool(job.seal))
            copies.append((f"history-{number}", new_name))
            with job.writing(job.rows(copies[-1][0])) as copy, data_set.reading():
                copy.write(data_set.check_hash(name).read_bytes())
        return run_tasks(partial(_write_again, was_sealed), copies)


def _write_new(job: Job, plan: tuple[str, int, int, list[str]]) -> Stored:
    name, lowest, highest, pieces = plan
    batches = []
    for piece in pieces:
        messages = Messages.from_bytes(job.fetch(job.rows(piece)).read_bytes())
        units = messages.numbers("unit")
        batches.append(messages.where((units >= lowest) & (units <= highest)))
    return _store(job, name, Messages.concat(batches))


def _write_again(was_sealed: bool, job: Job, names: tuple[str, str]) -> Stored:
    copy = job.fetch(job.rows(names[0]))
    if was_sealed and not job.seal:  # Nothing in it changes, so no key was asked for.
        (path := job.staged / names[1]).parent.mkdir(parents=True, exist_ok=True)
        with job.writing(path) as file:
            file.write(content := copy.read_bytes())
        return Stored(names[1], sha256(content).hexdigest(), len(content))
    messages = read_old_messages(copy, job.seal if was_sealed else b"")
    if job.cleaning and job.cleaning.mask:
        messages = messages.take(np.argsort(messages.numbers("unit"), kind="stable"))
        owners = np.cumsum(np.diff(messages.numbers("unit"), prepend=-1) != 0)
        senders = messages["sender"].fill_null("").dictionary_encode().indices.to_numpy()
        dialogues = messages.with_columns({"dialogue_id": owners}).with_speakers(
            senders.astype(int)
        )
        messages = Messages(job.naming.name_all(mask_history(dialogues, job).batch))
    return _store(job, names[1], messages)


def _store(job: Job, name: str, messages: Messages) -> Stored:
    rows = keep_columns(messages.take(np.argsort(messages.numbers("position"))))
    write_table(pa.Table.from_batches([rows.batch]), path := job.staged / name, job.seal)
    job.share(path)
    return Stored(name, file_sha256(path), path.stat().st_size)
