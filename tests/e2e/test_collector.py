"""The real library on the fake GPU, which replays records captured on a real GPU."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from tests.support.exporter import ANY_PORT, Exporter, scrape_directory
from tests.support.programs import BUILD, LIBRARY, ROOT, wait_until
from tests.workloads.api_checks import write_settings
from tests.workloads.known_work import check_known_work
from tests.workloads.launcher import run_to_completion, start_job, wait_for_scrape


def get_collector_state(scrape, collector):
    (sample,) = scrape.select("collector_state", collector=collector)
    return sample.labels["state"], sample.labels.get("reason")


def run_python(directory, script, **env_vars):
    """Runs `script` without an exporter, as in a pod whose sidecar has not started."""
    preamble = f"import ctypes, os, sys, time\nlib = ctypes.CDLL({str(LIBRARY)!r})\n"
    return subprocess.run(
        [sys.executable, "-c", preamble + textwrap.dedent(script)],
        env=os.environ | {"STEPSCOPE_DIR": str(directory)} | env_vars,
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_library_exports_only_entry_points_and_needs_only_libc():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
    assert all(name.startswith(("stepscope_", "InitializeInjection")) for name in symbols.split())
    dynamic = subprocess.check_output(["readelf", "-d", LIBRARY], text=True)
    needed = {line.split("[")[1].split(".")[0] for line in dynamic.split("\n") if "NEEDED" in line}
    assert {name for name in needed if not name.startswith("ld-linux")} <= {"libc", "libm"}
    assert "NODELETE" in dynamic


def test_known_work_metrics_are_exact(directory, make_replay_command):
    scrape, job = run_to_completion(directory, make_replay_command("known_work", 20))
    check_known_work(scrape, repeat_count=20)
    assert scrape.get_value("kernel_duration_seconds_count", op="Fill") == 2000
    assert scrape.get_value("steps_total") == 20
    assert scrape.get_value("step_duration_seconds_count") == 19
    assert scrape.get_value("process_info", UUID="GPU-00010203-0405-0607-0809-0a0b0c0d0e0f") == 1
    start, end = (scrape.get_value(f"step_{edge}_timestamp_seconds") for edge in ("start", "end"))
    assert start + 0.01 < end < scrape.get_value("last_update_timestamp_seconds")
    assert job.stdout == ""


def test_sampled_estimates_match_full_trace(tmp_path, make_replay_command):
    fully_traced, _ = run_to_completion(tmp_path / "fully_traced", make_replay_command("large", 2))
    sampled, _ = run_to_completion(tmp_path / "sampled", make_replay_command("large", 150))
    assert sampled.get_value("traced_seconds_total") < 0.75 * sampled.get_value(
        "step_duration_seconds_sum"
    )
    # On an overloaded machine op records can be dropped, which changes their kernels' op label.
    label = "UUID" if sampled.select("dropped_records_total", reason="host_queue_full") else "op"
    for metric in ("kernel_duration_seconds_sum", "kernel_duration_seconds_count"):
        expected = {key: value * 75 for key, value in fully_traced.sum_by(label, metric).items()}
        top = {key: expected[key] for key in sorted(expected, key=expected.get)[-10:]}
        estimates = sampled.sum_by(label, metric)
        assert {key: estimates[key] for key in top} == pytest.approx(top, rel=0.05)
    by_category = fully_traced.sum_by("category", "kernel_time_seconds_total")
    assert by_category.keys() >= {
        "matmul",
        "attention",
        "normalization",
        "elementwise",
        "optimizer",
    }
    assert by_category.get("other", 0) < 0.03 * sum(by_category.values())


def test_job_without_steps_is_extrapolated_until_exit(tmp_path):
    commands = "start_cuda" + " infer" * 200
    command = ["sh", "-c", 'echo "$1" | "$0"', BUILD / "bin" / "profiled_job", commands]
    scrape, _ = run_to_completion(tmp_path, command)
    assert scrape.get_value("traced_seconds_total") < 0.9 * scrape.get_total(
        "gpu_time_seconds_total"
    )
    assert scrape.get_total("kernel_duration_seconds_count") == pytest.approx(200_000, rel=0.002)


def test_detail_and_series_limit_preserve_totals(tmp_path, make_replay_command):
    scrapes = [
        run_to_completion(
            tmp_path / str(index), make_replay_command("large", 2), *write_settings(tmp_path, text)
        )[0]
        for index, text in enumerate(["detail: category", "detail: kernel", "max_op_series: 5"])
    ]
    coarse, fine, capped = (scrape.select("kernel_duration_seconds_sum") for scrape in scrapes)
    assert not any("op" in sample.labels for sample in coarse)
    assert all({"kernel", "grid"} <= s.labels.keys() for s in fine if s.labels["op"] != "other")
    assert 0 < sum(sample.labels["op"] != "other" for sample in capped) <= 5
    for samples in (coarse, fine, capped):
        total = scrapes[0].get_total("kernel_time_seconds_total")
        assert sum(sample.value for sample in samples) == pytest.approx(total)


def test_collection_level_can_change_at_runtime(tmp_path, make_replay_command):
    def wait_for_cupti_state(state):
        wait_until(
            lambda: exporter.scrape().select("collector_state", collector="cupti", state=state)
        )

    with start_job(
        make_replay_command("large", 0), *write_settings(tmp_path, "collection: host")
    ) as exporter:
        wait_for_cupti_state("off")
        wait_until(lambda: exporter.scrape().select("range_duration_seconds_count"))
        assert not exporter.scrape().select("kernel_time_seconds_total")
        write_settings(tmp_path, "collection: all")
        wait_until(lambda: exporter.scrape().select("kernel_time_seconds_total"))
        write_settings(tmp_path, "collection: off")
        wait_for_cupti_state("off")
        assert not wait_for_scrape(exporter).select("steps_total")


@pytest.mark.parametrize(
    ("env_var", "value", "reason"),
    [
        ("FAKE_FAIL", "cuptiActivityEnable", "call_failed"),
        ("FAKE_FAIL", "cuptiSubscribe", "call_failed"),
        ("FAKE_FAIL", "cuptiGetCallbackName", "call_failed"),
        ("FAKE_FAIL", "cuptiEnableCallback", "call_failed"),
        ("FAKE_FAIL", "cuptiActivityRegisterCallbacks", "call_failed"),
        ("FAKE_FAIL", "cuptiActivityRegisterTimestampCallback", "call_failed"),
        ("FAKE_FAIL", "cuptiActivityFlushAll", "call_failed"),
        ("FAKE_FAIL", "cuptiGetVersion", "unsupported_version"),
        ("FAKE_CUPTI_VERSION", "17", "unsupported_version"),
        ("FAKE_CUPTI_VERSION", "130000", "unsupported_version"),
    ],
)
def test_cupti_failure_is_logged_once_and_steps_are_counted(
    directory, make_replay_command, env_var, value, reason
):
    scrape, job = run_to_completion(
        directory, make_replay_command("known_work", 5), **{env_var: value}
    )
    assert get_collector_state(scrape, "cupti") == ("unavailable", reason)
    assert scrape.get_value("steps_total") == 5
    assert scrape.get_value("step_duration_seconds_count") == 4
    assert job.stderr.count("CUPTI is unavailable") == 1


def test_cupti_newer_than_driver_is_used(directory, make_replay_command):
    scrape, job = run_to_completion(
        directory, make_replay_command("known_work", 5), FAKE_OLD_DRIVER="1"
    )
    assert "CUPTI is unavailable" not in job.stderr
    assert scrape.get_total("kernel_time_seconds_total") > 0


def test_process_without_gpu_work_has_no_series(directory, make_replay_command):
    script = f"import ctypes; ctypes.CDLL({str(BUILD / 'fake/libcupti.so.13')!r}).cuInit(0)"
    scrape, _ = run_to_completion(directory, [sys.executable, "-c", script])
    assert not scrape.select("process_up")


def test_cupti_is_not_initialized_with_stub_driver(directory):
    script = "lib.stepscope_start(); lib.stepscope_step()"
    job = run_python(directory, script, LD_LIBRARY_PATH=str(BUILD / "fake"), FAKE_STUB="1")
    assert job.returncode == 0
    assert scrape_directory(directory).get_value("steps_total") == 1


def test_invalid_c_api_calls_are_safe(directory):
    job = run_python(
        directory,
        """
        def call_every_function():
            lib.stepscope_range_pop()
            for name in (None, b"", b"x" * 10_000_000, b'bad \\xff "quoted"\\n'):
                lib.stepscope_range_push(name)
            for _ in range(6):
                lib.stepscope_range_pop()
            lib.stepscope_step()
            lib.stepscope_flush()
        call_every_function()
        assert lib.stepscope_start() == lib.stepscope_start() == 0
        call_every_function()
        os._exit(0)
        """,
    )
    assert (job.returncode, job.stdout, job.stderr) == (0, "", "")
    scrape = scrape_directory(directory)
    assert scrape.get_value("steps_total") == 1
    assert scrape.sum_by("range", "range_duration_seconds_count") == {
        "x" * 200: 1,
        'bad \ufffd "quoted"\n': 1,
    }


def test_forked_children_exit_cleanly_and_publish_nothing(directory):
    job = run_python(
        directory,
        """
        import threading, warnings
        warnings.simplefilter("ignore")
        lib.stepscope_start()
        def flush_indefinitely():
            while True:
                lib.stepscope_flush()
        threading.Thread(target=flush_indefinitely, daemon=True).start()
        exits = [lambda: sys.exit(3), lambda: os._exit(3), lambda: ctypes.CDLL(None).exit(3)]
        for index in range(24):
            lib.stepscope_step()
            if os.fork() == 0:
                lib.stepscope_step()
                lib.stepscope_range_push(b"child")
                lib.stepscope_range_pop()
                lib.stepscope_flush()
                exits[index % 3]()
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
        """,
    )
    assert (job.returncode, job.stderr) == (0, "")
    scrape = scrape_directory(directory)
    assert scrape.get_value("steps_total") == 24
    assert not scrape.select("range_duration_seconds_count")


def test_unwritable_directory_is_logged_once(tmp_path):
    (tmp_path / "file").touch()
    script = "lib.stepscope_start(); lib.stepscope_flush(); lib.stepscope_flush()"
    job = run_python(tmp_path / "file" / "directory", script)
    assert job.returncode == 0
    assert job.stderr.count("\n") == 1
    assert "cannot write to" in job.stderr


def test_rank_set_after_start_is_used(directory):
    run_python(directory, "lib.stepscope_start(); os.environ['RANK'] = '7'; lib.stepscope_step()")
    assert scrape_directory(directory).get_value("steps_total", rank="7") == 1


def test_nvtx_ranges_xla_modules_and_nccl_calls_are_recorded(directory):
    scrape, _ = run_to_completion(directory, [BUILD / "bin" / "nvtx_client"])
    assert scrape.sum_by("range", "range_duration_seconds_count") == {
        "step N": 10,
        "wide é": 1,
        "across threads": 1,
        "registered": 1,
        "outer": 1,
        "jit_train_step": 6,
        "jit_eval_step": 2,
    }
    assert scrape.get_value("steps_total") == 6
    assert scrape.get_value("process_info", step_source="xla_module") == 1
    assert scrape.sum_by("op", "op_host_duration_seconds_count") == {"fusion.N": 8}
    reductions = {"collective": "all_reduce", "group": "0000000000000abc"}
    assert (
        scrape.get_value("collectives_total", **reductions)
        == scrape.get_total("collectives_total")
        == 3
    )
    assert scrape.get_value("collective_bytes_total", **reductions) == 3 * 4096


def test_demo_prints_results_and_serves_until_interrupted():
    popen_options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with Exporter([ROOT / "examples/demo/run", ANY_PORT], **popen_options) as demo:
        try:
            lines = []
            while not lines or "Ctrl-C" not in lines[-1]:
                lines.append(next(demo.process.stdout))
            assert demo.url in lines[-1]
            assert "replay" in lines[0] or "your GPU" in lines[0]
            assert demo.scrape().get_value("steps_total", training_job="demo") >= 30
        finally:
            os.killpg(demo.process.pid, signal.SIGKILL)


def test_incompatible_pytorch_abi_disables_only_torch_hooks(directory):
    torch = str(BUILD / "fake/torch/libtorch_cpu.so")
    script = f"ctypes.CDLL({torch!r}); lib.stepscope_start(); lib.stepscope_step()"
    assert run_python(directory, script).returncode == 0
    scrape = scrape_directory(directory)
    assert get_collector_state(scrape, "torch") == ("unavailable", "unsupported_version")
    assert scrape.get_value("steps_total") == 1


def test_cupti_is_not_used_when_another_tool_is_injected(directory):
    cupti = str(BUILD / "fake/libcupti.so.13")
    script = f"ctypes.CDLL({cupti!r}); lib.stepscope_start(); lib.stepscope_step()"
    run_python(directory, script, CUDA_INJECTION64_PATH="/opt/profiler/libinjection.so")
    assert get_collector_state(scrape_directory(directory), "cupti") == (
        "unavailable",
        "other_tool",
    )
