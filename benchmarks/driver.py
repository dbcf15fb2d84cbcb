"""The driver's share of a build's processor time: python -m benchmarks.driver DATA"""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.large_input import count_words, dialogues_in, write_copies

COPIES = 15
FORMS = {"lines": "txt", "jsonl": "jsonl", "parquet": "parquet", "folder": "files"}
_DIALOGUES_A_FILE, _DIALOGUES_A_ROW_GROUP = 200, 1000

# The driver's own time counts from the interpreter's start, imports included.
_BUILD = """
import resource, sys
from coarsen.cli import main
if __name__ == "__main__":
    main(sys.argv[1:], standalone_mode=False)
    for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN):
        print(sum(resource.getrusage(who)[:2]))
"""


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, help="Keep the inputs in this folder, or take them from there.")
@click.option("--form", "forms", type=click.Choice(list(FORMS)), multiple=True, default=list(FORMS))
def main(data: Path, work: Path | None, forms: tuple[str, ...]) -> None:
    """Build 30M words with two workers, from each form of input that the workers read."""
    with TemporaryDirectory() as temporary:
        lines = (work or Path(temporary)) / f"corpus-{COPIES}.txt"
        write_forms(data, lines)
        print(f"{count_words(lines):,} words")
        for form in forms:
            source, output = lines.with_suffix(f".{FORMS[form]}"), Path(temporary, form)
            command = ["build", source, "-o", output, "--corpus=ubuntu", "--workers=2"]
            run = subprocess.run([sys.executable, "-c", _BUILD, *command], capture_output=True)
            run.check_returncode()
            driver, workers = map(float, run.stdout.split())
            total = driver + workers
            print(f"{form}: {driver:.2f} s of {total:.1f} s, {driver / total:.1%}")


def write_forms(data: Path, lines: Path) -> None:
    folder = lines.with_suffix(".files")
    if folder.exists():
        return
    folder.mkdir(parents=True)
    if not lines.exists():
        write_copies(data / "ubuntu/channel.txt.gz", lines, COPIES)
    with lines.open("rb") as file:
        for number, run in enumerate(iter(lambda: list(islice(file, _DIALOGUES_A_FILE)), [])):
            (folder / f"{number}.txt").write_bytes(b"".join(run))
    roles = ("user", "assistant")
    chats = [
        {"messages": [{"role": roles[at % 2], "content": text} for at, text in enumerate(texts)]}
        for texts in dialogues_in(lines)
    ]
    with lines.with_suffix(".jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(chat) + "\n" for chat in chats)
    table = pa.Table.from_pylist(chats)
    pq.write_table(table, lines.with_suffix(".parquet"), row_group_size=_DIALOGUES_A_ROW_GROUP)


if __name__ == "__main__":
    main()
