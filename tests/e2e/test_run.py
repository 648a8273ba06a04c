"""`stepscope run`: the wrapper must be transparent to the job."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.exporter import ANY_PORT, start_wrapped_job
from tests.support.programs import STEPSCOPE, run_stepscope, wait_until
from tests.support.segments import PUBLISH_FROM_STDIN, Process, make_publish_command, make_series

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def run_shell(script, *arguments, **options):
    return run_stepscope("run", ANY_PORT, "--", "sh", "-c", script, "sh", *arguments, **options)


def publish_steps(job, name, steps):
    job.process.stdin.write(
        make_publish_command(Process(name), [make_series("steps_total", steps)])
    )
    job.process.stdin.flush()
    assert job.process.stdout.readline() == b"ok\n"


@pytest.fixture
def installed_program(tmp_path):
    """A copy of the program, with a placeholder file as its library."""
    for directory in ("bin", "lib"):
        (tmp_path / directory).mkdir()
    (tmp_path / "lib/libstepscope.so").write_text("the library")
    return Path(shutil.copy(STEPSCOPE, tmp_path / "bin"))


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 0", 0), ("exit 3", 3), ("kill -KILL $$", -9), ("exec no-such-program", 127)],
)
def test_exit_status_is_propagated(script, status):
    assert run_shell(script).returncode == status


def test_missing_command_is_reported():
    result = run_stepscope("run", ANY_PORT, "--", "no-such-program")
    assert result.returncode == 127
    assert "cannot run no-such-program" in result.stderr


def test_command_without_separator_prints_usage():
    result = run_stepscope("run", "python", "train.py")
    assert result.returncode == 2
    assert "-- COMMAND" in result.stderr


def test_arguments_stdin_and_stdout_are_passed_through():
    arguments = ["--dir", "a b", "", "[1,2]", "'quoted'", "--"]
    result = run_shell('printf "%s\\n" "$@"; cat', *arguments, input="input")
    assert result.stdout.split("\n") == [*arguments, "input"]


def test_job_inherits_no_descriptors_or_signal_state_from_wrapper():
    for command in (["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]):
        expected = subprocess.check_output(command, text=True)
        assert run_stepscope("run", ANY_PORT, "--", *command).stdout == expected


def test_run_leaves_the_process_limit_to_the_job():
    with start_wrapped_job(["cat"], **PIPES) as job:
        assert len(os.listdir(f"/proc/{job.process.pid}/task")) <= 6


@pytest.mark.parametrize("shared_env_var", [False, True])
def test_concurrent_runs_are_isolated(directory, monkeypatch, shared_env_var):
    if shared_env_var:
        monkeypatch.setenv("STEPSCOPE_DIR", str(directory))
    flag = "--final-scrape-wait=0"
    with (
        start_wrapped_job(PUBLISH_FROM_STDIN, flag, **PIPES) as first,
        start_wrapped_job(PUBLISH_FROM_STDIN, flag, **PIPES) as second,
    ):
        publish_steps(first, "first", 1)
        publish_steps(second, "second", 2)
        assert first.scrape().sum_by("training_job", "steps_total") == {"first": 1}
        assert second.scrape().sum_by("training_job", "steps_total") == {"second": 2}
        for job in (first, second):
            job.process.stdin.close()
            assert job.wait() == 0


def test_run_directory_is_private_and_removed_on_exit():
    mode, directory = run_shell('stat -c "%a %n" "$STEPSCOPE_DIR"').stdout.split()
    assert mode == "700"
    assert not Path(directory).exists()


def test_directory_of_killed_run_is_removed_after_job_exits(tmp_path):
    def get_discovered_and_exists():
        discovered = run_stepscope("report", "--job", tmp_path).returncode == 0
        os.utime(directory, (0, 0))
        run_shell("true")
        return discovered, directory.exists()

    with start_wrapped_job(
        ["sh", "-c", 'echo "$STEPSCOPE_DIR"; exec "$@"', "sh", *PUBLISH_FROM_STDIN], **PIPES
    ) as job:
        directory = Path(job.process.stdout.readline().decode().strip())
        assert get_discovered_and_exists() == (False, True)
        publish_steps(job, str(tmp_path), 1)
        job.process.kill()
        job.wait()
        assert get_discovered_and_exists() == (True, True)
        job.process.stdin.close()
        wait_until(lambda: run_stepscope("report", "--job", tmp_path).returncode)
        run_shell("true")
        assert not directory.exists()


def test_job_runs_when_port_is_in_use(exporter):
    result = run_stepscope("run", "--web.listen-address", exporter.address, "--", "echo", "trained")
    assert (result.returncode, result.stdout) == (0, "trained\n")
    assert "Address already in use" in result.stderr


def test_job_runs_when_directory_cannot_be_created():
    result = run_stepscope("run", ANY_PORT, "--dir=/dev/null/segments", "--", "echo", "trained")
    assert (result.returncode, result.stdout) == (0, "trained\n")
    assert "cannot write to /dev/null/segments" in result.stderr


def test_run_waits_for_final_scrape():
    with start_wrapped_job(PUBLISH_FROM_STDIN, "--final-scrape-wait=1h", **PIPES) as job:
        job.scrape()
        publish_steps(job, "train", 42)
        job.process.stdin.close()
        job.wait_for_log("waiting for one last scrape")
        last = job.scrape()
        assert (last.get_value("steps_total"), last.get_value("process_up")) == (42, 0)
        assert job.wait() == 0


def test_library_is_injected_unless_another_tool_is_set(installed_program):
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    command = [installed_program, "run", ANY_PORT, "--", sys.executable, "-c", script]
    other_tool = {**os.environ, "NVTX_INJECTION64_PATH": "/opt/nsys.so"}
    job_environment = json.loads(subprocess.check_output(command, env=other_tool))
    assert job_environment["CUDA_INJECTION64_PATH"] == str(
        installed_program.parents[1] / "lib/libstepscope.so"
    )
    assert job_environment["NVTX_INJECTION64_PATH"] == "/opt/nsys.so"


def test_install_library_replaces_file_atomically(installed_program, tmp_path):
    target = tmp_path / "volume/libstepscope.so"
    command = [installed_program, "install-library", target.parent]
    subprocess.run(command, check=True, umask=0o077)
    with target.open() as loaded:
        (tmp_path / "lib/libstepscope.so").write_text("a newer one")
        subprocess.run(command, check=True, umask=0o077)
        assert (loaded.read(), target.read_text()) == ("the library", "a newer one")
    assert target.stat().st_mode & 0o777 == 0o755
    assert list(target.parent.iterdir()) == [target]


def test_install_library_reports_unwritable_path(installed_program):
    command = [installed_program, "install-library", "/dev/null/volume"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "cannot write /dev/null/volume/libstepscope.so" in result.stderr
