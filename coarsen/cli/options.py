"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from coarsen.core.choices import TOKENIZERS
from coarsen.core.corpora import CORPORA
from coarsen.readers import CHAINS, FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _usable_cores() -> int:
    from coarsen.core.parallel import usable_cores

    return usable_cores()


reading_options = _together(
    click.option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help=f"One of: {', '.join(FORMATS)}.  [default: from the file's name and header]",
    ),
    click.option(
        "--corpus",
        type=click.Choice(list(CORPORA)),
        help="Whose markers and clean-up to use.  [default: from the input, else ubuntu]",
    ),
    click.option("--encoding", default="utf-8", show_default=True, help="The input's encoding."),
    click.option("--skip-bad", is_flag=True, help="Report bad records and go on, not stop."),
    click.option(
        "--chains",
        type=click.Choice(CHAINS),
        default="all",
        show_default=True,
        help="Which reply chains of a Twitter thread become dialogues.",
    ),
)
tokenizer_option = click.option(
    "--tokenizer",
    type=click.Choice(TOKENIZERS),
    default="chat",
    show_default=True,
    help="chat is Moses with URLs, paths and the like kept whole; none splits at white space.",
)
annotation_options = _together(
    tokenizer_option,
    click.option(
        "--tagger",
        default="builtin",
        show_default=True,
        help="builtin, nltk, spacy, or spacy:MODEL with a model's name or folder.",
    ),
    click.option("--lexicon", metavar="DIR", help="A lexicon folder.  [default: the built-in one]"),
)
workers_option = click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=_usable_cores,
    metavar="N",
    help="Processes to use. The result does not depend on it.  [default: the usable cores]",
)
filter_options = _together(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True),
    click.option(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        help="Write here, whole or not at all.  [default: standard output]",
    ),
    reading_options,
    workers_option,
)
