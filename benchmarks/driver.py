"""Build the same dialogues from each form of input: python -m benchmarks.driver DATA

It gives the processor time against that of lines, the driver's share, and the largest process.
"""

import csv
import gzip
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.large_input import count_words, dialogues_in, write_copies

FORMS = {
    "lines.txt": [],
    "messages.csv": ["dialogue=ticket", "speaker=who", "time=sent"],
    "tweets.csv": [],
    "chats.jsonl.gz": [],
    "chats.json": [],
    "chats.parquet": [],
}
_BRANCHING_SHARE = 0.25
_SHUFFLED_THREADS = 5000
"""The rows of a table are shuffled within runs of this many threads."""

# The driver's own time counts from the interpreter's start, imports included.
_BUILD = """
import resource, sys, time
start = time.perf_counter()
from coarsen.cli import main
if __name__ == "__main__":
    main(sys.argv[1:], standalone_mode=False)
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    peak = int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
    print(*(sum(each[:2]) for each in used), time.perf_counter() - start, peak, used[1].ru_maxrss)
"""


class Cost(NamedTuple):
    driver: float
    workers: float
    wall: float
    driver_kib: float
    worker_kib: float


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, help="Keep the inputs in this folder, or take them from there.")
@click.option("--form", "forms", type=click.Choice(list(FORMS)), multiple=True, default=list(FORMS))
@click.option("--copies", default=5, show_default=True, help="Of the logs' 2.4M words.")
@click.option("--rounds", default=3, show_default=True, help="With 0 it only writes the inputs.")
def main(data: Path, work: Path | None, forms: tuple[str, ...], copies: int, rounds: int) -> None:
    """Build with two workers from each form, in rounds, and print the medians."""
    with TemporaryDirectory() as temporary:
        folder = (work or Path(temporary)) / f"copies-{copies}"
        write_forms(data, folder, forms, copies)
        costs = [
            [build(folder / form, Path(temporary, "out")) for form in forms] for _ in range(rounds)
        ]
    if "lines.txt" in forms and work:
        print(f"{count_words(folder / 'lines.txt'):,} words")
    medians = [Cost(*map(median, zip(*each, strict=True))) for each in zip(*costs, strict=True)]
    for form, cost in zip(forms, medians, strict=False):
        total, first = cost.driver + cost.workers, medians[0].driver + medians[0].workers
        print(
            f"{form}: {total:.1f} s, {total / first:.2f} times {forms[0]}; the driver "
            f"{cost.driver / total:.1%}; {total / cost.wall:.2f} cores; the driver "
            f"{cost.driver_kib / 1024:.0f} MiB, a worker {cost.worker_kib / 1024:.0f} MiB"
        )


def build(source: Path, output: Path) -> Cost:
    command = ["build", source, "-o", output, "--corpus=ubuntu", "--workers=2"]
    command += [f"--field={field}" for field in FORMS[source.name]]
    printed = subprocess.run(
        [sys.executable, "-c", _BUILD, *command], capture_output=True, check=True
    )
    shutil.rmtree(output)
    return Cost(*map(float, printed.stdout.split()))


def write_forms(data: Path, folder: Path, forms: tuple[str, ...], copies: int) -> None:
    if not (texts := folder / "texts.txt").exists():
        folder.mkdir(parents=True)
        write_copies(data / "ubuntu/channel.txt.gz", texts, copies)
    for path in (folder / form for form in forms if not (folder / form).exists()):
        threads = _threads_of(texts)
        if path.suffix == ".csv":
            _write_table(path, threads)
            continue
        dialogues = ([text for _, text in chain] for chains in threads for chain in chains)
        if path.suffix == ".txt":
            with path.open("w", encoding="utf-8") as file:
                file.writelines(
                    "".join(f"{t} __eou__ __eot__ " for t in d) + "\n" for d in dialogues
                )
        else:
            _write_chats(path, map(_as_chat, dialogues))


def _threads_of(path: Path) -> Iterator[list[list[tuple[int, str]]]]:
    """Yield each thread's chains of numbered messages. In some, the last answers an earlier one."""
    random, count = Random(0), 0
    for texts in dialogues_in(path):
        messages = list(enumerate(texts, count))
        count += len(texts)
        if len(messages) > 3 and random.random() < _BRANCHING_SHARE:
            yield [messages[:-1], [*messages[: random.randrange(1, len(texts) - 1)], messages[-1]]]
        else:
            yield [messages]


def _as_chat(texts: list[str]) -> dict[str, Any]:
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[at % 2], "content": text} for at, text in enumerate(texts)]}


def _write_chats(path: Path, chats: Iterator[dict[str, Any]]) -> None:
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, pa.Table.from_pylist([_as_chat([""])]).schema) as writer:
            while batch := list(islice(chats, 10_000)):
                writer.write_table(pa.Table.from_pylist(batch))
    elif path.suffix == ".gz":
        with gzip.open(path, "wt", compresslevel=6) as file:
            file.writelines(json.dumps(chat) + "\n" for chat in chats)
    else:
        with path.open("w") as file:
            file.writelines(
                ("," if at else "[") + json.dumps(each) for at, each in enumerate(chats)
            )
            file.write("]")


def _write_table(path: Path, threads: Iterator[list[list[tuple[int, str]]]]) -> None:
    is_tweets, random = path.stem == "tweets", Random(0)
    tweets = ["tweet_id", "author_id", "inbound", "created_at", "text", "in_response_to_tweet_id"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(tweets if is_tweets else ["ticket", "who", "sent", "text"])
        while run := list(islice(threads, _SHUFFLED_THREADS)):
            rows = {}
            for chain in (chain for chains in run for chain in chains):
                for at, (number, text) in enumerate(chain):
                    who = f"Shop{chain[0][0] % 97}" if at % 2 else 100_000 + chain[0][0]
                    sent = datetime.fromtimestamp(1_500_000_000 + 20 * number, UTC)
                    if is_tweets:
                        parent = 10**17 + chain[at - 1][0] if at else ""
                        when = f"{sent:%a %b %d %H:%M:%S +0000 %Y}"
                        rows[number, 0] = [10**17 + number, who, not at % 2, when, text, parent]
                    else:
                        rows[number, chain[-1][0]] = [chain[-1][0], who, sent.isoformat(), text]
            writer.writerows(random.sample(list(rows.values()), len(rows)))


if __name__ == "__main__":
    main()
