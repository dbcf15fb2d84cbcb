"""Shuffled, padded batches from coarsen and from Hugging Face `datasets`, on one core."""

import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import datasets  # type: ignore[import-untyped]
import numpy as np
import pyarrow as pa

import coarsen
from coarsen.core.corpora import CORPORA
from coarsen.core.ragged import ranges
from coarsen.loaders.batches import Batch, Grid
from coarsen.store import layout


class HuggingFace:
    """The same batches from the Parquet rows, padded by coarsen's own code.

    Plainly, each batch's tokens are turned into ids. At best, `map` has done that before the
    clock starts, and a batch is fetched as one Arrow table, with no Python object for a token.
    """

    def __init__(self, dataset: coarsen.Dataset, cache: str) -> None:
        rows = datasets.load_dataset(str(dataset.path), split=dataset.split, cache_dir=cache)
        self.corpus = CORPORA[dataset.corpus]
        self.ids = {s: {t: i for i, t in enumerate(dataset.vocabulary(s))} for s in dataset.streams}
        utterances, turns = (rows.data[name].to_numpy() for name in ("utterance", "turn"))
        self.ends_dialogue = np.append(utterances[1:] == 0, True)
        self.ends_turn = self.ends_dialogue | np.append(turns[1:] != turns[:-1], True)
        self.bounds = np.append(np.flatnonzero(utterances == 0), len(rows))
        columns = ["speaker", *map(layout.column_of, dataset.streams)]
        self.rows = rows.select_columns(columns)
        self.mapped = self.rows.map(
            self._encode, batched=True, with_indices=True, remove_columns=columns
        ).with_format("arrow")

    def batch(self, indices: list[int], *, mapped: bool) -> Batch:
        numbers = np.array(indices)
        utterances = self.bounds[numbers + 1] - self.bounds[numbers]
        rows = ranges(self.bounds[numbers], utterances).tolist()
        table = self.mapped[rows] if mapped else self._encode(self.rows[rows], rows)
        grid = Grid(utterances)
        speakers = grid.spread(table["speaker"].to_numpy())
        batch = {"indices": numbers, "utterances": utterances, "speakers": speakers}
        for stream in self.ids:
            lists = table[stream].combine_chunks()
            lengths = lists.value_lengths().to_numpy()
            batch[stream] = grid.nested(lists.flatten().to_numpy(), lengths)
            batch[f"{stream}_lengths"] = grid.spread(lengths)
        return batch

    def _encode(self, rows: dict[str, Any], numbers: list[int]) -> pa.Table:
        openings = list(map(self.corpus.opening, rows["speaker"]))
        ends = zip(self.ends_turn[numbers], self.ends_dialogue[numbers], strict=True)
        closings = [self.corpus.closing(ends_turn=turn, ends_dialogue=last) for turn, last in ends]
        reserved = set(layout.reserved_tokens(self.corpus))
        columns = {"speaker": pa.array(rows["speaker"], pa.int32())}
        for stream, ids in self.ids.items():
            encoded = [
                [ids[marker] for marker in opening]
                + [layout.UNK_ID if t in reserved else ids.get(t, layout.UNK_ID) for t in tokens]
                + [ids[marker] for marker in closing]
                for opening, tokens, closing in zip(
                    openings, rows[layout.column_of(stream)], closings, strict=True
                )
            ]
            columns[stream] = pa.array(encoded, pa.list_(pa.int32()))
        return pa.table(columns)


def cpu_seconds(make_batch: Callable[[list[int]], Batch], order: list[list[int]]) -> float:
    start = time.process_time()
    for indices in order:
        make_batch(indices)
    return time.process_time() - start


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--batch-size", default=64, show_default=True)
@click.option("--batches", default=200, show_default=True, help="The most batches in a pass.")
@click.option("--repeats", default=5, show_default=True, help="The fastest pass counts.")
def main(folder: Path, batch_size: int, batches: int, repeats: int) -> None:
    """Check that both libraries give equal batches of FOLDER's train split, and time them.

    \b
    Example:
      python -m benchmarks.loader out/ubuntu
    """
    datasets.disable_progress_bars()
    dataset = coarsen.Dataset(folder)
    order = list(islice(coarsen.Sampler(dataset, batch_size), batches))
    with TemporaryDirectory() as cache:
        baseline = HuggingFace(dataset, cache)
        loaders: dict[str, Callable[[list[int]], Batch]] = {
            "coarsen": dataset.batch,
            "datasets, over the Parquet": partial(baseline.batch, mapped=False),
            "datasets, ids made beforehand": partial(baseline.batch, mapped=True),
        }
        for indices in order:  # This also warms the page cache for all.
            ours, *theirs = (make_batch(indices) for make_batch in loaders.values())
            np.testing.assert_equal(theirs, [ours, ours])
        passes = [[cpu_seconds(each, order) for each in loaders.values()] for _ in range(repeats)]
    fastest = np.min(passes, axis=0)
    tokens = dataset.lengths()[np.concatenate(order)].sum()
    click.echo(f"{len(order):,} equal batches of up to {batch_size} dialogues, with every stream")
    click.echo(f"{'loader':<30}{'word tokens a second':>22}{'ratio':>8}")
    for name, seconds in zip(loaders, fastest, strict=True):
        click.echo(f"{name:<30}{tokens / seconds:>22,.0f}{seconds / fastest[0]:>8.1f}")


if __name__ == "__main__":
    main()
