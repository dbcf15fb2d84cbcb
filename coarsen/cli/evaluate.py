from typing import Any

import click

from coarsen.cli.options import setting_options
from coarsen.core.corpora import CORPORA
from coarsen.core.settings import Group


@click.command("evaluate")
@click.argument("references")
@click.argument("responses", nargs=-1, required=True)
@click.option(
    "--coarse-references",
    is_flag=True,
    help="REFERENCES holds activity-entity sequences, not words.",
)
@click.option(
    "--protocol",
    type=click.Choice(["default", "paper"]),
    default="default",
    show_default=True,
    help="`paper` scores as Serban et al. (2017) did, quirks included.",
)
@click.option("--train", metavar="PATH", help="A training corpus or a data set, to measure bits.")
@click.option("--embeddings", metavar="FILE", help="Word vectors: word2vec text or binary, GloVe.")
@click.option("--seed", default=0, show_default=True, help="The seed of the paired bootstrap.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option(
    "--corpus", type=click.Choice(list(CORPORA)), help="[default: from the markers, else ubuntu]"
)
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of the text.")
@setting_options(Group.ANNOTATING, also=("tokenizer",))
def command(references: str, responses: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score a model's responses against references.

    Line N of each file of RESPONSES answers line N of REFERENCES. Several files give one table,
    with a paired bootstrap against the first.

    \b
    Example:
      coarsen evaluate references.txt baseline.txt model.txt --train examples/ubuntu.txt
    """
    from coarsen.core.terminal import visible
    from coarsen.evaluation import evaluate

    evaluation = evaluate(references, responses, **options)
    for note in evaluation.notes:
        click.echo(visible(note), err=True)
    click.echo(evaluation.to_json() if as_json else evaluation.to_table())
