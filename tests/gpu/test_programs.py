"""Programs without PyTorch."""

import json
import subprocess

import pytest

from tests.support.programs import BUILD
from tests.workloads.known_work import check_known_work
from tests.workloads.launcher import make_module_command, run_to_completion


def get_binary_path(name):
    program = BUILD / "bin" / name
    if not program.exists():
        pytest.skip("the build found no nvcc")
    return program


@pytest.mark.timing
def test_known_launches_and_copies_are_exact(tmp_path):
    scrape, _ = run_to_completion(tmp_path, [get_binary_path("known_work")])
    check_known_work(scrape)
    assert scrape.sum_by("op", "kernel_duration_seconds_count") == {"capture": 100, "wait N": 5}
    assert not scrape.select("steps_total")
    listing = subprocess.check_output(["nvidia-smi", "--list-gpus"], text=True)
    assert f"(UUID: {scrape.select('process_info')[0].labels['UUID']})" in listing


@pytest.mark.timing
def test_graph_kernels_are_counted_and_overlap_is_counted_once(tmp_path):
    scrape, _ = run_to_completion(tmp_path, [get_binary_path("known_work"), "more"])
    assert scrape.get_value("kernel_duration_seconds_count", op="Fill") == 30
    assert scrape.get_value("kernel_duration_seconds_sum", op="Spin") == pytest.approx(
        0.4, rel=0.01
    )
    assert scrape.get_value("gpu_time_seconds_total", state="compute") == pytest.approx(
        0.21, rel=0.02
    )


def test_demo_has_timed_steps(tmp_path):
    scrape, _ = run_to_completion(tmp_path, [get_binary_path("demo_train"), "200"])
    assert scrape.get_value("steps_total") == 200
    assert scrape.get_value("step_duration_seconds_count") == 199
    assert scrape.get_value("kernel_duration_seconds_count", op="linear", category="matmul") == 400


@pytest.mark.timing
def test_jax_has_steps_and_ops(tmp_path):
    pytest.importorskip("jax")
    scrape, job = run_to_completion(tmp_path, make_module_command("other_frameworks", "jax", 300))
    step_time_ratio = (
        scrape.get_value("step_duration_seconds_sum") / json.loads(job.stdout)["seconds"]
    )
    print(
        f"\njax: step time over the script's {step_time_ratio:.4f}",
        scrape.sum_by("op", "kernel_duration_seconds_sum"),
    )
    assert scrape.get_value("steps_total") == 300
    assert scrape.get_value("process_info", step_source="xla_module") == 1
    assert scrape.get_value("step_duration_seconds_count") == 299
    assert step_time_ratio == pytest.approx(1, abs=0.01)
    assert scrape.select("op_host_duration_seconds_count")


def test_cupy_has_ranges(tmp_path):
    pytest.importorskip("cupy")
    scrape, _ = run_to_completion(tmp_path, make_module_command("other_frameworks", "cupy", 50))
    assert scrape.sum_by("range", "range_duration_seconds_count") == {"step N": 50}
    assert scrape.get_total("kernel_duration_seconds_count", op="step N") == 50
