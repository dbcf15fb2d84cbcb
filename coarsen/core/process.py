"""Settings for a process that is coarsen's own. A caller's process is left as it is."""

import gc
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TERMINATIONS = (signal.SIGTERM, signal.SIGHUP)


def tune_process() -> None:
    """Call it before NumPy is imported."""
    # The matrices are small and workers fill the cores, so BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes many lists and no cycles, so frequent collections would find nothing.
    gc.set_threshold(100_000)


class _Terminated(BaseException):
    """Not SystemExit, which is caught around a user's own code."""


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
