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
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""
    processor_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def coarsen_in(checkout: Path) -> list[str]:
    """The command of the coarsen in this folder, whichever one is installed."""
    return ["env", f"PYTHONPATH={checkout.resolve()}", sys.executable, "-P", "-m", "coarsen"]


def side_by_side(commands: list[list[str | Path]], cores: list[int]) -> Cost:
    """The highest costs of commands that run at the same time."""
    return Cost(*map(max, zip(*run_together(commands, cores), strict=True)))


def run_together(commands: list[list[str | Path]], cores: list[int]) -> list[Cost]:
    """Run the commands at the same time, on these cores alone, and give the cost of each."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), sys.executable, "-c", _MEASURE]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen([*pinned, *command], stdout=subprocess.PIPE, env=environment)
        for command in commands
    ]
    return [Cost(*map(float, process.communicate()[0].split())) for process in processes]


def on_one_core(*command: str | Path, repeats: int = 1) -> Cost:
    """The median of the repeats."""
    costs = [side_by_side([list(command)], CORES[:1]) for _ in range(repeats)]
    return Cost(*map(median, zip(*costs, strict=True)))
