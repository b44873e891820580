"""The value network's operations as kernels. Its layers skip zeros, which most inputs are."""

import numpy as np

from crib_env.engine.jit import Array, kernel, reordering_kernel

_AT_ONCE = 4  # terms that are added in one pass, which the processor then overlaps


@reordering_kernel
def sparse_affine(stages: Array, biases: Array, inputs: Array, weights: Array) -> Array:
    """`inputs @ weight + bias`, by the layer for each row's stage. The last serves later ones."""
    size, width = weights.shape[-2:]
    bias, weight = biases.reshape(-1, width), weights.reshape(-1, size, width)
    outputs = np.empty((len(inputs), width), np.float32)
    places = np.zeros(size + _AT_ONCE, np.uint32)  # of a row's inputs that are not zero
    amounts = np.zeros(size + _AT_ONCE, np.float32)
    for row in range(len(inputs)):
        own, used = np.uint64(min(stages[row], len(bias) - 1)), np.uint64(0)
        for place in range(size):
            places[used], amounts[used] = place, inputs[row, place]
            used += np.uint64(inputs[row, place] != 0)
        for spare in range(_AT_ONCE):
            amounts[used + np.uint64(spare)] = 0
        for column in range(width):
            outputs[row, column] = bias[own, column]
        for at in range(0, np.int64(used), _AT_ONCE):
            a, b, c, d = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
            i, j, k, m = places[at], places[at + 1], places[at + 2], places[at + 3]
            for column in range(width):
                first_two = a * weight[own, i, column] + b * weight[own, j, column]
                last_two = c * weight[own, k, column] + d * weight[own, m, column]
                outputs[row, column] += first_two + last_two
    return outputs


@kernel
def relu(numbers: Array) -> Array:
    flat = numbers.reshape(-1)
    for place in range(len(flat)):
        flat[place] = max(flat[place], np.float32(0))
    return numbers


@kernel
def add_rows(sums: Array, shared: Array, keys: Array, table: Array) -> Array:
    for row, option in np.ndindex(keys.shape[:2]):
        first, second = np.uint64(keys[row, option, 0]), np.uint64(keys[row, option, 1])
        for column in range(table.shape[1]):
            total = sums[row, option, column] + shared[row, column]
            sums[row, option, column] = total + table[first, column] + table[second, column]
    return sums


@reordering_kernel
def priced(amounts: Array, prices: Array) -> Array:
    totals = np.empty(amounts.shape[:2], np.float32)
    for row, option in np.ndindex(totals.shape):
        total = np.float32(0)
        for column in range(prices.shape[1]):
            total += amounts[row, option, column] * prices[row, column]
        totals[row, option] = total
    return totals


@kernel
def columns(numbers: Array, start: int, stop: int) -> Array:
    """`numbers[:, start:stop]`, as a copy that the processor can take many of at once."""
    part = np.empty((len(numbers), stop - start), np.float32)
    for row in range(len(part)):
        for column in range(stop - start):
            part[row, column] = numbers[row, np.uint64(start + column)]
    return part
