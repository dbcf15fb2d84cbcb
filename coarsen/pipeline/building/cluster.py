"""A Dask cluster as the executor of a build's tasks.

The driver sends no credentials. Every task checks that its worker has the driver's code and tools
and can see the output, since a worker may join at any time.
"""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from coarsen.core.errors import CoarsenError, import_extra
from coarsen.files.inputs import stamp_of
from coarsen.pipeline.building.job import Job, checked_annotator
from coarsen.pipeline.driver import Cluster

CONNECT_SECONDS = 5
_RESUME = "Run the same command again to resume."


@contextmanager
def cluster_workers(job: Job, scheduler: Any, sample: Mapping[str, object]) -> Iterator[Cluster]:
    """Check a cluster's workers, and give them to the block.

    `scheduler` is an address, or a `distributed.Client` that stays open afterwards. `sample` has
    the stamps of some inputs on this machine, by which to tell whether the workers see them too.
    """
    distributed = import_extra("distributed", "dask")
    with ExitStack() as stack:
        is_address = isinstance(scheduler, str)
        client = stack.enter_context(_connect(distributed, scheduler)) if is_address else scheduler
        try:
            _check_workers(client, job)
            # Tasks write files, so Dask must not answer one from its memory of an equal call.
            pool = client.get_executor(pure=False)
            stack.callback(pool.shutdown, wait=False)
            answers = client.run(_sees, sample, on_error="return").values()
            # With the work in a bucket, a worker that joins later may be on any machine.
            see_inputs = not job.bucket and all(answer is True for answer in answers)
            yield Cluster(pool, partial(_check_worker, job), see_inputs)
        except distributed.KilledWorker as error:
            raise CoarsenError(
                f"One task killed several workers, the last at {error.last_worker.address}. "
                f"Give each worker 1 GB of memory or more. {_RESUME}"
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise CoarsenError(
                f"The Dask scheduler dropped the build's tasks. {_RESUME}"
            ) from error


def _connect(distributed: Any, address: str) -> Any:
    try:
        with ThreadPoolExecutor(1) as thread:  # In a notebook, this thread has its own event loop.
            thread.submit(asyncio.run, _greet(distributed, address)).result()
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoarsenError(
            f"The Dask scheduler at {address} cannot be reached ({str(error) or 'no answer'}). "
            "Check the address, as in tcp://HOST:8786, and that `dask scheduler` runs there."
        ) from error


async def _greet(distributed: Any, address: str) -> None:
    """A client would wait for ever at a port that is open but silent, such as the dashboard's."""
    security = distributed.Security().get_connection_args("client")
    async with asyncio.timeout(CONNECT_SECONDS):
        connection = await distributed.comm.connect(address, **security)
    await connection.close()


def _check_workers(client: Any, job: Job) -> None:
    if not client.nthreads():
        logging.getLogger("coarsen").warning("The Dask scheduler has no worker yet. Waiting.")
        # An adaptive cluster starts its first worker only when a task is waiting.
        client.submit(int, pure=False).result()
    for address, fault in client.run(_check_worker, job, on_error="return").items():
        if isinstance(fault, CoarsenError):
            raise CoarsenError(f"{address}: {fault}")
        if fault and not isinstance(fault, OSError):  # A worker that has just died does no harm.
            raise CoarsenError(
                f"{address}: A worker is refused, because it cannot run the task ({fault!r}). "
                f"Install coarsen version {job.tools.versions['coarsen']} on every worker."
            )


def _sees(sample: Mapping[str, object]) -> bool:
    return all(stamp_of(path) == stamp for path, stamp in sample.items())


def _check_worker(job: Job) -> None:
    job.check_reachable()
    checked_annotator(job)
