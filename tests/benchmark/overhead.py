"""Measures stepscope's overhead per training step against a baseline. Needs a GPU and PyTorch.

Each configuration runs in several long-lived processes. All processes run short time slices on the
GPU and on the same cores, in a new random order each iteration, so that drift affects all
configurations equally. A process's result is its total time divided by its step count, which
includes the traced windows. The 95% confidence interval is computed over processes, because two
identical processes differ more than two time slices of one process.
"""

import argparse
import contextlib
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.benchmark.fork import ForkedWorker
from tests.benchmark.trainers import JaxTrainer, TorchTrainer
from tests.support.exporter import Exporter, start_exporter
from tests.support.programs import BUILD, LIBRARY
from tests.workloads.launcher import find_free_port

# (warm-up steps, timed steps) per time slice. The collector treats the wait for a time slice as a
# stall, after which it traces a step or, with no steps, temporarily samples more often. The warm-up
# steps exclude that cost, and let a host that is barely faster than its GPU run ahead again.
TIME_SLICES = {
    "small": (1, 2),
    "large": (20, 60),
    "resnet": (1, 8),
    "graph": (1200, 1500),
    "compiled": (1, 8),
    "jax": (2, 16),
    "copies": (1, 8),
    "two_ranks": (1, 4),
}
STEPSCOPE_FLAGS = {"default": [], "traced": ["--overhead-budget=100%"]}
CORES_PER_RANK = 4
# The 97.5th percentile of Student's t, by degrees of freedom.
T_QUANTILES = [None, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23]


@dataclass
class Job:
    configuration: str
    ranks: list
    sidecar: Exporter | None
    start_seconds: float = 0
    footprint: dict = field(default_factory=dict)
    steps: list = field(default_factory=list)

    def call_method(self, method, *arguments):
        """Calls `method` on every rank and returns rank 0's result once all have responded."""
        for rank in self.ranks:
            rank.send_request(method, *arguments)
        responses = [rank.receive_response() for rank in self.ranks]
        return responses[0]


def launch_job(configuration, trainer, world_size, stack):
    sidecar = None
    env_vars = {
        "WORLD_SIZE": world_size,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": find_free_port(),
    }
    if configuration in STEPSCOPE_FLAGS:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sidecar = stack.enter_context(start_exporter(directory, *STEPSCOPE_FLAGS[configuration]))
        env_vars |= dict.fromkeys(("CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"), LIBRARY)
        env_vars["STEPSCOPE_DIR"] = directory
    elif configuration not in ("control", "torch.profiler"):
        library = (
            BUILD / "lib" / "libplain_tracer.so"
            if configuration == "plain_cupti"
            else Path(configuration)
        )
        env_vars["CUDA_INJECTION64_PATH"] = library.resolve(strict=True)
    ranks = [ForkedWorker(trainer, env_vars | {"RANK": rank}) for rank in range(world_size)]
    return Job(configuration, [stack.enter_context(rank) for rank in ranks], sidecar)


def compute_overhead(jobs, baseline):
    """Returns the relative increase of the mean step time, and its 95% interval's half-width."""
    means, baseline_means = (
        [statistics.fmean(job.steps) for job in group] for group in (jobs, baseline)
    )
    pooled = (statistics.variance(means) + statistics.variance(baseline_means)) / 2
    t = T_QUANTILES[min(2 * len(means) - 2, len(T_QUANTILES) - 1)]
    baseline_mean = statistics.fmean(baseline_means)
    return statistics.fmean(means) / baseline_mean - 1, t * (
        2 * pooled / len(means)
    ) ** 0.5 / baseline_mean


def compute_percentile(jobs, percent):
    return statistics.quantiles([step for job in jobs for step in job.steps], n=100)[percent - 1]


def format_results(group, baseline):
    """Formats one line that compares the jobs of one configuration, `group`, with `baseline`."""

    def get_increase(get_metric):
        return statistics.median(map(get_metric, group)) - statistics.median(
            map(get_metric, baseline)
        )

    parts = ["step {:+.2%} ± {:.2%}".format(*compute_overhead(group, baseline))]
    parts += [
        f"p{p} {compute_percentile(group, p) / compute_percentile(baseline, p) - 1:+.2%}"
        for p in (50, 99)
    ]
    parts.append(f"start {get_increase(lambda job: job.start_seconds) * 1e3:+.0f} ms")
    for memory in ("host", "gpu"):
        if all(job.footprint[memory] for job in group + baseline):
            size = get_increase(lambda job, key=memory: job.footprint[key])
            parts.append(f"{memory} {size / 2**20:+.0f} MiB")
    return ", ".join(parts)


def run_jobs(jobs, workload, seconds):
    for job in jobs:
        job.start_seconds = job.call_method("measure_startup")
    # The first job fills the compilation and autotuning caches, so all jobs run the same kernels.
    jobs[0].call_method("load_workload", workload)
    cores = sorted(os.sched_getaffinity(0))[-CORES_PER_RANK * len(jobs[0].ranks) :]
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: job.call_method("load_workload", workload), jobs[1:]))
        for job in jobs:
            job.call_method("set_affinity", cores)
        warmup_steps, steps = TIME_SLICES[workload]
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for job in random.sample(jobs, len(jobs)):
                method = (
                    "run_profiled_time_slice"
                    if job.configuration == "torch.profiler"
                    else "run_time_slice"
                )
                job.steps += job.call_method(
                    method, warmup_steps if job.sidecar else min(warmup_steps, 20), steps
                )
        for job, footprint in zip(
            jobs, pool.map(lambda j: j.call_method("get_footprint"), jobs), strict=True
        ):
            job.footprint = footprint


def require_tracing(sidecar):
    scrape = sidecar.scrape()
    if not scrape.select("collector_state", collector="cupti", state="active"):
        sys.exit("CUPTI was not active, so the results would understate the overhead")


def measure_workload(workload, options):
    configurations = ["control", *options.arms]
    trainer = JaxTrainer() if workload == "jax" else TorchTrainer()
    world_size = 2 if workload == "two_ranks" else 1
    with contextlib.ExitStack() as stack:
        jobs = [
            launch_job(configuration, trainer, world_size, stack)
            for configuration in configurations * options.copies
        ]
        run_jobs(jobs, workload, options.seconds)
        for job in jobs:
            if job.sidecar:
                require_tracing(job.sidecar)
    baseline, *others = (
        [job for job in jobs if job.configuration == configuration]
        for configuration in configurations
    )
    steps = [step for job in baseline for step in job.steps]
    mean_ms = statistics.fmean(steps) * 1e3
    print(f"{workload}: {len(steps)} steps per configuration, mean {mean_ms:.3f} ms")
    for group in others:
        print(f"  {group[0].configuration}: {format_results(group, baseline)}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(TIME_SLICES))
    parser.add_argument(
        "--arms",
        nargs="+",
        default=["default", "plain_cupti"],
        help="default, traced, plain_cupti, torch.profiler, or the path of an injection library",
    )
    parser.add_argument(
        "--copies", type=int, default=3, help="processes per configuration, 2 or more"
    )
    parser.add_argument("--seconds", type=float, default=120, help="measurement time per workload")
    options = parser.parse_args()
    if options.copies < 2 or set(options.workloads) - set(TIME_SLICES):
        parser.error(f"--copies must be 2 or more, and the workloads among {list(TIME_SLICES)}")
    if "torch.profiler" in options.arms and "jax" in options.workloads:
        parser.error("torch.profiler cannot profile the workload jax")
    failed = False
    for workload in options.workloads:
        # A separate process, so that only its framework is loaded.
        child = multiprocessing.get_context("fork").Process(
            target=measure_workload, args=(workload, options)
        )
        child.start()
        child.join()
        failed |= child.exitcode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
