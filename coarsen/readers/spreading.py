"""Look at, or hash, the files of a large folder on several cores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from coarsen.core.processes import executor, ordered_map
from coarsen.files.inputs import InputFile
from coarsen.readers.tasks import is_shared

FILES_WORTH_WORKERS = 2_000
"""Fewer are done before a worker has started."""
_FILES_IN_A_TASK = 250

Result = TypeVar("Result")


def map_files(
    function: Callable[[InputFile], Result], files: Sequence[InputFile], workers: int
) -> list[Result]:
    """What the function gives for each file, in order."""
    if workers == 1 or len(files) < FILES_WORTH_WORKERS or not all(map(is_shared, files)):
        return _map(function, files)
    runs = [files[at : at + _FILES_IN_A_TASK] for at in range(0, len(files), _FILES_IN_A_TASK)]
    with executor(min(workers, len(runs))) as pool:
        done = ordered_map(pool, partial(_map, function), runs, ahead=2 * workers)
        return [result for results in done for result in results]


def _map(function: Callable[[InputFile], Result], files: Sequence[InputFile]) -> list[Result]:
    return list(map(function, files))
