"""The training processes of the overhead benchmark. They do not use the stepscope API."""

import contextlib
import itertools
import os
import time

from tests.workloads.footprint import get_gpu_bytes, get_resident_bytes
from tests.workloads.other_frameworks import NO_AUTOTUNING, start_jax

# Enough to finish the fully traced startup of a job.
STARTUP_KERNEL_COUNT = 55_000


class Trainer:
    def get_footprint(self):
        return {"host": get_resident_bytes(), "gpu": get_gpu_bytes()}

    def set_affinity(self, cores):
        for thread in os.listdir("/proc/self/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), cores)

    def measure_startup(self):
        start_time = time.perf_counter()
        self.start_cuda()
        return time.perf_counter() - start_time


class TorchTrainer(Trainer):
    def __init__(self):
        import torch._dynamo  # every optimizer imports it, which takes seconds

        self.torch = torch

    def start_cuda(self):
        self.torch.ones(1, device="cuda").item()

    def load_workload(self, workload):
        from tests.workloads.training_steps import WORKLOADS

        value = self.torch.ones(1, device="cuda")
        for _ in range(STARTUP_KERNEL_COUNT):
            value.neg_()
        self.step = WORKLOADS[workload]()
        self.run_time_slice(8, 0)

    def run_time_slice(self, warmup_steps, steps):
        """Returns each step's duration on the GPU's clock, since the host may run ahead."""
        events = [self.torch.cuda.Event(enable_timing=True) for _ in range(warmup_steps + steps)]
        for event in events:
            self.step()
            event.record()
        events[-1].synchronize()
        return [a.elapsed_time(b) / 1e3 for a, b in itertools.pairwise(events[warmup_steps - 1 :])]

    def run_profiled_time_slice(self, warmup_steps, steps):
        with self.torch.profiler.profile():
            return self.run_time_slice(warmup_steps, steps)


class JaxTrainer(Trainer):
    LAYERS = 12

    def __init__(self):
        import jax

        self.jax = jax
        os.environ.update(NO_AUTOTUNING, XLA_PYTHON_CLIENT_PREALLOCATE="false")

    def start_cuda(self):
        self.jax.devices("cuda")

    def load_workload(self, _workload):
        self.jax.lax.fori_loop(
            0, STARTUP_KERNEL_COUNT, lambda _, value: -value, 1.0
        ).block_until_ready()
        self.train = start_jax(self.LAYERS, 1024, 2048)
        self.train(20)

    def run_time_slice(self, warmup_steps, steps):
        """Synchronizes after each step, as a loop that logs its loss does."""
        self.train(warmup_steps)
        times = [time.perf_counter()]
        for _ in range(steps):
            self.train(1)
            times.append(time.perf_counter())
        return [end - start for start, end in itertools.pairwise(times)]
