"""Train the JAX HRED: Adam, gradient clipping and early stopping."""

import math
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import click
import jax
import jax.numpy as jnp
from jax.example_libraries import optimizers

import coarsen
from coarsen.jax import Batch, Loader
from examples.trainers.bad_replies import refuse_bad_replies
from examples.trainers.hred_jax import Weights, initial_weights, surprisal
from examples.trainers.settings import Settings, with_settings
from examples.trainers.unigram import unigram_perplexity


def batches(dataset: coarsen.Dataset, settings: Settings) -> Loader:
    """With both limits given, every batch has one shape, and the model is compiled once."""
    sampler = coarsen.Sampler(dataset, settings.batch_size, seed=settings.seed)
    return Loader(dataset, sampler, streams=["words"], **settings.limits)


@jax.jit
def nats_and_count(weights: Weights, batch: Batch) -> jax.Array:
    return jnp.stack([surprisal(weights, batch).sum(), batch["words_lengths"].sum()])


def perplexity(weights: Weights, loader: Iterable[Batch]) -> float:
    nats, tokens = jnp.stack([nats_and_count(weights, batch) for batch in loader]).sum(0)
    return math.exp(nats / tokens)


def updates(weights: Weights, loader: Loader, learning_rate: float) -> Iterator[Weights]:
    """The weights after each step, epoch after epoch."""
    start, advance, weights_of = optimizers.adam(learning_rate)

    @jax.jit
    def update(step: int, state: Any, batch: Batch) -> Any:
        gradients = jax.grad(lambda w: jnp.divide(*nats_and_count(w, batch)))(weights_of(state))
        clipped = optimizers.clip_grads(gradients, 1.0)  # type: ignore[no-untyped-call]
        return advance(step, clipped, state)

    state = start(weights)
    for epoch in count():
        loader.sampler.set_epoch(epoch)
        for step, batch in enumerate(loader, start=epoch * len(loader)):
            state = update(step, state, batch)
            yield weights_of(state)


def train(data: Path, settings: Settings) -> tuple[Weights, float]:
    """The weights that did best on the validation split, and their perplexity there."""
    dataset = coarsen.Dataset(data, "train")
    loader = batches(dataset, settings)
    validation = batches(coarsen.Dataset(data, "validation"), settings)
    best = initial_weights(settings.seed, len(dataset.vocabulary()), settings.width)
    best_score, failures = math.inf, 0
    steps = islice(updates(best, loader, settings.learning_rate), settings.steps)
    for step, weights in enumerate(steps, start=1):
        if step % len(loader) and step % settings.validate_every and step < settings.steps:
            continue
        score = perplexity(weights, validation)
        click.echo(f"  step {step}: validation perplexity {score:.1f}", err=True)
        failures += 1
        if score < best_score:
            best, best_score, failures = weights, score, 0
        if failures == settings.patience:
            break
    return best, best_score


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="A folder.")
@with_settings
def main(data: Path, output: Path, settings: Settings) -> None:
    """Train HRED with JAX on the data set DATA, and save its best weights as hred-jax.npz.

    \b
    Example:
      python -m examples.trainers.train_jax out/ubuntu -o out/models --steps 30
    """
    refuse_bad_replies(data)
    unigram = unigram_perplexity(data, settings)
    output.mkdir(parents=True, exist_ok=True)
    weights, score = train(data, settings)
    jnp.savez(output / "hred-jax.npz", **weights)  # type: ignore[arg-type]
    click.echo(f"Validation perplexity: {score:.1f} (unigram: {unigram:.1f})")


if __name__ == "__main__":
    main()
