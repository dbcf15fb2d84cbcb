"""Check that everything read was either written or left out with a reason."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from coarsen.core.terminal import shown
from coarsen.store.layout import MANIFEST
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot


def imbalance(manifest: Manifest) -> str | None:
    """How the manifest's own counts fail to add up, if they do."""
    if (account := manifest.account) is None:
        return None
    written, dropped = manifest.total().dialogues, sum(account.dropped_dialogues.values())
    if account.read != written + dropped:
        return f"{account.read:,} dialogues read, but {written:,} written and {dropped:,} left out"
    dialogues, records = Counter(account.dropped_dialogues), Counter(account.dropped_records)
    if uneven := (dialogues - records) or (records - Counter(manifest.left_out)):
        return f"the counts of {shown(min(uneven))} disagree"
    return None


def account_faults(snapshot: Snapshot[Manifest]) -> list[str]:
    manifest = snapshot.manifest
    if fault := imbalance(manifest):
        return [f"{MANIFEST} does not add up: {fault}"]
    listed: Counter[str] = Counter()
    for name in manifest.dropped_files:
        try:
            listed += _reasons(snapshot.path(name))
        except (pa.ArrowException, OSError, KeyError):
            return [f"{name} cannot be read as a list of dropped records"]
    expected = Counter(manifest.account.dropped_records if manifest.account else {})
    return [
        f"dropped/ lists {listed[reason]:,} {shown(reason)}, and {MANIFEST} {expected[reason]:,}"
        for reason in sorted(listed | expected)
        if listed[reason] != expected[reason]
    ]


def _reasons(path: Path) -> Counter[str]:
    reasons: Counter[str] = Counter()
    with path.open("rb") as file:
        for batch in pq.ParquetFile(file).iter_batches(columns=["reason"], use_threads=False):
            counts = batch["reason"].value_counts().to_pylist()
            reasons.update({str(each["values"]): each["counts"] for each in counts})
    return reasons
