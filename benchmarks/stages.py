"""Where the time goes: python -m benchmarks.stages INPUT"""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import click

import coarsen
from coarsen.core.processes import tune_process

# Each is called once a batch, so that the clock costs nothing. None calls another.
STAGES = {
    "coarsen.annotation.tokenizers.Tokenizer.__call__": "tokenize",
    "coarsen.annotation.tagging.Tagger.tag": "tag",
    "coarsen.annotation.nicknames.Nicknames.hide": "nicknames",
    "coarsen.annotation.schemes.activity_entity.ActivityEntityScheme.extract": "activity-entity",
    "coarsen.annotation.schemes.noun.NounScheme.extract": "noun",
    "coarsen.pipeline.building.pieces.as_rows": "make rows",
    "coarsen.pipeline.building.steps.write_vocabularies": "count",
    "coarsen.pipeline.building.steps.write_part": "write and hash the parts",
}


def seconds_of(work: Callable[[], object]) -> float:
    """Of this process's CPU time."""
    start = time.process_time()
    work()
    return time.process_time() - start


def print_stages(title: str, work: Callable[[], object]) -> None:
    spent: Counter[str] = Counter()

    def clocked(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            start = time.process_time()
            result = function(*arguments)
            spent[stage] += time.process_time() - start
            return result

        return wrapper

    with ExitStack() as stack:
        for name, stage in STAGES.items():
            stack.enter_context(patch(name, clocked(stage, resolve_name(name))))
        total = seconds_of(work)
    spent["read, and the rest"] = total - spent.total()
    print(f"{title}: {total:.2f} s")
    for stage, seconds in spent.items():
        print(f"  {stage:<26}{seconds:7.2f} s{seconds / total:6.0%}")


@click.command()
@click.argument("corpus", metavar="INPUT", type=click.Path(exists=True, path_type=Path))
def main(corpus: Path) -> None:
    """Time the stages of `extract` and `build` in one process."""
    tune_process()
    lines = coarsen.extract(corpus, scheme="activity-entity")
    print_stages("extract", lambda: sum(map(len, lines)))
    with TemporaryDirectory() as folder:
        print_stages("build", partial(coarsen.build, corpus, output=folder, workers=1))


if __name__ == "__main__":
    main()
