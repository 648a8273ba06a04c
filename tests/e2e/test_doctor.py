"""`stepscope doctor` reports the cause of each problem and how to fix it."""

import re
import subprocess

import pytest

from tests.support.programs import BUILD, Program, run_stepscope
from tests.support.segments import Process, make_series


def run_doctor(*flags):
    result = run_stepscope("doctor", *flags)
    text = " ".join(result.stdout.split())
    assert result.returncode == ("PROBLEM" in text)
    return text


def make_state_series(collector, reason=""):
    name = "unavailable" if reason else "active"
    return make_series("collector_state", 1, collector=collector, state=name, reason=reason)


def test_healthy_job_has_no_problem(writer, directory, exporter):
    for rank in "01":
        writer.publish(
            Process(rank=rank),
            [make_state_series("cupti"), make_state_series("collectives", "none_seen")],
        )
    for source in (["--dir", directory], ["--url", exporter.url]):
        text = run_doctor(*source)
        assert "ok cupti: active on every rank." in text
        assert "PROBLEM" not in text


@pytest.mark.parametrize(
    ("collector", "reason", "advice"),
    [
        ("cupti", "library_not_found", "LD_LIBRARY_PATH"),
        ("cupti", "other_tool", "Another profiler"),
        ("steps", "no_source", "stepscope_step()"),
    ],
)
def test_unavailable_collector_is_reported_with_its_rank(
    writer, directory, collector, reason, advice
):
    writer.publish(Process(rank="0"), [make_state_series(collector)])
    writer.publish(Process(rank="1"), [make_state_series(collector, reason)])
    text = run_doctor("--dir", directory)
    assert f"PROBLEM {collector}: unavailable on rank 1 ({reason})." in text
    assert advice in text


def test_stale_rank_and_skipped_files_are_reported(writer, directory, exporter):
    writer.publish(Process(rank="3"), updated_ns=1)
    (directory / "bad.segment").write_text("garbage")
    for source in (["--dir", directory], ["--url", exporter.url]):
        text = run_doctor(*source)
        assert "PROBLEM Rank 3 is alive, but has published nothing" in text
        assert "PROBLEM Segment files skipped: 1 (corrupt)" in text


def test_stub_driver_is_distinguished_from_real_driver(directory, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "fake"))
    assert "driver is installed" in run_stepscope("doctor", "--dir", directory).stdout
    monkeypatch.setenv("FAKE_STUB", "1")
    assert "only a stub" in run_stepscope("doctor", "--dir", directory).stdout


def test_empty_or_missing_directory_is_reported(directory):
    assert "PROBLEM No job is publishing" in run_doctor("--dir", directory)
    assert "typo can't be used: No such file" in run_doctor("--dir", directory / "typo")


@pytest.mark.parametrize(
    ("library", "expected_pattern"),
    [
        ("", r"PROBLEM Process \d+ started without CUDA_INJECTION64_PATH"),
        ("/opt/nsys/libToolsInjection64.so", "PROBLEM CUDA_INJECTION64_PATH names another tool"),
        ("/gone/libstepscope.so", "PROBLEM CUDA_INJECTION64_PATH names /gone/.*: No such file"),
        ("./libstepscope.so", "ok CUDA_INJECTION64_PATH names the library"),
    ],
)
def test_process_environment_is_checked(directory, library, expected_pattern):
    (directory / "libstepscope.so").touch()
    env_vars = {"CUDA_INJECTION64_PATH": library, "STEPSCOPE_DIR": str(directory)}
    with Program(
        ["/bin/sh", "-c", "echo up >&2; read _"],
        stdin=subprocess.PIPE,
        env=env_vars,
        cwd=directory,
    ) as job:
        job.wait_for_log("up")
        text = run_doctor("--pid", str(job.process.pid))
    assert re.search(expected_pattern, text)
    assert f"ok The directory {directory} " in text
