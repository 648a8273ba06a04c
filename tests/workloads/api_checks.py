"""Commands for the jobs of api.py, and assertions that hold on any GPU under any host load."""

import os

from tests.support.programs import BUILD, ROOT

KERNEL_SECONDS = 0.04
NO_CUPTI = "collectors: {cupti: false}"
RUN_COUNT = 5


def make_package_command(command, *library_directories, backend="cuda"):
    """Wraps `command` so that it can import stepscope. As on an AMD GPU, "hip" has no injection."""
    directories = [
        *library_directories,
        BUILD / "lib",
        *filter(None, [os.environ.get("LD_LIBRARY_PATH")]),
    ]
    unset = (
        ["-u", "CUDA_INJECTION64_PATH", "-u", "NVTX_INJECTION64_PATH"] if backend == "hip" else []
    )
    packages = [ROOT / "collectors/python", *filter(None, [os.environ.get("PYTHONPATH")])]
    return [
        "env",
        *unset,
        f"PYTHONPATH={':'.join(map(str, packages))}",
        f"LD_LIBRARY_PATH={':'.join(map(str, directories))}",
        *command,
    ]


def write_settings(tmp_path, text):
    """Replaces the file atomically, since a running job may read it. Returns the flags for it."""
    path = tmp_path / "settings.yaml"
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)
    return "--config.file", path


def check_known_work(scrape, results, backend):
    """Requires a job that ran with CUPTI disabled."""
    (cupti,) = scrape.select("collector_state", collector="cupti")
    assert (cupti.labels["reason"] == "amd_gpu") == (backend == "hip")
    assert scrape.get_value("collector_state", collector="op_events", state="active") == 1

    for before, start, stop, after in results["wall_times"]:
        assert before + 0.99 * KERNEL_SECONDS < start <= stop <= after
        assert before + 1.99 * KERNEL_SECONDS < stop
    counts = scrape.sum_by("timer", "timer_duration_seconds_count")
    assert counts == {"event": RUN_COUNT, "stream": RUN_COUNT, "earlier": 1}
    for timer in ("event", "stream"):
        published = scrape.get_value("timer_duration_seconds_sum", timer=timer)
        assert abs(published - sum(results[timer])) < 1e-6

    assert results["capture_statuses"] == ["OK", *["CAPTURED"] * 4]
    assert results["captured_node_count"] == 3

    assert scrape.get_value("steps_total") == RUN_COUNT
    assert scrape.get_value("phase_duration_seconds_count", phase="forward") == RUN_COUNT - 1
    assert scrape.sum_by("op", "op_stream_duration_seconds_count") == {
        "Block": RUN_COUNT,
        "Conv2D": RUN_COUNT,
    }
    assert scrape.sum_by("UUID", "op_stream_duration_seconds_count").keys() == {
        scrape.select("process_info")[0].labels["UUID"]
    }
    assert not scrape.select("kernel_duration_seconds_count")


def check_compiled(scrape, results):
    assert not [text for text in results["warnings"] if "Dynamo" in text or "stepscope" in text]
    assert scrape.get_value("steps_total") == RUN_COUNT
    assert scrape.get_value("tokens_total") == 4 * RUN_COUNT
    assert scrape.get_value("timer_duration_seconds_count", timer="compiled") == RUN_COUNT
    assert scrape.get_value("range_duration_seconds_count", range="around") == RUN_COUNT
    # An unbalanced pop would have ended these ranges early.
    seconds = scrape.sum_by("range", "range_duration_seconds_sum")
    assert seconds["outermost"] >= seconds["around"]
    assert seconds["around"] >= scrape.get_value("timer_duration_seconds_sum", timer="compiled")
