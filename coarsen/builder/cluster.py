"""A Dask cluster as the executor of a build's tasks."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from coarsen.builder.job import Job
from coarsen.builder.tools import checked_annotator
from coarsen.core.errors import CoarsenError, import_extra
from coarsen.storage.work import STARTED

CONNECT_SECONDS = 5
TASKS_AHEAD = 256
"""Generous, since a queue such as Slurm's may start most workers after the build has begun."""

_RESUME = "Run the same command again to resume."


@contextmanager
def cluster_executor(job: Job, scheduler: Any) -> Iterator[Executor]:
    """`scheduler` is an address, or a `distributed.Client` that stays open afterwards."""
    distributed = import_extra("distributed", "dask")
    with ExitStack() as stack:
        is_address = isinstance(scheduler, str)
        client = stack.enter_context(_connect(distributed, scheduler)) if is_address else scheduler
        try:
            _check_workers(client, job)
            # Tasks write files, so Dask must not answer one from its memory of an equal call.
            pool = client.get_executor(pure=False)
            stack.callback(pool.shutdown, wait=False)
            yield pool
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


def _check_worker(job: Job) -> None:
    if job.bucket and job.bucket.size(STARTED) is None:
        raise CoarsenError(
            f"A worker is refused, because it cannot see {job.bucket.label}. "
            "Give every worker the driver's endpoint and credentials."
        )
    if not job.bucket and not job.folder.parent.is_dir():
        raise CoarsenError(
            f"A worker is refused, because it cannot see {job.folder.parent}. "
            "Build on a file system that all machines mount at the same path, or in a bucket."
        )
    checked_annotator(job)
