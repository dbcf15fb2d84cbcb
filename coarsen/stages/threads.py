"""From tweets in any order to dialogues. Texts wait on disk while DuckDB joins the ids."""

import marshal
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import duckdb
import numpy as np
import pyarrow
import pyarrow.parquet

from coarsen.core.dialogue import Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.readers.conversations import dialogue
from coarsen.readers.tweets import Tweet
from coarsen.stages.chains import Forest, Mask, Numbers

_BATCH = 20_000
_LIMITS = {"memory_limit": "512MB", "threads": "2"}
_LINKS = pyarrow.schema(
    {"copy": "int64", "id": "string", "parent": "string", "anonymous": "bool", "length": "int64"}
)
# An embedded or truncated copy may lack a part, so the fullest copy of each tweet is kept.
_JOIN = """
    WITH tweets AS (
        SELECT * FROM read_parquet($links)
        QUALIFY row_number() OVER (
            PARTITION BY id ORDER BY length = 0, parent IS NULL, anonymous, length DESC, copy
        ) = 1
    )
    SELECT tweet.copy, coalesce(above.copy, tweet.copy) AS parent, tweet.length > 0 AS has_text
    FROM tweets tweet LEFT JOIN tweets above ON above.id = tweet.parent
    ORDER BY tweet.copy
"""


class _Shelf:
    """Tweets in a file, to be fetched by number."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets = array("q", [0])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def put(self, tweet: Tweet) -> int:
        self._offsets.append(self._offsets[-1] + self._file.write(marshal.dumps(tuple(tweet))))
        return len(self) - 1

    def get(self, number: int) -> Tweet:
        start, end = self._offsets[number : number + 2]
        self._file.seek(start)
        return Tweet(*marshal.loads(self._file.read(end - start)))


def threaded(tweets: Iterator[Tweet], report: Report, *, longest: bool) -> Iterator[Dialogue]:
    try:
        with tempfile.TemporaryFile() as file:
            shelf = _Shelf(file)
            copies, parents, has_text = _link(tweets, shelf)
            report.leave_out("repeats of a tweet", count=len(shelf) - len(copies))
            forest = Forest(np.searchsorted(copies, parents), has_text)
            leaves = forest.leaves(longest=longest)
            forest.account(leaves, report)
            for chain in forest.chains(leaves):
                yield _dialogue([shelf.get(copies.item(number)) for number in chain])
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise CoarsenError(
            f"The tweets cannot be threaded in {tempfile.gettempdir()} "
            f"({str(error).splitlines()[0]}). Point TMPDIR at a folder with more room."
        ) from error


def _link(tweets: Iterator[Tweet], shelf: _Shelf) -> tuple[Numbers, Numbers, Mask]:
    """Each distinct tweet's number on the shelf, its parent's or its own, and if it has text."""
    with tempfile.TemporaryDirectory(prefix="coarsen-") as folder:
        links = Path(folder) / "links.parquet"
        with pyarrow.parquet.ParquetWriter(links, _LINKS) as writer:
            while batch := _shelve(islice(tweets, _BATCH), shelf):
                writer.write(pyarrow.table(list(zip(*batch, strict=True)), schema=_LINKS))
        with duckdb.connect(config={**_LIMITS, "temp_directory": folder}) as database:
            database.execute("SET enable_progress_bar = false")
            joined = database.execute(_JOIN, {"links": str(links)}).fetchnumpy()
    return np.asarray(joined["copy"]), np.asarray(joined["parent"]), np.asarray(joined["has_text"])


def _shelve(tweets: Iterable[Tweet], shelf: _Shelf) -> list[tuple[object, ...]]:
    return [
        (shelf.put(tweet), tweet.id, tweet.parent, tweet.author is None, len(tweet.text))
        for tweet in tweets
    ]


def _dialogue(chain: list[Tweet]) -> Dialogue:
    root = chain[0]
    messages = [(tweet.author, tweet.text) for tweet in chain if tweet.text]
    return dialogue(messages, root.source, root.record, root.id)
