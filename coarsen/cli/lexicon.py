from typing import Any

import click

from coarsen.cli.options import GroupedCommand, setting_options
from coarsen.core.settings import Group

_output_option = click.option(
    "-o", "--output", metavar="DIR", required=True, help="A new or empty folder for the lexicon."
)


@click.group("lexicon")
def command() -> None:
    """Import, check or mine the word lists of activities and entities.

    \b
    Example:
      coarsen lexicon mine examples/ubuntu.txt -o out/lexicon
    """


@command.command("import")
@click.argument("source")
@_output_option
def import_command(source: str, output: str) -> None:
    """Convert the MrRNN authors' lexicon, to reproduce published scores.

    SOURCE is a checkout of Ubuntu-Multiresolution-Tools, or its ActEntRepresentation folder. The
    new lexicon selects the authors' matching rules of 2016.

    \b
    Example:
      coarsen lexicon import Ubuntu-Multiresolution-Tools -o lexicon-2016
    """
    from coarsen.annotation.lexicon.importing import import_lexicon

    click.echo(f"Wrote {output}: {import_lexicon(source, output).summary}.", err=True)


@command.command("check")
@click.argument("folder", metavar="DIR")
def check_command(folder: str) -> None:
    """Report clashes and malformed lines, by file and line.

    The exit status is 1 if there are any. Notes do not change it.

    \b
    Example:
      coarsen lexicon check out/lexicon
    """
    from coarsen.annotation.lexicon import load_lexicon
    from coarsen.annotation.lexicon.checking import check_lexicon

    findings = check_lexicon(folder)
    for line in (*findings.notes, *findings.problems):
        click.echo(line)
    if count := len(findings.problems):
        raise click.ClickException(f"{folder} has {count:,} problem{'s' * (count > 1)}.")
    click.echo(f"{folder} has no problems: {load_lexicon(folder).summary}.")


@command.command("mine", cls=GroupedCommand)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@_output_option
@click.option("--extend", is_flag=True, help="Extend the built-in lexicon with what it lacks.")
@click.option(
    "--min-count",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    help="The fewest threads, each by another author, that must use a proposal.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=150,
    show_default=True,
    help="The most proposals in each file.",
)
@setting_options(Group.READING, Group.CLEANING, Group.TOKENIZING, also=("tagger", "workers"))
def mine_command(inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Propose a lexicon for a new domain, from its dialogues.

    Each activity, entity and misspelling comes with an example and the number of threads that use
    it. Delete the lines that you do not want, then pass the folder as --lexicon.

    \b
    Example:
      coarsen lexicon mine examples/ubuntu.txt -o out/lexicon
    """
    from coarsen.core.processes import usable_cores
    from coarsen.mining import mine_lexicon

    options["workers"] = options["workers"] or usable_cores()
    counts = mine_lexicon(inputs, output, progress=True, **options)
    files = ", ".join(f"{count:,} in {name}" for name, count in counts.items())
    click.echo(f"Wrote proposals to {output}: {files}.", err=True)
    click.echo(f"Delete the lines that you do not want, then pass --lexicon {output}", err=True)
