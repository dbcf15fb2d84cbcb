"""A GRU over rows of unequal length that is quick on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence


def pack(rows: Tensor, lengths: Tensor) -> PackedSequence:
    return pack_padded_sequence(rows, lengths.cpu(), batch_first=True, enforce_sorted=False)


def run(gru: nn.GRU, inputs: PackedSequence, start: Tensor) -> Tensor:
    """The state after each input, in the order of `inputs.data`.

    On a CPU, PyTorch's own loop makes a gradient the size of all inputs at every step.
    """
    if start.is_cuda:
        outputs: PackedSequence = gru(inputs, start[None].contiguous())[0]
        return outputs.data
    gates, state, states = [2 * gru.hidden_size, gru.hidden_size], start[inputs.sorted_indices], []
    from_inputs = functional.linear(inputs.data, gru.weight_ih_l0, gru.bias_ih_l0)
    for from_input in from_inputs.split(inputs.batch_sizes.tolist()):
        if len(from_input) < len(state):
            state = state[: len(from_input)]
        gates_x, new_x = from_input.split(gates, -1)
        gates_h, new_h = functional.linear(state, gru.weight_hh_l0, gru.bias_hh_l0).split(gates, -1)
        reset, keep = (gates_x + gates_h).sigmoid().chunk(2, -1)
        state = new_x.addcmul(reset, new_h).tanh().lerp(state, keep)
        states.append(state)
    return torch.cat(states)
