"""Compares stepscope's metrics with torch.profiler, the script's timing and a fully traced job.

Each test prints its measurements.
"""

import contextlib
import json
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.programs import run_stepscope
from tests.workloads.launcher import send_request, start_interactive_job, wait_for_scrape

pytestmark = pytest.mark.timing

DURATION_SECONDS = float(os.environ.get("GPU_TEST_SECONDS", 60))
EAGER_WORKLOADS = ["small", "large", "resnet"]


class ScrapeDelta:
    """The increase of the counters between two scrapes."""

    def __init__(self, before, after):
        self.before, self.after = before, after

    def get_total(self, metric, **labels):
        return self.after.get_total(metric, **labels) - self.before.get_total(metric, **labels)

    def sum_by(self, label, metric):
        before, after = self.before.sum_by(label, metric), self.after.sum_by(label, metric)
        return Counter(after) - Counter(before)

    def get_mean(self, histogram, **labels):
        count = self.get_total(f"{histogram}_count", **labels)
        return self.get_total(f"{histogram}_sum", **labels) / count

    def get_gpu_time_fraction(self, state):
        metric = "gpu_time_seconds_total"
        return self.get_total(metric, state=state) / self.get_total(metric)


class Job:
    def __init__(self, exporter):
        self.exporter = exporter

    def send_request(self, *command):
        return send_request(self.exporter.process, *command)

    def measure(self, *command):
        """Returns the job's response to `command` and the ScrapeDelta over its execution."""
        before = wait_for_scrape(self.exporter)
        response = self.send_request(*command)
        return response, ScrapeDelta(before, wait_for_scrape(self.exporter))

    def measure_midway(self, *command):
        """Like `measure`, but over 3 s within a `command` of 5.5 s or more, to exclude pauses."""
        with ThreadPoolExecutor() as pool:
            response = pool.submit(self.send_request, *command)
            before = wait_for_scrape(self.exporter, delay_seconds=1.4)
            delta = ScrapeDelta(before, wait_for_scrape(self.exporter, delay_seconds=2.5))
            return response.result(), delta


@contextlib.contextmanager
def start_jobs(workload, *budgets, flags=()):
    """Starts one job per budget concurrently. Each is idle between requests."""
    with contextlib.ExitStack() as stack:
        started = []
        for budget in budgets:
            budget_flags = [f"--overhead-budget={budget}"] if budget else []
            exporter = stack.enter_context(start_interactive_job(workload, *budget_flags, *flags))
            started.append(Job(exporter))
        for job in started:
            job.send_request("train", 5)
        yield started


def compute_agreement(actual, expected):
    shared = sum(min(actual[op], expected.get(op, 0)) for op in actual)
    return shared / max(sum(actual.values()), sum(expected.values()))


def print_measurements(title, **measurements):
    print(f"\n{title}:", ", ".join(f"{name} {value:.4f}" for name, value in measurements.items()))


@pytest.mark.parametrize("workload", [*EAGER_WORKLOADS, "graph"])
def test_estimates_match_fully_traced_job(workload):
    with start_jobs(workload, None, "100%") as (default, fully_traced):
        training_result, estimated = default.measure("train_for", DURATION_SECONDS)
        # Immediately afterwards, so that the GPU's temperature is the same.
        traced_result, traced = fully_traced.measure("train_for", DURATION_SECONDS / 12)

        def get_ratio(metric, **labels):
            per_step = traced.get_total(metric, **labels) / traced_result["steps"]
            return estimated.get_total(metric, **labels) / training_result["steps"] / per_step

        times = traced.sum_by("op", "kernel_duration_seconds_sum")
        top = {
            op: get_ratio("kernel_duration_seconds_sum", op=op) for op, _ in times.most_common(10)
        }
        print_measurements(f"{workload}, top ten ops", **top)
        ratios = {
            "kernel_time": get_ratio("kernel_time_seconds_total"),
            "kernels": get_ratio("kernel_duration_seconds_count"),
            "worst_of_top_ten": max(top.values(), key=lambda value: abs(value - 1)),
        }
        if traced.get_total("memcpy_size_bytes_sum") > 0:
            ratios["copy_bytes"] = get_ratio("memcpy_size_bytes_sum")
        traced_fraction = estimated.get_total("traced_seconds_total") / training_result["seconds"]
        overhead = estimated.after.get_value("overhead_ratio")
        print_measurements(
            f"{workload}, estimated over traced",
            **ratios,
            traced_fraction=traced_fraction,
            overhead=overhead,
        )
        assert ratios == pytest.approx(dict.fromkeys(ratios, 1), abs=0.05)
        # The 5 s allow for startup, which is fully traced.
        assert traced_fraction * DURATION_SECONDS < 5 + DURATION_SECONDS / 20
        assert estimated.after.get_total("memcpy_size_bytes_count") > 0
        if workload in EAGER_WORKLOADS:
            assert estimated.after.get_value("steps_total") == training_result["total_steps"]
            check_attribution(workload, estimated, traced, traced_result, fully_traced)


def check_attribution(workload, estimated, traced, traced_result, fully_traced):
    profile_result = fully_traced.send_request("profile", 10)
    expected = {op: seconds / 10 for op, seconds in profile_result["by_op"].items()}
    times = traced.sum_by("op", "kernel_duration_seconds_sum")
    actual = {op: seconds / traced_result["steps"] for op, seconds in times.items()}
    by_op = estimated.sum_by("op", "kernel_duration_seconds_sum")
    attributed_fraction = sum(by_op[op] for op in expected) / by_op.total()
    print_measurements(
        workload,
        agreement_with_profiler=compute_agreement(actual, expected),
        attributed_fraction=attributed_fraction,
    )
    assert compute_agreement(actual, expected) >= 0.99
    assert attributed_fraction >= 0.95


@pytest.mark.parametrize("workload", ["large_batch", "small"])
def test_step_time_and_idle_fraction_are_accurate(workload):
    with start_jobs(workload, None) as (job,):
        job.send_request("train", 60)  # runs past most or all of the fully traced startup
        before = wait_for_scrape(job.exporter)
        training_result, delta = job.measure_midway("train_for", 9)
        total_delta = ScrapeDelta(before, wait_for_scrape(job.exporter))
        profile_result = job.send_request("profile", 20)
    # Both sums cover the same steps. The first step includes the wait for the request.
    step_time_ratio = (
        total_delta.get_total("step_duration_seconds_sum") - training_result["wait_seconds"]
    ) / training_result["seconds"]
    step_seconds = delta.get_mean("step_duration_seconds")
    idle = delta.get_gpu_time_fraction("idle")
    # The profiler slows a launch-bound job, so there only its kernel times can be used.
    expected = profile_result["idle"]
    if workload == "small":
        expected = 1 - sum(profile_result["by_op"].values()) / 20 / step_seconds
    phases = {
        phase: delta.get_mean("phase_duration_seconds", phase=phase) / step_seconds
        for phase in ("forward", "backward", "optimizer")
    }
    print_measurements(
        workload, step_time_ratio=step_time_ratio, idle=idle, expected_idle=expected, **phases
    )
    assert idle == pytest.approx(expected, abs=0.02)
    assert sum(phases.values()) == pytest.approx(1, abs=0.01)
    assert total_delta.get_total("step_duration_seconds_count") == training_result["steps"]
    assert step_time_ratio == pytest.approx(1, abs=0.01)


def test_slow_loader_increases_data_wait_and_idle_time():
    with start_jobs("large", None) as (job,):
        job.send_request("train", 60)
        fast, before = job.measure_midway("train_on_loader", 130, 0, True)
        slow, after = job.measure_midway("train_on_loader", 110, 0.03, True)
        _, overlapped = job.measure_midway("train_on_loader", 130, 0.005, False)

    def get_increase(measure):
        return measure(after) - measure(before)

    added = slow["seconds"] / slow["steps"] - fast["seconds"] / fast["steps"]
    wait = get_increase(lambda delta: delta.get_mean("phase_duration_seconds", phase="data"))
    idle = get_increase(
        lambda delta: delta.get_gpu_time_fraction("idle") * delta.get_mean("step_duration_seconds")
    )
    overlapped_wait = overlapped.get_mean("phase_duration_seconds", phase="data")
    print_measurements(
        "30 ms injected", added=added, data_wait=wait, idle=idle, overlapped_wait=overlapped_wait
    )
    assert wait == pytest.approx(added, rel=0.1)
    assert idle == pytest.approx(added, rel=0.1)
    assert overlapped_wait < 0.0005  # the host ran ahead, so the GPU never waited


def test_torch_profiler_receives_events_and_metrics_stay_accurate():
    with start_jobs("small", None) as (job,):
        training_result, before = job.measure("train", 400)
        profile_result = [job.send_request("profile", 10) for _ in range(2)]
        job.send_request("train_for", 2)
        _, after = job.measure("train", 1000)
    kernels = before.get_total("kernel_duration_seconds_count") / training_result["steps"]
    ratio = after.get_mean("kernel_duration_seconds") / before.get_mean("kernel_duration_seconds")
    print_measurements(
        "profiler",
        kernels=profile_result[0]["kernels"] / 10,
        stepscope_kernels=kernels,
        after_over_before=ratio,
    )
    assert [result["kernels"] for result in profile_result] == [10 * round(kernels)] * 2
    assert after.after.get_value("collector_state", collector="cupti", state="active") == 1
    assert after.get_total("traced_seconds_total") > 0
    assert ratio == pytest.approx(1, abs=0.03)


def test_trace_matches_torch_profiler(tmp_path):
    file = Path(os.environ.get("GPU_TEST_TRACE", tmp_path / "trace.json"))
    directory_flags = ("--dir", tmp_path / "job")  # other jobs may be running
    with start_jobs("large", None, flags=directory_flags) as (job,), ThreadPoolExecutor() as pool:
        training = pool.submit(job.send_request, "train_for", 5)
        time.sleep(1.5)  # until the job has published its first steps
        traced = run_stepscope("trace", *directory_flags, "--steps", "10", "-o", file)
        training.result()
        profile_result = job.send_request("profile", 10)
    assert traced.returncode == 0, traced.stderr
    events = json.loads(file.read_text())["traceEvents"]
    kernels = [event["dur"] / 1e6 for event in events if event.get("cat") == "kernel"]
    ratio = sum(kernels) / sum(profile_result["by_op"].values())
    print_measurements("trace", kernels=len(kernels), kernel_time_over_profiler=ratio)
    assert len(kernels) == profile_result["kernels"]
    assert ratio == pytest.approx(1, abs=0.02)
