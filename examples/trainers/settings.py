"""The sizes of a run, and the command-line options that set them."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Any, TypedDict

import click

import coarsen


class Limits(TypedDict):
    max_utterances: int
    max_tokens: int


def _setting(default: float, meaning: str, least: int = 1) -> Any:
    kind = click.IntRange(least) if isinstance(default, int) else click.FloatRange(0, min_open=True)
    return field(default=default, metadata={"help": meaning, "type": kind})


@dataclass(frozen=True)
class Settings:
    """The defaults are small enough for a CPU."""

    width: int = _setting(96, "Size of the embeddings and of every recurrent layer.")
    batch_size: int = _setting(8, "Dialogues in a batch.")
    max_utterances: int = _setting(24, "Train on a dialogue's last utterances, up to this many.")
    max_tokens: int = _setting(32, "Cut longer utterances to this many ids.", least=4)
    learning_rate: float = _setting(0.01, "Adam's step size.")
    steps: int = _setting(1000, "The most updates that a model gets.")
    validate_every: int = _setting(1000, "Validate after this many steps, or each epoch if sooner.")
    patience: int = _setting(2, "Stop after this many failed validations in a row.")
    kl_steps: int = _setting(400, "Steps over which VHRED's KL weight rises to 1.")
    seed: int = _setting(0, "Of the weights and of the dialogues' order.", least=0)

    @property
    def limits(self) -> Limits:
        return Limits(max_utterances=self.max_utterances, max_tokens=self.max_tokens)


def with_settings(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each setting, and have it tell a user's fault in one line."""

    @wraps(function)
    def command(**options: Any) -> None:
        settings = Settings(**{each.name: options.pop(each.name) for each in fields(Settings)})
        try:
            function(settings=settings, **options)
        except (coarsen.CoarsenError, OSError) as error:
            raise click.ClickException(str(error)) from error

    for each in reversed(fields(Settings)):
        flag = "--" + each.name.replace("_", "-")
        click.option(flag, default=each.default, show_default=True, **each.metadata)(command)
    return command
