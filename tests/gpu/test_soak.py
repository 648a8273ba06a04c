"""The soak test. It needs exclusive GPU access if the driver reports no per-process memory."""

import json

import pytest

from tests.support.exporter import scrape_directory
from tests.workloads.launcher import make_two_rank_command, run_to_completion

# Enough for 5,000 windows even if they are measured to be costly, and so open every 16th step.
STEPS = 41_000
MIB = 1 << 20


@pytest.mark.timing
def test_soak_keeps_counts_accurate_and_memory_bounded(tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text("{overhead_budget: 42%, per_op_ranks: all}")
    command = make_two_rank_command("soak", STEPS)
    _, job = run_to_completion(tmp_path / "job", command, "--config.file", settings, timeout=900)
    scrape = scrape_directory(tmp_path / "job", "--config.file", settings)
    ranks = [json.loads(line) for line in job.stdout.splitlines() if line.startswith("{")]
    launched = sum(rank["graph_kernels"] for rank in ranks)
    counts = scrape.sum_by("op", "kernel_duration_seconds_count")
    times = scrape.sum_by("op", "kernel_duration_seconds_sum")
    print(f"\n{launched} graph kernels, {scrape.get_total('traced_windows_total')} windows", ranks)
    print(counts, times, scrape.sum_by("reason", "dropped_records_total"), job.stderr[-1500:])

    assert scrape.sum_by("rank", "steps_total") == {"0": STEPS, "1": STEPS}
    assert scrape.get_total("traced_windows_total") >= 5000
    assert sum(counts.values()) == pytest.approx(launched, rel=0.05)
    # These launch nothing, but are often open while another thread does.
    assert not counts.keys() & {"aten::as_strided", "aten::empty_strided", "aten::expand"}
    # The ranks are time-sliced on the GPU, which can add some milliseconds to any kernel.
    labels = {"category": "elementwise"}
    count_within_bound = scrape.get_total("kernel_duration_seconds_bucket", le="0.0625", **labels)
    assert count_within_bound == scrape.get_total("kernel_duration_seconds_count", **labels) > 0
    for rank in ranks:
        for memory, bound in {"host": 8 * MIB, "heap": 1.5 * MIB, "gpu": 8 * MIB}.items():
            samples = rank[memory]
            assert samples[-1] - samples[len(samples) // 2 - 1] < bound, memory
