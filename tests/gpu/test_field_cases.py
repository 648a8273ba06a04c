"""Loops from public bug reports. Each test prints its measurements."""

import importlib.util
import json

import pytest

from tests.support.programs import run_stepscope, wait_until
from tests.workloads import gpu_waits, jax_loops
from tests.workloads.launcher import (
    make_module_command,
    make_two_rank_command,
    run_to_completion,
    start_job,
    wait_for_scrape,
)

requires_jax = pytest.mark.skipif(
    not importlib.util.find_spec("jax"), reason="JAX is not installed"
)


def run_and_print(directory, *module_and_arguments):
    scrape, _ = run_to_completion(directory, make_module_command(*module_and_arguments))
    print(
        f"\n{module_and_arguments}: steps {scrape.get_total('steps_total')}",
        f"timed steps {scrape.get_total('step_duration_seconds_count')}",
        f"step seconds {scrape.get_total('step_duration_seconds_sum')}",
        f"phase counts {scrape.sum_by('phase', 'phase_duration_seconds_count')}",
        f"phase seconds {scrape.sum_by('phase', 'phase_duration_seconds_sum')}",
        f"reason {scrape.sum_by('reason', 'collector_state', collector='steps')}",
        sep=", ",
    )
    return scrape


@requires_jax
@pytest.mark.parametrize(
    ("gradient_name", "update_name", "micro_batch_count"),
    [
        ("train_step", "apply_update", 4),
        ("compute_gradients", "apply_gradients", 1),
        ("grad_step", "update_step", 1),
        ("unused", "train_retrieval_step", 0),
    ],
)
def test_jax_step_count_is_number_of_updates(
    tmp_path, gradient_name, update_name, micro_batch_count
):
    scrape = run_and_print(tmp_path, "jax_loops", gradient_name, update_name, micro_batch_count)
    assert scrape.get_value("steps_total") == jax_loops.STEPS
    assert scrape.get_value("process_info", step_source="xla_module") == 1
    # A module may become the step module only at its second run.
    assert jax_loops.STEPS - 2 <= scrape.get_value("step_duration_seconds_count") < jax_loops.STEPS


@requires_jax
def test_jax_accumulation_with_unclear_names_has_no_count_and_reports_reason(tmp_path):
    scrape = run_and_print(tmp_path, "jax_loops", "train_step", "update", 4)
    assert not scrape.select("steps_total")
    assert scrape.get_value("collector_state", collector="steps", reason="ambiguous") == 1


@pytest.mark.timing
def test_fetch_under_side_stream_is_not_data_wait(tmp_path):
    scrape = run_and_print(tmp_path, "gpu_waits", "side_stream")
    (job,) = json.loads(run_stepscope("report", "--format=json", "--dir", tmp_path).stdout)["jobs"]
    findings = [finding["id"] for finding in job["findings"]]
    data_seconds = scrape.get_value("phase_duration_seconds_sum", phase="data")
    data_share = data_seconds / scrape.get_value("step_duration_seconds_sum")
    print(f"data wait share {data_share:.4f}, findings {findings}")
    assert scrape.get_value("steps_total") == gpu_waits.SIDE_STREAM_STEPS
    assert data_share < 0.02
    assert "starved_by_input" not in findings


def test_every_step_of_starved_job_has_all_phases(tmp_path):
    scrape = run_and_print(tmp_path, "gpu_waits", "bursty_loader")
    assert scrape.sum_by("phase", "phase_duration_seconds_count") == dict.fromkeys(
        ["data", "forward", "backward", "optimizer"], gpu_waits.STEPS - 1
    )


@pytest.mark.timing
def test_wait_for_plain_iterator_is_not_forward(tmp_path):
    scrape = run_and_print(tmp_path, "gpu_waits", "plain_iterator")
    forward = {"phase": "forward"}
    assert scrape.get_value("phase_duration_seconds_count", **forward) == gpu_waits.STEPS - 1
    wait_seconds = (gpu_waits.STEPS - 1) * gpu_waits.WAIT_SECONDS
    assert scrape.get_value("phase_duration_seconds_sum", **forward) < 0.1 * wait_seconds


@pytest.mark.timing
def test_gpu_states_add_up_to_wall_time_while_peer_hangs():
    with start_job(make_two_rank_command("gpu_waits", "hung_peer")) as exporter:
        wait_until(lambda: exporter.scrape().get_total("steps_total") == 2 * gpu_waits.STEPS, 120)
        # The states may lag by the time that it takes to detect the overrun.
        before = wait_for_scrape(exporter, delay_seconds=4)
        after = wait_for_scrape(exporter, delay_seconds=8)

    coverage_by_rank = {}
    for rank in ("0", "1"):
        start_time, end_time = (
            scrape.get_value("last_update_timestamp_seconds", rank=rank)
            for scrape in (before, after)
        )
        initial, final = (
            scrape.sum_by("state", "gpu_time_seconds_total", rank=rank)
            for scrape in (before, after)
        )
        increases = {state: final[state] - initial.get(state, 0) for state in final}
        print(f"\nrank {rank}: {end_time - start_time:.2f} s of wall time, states {increases}")
        coverage_by_rank[rank] = sum(increases.values()) / (end_time - start_time)
    assert coverage_by_rank == pytest.approx({"0": 1, "1": 1}, abs=0.15)
