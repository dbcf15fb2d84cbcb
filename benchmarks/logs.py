"""Time the reading and disentangling of logs, beside `extract`: python -m benchmarks.logs DATA"""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.processes import COARSEN, on_one_core

READ = """
import sys
from coarsen.core.processes import tune_process
from coarsen.readers.inputs import Inputs
from coarsen.joining.planning import read_tasks

tune_process()
inputs = Inputs(sys.argv[1])
for task in read_tasks(inputs, 500_000):
    sum(1 for _ in task.read(inputs.report))
    inputs.report.take_drops()
"""


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--copies", default=3, help="How many times the huge log holds the train logs.")
def main(data: Path, copies: int) -> None:
    """Run each on one core, and then the train logs joined into one huge log."""
    logs = data / "irc" / "train" / "logs"
    text = data / "ubuntu" / "channel.txt.gz"
    extract = on_one_core(*COARSEN, "extract", "--scheme", "activity-entity", text)
    reading = on_one_core(sys.executable, "-c", READ, logs)
    print(f"extract on {text.name}: {extract}")
    print(f"the train logs: {reading}, or {reading.seconds / extract.seconds:.1f} times as long")
    joined = b"".join(gzip.decompress(path.read_bytes()) for path in sorted(logs.iterdir()))
    with TemporaryDirectory() as folder:
        for times in sorted({1, copies}):
            (huge := Path(folder, "huge.txt")).write_bytes(joined * times)
            cost = on_one_core(sys.executable, "-c", READ, huge)
            print(f"one log of {huge.stat().st_size / 1e6:.0f} MB: {cost}")


if __name__ == "__main__":
    main()
