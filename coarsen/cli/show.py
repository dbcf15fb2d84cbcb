import click

from coarsen.cli.output import write_lines


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("dialogue_id", type=click.IntRange(0, 2**63 - 1))
def command(folder: str, dialogue_id: int) -> None:
    """Print one dialogue with its words, tags and coarse tokens aligned.

    DIALOGUE_ID is the dialogue's position in the whole input, from 0.

    \b
    Example:
      coarsen show out/ubuntu 0
    """
    from coarsen.analysis.alignment import show

    write_lines(show(folder, dialogue_id), "-")
