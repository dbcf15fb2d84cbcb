"""Keep the account of what was read and what was left out, and the files of `dropped/`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.cleaning.bots import BOT_MESSAGES, CALLS
from coarsen.cleaning.duplicates import REASONS
from coarsen.core.report import DROPPED_SCHEMA, Report
from coarsen.files.folders import replacing
from coarsen.readers.dialogues import NO_MESSAGE
from coarsen.store.manifest import Account, Manifest
from coarsen.store.snapshot import Snapshot

_DROPS_IN_A_GROUP = 100_000


@dataclass
class Undone:
    """What earlier runs have counted of the input that an append deals with a second time."""

    rows: Counter[tuple[str, int, str, int | None]] = field(default_factory=Counter)
    """Rows of `dropped/`: the source, record, reason and `duplicate_of` of each."""
    places: set[tuple[str, int]] = field(default_factory=set)
    """Those of the messages that are cleaned again."""
    after: dict[str, int] = field(default_factory=dict)
    """For a file that has grown, the record after which all is read again."""
    stored: int = 0
    """How many dialogues go, or are replaced."""
    read_again: int = 0
    """How many dialogues are decided anew without being read."""


class Books:
    """The counts of all runs so far."""

    def __init__(self, manifests: Iterable[Manifest] = ()) -> None:
        self.left_out, self.masked = Counter[str](), Counter[str]()
        self.dialogues, self.records = Counter[str](), Counter[str]()
        """Those that were dropped, by reason."""
        self.read = 0
        for manifest in manifests:
            account = manifest.account or Account(manifest.total().dialogues, {}, {})
            self.left_out.update(manifest.left_out)
            self.masked.update(manifest.masked)
            self.dialogues.update(account.dropped_dialogues)
            self.records.update(account.dropped_records)
            self.read += account.read

    def add(self, report: Report, dropped: Iterable[pa.Table]) -> None:
        """Take in a run's counts, and the rows that it lists in `dropped/`."""
        self.left_out += report.left_out
        self.masked += report.masked
        self.dialogues += report.dialogues_dropped
        self.read += report.dialogues_read
        for table in dropped:
            self.records += _count_reasons(table)

    def undo(self, undone: Undone, old: Snapshot[Manifest]) -> Iterator[tuple[str, pa.Table]]:
        """Take back those counts, and yield each file of `dropped/` with the rows that it keeps."""
        self.read += undone.read_again - undone.stored
        of_dialogues = {*self.dialogues}
        of_cleaning = {*of_dialogues, BOT_MESSAGES, CALLS, NO_MESSAGE} - {*REASONS.values()}
        places = [*undone.places, *undone.rows]
        sources = pa.array({*undone.after, *(place[0] for place in places)}, pa.string())
        records, rows = np.array([place[1] for place in places], np.int64), Counter(undone.rows)
        for name in old.manifest.dropped_files if len(sources) else ():
            table = read_dropped(old, name)
            own, least = table["record"].to_numpy(), min(undone.after.values(), default=np.inf)
            is_near = pc.is_in(table["source"], sources).to_numpy(zero_copy_only=False)
            near = np.flatnonzero(is_near & (np.isin(own, records) | (own > least)))
            stays = np.ones(len(table), bool)
            for at, *row, _ in zip(near, *table.take(near).to_pydict().values(), strict=True):
                source, record, reason, _ = key = tuple(row)
                is_cleaned = reason in of_cleaning and (source, record) in undone.places
                stays[at] = not (
                    rows[key] > 0 or is_cleaned or record > undone.after.get(source, record)
                )
                rows[key] -= 1
            if gone := _count_reasons(table.filter(~stays)):
                dialogues = Counter({reason: gone[reason] for reason in of_dialogues})
                self.records, self.left_out = self.records - gone, self.left_out - gone
                self.dialogues, self.read = (
                    self.dialogues - dialogues,
                    self.read - dialogues.total(),
                )
                yield name, table.filter(stays)

    def close(self) -> tuple[Account, dict[str, int], dict[str, int]]:
        """Return the manifest's `account`, `left_out` and `masked`."""
        counters = self.dialogues, self.records, self.left_out, self.masked
        dialogues, records, left_out, masked = (dict(sorted(each.items())) for each in counters)
        return Account(self.read, dialogues, records), left_out, masked


def _count_reasons(table: pa.Table) -> Counter[str]:
    counts = table["reason"].value_counts().to_pylist()
    return Counter({each["values"]: each["counts"] for each in counts})


def read_dropped(data_set: Snapshot[Manifest], name: str, first_id: int = 0) -> pa.Table:
    """Read a file of `dropped/` with today's columns, and with its ids counted from `first_id`."""
    with data_set.reading(), data_set.check_hash(name).open("rb") as file:
        table = pq.ParquetFile(file).read(use_threads=False)
    columns = dict.fromkeys(DROPPED_SCHEMA.names, pa.nulls(len(table)))
    columns |= dict(zip(table.schema.names, table.columns, strict=True))
    columns["duplicate_of"] = pc.add(table["duplicate_of"], first_id)
    return pa.table(columns).cast(DROPPED_SCHEMA)


def write_dropped(tables: list[pa.Table], path: Path) -> None:
    """Write what was left out, sorted so that the file does not show where the tasks were cut."""
    large = pa.schema(
        f.with_type(pa.large_string()) if f.type == pa.string() else f for f in DROPPED_SCHEMA
    )
    table = pa.concat_tables(tables).cast(large).combine_chunks()
    order = pc.sort_indices(table, sort_keys=[(name, "ascending") for name in table.schema.names])
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, DROPPED_SCHEMA, compression="zstd", store_schema=False) as writer,
    ):
        for start in range(0, len(order), _DROPS_IN_A_GROUP):
            writer.write_table(table.take(order[start:][:_DROPS_IN_A_GROUP]).cast(DROPPED_SCHEMA))
