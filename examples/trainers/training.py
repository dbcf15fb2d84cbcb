"""The one training loop: Adam, gradient clipping, checkpoints and early stopping."""

import math
import sys
import time
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

import coarsen
from coarsen.torch import Batch, Loader
from examples.trainers.model import Model
from examples.trainers.settings import Settings

LEAST_GAIN = 0.01
"""A validation fails unless it lowers the best perplexity by this share."""
SLOW_GAIN, SLOWING = 0.03, 0.3
"""After a gain below the first, the learning rate is multiplied by the second."""


class Perplexity(NamedTuple):
    bound: float
    """With the cost of the plans: exact for RNNLM and HRED, an upper bound for the others."""
    given_plans: float


@dataclass
class Progress:
    step: int = 0
    best_perplexity: float = math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    failures: int = 0
    """Failed validations in a row."""
    seconds: float = 0
    """Of processor time."""


def batches(model: Model, dataset: coarsen.Dataset, settings: Settings) -> Loader:
    # The hierarchical models skip their padding, so only the flat one gains from bucketing.
    bucket_by = "tokens" if model.flat else None
    return Loader(
        dataset,
        coarsen.Sampler(dataset, settings.batch_size, seed=settings.seed, bucket_by=bucket_by),
        device=next(model.parameters()).device,
        streams=model.streams,
        flat=model.flat,
        **settings.limits,
    )


@torch.no_grad()
def perplexity(model: Model, loader: Iterable[Batch]) -> Perplexity:
    """Per word token, markers included."""
    model.eval()
    words = plans = count = 0.0
    for batch in loader:
        surprisal = model(batch)
        words += surprisal.words.sum().item()
        plans += surprisal.plans.sum().item()
        count += batch["words_lengths"].sum().item()
    return Perplexity(math.exp((words + plans) / count), math.exp(words / count))


def update(model: Model, optimizer: torch.optim.Optimizer, batch: Batch) -> None:
    model.train()
    surprisal = model(batch)
    loss = (surprisal.words.sum() + surprisal.plans.sum()) / batch["words_lengths"].sum()
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), max_norm=1.0)
    optimizer.step()


class Trainer:
    """Trains a model, going on from its checkpoint if there is one."""

    def __init__(self, model: Model, data: Path, checkpoint: Path, settings: Settings) -> None:
        train = coarsen.Dataset(data, "train")
        self.model, self.checkpoint, self.settings = model, checkpoint, settings
        self.train = batches(model, train, settings)
        self.validation = batches(model, coarsen.Dataset(data, "validation"), settings)
        self.optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)
        self.progress = Progress()
        self.steps_an_epoch = len(self.train)
        # All that must not change on resuming. A run may be given more steps or patience.
        self.recipe = asdict(settings) | {"data": train.fingerprint, "steps": 0, "patience": 0}
        if checkpoint.exists():
            self._resume()

    def run(self) -> None:
        """Leaves the model with the weights that did best on the validation split."""
        progress, settings = self.progress, self.settings
        interval = min(settings.validate_every, self.steps_an_epoch)
        while progress.step < settings.steps and progress.failures < settings.patience:
            started = time.process_time()
            for batch in islice(self._batches(), min(interval, settings.steps - progress.step)):
                update(self.model, self.optimizer, batch)
                progress.step += 1
            self._validate()
            progress.seconds += time.process_time() - started
            self._save()
        self.model.load_state_dict(progress.best_weights)

    def _batches(self) -> Iterator[Batch]:
        """From the step that has been reached, epoch after epoch."""
        while True:
            self.train.set_epoch(*divmod(self.progress.step, self.steps_an_epoch))
            yield from self.train

    def _validate(self) -> None:
        progress = self.progress
        score = perplexity(self.model, self.validation).bound
        print(f"  step {progress.step}: validation perplexity {score:.1f}", file=sys.stderr)
        gain = 1 - score / progress.best_perplexity
        progress.failures = 0 if gain >= LEAST_GAIN else progress.failures + 1
        if gain < SLOW_GAIN:
            self.optimizer.param_groups[0]["lr"] *= SLOWING
        if gain > 0:
            progress.best_perplexity = score
            progress.best_weights = deepcopy(self.model.state_dict())

    def _save(self) -> None:
        state = {
            "recipe": self.recipe,
            "progress": vars(self.progress),
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "random": torch.get_rng_state(),
        }
        self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
        draft = self.checkpoint.with_suffix(".draft")  # A kill must not leave half a checkpoint.
        torch.save(state, draft)
        draft.replace(self.checkpoint)

    def _resume(self) -> None:
        state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        if changed := [
            name for name, value in self.recipe.items() if state["recipe"][name] != value
        ]:
            raise coarsen.CoarsenError(
                f"{self.checkpoint} was trained with other {' and '.join(changed)}. "
                "Delete it, or choose another output folder."
            )
        self.progress = Progress(**state["progress"])
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        torch.set_rng_state(state["random"])
