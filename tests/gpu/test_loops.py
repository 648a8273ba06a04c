"""Step counts of real loops."""

import pytest

from tests.workloads import loops
from tests.workloads.launcher import make_module_command, run_to_completion

# One worker runs the whole module, so that the `scrape` fixture runs the loops once.
pytestmark = pytest.mark.xdist_group("loops")

NAMES = list(loops.ALL_LOOPS)


@pytest.fixture(scope="module")
def scrape(tmp_path_factory):
    directory = tmp_path_factory.mktemp("loops")
    return run_to_completion(
        directory, make_module_command("run_loops", *NAMES), LOOP_DEVICE="cuda"
    )[0]


@pytest.mark.parametrize("name", [name for name in NAMES if name != "captured_step"])
def test_step_count_is_exact(scrape, name):
    assert scrape.get_value("steps_total", training_job=name) == loops.STEPS
    assert scrape.get_total("kernel_time_seconds_total", training_job=name) > 0


def test_captured_step_has_no_count_and_reports_reason(scrape):
    job = {"training_job": "captured_step"}
    assert not scrape.select("steps_total", **job)
    assert (
        scrape.get_value("collector_state", collector="steps", reason="captured_step", **job) == 1
    )
