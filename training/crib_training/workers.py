"""The workers that share a round: threads in this process, and other processes under torchrun."""

import atexit
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import joblib
import threadpoolctl
import torch
import torch.distributed as distributed

from crib_env.errors import CribError


def _join_processes() -> bool:
    """Whether torchrun started several. They stay joined, since a group can be made only once."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return False
    if not distributed.is_initialized():
        distributed.init_process_group("gloo")
        atexit.register(distributed.destroy_process_group)
    return True


def on_leader[Result](job: Callable[[], Result]) -> Result:
    """Do a job in the first process alone, and give its result or its error in all of them.

    So they act on one clock and one checkpoint, and need no shared disk.
    """
    if not _join_processes():
        return job()
    outcome: list[Any] = [None, None]
    if distributed.get_rank() == 0:
        try:
            outcome[0] = job()
        except (CribError, OSError) as error:
            outcome[1] = error
    distributed.broadcast_object_list(outcome)
    if outcome[1]:
        raise outcome[1]
    return outcome[0]  # type: ignore[no-any-return]


class Workers:
    """Use it in a `with` block. Every process must call the same methods in the same order."""

    def __init__(self, threads: int, device: str) -> None:
        self.rank = int(os.environ.get("RANK", 0))
        self.processes = int(os.environ.get("WORLD_SIZE", 1))
        neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        self.threads = threads or max(1, joblib.cpu_count() // neighbours)
        self.size = self.processes * self.threads
        self.numbers = range(self.rank * self.threads, (self.rank + 1) * self.threads)  # ours
        try:
            shared = device == "cuda" and self.processes > 1
            self.device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if shared else device)
            torch.zeros(1, device=self.device).item()
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise CribError(f"cannot use the device {device!r}: {cause}") from None

    def __enter__(self) -> Workers:
        self._torch_threads = torch.get_num_threads()
        torch.set_num_threads(1)  # a thread for each part of the batch beats threads in each layer
        self._blas_limit = threadpoolctl.threadpool_limits(1, "blas")  # for opponents in NumPy
        self._pool = ThreadPoolExecutor(self.threads, initializer=self._begin_thread)
        _join_processes()
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self._blas_limit.restore_original_limits()
        torch.set_num_threads(self._torch_threads)

    def _begin_thread(self) -> None:
        if self.device.type == "cuda":  # kernels go to the thread's own device
            torch.cuda.set_device(self.device.index or 0)
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # decayed weights would otherwise slow every product

    def map[Result](self, job: Callable[..., Result], *shares: Iterable[Any]) -> list[Result]:
        return list(self._pool.map(job, *shares))

    def mean(self, tensors: list[torch.Tensor]) -> torch.Tensor:
        """The mean of one tensor from each worker, the same in every process."""
        total = sum(tensors[1:], tensors[0])
        if self.processes > 1:
            distributed.all_reduce(total)
        return total / self.size

    def backward(
        self,
        weights: Iterable[torch.Tensor],
        losses: Callable[..., Mapping[str, torch.Tensor]],
        *shares: Iterable[Any],
    ) -> dict[str, float]:
        """Set each weight's `grad` to the workers' mean gradient of `losses(share)["loss"]`.

        Gives the mean of every number that `losses` names.
        """
        weights = list(weights)

        def work(*share: Any) -> tuple[list[str], torch.Tensor]:
            found = losses(*share)
            gradients = torch.autograd.grad(found["loss"], weights, materialize_grads=True)
            parts = *found.values(), *gradients  # one vector, so that processes speak once
            return list(found), torch.cat([part.detach().reshape(-1) for part in parts])

        (names, *_), vectors = zip(*self.map(work, *shares), strict=True)
        sizes = [len(names), *(weight.numel() for weight in weights)]
        metrics, *gradients = torch.split(self.mean(list(vectors)), sizes)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.grad = gradient.view_as(weight)
        return dict(zip(names, metrics.tolist(), strict=True))

    def dtype(self, bfloat16: bool | Literal["auto"]) -> torch.dtype:
        """The type to compute in. "auto" takes bfloat16 where the hardware is fast at it."""
        wanted = self._has_fast_bfloat16() if bfloat16 == "auto" else bfloat16
        return torch.bfloat16 if wanted else torch.float32

    def _has_fast_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        has = torch.cpu.get_capabilities()
        # Only AMD has SSE4a. Intel's AVX-512 is a quarter slower in bfloat16 than in float32.
        fast = has.get("amx_bf16") or (has.get("avx512_bf16") and has.get("sse4a"))
        return self.device.type == "cpu" and bool(fast)
