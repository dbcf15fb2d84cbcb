"""The driver of a build. It cuts the input, merges counts and gathers what the tasks wrote."""

import shutil
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict
from tqdm import tqdm

from coarsen.annotation.schemes import OWN_TOKENS
from coarsen.builder.corpus_files import CorpusFiles
from coarsen.builder.job import Job
from coarsen.builder.parts import Receipt, write_part
from coarsen.builder.pieces import annotate_piece, cut
from coarsen.builder.planning import PartPlanner
from coarsen.builder.splitting import Duplicates
from coarsen.core.errors import CoarsenError
from coarsen.core.parallel import ordered_map
from coarsen.store import layout
from coarsen.store.card import card
from coarsen.store.hashes import file_sha256, fingerprint
from coarsen.store.layout import SPLITS, PartPaths, vocabulary_path
from coarsen.store.manifest import Manifest, Recipe
from coarsen.store.vocabulary import (
    Counts,
    Tally,
    choose_vocabulary,
    read_vocabulary,
    write_vocabulary,
)


class Workers(NamedTuple):
    pool: Executor
    ahead: int
    """How many tasks may be under way at once."""


class Pipeline:
    def __init__(self, job: Job, workers: Workers) -> None:
        self._job = job
        self._workers = workers
        self._planners = {split: PartPlanner(job.settings.shard_size) for split in SPLITS}
        self._duplicates = Duplicates()

    def run(self, recipe: Recipe, files: CorpusFiles, vocab_from: Path | None) -> Manifest:
        """Leave a whole data set in `job.staged`."""
        counts = self._annotate(files)
        vocabularies = {
            stream: self._vocabulary(stream, counts.pop(stream), vocab_from)
            for stream in self._job.streams
        }
        receipts = dict(self._write_parts())
        for stream, vocabulary in vocabularies.items():
            if not vocab_from:
                _add_reserved_counts(vocabulary, stream, receipts)
            write_vocabulary(vocabulary, self._job.staged / vocabulary_path(stream))
        return self._write_manifest(recipe, files, vocabularies, receipts)

    def _annotate(self, files: CorpusFiles) -> dict[str, Tally]:
        job, (pool, ahead) = self._job, self._workers
        tallies = {stream: Tally() for stream in job.streams}
        pieces = cut(job, files.dialogues())
        with files.progress_bar() as bar:
            results = ordered_map(pool, partial(annotate_piece, job), pieces, ahead=ahead)
            for number, shares in enumerate(results):
                job.raw_piece(number).unlink()
                bar.update(files.position - bar.n)
                for split, share in shares.items():
                    self._planners[split].add(number, share.sizes)
                    self._duplicates.add(split, share.hashes)
                    for stream, counts in share.counts.items():
                        tallies[stream].add(counts)
        self._check_input(files)
        return tallies

    def _check_input(self, files: CorpusFiles) -> None:
        if changed := files.changed_file():
            shutil.rmtree(self._job.folder, ignore_errors=True)
            raise CoarsenError(
                f"{changed} changed while it was read. Build again once it is whole."
            )

    def _vocabulary(self, stream: str, tally: Tally, vocab_from: Path | None) -> Counts:
        job = self._job
        if vocab_from:
            vocabulary = read_vocabulary(vocab_from / vocabulary_path(stream))
        else:
            own_tokens = OWN_TOKENS.get(layout.scheme_of(stream), ())
            cut_off = job.settings.cut_off(stream)
            vocabulary = choose_vocabulary(tally.total(), job.corpus, own_tokens, cut_off)
        write_vocabulary(vocabulary, job.vocabulary(stream))
        return vocabulary

    def _write_parts(self) -> Iterator[tuple[PartPaths, Receipt]]:
        plans = {
            PartPaths(split, number): spans
            for split, planner in self._planners.items()
            for number, spans in enumerate(planner.parts)
        }
        pool, ahead = self._workers
        receipts = ordered_map(pool, partial(write_part, self._job), plans.items(), ahead=ahead)
        with tqdm(receipts, "Writing", len(plans), unit="part", disable=None, leave=False) as bar:
            yield from zip(plans, bar, strict=True)

    def _write_manifest(
        self,
        recipe: Recipe,
        files: CorpusFiles,
        vocabularies: dict[str, Counts],
        receipts: dict[PartPaths, Receipt],
    ) -> Manifest:
        staged, streams = self._job.staged, self._job.streams
        splits = {s: [r.part for paths, r in receipts.items() if paths.split == s] for s in SPLITS}
        hashes = {name: file_sha256(staged / name) for name in map(vocabulary_path, streams)}
        for receipt in receipts.values():
            hashes |= receipt.files
        manifest = Manifest(
            **asdict(recipe),
            format_version=layout.FORMAT_VERSION,
            fingerprint=fingerprint(staged, streams, splits, self._workers.pool),
            vocabularies={stream: len(counts.tokens) for stream, counts in vocabularies.items()},
            splits=splits,
            left_out=dict(sorted(files.report().left_out.items())),
            duplicates=self._duplicates.crossing(),
            files={layout.CARD: "", **hashes},
        )
        (staged / layout.CARD).write_bytes(card(manifest).encode())
        manifest.files[layout.CARD] = file_sha256(staged / layout.CARD)
        (staged / layout.MANIFEST).write_bytes(manifest.to_json())
        return manifest


def _add_reserved_counts(
    vocabulary: Counts, stream: str, receipts: dict[PartPaths, Receipt]
) -> None:
    for paths, receipt in receipts.items():
        if paths.split == "train":
            occurrences, dialogues = receipt.reserved[stream]
            vocabulary.occurrences[: len(occurrences)] += occurrences
            vocabulary.dialogues[: len(dialogues)] += dialogues
