"""Compiles every kernel that self-play launches for an H100, with no GPU, and prints its name."""

import types

import numba
from numba import cuda

from crib_training import SelfPlaySettings, train
from crib_training.selfplay import records

signatures, launch = {}, records.launch


def noting(kernel, *arguments):
    arrays = records._converted(arguments, lambda array: array.numpy())
    signatures[kernel] = tuple(map(numba.typeof, arrays))
    launch(kernel, *arguments)


if __name__ == "__main__":
    records.launch = noting  # before the trainer imports it
    train(SelfPlaySettings(steps=128, deals=128, curve_steps=0), "run")
    h100 = types.SimpleNamespace(compute_capability=(9, 0))
    cuda.dispatcher.get_current_device = lambda: h100
    for kernel, signature in signatures.items():
        cuda.compile_ptx(records._for_gpu(kernel).py_func, signature, cc=h100.compute_capability)
        print(kernel.__name__)
