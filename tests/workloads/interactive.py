"""A GPU training job that reads one JSON request per line on stdin and prints a JSON response.

It does not use the stepscope API. Usage: python -m tests.workloads.interactive WORKLOAD
"""

import json
import sys
import tempfile
import time
from collections import Counter

import torch
from torch.profiler import ProfilerActivity, profile

from tests.workloads.training_steps import WORKLOADS


class SlowDataset(torch.utils.data.IterableDataset):
    def __init__(self, steps, delay):
        self.steps, self.delay = steps, delay

    def __iter__(self):
        for _ in range(self.steps):
            time.sleep(self.delay)
            yield 0


def iterate_for(seconds):
    deadline = time.monotonic() + seconds
    return iter(lambda: time.monotonic() < deadline, False)


def get_union_length(intervals):
    total, covered_until = 0.0, float("-inf")
    for start, end in sorted(intervals):
        total += max(0.0, end - max(start, covered_until))
        covered_until = max(covered_until, end)
    return total


def summarize_profile(profiler):
    """Returns the GPU time by launching op, the kernel count and the GPU's idle fraction."""
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        profiler.export_chrome_trace(file.name)
        with open(file.name) as trace:
            events = json.load(trace)["traceEvents"]
    ops = {
        event["args"]["External id"]: event["name"]
        for event in events
        if event.get("cat") in ("cpu_op", "user_annotation")
    }
    gpu_events = [e for e in events if e.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    kernels = [event for event in gpu_events if event["cat"] == "kernel"]
    by_op = Counter()
    for kernel in kernels:
        by_op[ops.get(kernel["args"].get("External id"), "")] += kernel["dur"] / 1e6
    intervals = [(event["ts"], event["ts"] + event["dur"]) for event in gpu_events]
    span = max(end for _, end in intervals) - min(intervals)[0]
    return {"by_op": by_op, "kernels": len(kernels), "idle": 1 - get_union_length(intervals) / span}


class Job:
    def __init__(self, workload):
        self.step = WORKLOADS[workload]()
        self.step_count = 0
        self.stop_time = time.perf_counter()

    def _run_timed_steps(self, batches, synchronize_each=False):
        start_time, initial_step_count = time.perf_counter(), self.step_count
        for _ in batches:
            self.step()
            self.step_count += 1
            if synchronize_each:
                torch.cuda.synchronize()
        torch.cuda.synchronize()
        wait_seconds, self.stop_time = start_time - self.stop_time, time.perf_counter()
        return {
            "steps": self.step_count - initial_step_count,
            "seconds": self.stop_time - start_time,
            "wait_seconds": wait_seconds,
            "total_steps": self.step_count,
        }

    def train(self, steps):
        return self._run_timed_steps(range(steps))

    def train_for(self, seconds):
        return self._run_timed_steps(iterate_for(seconds))

    def train_on_loader(self, steps, delay, synchronize_each):
        return self._run_timed_steps(
            torch.utils.data.DataLoader(SlowDataset(steps, delay)), synchronize_each
        )

    def profile(self, steps):
        with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
            result = self.train(steps)
        return result | summarize_profile(profiler)

    def annotate(self):
        """Runs one step with the NVTX ranges that tests/fakes/plain_tracer.cc expects."""
        with torch.cuda.nvtx.range("capture"), torch.autograd.profiler.emit_nvtx():
            return self.train(1)


def main():
    job = Job(sys.argv[1])
    for line in sys.stdin:
        command, *arguments = json.loads(line)
        print(json.dumps(getattr(job, command)(*arguments)), flush=True)


if __name__ == "__main__":
    main()
