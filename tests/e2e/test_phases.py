"""Waits of real PyTorch loops are attributed to the right phase, on the CPU.

A loaded machine only lengthens a wait, so the bounds are relative to the loops' own measurements.
"""

import json
from collections import ChainMap

import pytest

from tests.workloads import phase_loops
from tests.workloads.launcher import make_module_command, run_to_completion
from tests.workloads.phase_loops import FORWARD_SECONDS, STEPS, WAIT_SECONDS

TIMED_STEPS = STEPS - 1


@pytest.fixture(scope="module")
def get_seconds(tmp_path_factory):
    """Returns a loop's seconds: its own measurements, each phase's total, and the steps' total."""
    command = make_module_command("run_loops", *phase_loops.ALL_LOOPS)
    scrape, job = run_to_completion(tmp_path_factory.mktemp("phases"), command)
    lines = [line for line in job.stdout.splitlines() if line.startswith('{"')]
    measurements = ChainMap(*map(json.loads, lines))

    def get_loop_seconds(name):
        labels = {"training_job": name}
        assert scrape.get_value("steps_total", **labels) == STEPS
        counts = scrape.sum_by("phase", "phase_duration_seconds_count", **labels)
        assert counts["forward"] == counts["backward"] == counts["optimizer"] == TIMED_STEPS
        phases = scrape.sum_by("phase", "phase_duration_seconds_sum", **labels)
        total = scrape.get_value("step_duration_seconds_sum", **labels)
        seconds = {**measurements.get(name, {}), **phases, "no_phase": total - sum(phases.values())}
        print(name, seconds)
        return seconds

    return get_loop_seconds


@pytest.mark.parametrize("name", ["plain_iterator", "producer_thread"])
def test_wait_without_loader_is_not_forward(get_seconds, name):
    seconds = get_seconds(name)
    assert seconds["no_phase"] > 0.8 * (seconds["between_steps"] - seconds["after_step"])
    assert seconds["forward"] >= TIMED_STEPS * FORWARD_SECONDS


def test_worker_start_is_data_wait(get_seconds):
    assert get_seconds("slow_loader_start")["data"] >= 2 * 3 * WAIT_SECONDS


@pytest.mark.parametrize(
    "name", ["evaluation", "evaluation_in_inference_mode", "evaluation_with_gradients"]
)
def test_evaluation_is_in_no_phase(get_seconds, name):
    seconds = get_seconds(name)
    assert seconds["no_phase"] >= 2 * 3 * WAIT_SECONDS
    assert seconds["forward"] >= TIMED_STEPS * FORWARD_SECONDS


def test_trainer_data_wait_excludes_evaluation(get_seconds):
    seconds = get_seconds("trainer_evaluation")
    assert seconds["no_phase"] >= 2 * 5 * WAIT_SECONDS
    assert seconds["data"] >= 2 * TIMED_STEPS * WAIT_SECONDS / 10


def test_failed_backward_pass_ends_its_phase(get_seconds):
    assert get_seconds("failed_backward_pass")["no_phase"] >= TIMED_STEPS * WAIT_SECONDS
