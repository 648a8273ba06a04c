"""Measures the PyTorch hooks' overhead per op, as the calling thread's CPU time. Needs no GPU.

From the repository's root, after ./dev build: python3 -m tests.benchmark.op_hooks
"""

import contextlib
import ctypes
import os
import statistics
import tempfile
import time
from pathlib import Path

import torch

from tests.benchmark.fork import ForkedWorker
from tests.support.exporter import start_exporter
from tests.support.programs import LIBRARY

CONFIGURATIONS = {"baseline": None, "default": [], "traced": ["--overhead-budget=100%"]}
OPS_PER_STEP = (1000, 10_000)
# With no GPU, the fully traced startup ends after 500,000 ops.
STARTUP_OP_COUNT = 700_000
ITERATION_COUNT = 100


class Loop:
    def __init__(self):
        self.value = torch.ones(1)
        self.optimizer = torch.optim.SGD([torch.ones(1, requires_grad=True)])

    def start(self):
        if "STEPSCOPE_DIR" in os.environ:
            ctypes.CDLL(LIBRARY).stepscope_start()
        for _ in range(STARTUP_OP_COUNT // 1000):
            self.step(1000)

    def step(self, op_count):
        start_time = time.thread_time()
        for _ in range(op_count):
            self.value.neg_()
        seconds = time.thread_time() - start_time
        self.optimizer.step()
        return seconds / op_count


def measure_op_overhead(op_count):
    with contextlib.ExitStack() as stack:
        loops = []
        for flags in CONFIGURATIONS.values():
            env_vars = {}
            if flags is not None:
                env_vars["STEPSCOPE_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
                stack.enter_context(start_exporter(Path(env_vars["STEPSCOPE_DIR"]), *flags))
            loops.append(stack.enter_context(ForkedWorker(Loop(), env_vars)))
            loops[-1].call_method("start")
        iterations = [
            [loop.call_method("step", op_count) for loop in loops] for _ in range(ITERATION_COUNT)
        ]
    times = (statistics.fmean(value) * 1e9 for value in zip(*iterations, strict=True))
    return ", ".join(
        f"{name} {value:.0f} ns" for name, value in zip(CONFIGURATIONS, times, strict=True)
    )


if __name__ == "__main__":
    for size in OPS_PER_STEP:
        print(f"time per op, {size} ops per step: {measure_op_overhead(size)}", flush=True)
