"""Compares the API's timers with kernels of known duration, and its op times with CUPTI's.

Each test prints its measurements.
"""

import contextlib
import json
import statistics
import subprocess

import pytest

from tests.gpu.test_accuracy import ScrapeDelta, print_measurements
from tests.gpu.test_programs import get_binary_path
from tests.support.exporter import scrape_directory
from tests.support.programs import wait_until
from tests.workloads import api_checks
from tests.workloads.api_checks import (
    KERNEL_SECONDS,
    NO_CUPTI,
    RUN_COUNT,
    make_package_command,
    write_settings,
)
from tests.workloads.launcher import (
    make_module_command,
    run_to_completion,
    start_job,
    wait_for_scrape,
)

MATMULS = ["aten::addmm", "aten::mm"]
# An estimate is the mean of four windows. With this budget, `large` completes them by
# STEADY_STATE_STEP. With the default budget it takes over a thousand steps.
BUDGET = "0.5%"
STEADY_STATE_STEP = 290


@pytest.mark.parametrize("backend", ["cuda", "hip"])
@pytest.mark.timing
def test_timers_match_known_duration_and_preserve_graph_capture(tmp_path, backend):
    command = make_package_command(
        make_module_command("api", "known_work", backend), backend=backend
    )
    scrape, job = run_to_completion(
        tmp_path / "segments", command, *write_settings(tmp_path, NO_CUPTI)
    )
    results = json.loads(job.stdout)
    ratios = {
        timer: [time / KERNEL_SECONDS for time in results[timer]] for timer in ("event", "stream")
    }
    medians = {timer: statistics.median(timer_ratios) for timer, timer_ratios in ratios.items()}
    op = (
        scrape.get_total("op_stream_duration_seconds_sum", op="Conv2D") / RUN_COUNT / KERNEL_SECONDS
    )
    worst = {
        f"worst_{t}": max(timer_ratios, key=lambda r: abs(r - 1))
        for t, timer_ratios in ratios.items()
    }
    print_measurements(f"{backend} backend, time over the kernel's", **medians, **worst, op=op)
    api_checks.check_known_work(scrape, results, backend)
    assert [*medians.values(), op] == pytest.approx([1, 1, 1], abs=0.02)


def start_large_job(directory, backend, settings):
    directory.mkdir()
    command = make_package_command(make_module_command("api", "large", backend), backend=backend)
    flags = write_settings(directory, f"overhead_budget: {BUDGET}\n{settings}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return start_job(command, "--dir", directory / "segments", *flags, **pipes)


def measure_steady_state(exporter):
    """Runs the job and returns a ScrapeDelta without startup, whose tracing can be launch-bound."""

    def scrape_after(steps):
        wait_until(lambda: exporter.scrape().get_total("steps_total") >= steps, timeout=120)
        return wait_for_scrape(exporter)

    exporter.process.stdin.write(b"\n")
    exporter.process.stdin.flush()
    delta = ScrapeDelta(scrape_after(STEADY_STATE_STEP), scrape_after(STEADY_STATE_STEP + 60))
    exporter.process.stdin.close()
    exporter.wait()
    return delta


@pytest.mark.timing
def test_event_times_of_large_matmuls_match_cupti(tmp_path):
    configurations = {"cuda": ("cuda", NO_CUPTI), "cupti": ("cuda", ""), "hip": ("hip", "")}
    with contextlib.ExitStack() as stack:
        jobs = {
            name: stack.enter_context(start_large_job(tmp_path / name, *configurations[name]))
            for name in configurations
        }
        deltas = {name: measure_steady_state(job) for name, job in jobs.items()}
        steps = {name: json.load(job.process.stdout) for name, job in jobs.items()}
    exported_steps = {
        name: scrape_directory(tmp_path / name / "segments").get_value("steps_total")
        for name in configurations
    }
    print_measurements("steps counted", **exported_steps)
    assert exported_steps == steps

    def get_time_per_call(name, metric, op):
        calls = deltas[name].get_total("op_host_duration_seconds_count", op=op)
        return deltas[name].get_total(f"{metric}_duration_seconds_sum", op=op) / calls

    top_ops = deltas["cupti"].sum_by("op", "kernel_duration_seconds_sum").most_common(8)
    ratios = {}
    for backend in ("cuda", "hip"):
        ratios[backend] = {
            op: get_time_per_call(backend, "op_stream", op)
            / get_time_per_call("cupti", "kernel", op)
            for op, _ in top_ops
        }
        step_ms = deltas[backend].get_mean("step_duration_seconds") * 1e3
        print_measurements(
            f"{backend} backend, event time over CUPTI's", **ratios[backend], step_ms=step_ms
        )
    assert (
        deltas["hip"].after.get_value("collector_state", collector="cupti", reason="amd_gpu") == 1
    )
    assert deltas["hip"].sum_by("phase", "phase_duration_seconds_sum").keys() >= {
        "forward",
        "backward",
    }
    assert not deltas["cupti"].after.select("op_stream_duration_seconds_count")
    for op_ratios in ratios.values():
        assert [op_ratios[op] for op in MATMULS] == pytest.approx([1, 1], abs=0.05)


def test_torch_compile_and_cuda_graph_capture_are_preserved(tmp_path):
    scrape, job = run_to_completion(
        tmp_path, make_package_command(make_module_command("api", "compiled"))
    )
    results = json.loads(job.stdout)
    api_checks.check_compiled(scrape, results)
    assert results["capture_status"] == "CAPTURED"


def test_cuda_example_exports_expected_metrics(tmp_path):
    scrape, job = run_to_completion(tmp_path, [get_binary_path("example_train")])
    print(f"\n{job.stdout}")
    assert scrape.get_value("steps_total") == 100
    assert scrape.get_value("samples_total") == 3200
    # The benchmark's kernels are outside any op, so their op label is the kernel name.
    kernels = scrape.sum_by("op", "kernel_duration_seconds_count")
    assert kernels == {"Linear": 100, "Decay": 100, "Scale": 110}
    assert scrape.sum_by("phase", "phase_duration_seconds_count") == {
        "forward": 99,
        "optimizer": 99,
    }
    timers = scrape.sum_by("timer", "timer_duration_seconds_count")
    assert timers == {"update": 100, "scale/1M": 50, "scale/16M": 50}
