"""Set up coarsen's own processes, and run deterministic tasks on several of them."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import ParamSpec, TypeVar

from coarsen.core.errors import CoarsenError

_TERMINATIONS = (signal.SIGTERM, signal.SIGHUP)

P = ParamSpec("P")
Item = TypeVar("Item")
Result = TypeVar("Result")


def tune_process() -> None:
    """Spare this process some needless work. Call it before importing NumPy or Arrow."""
    # The matrices are small and workers fill the cores, so BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes many lists and no cycles, so frequent collections would find nothing.
    gc.set_threshold(100_000)
    if not sys.modules.keys() & {"pandas", "pyarrow"}:
        _import_arrow_without_pandas()


def _import_arrow_without_pandas() -> None:
    """Arrow's first array imports pandas if it can, which takes longer than all of coarsen.

    Told once that there is none, it tries again only for what cannot be done without.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        import_module("pyarrow").array([])
    finally:
        sys.meta_path.remove(finder)


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


class _Terminated(BaseException):
    """Raised on a signal to end. It is no SystemExit, which is caught around a user's own code."""


@contextmanager
def cleaning_up_on_termination() -> Iterator[None]:
    """Let the block remove its drafts before SIGTERM or SIGHUP ends the process as usual."""
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [s for s in _TERMINATIONS if is_main and signal.getsignal(s) == signal.SIG_DFL]
    received = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # `timeout` sends it twice, which must not stop the cleaning.
            raise _Terminated

    try:
        for number in unhandled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
            raise SystemExit(128 + received[0])  # A container's first process outlives the signal.


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _InProcess(Executor):
    def submit(
        self, fn: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


@contextmanager
def executor(workers: int) -> Iterator[Executor]:
    """Open a pool of this many worker processes. With one, tasks run in this process."""
    if workers < 1:
        raise CoarsenError(f"The number of workers must be 1 or more, not {workers}.")
    if workers == 1:
        yield _InProcess()
        return
    # A forked child can deadlock on a lock held by a thread of Arrow, DuckDB or JAX.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    except BrokenExecutor as error:
        raise CoarsenError(
            "A worker process died, perhaps for lack of memory. Run again with fewer --workers. "
            "From Python, start the work under `if __name__ == '__main__':`."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def ordered_map(
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], *, ahead: int
) -> Iterator[Result]:
    """Yield the results in order, with at most `ahead` items under way.

    `pool.map` would read all the items into memory first.
    """
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        while pending and (len(pending) >= ahead or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _start_worker() -> None:
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The driver reports Ctrl-C, once.
    threading.Thread(target=_exit_with_driver, daemon=True).start()


def _exit_with_driver() -> None:
    if driver := multiprocessing.parent_process():
        driver.join()
        os._exit(1)
