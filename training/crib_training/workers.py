"""The workers that share a round: threads in this process, and other processes under torchrun."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import joblib
import threadpoolctl
import torch
import torch.distributed as distributed

from crib_env.errors import CribError

Result = TypeVar("Result")


class Team:
    def __init__(self, threads: int, device: str) -> None:
        self.rank = int(os.environ.get("RANK", 0))
        self.processes = int(os.environ.get("WORLD_SIZE", 1))
        neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        self.threads = threads or max(1, joblib.cpu_count() // neighbours)
        self.size = self.processes * self.threads
        self.workers = range(self.rank * self.threads, (self.rank + 1) * self.threads)
        try:
            shared = device == "cuda" and self.processes > 1
            self.device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if shared else device)
            torch.zeros(1, device=self.device).item()
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise CribError(f"cannot use the device {device!r}: {cause}") from None

    def __enter__(self) -> "Team":
        self._torch_threads = torch.get_num_threads()
        torch.set_num_threads(1)  # a thread for each part of the batch beats threads in each layer
        self._blas_limit = threadpoolctl.threadpool_limits(1, "blas")  # for opponents in NumPy
        self._pool = ThreadPoolExecutor(self.threads, initializer=self._begin_thread)
        if self.processes > 1:
            distributed.init_process_group("gloo")
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self._blas_limit.restore_original_limits()
        torch.set_num_threads(self._torch_threads)
        if self.processes > 1:
            distributed.destroy_process_group()

    @staticmethod
    def _begin_thread() -> None:
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # decayed weights would otherwise slow every product

    def map(self, job: Callable[..., Result], *shares: Iterable[Any]) -> list[Result]:
        return list(self._pool.map(job, *shares))

    def mean(self, tensors: list[torch.Tensor]) -> torch.Tensor:
        """The mean of one tensor from each worker, the same in every process."""
        total = sum(tensors[1:], tensors[0])
        if self.processes > 1:
            distributed.all_reduce(total)
        return total / self.size

    def from_leader(self, value: Result) -> Result:
        """The first process's value, so that all act on one clock and one checkpoint."""
        box = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def has_fast_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return self.device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
