import click

from coarsen.cli.output import write_lines


@click.command()
@click.argument("folder", metavar="DATA")
@click.option(
    "-o", "--output", metavar="DIR", required=True, help="A new or empty folder for the topics."
)
@click.option(
    "--count",
    type=click.IntRange(min=2),
    metavar="N",
    help="How many topics to make. By default the messages decide.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    help="Seeds the sample of a large data set.  [default: 0]",
)
def command(folder: str, output: str, count: int | None, seed: int) -> None:
    """Learn what people write about, from the training split of a data set.

    Each topic is printed with its share and typical messages. Rename, merge or drop topics in
    DIR/topics.txt, and then build with --topics DIR.

    \b
    Example:
      coarsen topics out/ubuntu -o out/topics
    """
    from coarsen.mining.topics import describe_topics, topics

    found = topics(folder, output, count=count, seed=seed)
    write_lines(describe_topics(found), "-")
    place = click.format_filename(output)
    click.echo(f"Wrote {place}. Edit its topics.txt, then build with --topics {place}", err=True)
