"""The machine that torch runs on: its name, its threads and its memory."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Lock

import torch
from threadpoolctl import threadpool_limits

from wakeline import WakelineError
from wakeline_plugins.erl_dtc.parameters import Design

_WIDEST_FOR_ONE_THREAD = 128
_ON_THE_GPU = Lock()


def device_name(device: str) -> str:
    kind = device.partition(":")[0]
    return {"cpu": "the CPU", "cuda": "the GPU (CUDA)", "mps": "the GPU (MPS)"}[kind]


@contextmanager
def torch_session(design: Design, seed: int) -> Iterator[None]:
    """Seed torch and choose its threads, and afterwards restore the caller's CPU state.

    The threads of small operations mostly wait for each other, so one busy core slows them
    severalfold. A narrow network is nearly as fast on one.
    """
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=[]), threadpool_limits(1):
        torch.manual_seed(seed % 2**64)
        torch.set_num_threads(threads if design.width > _WIDEST_FOR_ONE_THREAD else 1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def exclusive_use(device: str) -> AbstractContextManager[object]:
    """Apple's GPU aborts the process if two threads use it at once, and no GPU gains by that."""
    return nullcontext() if device == "cpu" else _ON_THE_GPU


def keep_to_one_core() -> None:
    """For a new thread, which does not inherit a session's limit on OpenMP."""
    threadpool_limits(1, "openmp")


def check_memory(error: RuntimeError, can_shrink: bool) -> None:
    """Return only if the device ran out of memory, and less work at once may help."""
    # MPS has no exception class for it, and the CPU's allocator has its own words.
    if not any(words in str(error) for words in ("out of memory", "can't allocate memory")):
        raise error
    if not can_shrink:
        raise WakelineError(
            "The device has too little free memory even for the smallest batch. "
            "Close other programs, or use `device='cpu'`."
        ) from error
