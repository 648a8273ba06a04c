"""The contents of a scrape, and their acceptance by Prometheus and promtool."""

import random
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.exporter import scrape_directory
from tests.support.golden import assert_matches_golden
from tests.support.programs import BUILD, ROOT, run_stepscope
from tests.support.prometheus import Prometheus, get_promtool_errors, has_native_histograms
from tests.support.segments import Process, copy_series, make_series, unpack_capture
from tests.support.synthetic_rank import make_synthetic_rank
from tests.workloads.launcher import run_to_completion

GPU = {"UUID": "GPU-0a1b"}
COPY = {**GPU, "kind": "host_to_device", "host_memory": "pageable"}
GOLDEN_SERIES = [
    make_series("steps_total", 101),
    make_series("step_duration_seconds", {0.125: 99, 60: 1}),
    make_series("step_start_timestamp_seconds", 1800000071.125),
    make_series("step_end_timestamp_seconds", 1800000071.25),
    make_series("phase_duration_seconds", {0: 90, 0.25: 10}, phase="data"),
    make_series("phase_active", 1, phase="forward"),
    make_series("kernel_duration_seconds", {2**-12: 8192}, **GPU, op="aten::mm", category="matmul"),
    make_series("kernel_time_seconds_total", 2, **GPU, category="matmul", phase="forward"),
    make_series("op_host_duration_seconds", {2**-16: 8192}, op="aten::mm"),
    make_series("range_duration_seconds", {0.5: 3}, range="evaluate"),
    make_series("memcpy_size_bytes", {2**20: 100}, **COPY),
    make_series("memcpy_duration_seconds", {2**-10: 100}, **COPY),
    make_series("memset_size_bytes", {512: 4}, **GPU),
    make_series("gpu_time_seconds_total", 2, **GPU, state="compute"),
    make_series("collectives_total", 100, collective="all_reduce", group="5f3a"),
    make_series("collective_bytes_total", 2**33, collective="all_reduce", group="5f3a"),
    make_series("collective_duration_seconds", {2**-7: 100}, **GPU, collective="all_reduce"),
    make_series("last_traced_timestamp_seconds", 1800000070),
    make_series("overhead_ratio", 0.001),
    make_series(
        "process_info", 1, **GPU, gpu_model="H100", world_size="2", step_source="optimizer"
    ),
    make_series("build_info", 1, version="1.2.3", framework="torch", framework_version="2.10.0"),
    make_series("collector_state", 1, collector="cupti", state="active"),
    make_series("traced_seconds_total", 1.5),
    make_series("dropped_records_total", 3, reason="invalid_timestamps"),
    make_series("internal_errors_total", 2, component="cupti"),
]


def test_scrape_matches_golden_file(writer, exporter):
    first, second = Process(rank="0"), Process(rank="1", local_rank=1)
    writer.publish(first, GOLDEN_SERIES, updated_ns=1800000072 * 10**9)
    writer.publish(second, [make_series("steps_total", 100)], updated_ns=1800000071 * 10**9)
    writer.mark_exited(second)
    text = exporter.scrape().text
    assert get_promtool_errors(text) == ""
    version = run_stepscope("--version").stdout.split()[1]
    assert_matches_golden(
        ROOT / "tests/e2e/golden/scrape.txt", text.replace(f'"{version}"', '"VERSION"')
    )


def test_metric_reference_matches_golden_tables():
    page = ROOT / "docs/metrics.md"
    tables = subprocess.check_output([BUILD / "bin/metric_reference"], text=True)
    generated = r"(?s)(<!-- generated.*?-->\n).*?(\n<!-- end -->)"
    text, match_count = re.subn(
        generated, lambda match: match[1] + tables + match[2], page.read_text()
    )
    assert match_count == 1
    assert_matches_golden(page, text)


@pytest.mark.parametrize("job", ["large", "two_ranks"])
def test_eight_captured_ranks_share_one_port_and_one_exports_ops(writer, exporter, tmp_path, job):
    captured = [copy_series(unpack_capture(job, tmp_path) / "0.segment")]
    for rank in range(8):
        writer.publish(Process(rank=str(rank), local_rank=rank), captured)
    scrape = exporter.scrape()
    assert list(scrape.sum_by("rank", "steps_total")) == list("01234567")
    assert list(scrape.sum_by("rank", "kernel_duration_seconds_count")) == ["0"]
    assert scrape.get_value("exporter_writers") == 8
    assert len(scrape.samples) <= 4000
    assert scrape.native_series_count <= 1200
    assert get_promtool_errors(scrape.text) == ""


@pytest.mark.parametrize(("rank", "label"), [("", "0"), ("5", "5")])
def test_duplicate_or_missing_ranks_have_distinct_series(writer, directory, rank, label):
    for steps in (10, 20, 30):
        writer.publish(Process(rank=rank), [make_series("steps_total", steps)])
    expected = {label: 10, f"{label}_2": 20, f"{label}_3": 30}
    assert scrape_directory(directory).sum_by("rank", "steps_total") == expected


def test_names_equal_after_truncation_are_merged(writer, directory):
    names = ["x" * 300 + "a", "x" * 300 + "b"]
    writer.publish(
        Process(), [make_series("range_duration_seconds", {1: 5}, range=n) for n in names]
    )
    assert scrape_directory(directory).sum_by("range", "range_duration_seconds_count") == {
        "x" * 256: 10
    }


def test_series_limit_bounds_cardinality_and_preserves_total(directory):
    script = """if True:
        import ctypes, os
        stepscope = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
        stepscope.stepscope_start()
        for number in range(100_000):
            stepscope.stepscope_range_push(b"request %d" % number)
            stepscope.stepscope_range_pop()
            if number % 2000 == 0:
                stepscope.stepscope_flush()
        """
    scrape, _ = run_to_completion(directory, [sys.executable, "-c", script])
    calls = scrape.sum_by("range", "range_duration_seconds_count")
    assert len(calls) <= 101  # the default cap, and "other"
    assert sum(calls.values()) == 100_000


def test_prometheus_ingests_classic_and_native_histograms_with_any_names(
    writer, exporter, tmp_path
):
    if not has_native_histograms():
        pytest.skip("this Prometheus is older than native histograms")
    rng = random.Random(1)
    durations = sorted(rng.lognormvariate(-2, 0.5) for _ in range(2000))
    names = {'say "hi"': 'say "hi"', "two\nlines\\": "two\nlines\\", b"\xff\xfe": "\ufffd" * 2}
    ranges = [make_series("range_duration_seconds", {0: 1}, range=name) for name in names]
    steps = make_series("step_duration_seconds", dict.fromkeys(durations, 1))
    writer.publish(Process(job='a "job"', rank="1"), [steps, *ranges])
    writer.publish(Process(job="typical"), make_synthetic_rank(0))
    documented_queries = re.findall(
        r"(?s)```promql\n(.*?)```", (ROOT / "docs/metrics.md").read_text()
    )

    with ExitStack() as servers:
        classic, native = (
            servers.enter_context(
                Prometheus(tmp_path / str(use_native), [exporter.address], use_native)
            )
            for use_native in (False, True)
        )
        for quantile in (0.1, 0.5, 0.99):
            expected = durations[int(quantile * len(durations))]
            query = f"histogram_quantile({quantile}, stepscope_step_duration_seconds%s{{rank='1'}})"
            assert native.wait_for_result(query % "")[0].value == pytest.approx(expected, rel=0.05)
            # The classic bounds are a factor of two apart.
            assert expected / 2 < classic.wait_for_result(query % "_bucket")[0].value < expected * 2
        total = native.query("histogram_sum(stepscope_step_duration_seconds{rank='1'})")[0]
        assert total.value == pytest.approx(sum(durations))
        assert total.labels["training_job"] == 'a "job"'
        for counts in (
            classic.query("stepscope_range_duration_seconds_count"),
            native.query("histogram_count(stepscope_range_duration_seconds)"),
        ):
            assert {s.labels["range"]: s.value for s in counts} == dict.fromkeys(names.values(), 1)
        assert all(
            server.wait_for_result(query)
            for server in (classic, native)
            for query in documented_queries
        )
