"""Time and peak memory of each kind of input: python -m benchmarks.readers DATA"""

import csv
import json
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.large_input import dialogues_in
from benchmarks.processes import coarsen_in, on_one_core

FORMS = {
    "chats.jsonl": [],
    "chats.json": [],
    "chats.parquet": [],
    "tweets.csv": [],
    "tickets.csv": ["dialogue=thread", "speaker=who", "time=at"],
}
_RELEASED = ("chats.jsonl", "chats.parquet", "tweets.csv")
_TIME = "Tue Oct 31 22:10:47 +0000 2017"
_READ = """
import sys
from coarsen.core.settings import Settings
from coarsen.readers.inputs import Inputs
from coarsen.joining.planning import read_dialogues
for dialogue in read_dialogues(Inputs(sys.argv[1], Settings(field=sys.argv[2:]))):
    pass
"""


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--dialogues", "sizes", type=int, multiple=True, default=[10_000], show_default=True)
@click.option("--form", "forms", type=click.Choice(list(FORMS)), multiple=True, default=list(FORMS))
@click.option("--against", type=Path, help="Another checkout of coarsen, to run beside this one.")
@click.option("--memory", is_flag=True, help="Only read, and give the peak memory.")
def main(
    data: Path, sizes: tuple[int, ...], forms: tuple[str, ...], against: Path | None, memory: bool
) -> None:
    """Extract nouns on one core from the IRC logs in DATA, saved in each form and size."""
    with TemporaryDirectory() as temporary:
        for form in forms:
            for size in sizes:
                path = Path(temporary, form)
                write_form(data, path, size)
                if memory:
                    cost = on_one_core(sys.executable, "-c", _READ, path, *FORMS[form])
                    megabytes = path.stat().st_size / 1e6
                    print(
                        f"{form}, {size:,} dialogues, {megabytes:.0f} MB: {cost.megabytes:.0f} MiB"
                    )
                    continue
                others = [against] if against and form in _RELEASED else []
                for checkout in (Path.cwd(), *others):
                    command = ["extract", "--scheme=noun", str(path), "--workers=1"]
                    command += [f"--field={field}" for field in FORMS[form]]
                    cost = on_one_core(*coarsen_in(checkout), *command)
                    print(f"{form}, {size:,} dialogues, {checkout}: {cost}")


def write_form(data: Path, path: Path, size: int) -> None:
    dialogues = islice(cycle(dialogues_in(data / "ubuntu/dialogues.txt")), size)
    if path.suffix == ".csv":
        _write_rows(path, dialogues)
        return
    chats = map(_as_chat, dialogues)
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, pa.Table.from_pylist([_as_chat([""])]).schema) as writer:
            while batch := list(islice(chats, 1000)):
                writer.write_table(pa.Table.from_pylist(batch))
        return
    opening, between, closing = ("[", ",", "]") if path.suffix == ".json" else ("", "\n", "\n")
    with path.open("w", encoding="utf-8") as file:
        for at, chat in enumerate(chats):
            file.write((between if at else opening) + json.dumps(chat))
        file.write(closing)


def _as_chat(texts: list[str]) -> dict[str, Any]:
    roles = cycle(("user", "assistant"))
    return {"messages": [{"role": next(roles), "content": text} for text in texts]}


def _write_rows(path: Path, dialogues: Iterator[list[str]]) -> None:
    names = ["thread", "tweet_id", "in_response_to_tweet_id", "author_id", "created_at", "text"]
    if path.stem == "tickets":
        names = ["thread", "number", "answers", "who", "at", "text"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer, own = csv.writer(file), 10**17
        writer.writerow(names)
        for thread, texts in enumerate(dialogues):
            for at, text in enumerate(texts):
                own += 1
                writer.writerow([thread, own, own - 1 if at else "", at % 2, _TIME, text])


if __name__ == "__main__":
    main()
