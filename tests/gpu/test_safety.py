"""stepscope does not change a job's results, including jobs that use graphs and profilers."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gpu.test_programs import get_binary_path
from tests.support.programs import BUILD, ROOT
from tests.workloads.launcher import make_module_command, run_to_completion


def run_with_baseline(directory, command, *flags):
    """Returns the final scrape and the job's JSON output with and without stepscope."""
    with ThreadPoolExecutor() as pool:
        baseline = pool.submit(subprocess.check_output, command, cwd=ROOT, timeout=300)
        scrape, job = run_to_completion(directory, command, *flags)
        return scrape, json.loads(job.stdout), json.loads(baseline.result())


def print_coverage(scrape):
    """Distinguishes unobserved time and dropped records from an inaccurate estimate."""
    print(
        scrape.sum_by("state", "gpu_time_seconds_total"),
        scrape.sum_by("reason", "dropped_records_total"),
    )


@pytest.mark.parametrize("mode", ["eager", "compiled", "graphed"])
def test_losses_are_bit_identical(tmp_path, mode):
    command = make_module_command("deterministic", mode)
    scrape, monitored, baseline = run_with_baseline(tmp_path, command, "--overhead-budget=2%")
    print(
        f"\n{mode}: {len(monitored)} losses, {scrape.get_value('traced_windows_total'):.0f} windows"
    )
    assert monitored == baseline
    assert len(set(monitored)) > 1000
    assert scrape.get_total("kernel_time_seconds_total") > 0


@pytest.mark.timing
def test_graphs_created_and_destroyed_across_windows_are_counted(tmp_path):
    scrape, job = run_to_completion(
        tmp_path, [get_binary_path("graph_lifecycle")], "--overhead-budget=1%"
    )
    count = scrape.get_value("kernel_duration_seconds_count", op="Spin")
    mean = scrape.get_value("kernel_duration_seconds_sum", op="Spin") / count
    windows = scrape.get_value("traced_windows_total")
    print(f"\ngraphs: {count / int(job.stdout):.4f} of the launches, {mean=:.3g}, {windows=}")
    print_coverage(scrape)
    assert windows > 20
    assert 0.9 < count / int(job.stdout) < 1.1
    assert 10e-6 < mean < 13e-6


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("work", ["eager", "graphs"])
@pytest.mark.timing
def test_windows_toggle_safely_during_concurrent_cuda_calls(tmp_path, work, threads):
    command = [get_binary_path("busy_calls"), "10", threads, work]
    scrape, job = run_to_completion(
        tmp_path, command, "--overhead-budget=3%", MALLOC_PERTURB_="165"
    )
    count = scrape.get_value("kernel_duration_seconds_count", op="Add")
    counted_fraction = count / int(job.stdout)
    windows = scrape.get_value("traced_windows_total")
    mean = scrape.get_value("kernel_duration_seconds_sum", op="Add") / count
    print(f"\n{work}, {threads} threads: {counted_fraction=:.4f}, {mean=:.3g}, {windows=}")
    print_coverage(scrape)
    assert windows > 10
    assert 0.9 < counted_fraction < 1.1
    assert mean < 2e-6  # a few overwritten end times would exceed it


def test_launches_after_graph_do_not_leak_memory(tmp_path):
    _, job = run_to_completion(tmp_path, [get_binary_path("after_graph")], MALLOC_PERTURB_="165")
    heap = [int(line) for line in job.stdout.split()]
    print(f"\nheap after each 200,000 launches: {heap}")
    assert heap[-1] - heap[1] < 1 << 20  # CUPTI 13 alone would leak 36 MiB


@pytest.mark.timing
def test_first_graph_launches_are_safe_while_tracing_toggles():
    """The CUPTI crash reproduces only with several processes on the GPU."""
    env_vars = os.environ | {"CUDA_INJECTION64_PATH": BUILD / "lib" / "libtoggling_tracer.so"}

    def run_with_seed(seed):
        command = [get_binary_path("first_launches"), "15", str(seed)]
        output = subprocess.check_output(command, env=env_vars, timeout=60)
        return [int(count) for count in output.split()]

    with ThreadPoolExecutor(12) as pool:
        graphs, records = map(sum, zip(*pool.map(run_with_seed, range(12)), strict=True))
    print(f"\n{graphs} new graphs, {records} records")
    assert records > graphs > 1000


def test_jax_profiler_receives_its_events_and_job_completes(tmp_path):
    pytest.importorskip("jax")
    scrape, monitored, baseline = run_with_baseline(
        tmp_path, make_module_command("other_frameworks", "profiled_jax", 10)
    )
    print("\njax.profiler:", monitored, baseline, scrape.select("collector_state"))
    # In the baseline, CUPTI starts after the graph is built and reports its copies as kernels.
    actual, expected = (
        [sum(kinds) for kinds in run["gpu_events"]] for run in (monitored, baseline)
    )
    assert actual == expected
    assert min(actual) > 0
    assert scrape.get_value("steps_total") == monitored["steps"]
    (cupti,) = scrape.select("collector_state", collector="cupti")
    assert cupti.labels["state"] == "active" or cupti.labels["reason"] == "detached"
