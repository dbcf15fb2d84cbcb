"""Tell the user how far the reading has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    total: int | None, *, show: bool, unit: str = "B"
) -> Iterator[Callable[[int], object]]:
    """Gives the function that takes each task's share of the total. Only a terminal gets a bar."""
    if not (show and sys.stderr.isatty()):
        yield lambda size: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, unit_scale=unit == "B", leave=False) as bar:
        yield bar.update
