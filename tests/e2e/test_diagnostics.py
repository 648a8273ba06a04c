"""The library's debug log, its warning about a failed CUPTI call, and its error counter."""

import re

import pytest

from tests.support.programs import FAKE_DIR
from tests.workloads.launcher import run_to_completion


def get_debug_messages(stderr):
    return re.findall(r"^stepscope: debug: pid \d+ tid \d+: (.*)$", stderr, re.MULTILINE)


def test_healthy_job_has_no_debug_log_or_internal_errors(directory, make_replay_command):
    scrape, job = run_to_completion(directory, make_replay_command("known_work", 5))
    assert scrape.get_value("steps_total") == 5
    assert not get_debug_messages(job.stderr)
    assert not scrape.select("internal_errors_total")


def test_debug_log_describes_job_without_logging_each_launch(directory, make_replay_command):
    command = make_replay_command("known_work", 20)
    scrape, job = run_to_completion(directory, command, STEPSCOPE_LOG_LEVEL="debug", RANK="3")
    messages = get_debug_messages(job.stderr)
    for expected in [
        f"with directory {directory}",
        "identity: job=replay rank=3",
        "settings: overhead_budget=0.001",
        "found CUPTI API version",
        "collector=cupti state=active",
        "collector=torch state=unavailable reason=not_loaded",
        "step_source=explicit",
        "GPU 0 is in use: uuid=GPU-00010203",
        f"series to {directory}: Success",
        "the process is exiting",
    ]:
        assert expected in "\n".join(messages)
    assert scrape.get_total("kernel_duration_seconds_count") >= 2000
    assert len(messages) < 100


@pytest.mark.parametrize(
    "function",
    [
        "cuptiActivityEnable",
        "cuptiActivityFlushAll",
        "cuptiActivityRegisterCallbacks",
        "cuptiActivityRegisterTimestampCallback",
        "cuptiEnableCallback",
        "cuptiGetCallbackName",
        "cuptiSubscribe",
    ],
)
def test_failed_cupti_call_is_named_and_counted(directory, make_replay_command, function):
    command = make_replay_command("known_work", 5)
    scrape, job = run_to_completion(
        directory, command, FAKE_FAIL=function, STEPSCOPE_LOG_LEVEL="debug"
    )
    error = f"{function} returned error 999"
    assert job.stderr.count(f"CUPTI is unavailable (call_failed: {error})") == 1
    assert error in get_debug_messages(job.stderr)
    error_counts = scrape.sum_by("component", "internal_errors_total")
    assert error_counts.keys() == {"cupti"}
    assert error_counts["cupti"] >= 1


def test_unsupported_cupti_version_is_named(directory, make_replay_command):
    command = make_replay_command("known_work", 5)
    _, job = run_to_completion(directory, command, FAKE_CUPTI_VERSION="130000")
    assert re.search(r"unsupported_version: \S+libcupti\S+ provides API version 130000", job.stderr)


def test_forked_child_does_not_inherit_error_counts(run_script):
    scrape = run_script(
        f"""
        import warnings
        warnings.simplefilter("ignore")
        ctypes.CDLL({str(FAKE_DIR / "libcupti.so.13")!r})
        os.environ["RANK"] = "0"
        lib.stepscope_start()
        if os.fork() == 0:
            os.environ["RANK"] = "1"
            lib.stepscope_start()
            lib.stepscope_flush()
            os._exit(0)
        assert os.wait()[1] == 0
        """,
        FAKE_FAIL="cuptiSubscribe",
    )
    assert scrape.sum_by("rank", "process_info").keys() == {"0", "1"}
    assert scrape.sum_by("rank", "internal_errors_total") == {"0": 1}
