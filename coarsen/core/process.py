"""Settings for a process that is coarsen's own. A caller's process is left as it is."""

import gc
import os


def tune_process() -> None:
    """Call it before NumPy is imported."""
    # The matrices are small and workers fill the cores, so BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes many lists and no cycles, so frequent collections would find nothing.
    gc.set_threshold(100_000)
