import click

from coarsen.cli.output import write_lines
from coarsen.core.errors import CoarsenError


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("dialogue_id", metavar="DIALOGUE_ID|ROW", type=click.IntRange(0, 2**63 - 1))
@click.option(
    "--split",
    type=click.Choice(["train", "validation", "test"]),
    help="For packed rows: the split of ROW.  [default: train]",
)
def command(folder: str, dialogue_id: int, split: str | None) -> None:
    """Print one dialogue with its words, tags and coarse tokens aligned, or one packed row.

    DIALOGUE_ID numbers the dialogues that were written, from 0, as `coarsen sql` shows it. In a
    packed row, the learned part is marked.

    \b
    Example:
      coarsen show out/ubuntu 0
    """
    from coarsen.files.own_folders import kind_at

    if kind_at(folder) == "packed":
        from coarsen.analysis.packed_row import show_row

        write_lines(show_row(folder, split or "train", dialogue_id), "-")
    elif split:
        raise CoarsenError("--split is for packed rows. A dialogue's id needs none: leave it out.")
    else:
        from coarsen.analysis.show import show

        write_lines(show(folder, dialogue_id), "-")
