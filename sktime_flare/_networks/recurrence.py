"""LSTM and GRU layers as one matrix product per step, with a hand-written backward pass.

The automatic gradient of Keras's loop stores every intermediate value of every step. Within the
loop, arrays are (features, windows), so that each gate is a contiguous block.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from sktime_flare._networks.backend import Tensor, override_gradient
from sktime_flare._networks.matmul import force_row_major, transpose_into_copy

_N_GATES = 4


class Cell(NamedTuple):
    """The elementwise part of a step. A cell's memory is the state that bypasses the kernel."""

    # (pre-activations, previous memory) -> (output, memory, gates)
    update: Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]
    # (gates, previous memory, output gradient, memory gradient) -> gradients of `update`'s inputs
    backpropagate: Callable[[Tensor, Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]


def _update_lstm(pre_activations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    # sigmoid(x) = (tanh(x / 2) + 1) / 2, so one tanh serves all gates.
    scale = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), memory.shape[0])[:, None]
    gates = ops.tanh(pre_activations * scale) * scale + (1 - scale)
    input_gate, forget_gate, candidate, output_gate = ops.split(gates, _N_GATES)
    memory = forget_gate * memory + input_gate * candidate
    return output_gate * ops.tanh(memory), memory, gates


def _backpropagate_lstm(
    gates: Tensor, previous_memory: Tensor, output_gradient: Tensor, memory_gradient: Tensor
) -> tuple[Tensor, Tensor]:
    # XLA does not vectorise a tanh that it fuses with the loop's slicing.
    gates, previous_memory = force_row_major(gates), force_row_major(previous_memory)
    input_gate, forget_gate, candidate, output_gate = ops.split(gates, _N_GATES)
    activation = ops.tanh(forget_gate * previous_memory + input_gate * candidate)
    memory_gradient += output_gradient * output_gate * (1 - activation * activation)
    gate_gradients = [
        memory_gradient * candidate * input_gate * (1 - input_gate),
        memory_gradient * previous_memory * forget_gate * (1 - forget_gate),
        memory_gradient * input_gate * (1 - candidate * candidate),
        output_gradient * activation * output_gate * (1 - output_gate),
    ]
    return ops.concatenate(gate_gradients), memory_gradient * forget_gate


def _update_gru(pre_activations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    update_input, reset_input, input_term, recurrent_term = ops.split(pre_activations, _N_GATES)
    update_gate, reset_gate = (ops.tanh(x / 2) / 2 + 0.5 for x in (update_input, reset_input))
    candidate = ops.tanh(input_term + reset_gate * recurrent_term)
    output = candidate + update_gate * (memory - candidate)
    return output, output, ops.concatenate([update_gate, reset_gate, candidate, recurrent_term])


def _backpropagate_gru(
    gates: Tensor, previous_memory: Tensor, output_gradient: Tensor, memory_gradient: Tensor
) -> tuple[Tensor, Tensor]:
    update_gate, reset_gate, candidate, recurrent_term = ops.split(gates, _N_GATES)
    memory_gradient += output_gradient
    candidate_gradient = memory_gradient * (1 - update_gate) * (1 - candidate * candidate)
    gate_gradients = [
        memory_gradient * (previous_memory - candidate) * update_gate * (1 - update_gate),
        candidate_gradient * recurrent_term * reset_gate * (1 - reset_gate),
        candidate_gradient,
        candidate_gradient * reset_gate,
    ]
    return ops.concatenate(gate_gradients), memory_gradient * update_gate


def run_lstm(x: Tensor, kernel: Tensor, recurrent_kernel: Tensor, bias: Tensor) -> Tensor:
    """Return every output for time-major ``x``, from the weights of ``keras.layers.LSTMCell``."""
    weights = ops.concatenate([kernel, bias[None], recurrent_kernel])
    return _run_cell(Cell(_update_lstm, _backpropagate_lstm), x, weights)


def run_gru(x: Tensor, kernel: Tensor, recurrent_kernel: Tensor, bias: Tensor) -> Tensor:
    """Return every output for time-major ``x``, from the weights of ``keras.layers.GRUCell``."""
    n_units = recurrent_kernel.shape[0]

    # The reset gate scales only the candidate's recurrent term, so its two terms get a block each.
    def insert_zero_block(matrix: Tensor, index: int) -> Tensor:
        blocks = list(ops.split(matrix, 3, axis=1))
        blocks.insert(index, ops.zeros((matrix.shape[0], n_units)))
        return ops.concatenate(blocks, axis=1)

    total_bias = insert_zero_block(bias[:1], 3) + insert_zero_block(bias[1:], 2)
    weights = [insert_zero_block(kernel, 3), total_bias, insert_zero_block(recurrent_kernel, 2)]
    return _run_cell(Cell(_update_gru, _backpropagate_gru), x, ops.concatenate(weights))


def _run_cell(cell: Cell, x: Tensor, weights: Tensor) -> Tensor:
    """``weights`` has a row for each channel of ``x``, for the bias, and for each unit."""
    n_channels, n_units = x.shape[2], weights.shape[1] // _N_GATES

    def make_zeros(like: Tensor, *row_counts: int) -> tuple[Tensor, ...]:
        return tuple(ops.zeros((n_rows, ops.shape(like)[-1])) for n_rows in row_counts)

    def run_forward_pass(x: Tensor, weights: Tensor) -> list[Tensor]:
        transposed_weights = force_row_major(ops.transpose(weights))

        def run_step(state: Any, x_step: Tensor) -> Any:
            previous_output, previous_memory, *_ = state
            inputs = ops.concatenate([x_step, ops.ones_like(x_step[:1]), previous_output])
            output, memory, gates = cell.update(transposed_weights @ inputs, previous_memory)
            state = output, memory, inputs, gates, previous_memory
            return state, state  # on TensorFlow, `scan` can only stack its state

        state = make_zeros(x, n_units, n_units, *weights.shape, n_units)
        outputs, _, *residuals = ops.scan(run_step, state, x)[1]
        return [outputs, *residuals]

    def run_backward_pass(
        upstream: Tensor, x: Tensor, weights: Tensor, outputs: Tensor, *residuals: Tensor
    ) -> Any:
        kernel, recurrent_kernel = weights[:n_channels], weights[-n_units:]

        def run_step(state: Any, step_values: Any) -> Any:
            _, weights_gradient, output_gradient, memory_gradient = state
            upstream_step, inputs, gates, previous_memory = step_values
            gate_gradients, memory_gradient = cell.backpropagate(
                gates, previous_memory, output_gradient + upstream_step, memory_gradient
            )
            state = (
                kernel @ gate_gradients,
                weights_gradient + inputs @ ops.transpose(gate_gradients),
                recurrent_kernel @ gate_gradients,
                memory_gradient,
            )
            return state, state

        x_gradient, *state_gradients = make_zeros(x, n_channels, n_units, n_units)
        state = (x_gradient, ops.zeros_like(weights), *state_gradients)
        final_state, states = ops.scan(run_step, state, (upstream, *residuals), reverse=True)
        return states[0], final_state[1], *map(ops.zeros_like, (outputs, *residuals))

    x = transpose_into_copy(x, (0, 2, 1))
    saved_values = run_forward_pass(ops.stop_gradient(x), ops.stop_gradient(weights))
    get_outputs = override_gradient(lambda x, weights, outputs, *_: outputs, run_backward_pass)
    outputs = get_outputs(x, weights, *map(ops.stop_gradient, saved_values))
    return transpose_into_copy(outputs, (0, 2, 1))
