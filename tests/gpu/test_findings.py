"""A job with one injected fault has the expected first finding, and a healthy job has none."""

import json
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.exporter import start_wrapped_job
from tests.support.programs import ROOT, run_stepscope
from tests.workloads.launcher import make_module_command, make_two_rank_command

pytestmark = pytest.mark.timing

SINGLE_RANK_JOBS = ("pageable_copies", "healthy", "slower_op", "slow_loader", "tiny_kernels")
COMMANDS = {
    **{name: make_module_command("faults", name) for name in SINGLE_RANK_JOBS},
    "slow_rank": make_two_rank_command("faults", "slow_rank"),
}


@pytest.fixture(scope="module")
def report_directory(tmp_path_factory):
    """Runs every job and saves its report. A failed job fails only the tests of its report."""
    directory = tmp_path_factory.mktemp("reports")
    with ExitStack() as stack:
        jobs = {}
        for name, command in COMMANDS.items():
            flags = ("--job", name, "--report.file", directory / name)
            jobs[name] = stack.enter_context(
                start_wrapped_job(command, *flags, stdin=subprocess.PIPE, cwd=ROOT)
            )
            stack.callback(jobs[name].process.terminate)
        for name, job in jobs.items():
            job.process.stdin.close()
            status = job.wait()
            print(f"\n{name} exited with status {status}:\n{job.log}")
            if status != 0:
                (directory / name).unlink(missing_ok=True)
    return directory


def get_job_report(*arguments):
    result = run_stepscope("report", "--format=json", *arguments)
    assert result.returncode == 0, result.stderr
    (job,) = json.loads(result.stdout)["jobs"]
    return job


def test_healthy_job_has_no_finding(report_directory):
    job = get_job_report(report_directory / "healthy")
    assert job["findings"] == []
    (rank,) = job["ranks"]
    assert rank["steps"] == 200
    assert rank["observed_seconds"] > max(1, rank["unobserved_seconds"])  # enough for findings


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("slow_loader", "starved_by_input"),
        ("tiny_kernels", "launch_bound"),
        ("pageable_copies", "pageable_copies"),
    ],
)
def test_injected_fault_is_first_finding(report_directory, fault, finding):
    assert get_job_report(report_directory / fault)["findings"][0]["id"] == finding


def test_straggler_rank_is_identified(report_directory):
    first = get_job_report(report_directory / "slow_rank")["findings"][0]
    assert (first["id"], first["summary"]) == ("straggler", "Rank 1 is delaying the other ranks.")


def test_slower_op_is_identified(report_directory):
    first = get_job_report(
        "--baseline", report_directory / "healthy", report_directory / "slower_op"
    )["findings"][0]
    print(first)
    assert first["id"] == "slower_op"
    assert first["summary"].startswith("aten::tanh_ ")
