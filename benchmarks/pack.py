"""`coarsen pack` beside `datasets.map` over the chat template and TRL's `pack_dataset`.

Each is a whole process, with its imports, and leaves its result on disk. TRL starts from the JSONL
export, and makes no loss mask. Neither packs plans. The text is the IRC logs, grown with new words
so as not to flatter a cache.

    python -m benchmarks.pack $COARSEN_DATA/ubuntu/channel.txt.gz
"""

import sys
import tempfile
from pathlib import Path

import click

import coarsen
from benchmarks.large_input import write_copies
from benchmarks.processes import COARSEN, CORES, Cost, side_by_side

BASELINE = """
import sys, time
import datasets, pyarrow.compute as pc, transformers, trl
chats, model, context, output = sys.argv[1:]
start = time.perf_counter()
datasets.disable_progress_bars()
tokenizer = transformers.AutoTokenizer.from_pretrained(model)
rows = datasets.load_dataset("json", data_files=f"{chats}/*", split="train", cache_dir=output)
rows = rows.map(
    lambda row: {"input_ids": tokenizer.apply_chat_template(row["messages"])["input_ids"]},
    remove_columns=rows.column_names,
)
rows = trl.pack_dataset(rows, int(context))
tokens = pc.sum(pc.list_value_length(rows.data["input_ids"])).as_py()
open(f"{output}/counts", "w").write(f"{tokens} {len(rows)} {time.perf_counter() - start}")
"""


def report(name: str, cost: Cost, tokens: int, places: int) -> None:
    speed, fill = tokens / cost.seconds, tokens / places
    click.echo(f"{name}: {cost}, {tokens:,} tokens, {speed:,.0f} a second, {fill:.1%} full")


def time_trl(data: Path, model: Path, context: int) -> tuple[float, float]:
    """Give its seconds with and without its imports."""
    with tempfile.TemporaryDirectory() as folder:
        coarsen.export(data, chats := Path(folder, "chats"), to="jsonl")
        command = [sys.executable, "-c", BASELINE, chats, model, str(context), folder]
        cost = side_by_side([command], CORES[:1])
        tokens, rows, working = map(float, Path(folder, "counts").read_text().split())
    report("datasets and TRL, one core", cost, int(tokens), int(rows) * context)
    return cost.seconds, working


def time_pack(data: Path, model: Path, context: int, workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--model={model}", f"--context={context}", f"--workers={workers}"]
        cost = side_by_side([[*COARSEN, "pack", data, "-o", folder, *options]], CORES[:workers])
        total = coarsen.stats(folder).total
    places = total.rows * context
    report(f"coarsen pack, --workers {workers}", cost, places - total.tokens["padding"], places)
    return cost.seconds


def build_copies(logs: Path, copies: int, folder: Path) -> Path:
    write_copies(logs, text := folder / "copies.txt", copies)
    coarsen.build(text, output=(data := folder / f"data-{copies}"), scheme="noun")
    return data


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("logs", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
@click.option("--context", default=1024)
@click.option("--copies", default=6, help="The size of the input for two workers against one.")
def main(logs: Path, model: str, context: int, copies: int) -> None:
    from transformers import AutoTokenizer

    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "model")  # So that nobody waits for the hub.
        AutoTokenizer.from_pretrained(model).save_pretrained(saved)
        data = build_copies(logs, 1, Path(folder))
        (whole, working), own = time_trl(data, saved, context), time_pack(data, saved, context, 1)
        click.echo(f"On one core, pack is {whole / own:.2f} times as fast,")
        click.echo(f"and {working / own:.2f} times if only TRL's imports are not counted.\n")
        data = build_copies(logs, copies, Path(folder))
        one, two = (time_pack(data, saved, context, workers) for workers in (1, 2))
        click.echo(f"Two workers are {one / two:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
