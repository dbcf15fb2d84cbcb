"""A GRU over rows of unequal length that is quick on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence


def pack(rows: Tensor, lengths: Tensor) -> PackedSequence:
    return pack_padded_sequence(rows, lengths.cpu(), batch_first=True, enforce_sorted=False)


def run(gru: nn.GRU, inputs: PackedSequence, start: Tensor) -> Tensor:
    """The state after each input, in the order of `inputs.data`."""
    if start.is_cuda:
        outputs: PackedSequence = gru(inputs, start[None].contiguous())[0]
        return outputs.data
    from_inputs = functional.linear(inputs.data, gru.weight_ih_l0, gru.bias_ih_l0)
    start, sizes = start[inputs.sorted_indices], inputs.batch_sizes.tolist()
    return _Recurrence.apply(from_inputs, start, gru.weight_hh_l0, gru.bias_hh_l0, sizes)


class _Recurrence(torch.autograd.Function):
    """The steps, and their gradient. Autograd spends most of its time on a step's many nodes."""

    @staticmethod
    def forward(
        saved: Any,
        from_inputs: Tensor,
        start: Tensor,
        weight: Tensor,
        bias: Tensor,
        sizes: list[int],
    ) -> Tensor:
        width = start.size(1)
        gates, new = (each.clone() for each in from_inputs.split(2 * width, dim=1))
        from_states, states = torch.empty_like(from_inputs), torch.empty_like(new)
        parts = (from_states, *from_states.split(2 * width, dim=1), gates, *gates.chunk(2, 1), new)
        steps = zip(*(part.split(sizes) for part in (*parts, states)), strict=True)
        state, before, transposed = start, [], weight.T.contiguous()
        for from_state, for_gates, for_new, both, reset, keep, candidate, after in steps:
            before.append(state := state[: after.size(0)])
            torch.addmm(bias, state, transposed, out=from_state)
            both.add_(for_gates).sigmoid_()
            state = torch.lerp(candidate.addcmul_(reset, for_new).tanh_(), state, keep, out=after)
        saved.sizes = sizes
        saved.save_for_backward(weight, torch.cat(before), gates, new, from_states[:, 2 * width :])
        return states

    @staticmethod
    def backward(saved: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, before, gates, new, for_new = saved.saved_tensors
        sizes, (reset, keep) = saved.sizes, gates.chunk(2, 1)
        # How a state moves with its three sums. The loop turns these into the sums' gradients.
        by_new = (1 - keep) * (1 - new * new)
        through_reset = by_new * reset
        by_reset, by_keep = (
            through_reset * for_new * (1 - reset),
            (before - new) * keep * (1 - keep),
        )
        sums = torch.cat([by_reset, by_keep, through_reset], dim=1)
        states, start = gradient.clone(), torch.zeros_like(gradient[: sizes[0]])
        parts = (states[:, None], sums.unflatten(1, (3, -1)), sums, keep)
        owns = states.split(sizes)
        steps = zip((start, *owns[:-1]), owns, *(part.split(sizes) for part in parts), strict=True)
        for earlier, own, spread, factors, own_sums, kept in reversed(list(steps)):
            factors.mul_(spread)
            earlier[: own.size(0)].addcmul_(own, kept).addmm_(own_sums, weight)
        from_inputs = torch.cat([sums[:, : gates.size(1)], states * by_new], dim=1)
        return from_inputs, start, sums.T @ before, sums.sum(0), None
