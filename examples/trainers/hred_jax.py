"""HRED in plain JAX. It has the same parts as the PyTorch one, and weights in a dictionary."""

from typing import TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from coarsen.jax import Batch
from examples.trainers.vocabulary import PAD

Weights: TypeAlias = dict[str, Array]

_GRUS = ("utterance", "context", "decoder")


def initial_weights(seed: int, vocabulary_size: int, width: int) -> Weights:
    shapes = {"embedding": (vocabulary_size, width), "hint": (width, width)}
    shapes |= {f"{gru}.{part}": (width, 3 * width) for gru in _GRUS for part in ("input", "state")}
    random = np.random.default_rng(seed)
    weights = {name: random.normal(0, width**-0.5, shape) for name, shape in shapes.items()}
    weights |= {f"{gru}.bias": np.zeros(3 * width) for gru in _GRUS}
    weights["bias"] = np.zeros(vocabulary_size)
    return {name: jnp.asarray(array, jnp.float32) for name, array in weights.items()}


def surprisal(weights: Weights, batch: Batch) -> Array:
    """In nats, of each token and of the <pad> that stops its utterance; 0 at the padding."""
    words, lengths = batch["words"], batch["words_lengths"]
    hints = _contexts(weights, words) @ weights["hint"]
    inputs = weights["embedding"][jnp.insert(words, 0, PAD, axis=-1)] + hints[..., None, :]
    targets = jnp.insert(words, words.shape[-1], PAD, axis=-1)
    outputs = _gru(weights, "decoder", inputs, jnp.tanh(hints)) + hints[..., None, :]
    logits = outputs @ weights["embedding"].T + weights["bias"]
    nats = (
        jax.nn.logsumexp(logits, -1) - jnp.take_along_axis(logits, targets[..., None], -1)[..., 0]
    )
    real = (jnp.arange(targets.shape[-1]) <= lengths[..., None]) & (lengths[..., None] > 0)
    return jnp.where(real, nats, 0)


def _contexts(weights: Weights, words: Array) -> Array:
    """The context before each utterance: [dialogue, utterance, width]."""
    zeros = jnp.zeros((*words.shape[:2], weights["embedding"].shape[1]))
    states = _gru(weights, "utterance", weights["embedding"][words], zeros)
    last = (words != PAD).sum(-1) - 1
    encodings = jnp.take_along_axis(states, last[..., None, None], axis=2)[:, :, 0]
    after = _gru(weights, "context", encodings, zeros[:, 0])
    return jnp.concatenate([zeros[:, :1], after[:, :-1]], axis=1)


def _gru(weights: Weights, name: str, inputs: Array, start: Array) -> Array:
    """The state after each step of inputs [..., step, width]."""

    def step(state: Array, from_input: Array) -> tuple[Array, Array]:
        reset_x, keep_x, new_x = jnp.split(from_input, 3, axis=-1)
        reset_h, keep_h, new_h = jnp.split(state @ weights[f"{name}.state"], 3, axis=-1)
        reset, keep = jax.nn.sigmoid(reset_x + reset_h), jax.nn.sigmoid(keep_x + keep_h)
        state = keep * state + (1 - keep) * jnp.tanh(new_x + reset * new_h)
        return state, state

    from_inputs = inputs @ weights[f"{name}.input"] + weights[f"{name}.bias"]
    _, states = jax.lax.scan(step, start, jnp.moveaxis(from_inputs, -2, 0))
    return jnp.moveaxis(states, 0, -2)
