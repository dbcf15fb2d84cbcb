"""Append real data over many nights, and compare the result with one build of it all.

    python benchmarks/nights.py tweets formats/twcs-pandas.csv --nights 60
    python benchmarks/nights.py logs irc/train/logs --nights 60

The tweets are cut in the order of their times. Each log grows over two nights, and is compressed on
the third; the logs are dated as consecutive days, and are deleted after three.
"""

import argparse
import csv
import gzip
import time
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from email.utils import parsedate_to_datetime
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pyarrow.parquet as pq

import coarsen


def tweet_nights(path: Path, nights: int, spool: Path, whole: Path) -> Iterator[None]:
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    rows.sort(key=lambda row: parsedate_to_datetime(row[header.index("created_at")]))
    for night, chosen in enumerate(np.array_split(np.arange(len(rows)), nights)):
        for folder in (spool, whole):
            with (folder / f"{night:02}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([header, *(rows[number] for number in chosen)])
        yield


def log_nights(folder: Path, nights: int, spool: Path, whole: Path) -> Iterator[None]:
    before: list[tuple[Path, bytes]] = []
    for night, path in enumerate(sorted(folder.iterdir())[:nights]):
        text = gzip.decompress(path.read_bytes())
        name = f"{date(2024, 1, 1) + timedelta(night)}.txt"
        (whole / name).write_bytes(text)
        for old in spool.iterdir():
            old.unlink()
        for age, (old, content) in enumerate(reversed(before[-2:])):
            if age:
                old.with_suffix(".txt.gz").write_bytes(gzip.compress(content))
            else:
                old.write_bytes(content)
        half = text.index(b"\n", len(text) // 2) + 1
        (spool / name).write_bytes(text if night == nights - 1 else text[:half])
        before.append((spool / name, text))
        yield


def read(folder: Path) -> tuple[Counter[tuple[object, ...]], dict[str, str | None]]:
    """Return the dialogues with their splits, and each message's parent."""
    dialogues, links = Counter[tuple[object, ...]](), {}
    columns = ["dialogue_id", "speaker", "author", "message_id", "text", "reply_to"]
    for path in folder.glob("parquet/*/*"):
        rows = list(zip(*pq.ParquetFile(path).read(columns).to_pydict().values(), strict=True))
        links |= {row[3]: row[5] for row in rows}
        for _, dialogue in groupby(rows, lambda row: row[0]):
            dialogues[path.parent.name, *(row[1:5] for row in dialogue)] += 1
    return dialogues, links


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["tweets", "logs"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--nights", type=int, default=60)
    parser.add_argument("--mask", default="all")
    parser.add_argument("--pseudonyms", action="store_true")
    parser.add_argument("--folder", type=Path, help="Where to work. It must be new.")
    given = parser.parse_args()
    top = given.folder or Path(mkdtemp(prefix="nights-"))
    spool, whole = top / "spool/channel", top / "all/channel"
    for folder in (spool, whole):
        folder.mkdir(parents=True)
    options = {"mask": given.mask or None, "pseudonyms": given.pseudonyms, "dedup": "near"}
    nights, seconds = tweet_nights if given.kind == "tweets" else log_nights, []
    for _ in nights(given.data, given.nights, spool, whole):
        start = time.process_time()
        grown = coarsen.build(spool, output=top / "nightly", append=True, workers=1, **options)
        seconds.append(time.process_time() - start)
    built = coarsen.build(whole, output=top / "whole", workers=1, **options)
    coarsen.verify(top / "nightly")
    (ours, our_links), (theirs, their_links) = read(top / "nightly"), read(top / "whole")
    agreed = sum(our_links.get(id_, "absent") == parent for id_, parent in their_links.items())
    print(f"In {top}: {ours.total():,} dialogues, and {theirs.total():,} in one build")
    print(f"The same in texts, speakers and split: {(ours & theirs).total():,}")
    print(f"Links that agree: {agreed:,} of {len(our_links | their_links):,}")
    for name, manifest in (("appended", grown.manifest), ("one build", built.manifest)):
        test = manifest.total("test")
        unknown = test.unknown["words"] / test.tokens["words"]
        print(f"{name}: {manifest.vocabularies['words']:,} words, {unknown:.1%} of test unknown")
    early, late = np.mean(seconds[1:6]), np.mean(seconds[-5:])
    print(f"Processor seconds a night: {early:.2f} early, {late:.2f} late")


if __name__ == "__main__":
    main()
