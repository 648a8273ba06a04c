"""Two real NCCL ranks."""

import pytest

from tests.support.programs import wait_until
from tests.workloads.launcher import make_two_rank_command, start_job, wait_for_scrape

SLOW_FROM, STOP_AT = 20, 60


@pytest.mark.timing
def test_metrics_identify_slow_and_hung_rank():
    with start_job(make_two_rank_command("two_ranks", SLOW_FROM, STOP_AT)) as exporter:
        wait_until(lambda: exporter.scrape().get_total("steps_total", rank="1") == STOP_AT, 120)
        scrape = wait_for_scrape(exporter, delay_seconds=1)

    assert scrape.sum_by("rank", "process_up", training_job="two-ranks") == {"0": 1, "1": 1}
    assert len(scrape.select("process_up")) == 2
    assert scrape.get_total("process_info", world_size="2") == 2

    data_wait = scrape.sum_by("rank", "phase_duration_seconds_sum", phase="data")
    exposed = scrape.sum_by("rank", "gpu_time_seconds_total", state="exposed_communication")
    calls = scrape.sum_by("rank", "collectives_total", collective="all_reduce")
    print(f"\ndata wait {data_wait}, exposed communication {exposed}, all-reduces {calls}")
    injected = (STOP_AT - SLOW_FROM) * 0.1
    assert data_wait["1"] - data_wait["0"] > 0.8 * injected
    assert exposed["0"] - exposed["1"] > 0.5 * injected

    assert len(scrape.sum_by("group", "collectives_total").keys() - {""}) == 1
    assert calls["1"] < calls["0"]
    assert scrape.get_value("phase_active", rank="1", phase="data") == 1
    # Every step reduces all the gradients, which are 4 bytes for each of the layer's parameters.
    reduced_bytes = scrape.get_value("collective_bytes_total", rank="1", collective="all_reduce")
    assert reduced_bytes == STOP_AT * 4 * 3_152_384
    assert scrape.get_total("collective_duration_seconds_count", collective="all_reduce") > 0
