"""`coarsen build` as a function."""

import errno
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from coarsen.annotation.annotator import annotator_for
from coarsen.builder import defaults
from coarsen.builder.cluster import TASKS_AHEAD, cluster_executor
from coarsen.builder.corpus_files import CorpusFiles, Paths
from coarsen.builder.destination import claimed
from coarsen.builder.driver import Pipeline, Workers
from coarsen.builder.job import Job
from coarsen.builder.options import (
    annotation_settings,
    borrowed_vocabularies,
    by_split,
    checked,
    lender_notes,
)
from coarsen.builder.summary import summary
from coarsen.builder.tools import tools_of
from coarsen.core.errors import CoarsenError
from coarsen.core.parallel import executor, usable_cores
from coarsen.core.paths import StrPath
from coarsen.readers import ReadOptions, Report
from coarsen.store.layout import WORDS, stream_of
from coarsen.store.manifest import BuildSettings, Manifest, Recipe


@dataclass(frozen=True)
class Built:
    manifest: Manifest
    report: Report
    was_up_to_date: bool

    def summary(self) -> str:
        return "\n".join(summary(self.manifest, self.report))


def build(
    inputs: Paths | None = None,
    *,
    output: StrPath,
    train: Paths | None = None,
    validation: Paths | None = None,
    test: Paths | None = None,
    split: str | None = None,
    seed: int = defaults.SEED,
    shard_size: int = defaults.SHARD_SIZE,
    max_words: int | None = defaults.MAX_WORDS,
    max_nouns: int | None = defaults.MAX_NOUNS,
    max_activity_entities: int | None = None,
    vocab_from: StrPath | None = None,
    format: str | None = None,
    corpus: str | None = None,
    encoding: str = "utf-8",
    skip_bad: bool = False,
    chains: str = "all",
    tokenizer: str = "chat",
    tagger: str = "builtin",
    lexicon: StrPath | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
) -> Built:
    """Build a data set in the folder `output`, or resume an interrupted build of it.

    The options are those of `coarsen build`. `client` is a `distributed.Client` to run the tasks
    on, in the place of `workers` or a `scheduler` address.
    """
    paths = by_split(inputs, train=train, validation=validation, test=test)
    files = CorpusFiles(paths, ReadOptions(format, corpus, encoding, skip_bad, chains))
    annotation = annotation_settings(files.corpus, tokenizer, tagger, lexicon)
    annotator = annotator_for(annotation)
    streams = (WORDS, *map(stream_of, annotator.schemes))
    settings = BuildSettings(
        corpus=files.corpus.name,
        tokenizer=tokenizer,
        encoding=encoding,
        skip_bad=skip_bad,
        chains=chains,
        split=split,
        seed=seed,
        shard_size=shard_size,
        max_words=max_words,
        max_nouns=max_nouns,
        max_activity_entities=max_activity_entities,
        vocab_from=borrowed_vocabularies(vocab_from, files.corpus, streams) if vocab_from else None,
    )
    settings = checked(settings, ready_made=None not in paths)
    folder, lender = Path(output), Path(vocab_from) if vocab_from else None
    files.check_outside(folder)
    with _naming_a_full_disk(folder), claimed(folder) as destination:
        tools = tools_of(annotator)
        recipe = Recipe(
            **asdict(tools), settings=settings, inputs=files.describe(destination.pipes)
        )
        if manifest := destination.up_to_date(recipe, force=force):
            return Built(manifest, Report(Counter(manifest.left_out)), was_up_to_date=True)
        job = Job(destination.work_on(recipe), settings, annotation, tools, streams)
        notes = lender_notes(lender, recipe) if lender else []
        with _started(job, workers, scheduler if client is None else client) as started:
            manifest = Pipeline(job, started).run(recipe, files, lender)
        destination.publish(job.staged)
    return Built(manifest, files.report(notes), was_up_to_date=False)


@contextmanager
def _started(job: Job, workers: int | None, scheduler: Any) -> Iterator[Workers]:
    if scheduler is not None:
        with cluster_executor(job, scheduler) as pool:
            yield Workers(pool, TASKS_AHEAD)
    else:
        count = usable_cores() if workers is None else workers
        with executor(count) as pool:
            yield Workers(pool, 2 * count + 2)


@contextmanager
def _naming_a_full_disk(output: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise CoarsenError(
            f"{output} cannot be written: {error.strerror}. "
            "Make room, and run the same command again to resume."
        ) from error
