"""Time whole processes, from start to exit."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

COARSEN = [str(Path(sys.executable).with_name("coarsen"))]
BASELINE = [sys.executable, "-m", "benchmarks.baseline"]
CORES = sorted(os.sched_getaffinity(0))

# A child starts with its parent's peak memory on record, so a small process in between starts it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
if done.returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def coarsen_in(checkout: Path) -> list[str]:
    """The command of the coarsen in this folder, whichever one is installed."""
    return ["env", f"PYTHONPATH={checkout.resolve()}", sys.executable, "-P", "-m", "coarsen"]


def side_by_side(commands: list[list[str | Path]], cores: list[int]) -> Cost:
    """Run the commands at the same time, on these cores alone."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), sys.executable, "-c", _MEASURE]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen([*pinned, *command], stdout=subprocess.PIPE, env=environment)
        for command in commands
    ]
    costs = [Cost(*map(float, process.communicate()[0].split())) for process in processes]
    return Cost(*map(max, zip(*costs, strict=True)))


def on_one_core(*command: str | Path, repeats: int = 1) -> Cost:
    """The median of the repeats."""
    costs = [side_by_side([list(command)], CORES[:1]) for _ in range(repeats)]
    return Cost(*map(median, zip(*costs, strict=True)))
