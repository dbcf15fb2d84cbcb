from typing import Any

import click


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--to",
    type=click.Choice(["text", "jsonl", "preference", "megatron"]),
    required=True,
    help="One dialogue a line, chat messages, pairs of replies, or Megatron-LM's .bin and .idx.",
)
@click.option("-o", "--output", metavar="OUT", required=True, help="A new or empty folder.")
@click.option(
    "--plan",
    metavar="SCHEME",
    help="For jsonl and preference: put this scheme's tokens before each answer.",
)
@click.option("--end-on-reply", is_flag=True, help="For jsonl: drop what follows the last reply.")
@click.option("--ids", is_flag=True, help="For jsonl and preference: give the dialogues' ids.")
@click.option(
    "--sequence",
    type=click.Choice(["dialogue", "utterance"]),
    help="For megatron: what one sequence is. GPTDataset needs dialogue, and utterance is fit "
    "only for a reader that follows documents.  [default: dialogue]",
)
@click.option("--force", is_flag=True, help="Replace an earlier export of the same kind.")
def command(folder: str, output: str, **options: Any) -> None:
    """Write a data set in a form that other tools read.

    \b
    Example:
      coarsen export out/ubuntu --to jsonl --plan activity-entity -o out/chat
    """
    from coarsen.exporters.export import export

    for split, (dialogues, notes) in export(folder, output, **options).items():
        remarks = [f"{count:,} {note}" for note, count in notes.items() if count]
        size = f"{dialogues:,} dialogue{'s' * (dialogues > 1)}" if dialogues else "empty, no files"
        click.echo("; ".join([f"{split}: {size}", *remarks]), err=True)
