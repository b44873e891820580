"""Layers that skip zeros. Five inputs in six are zero, and so are most outputs of a ReLU."""

import numpy as np

from crib_agents.neural.layers import NUMPY
from crib_env.engine.jit import Array, kernel

_AT_ONCE = 4  # rows of the weights that are added in one pass over the outputs


@kernel
def sparse_affine(bias: Array, inputs: Array, weight: Array) -> Array:
    """`inputs @ weight + bias`."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    places = np.zeros(len(weight) + _AT_ONCE, np.uint32)  # of a row's inputs that are not zero
    amounts = np.zeros(len(weight) + _AT_ONCE, np.float32)
    for row in range(len(inputs)):
        used = np.uint64(0)
        for place in range(len(weight)):
            places[used], amounts[used] = place, inputs[row, place]
            used += np.uint64(inputs[row, place] != 0)
        for spare in range(_AT_ONCE):
            amounts[used + np.uint64(spare)] = 0
        for column in range(len(bias)):
            outputs[row, column] = bias[column]
        for at in range(0, np.int64(used), _AT_ONCE):
            a, b, c, d = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
            i, j, k, m = places[at], places[at + 1], places[at + 2], places[at + 3]
            for column in range(len(bias)):
                first_two = a * weight[i, column] + b * weight[j, column]
                outputs[row, column] += first_two + (c * weight[k, column] + d * weight[m, column])
    return outputs


SPARSE = NUMPY._replace(
    affine=sparse_affine,
    priced=lambda amounts, prices: np.einsum("nkf,nf->nk", amounts, prices),
)
