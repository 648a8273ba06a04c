"""`stepscope run`: the job receives each signal exactly once, and job control works."""

import contextlib
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.exporter import ANY_PORT, start_wrapped_job
from tests.support.programs import STEPSCOPE, TIMEOUT_SECONDS, Program, wait_until
from tests.support.segments import PUBLISH_FROM_STDIN, Process, make_publish_command

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
# `run` forwards signals in order, so a duplicate arrives before a later SENTINEL.
SENTINEL = signal.SIGRTMAX
# SIGCONT and the stop signals cancel each other, so the job control tests cover them.
SIGNALS = sorted(
    signal.valid_signals()
    - {SENTINEL, signal.SIGKILL, signal.SIGSTOP, signal.SIGCONT}
    - {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
)
PRINT_SIGNALS = f"""if True:
    import os, signal
    blocked = signal.valid_signals() - {{signal.SIGTSTP, signal.SIGCONT}}
    signal.pthread_sigmask(signal.SIG_BLOCK, blocked)
    print(os.getpid(), flush=True)
    while (info := signal.sigtimedwait(blocked, {TIMEOUT_SECONDS})):
        print(info.si_signo, flush=True)
        if info.si_signo == {int(SENTINEL)}:
            break"""


def read_number(program):
    return int(program.process.stdout.readline())


def read_stat_fields(pid):
    """Returns the fields of /proc/`pid`/stat from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def list_children(parent_pid):
    children = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(read_stat_fields(entry.name)[1]) == parent_pid:
                children.append(int(entry.name))
    return children


def signal_each_process(run_pid, number):
    for pid in [run_pid, *list_children(run_pid)]:
        os.kill(pid, number)


def assert_no_further_signal(job, run_pid):
    os.kill(run_pid, SENTINEL)
    assert read_number(job) == SENTINEL
    assert job.wait() == 0


def start_signal_printer(*launcher, **options):
    command = [*launcher, sys.executable, "-c", PRINT_SIGNALS]
    return start_wrapped_job(command, **PIPES, **{"process_group": 0, **options})


@contextlib.contextmanager
def open_terminal():
    """Yields the master descriptor, and Popen options that make it the controlling terminal."""
    master_fd, slave_fd = pty.openpty()
    name = os.ttyname(slave_fd)
    try:
        yield (
            master_fd,
            {"start_new_session": True, "preexec_fn": lambda: os.close(os.open(name, os.O_RDWR))},
        )
    finally:
        os.close(master_fd)
        os.close(slave_fd)


@pytest.mark.parametrize("send_signal", [os.kill, os.killpg, signal_each_process])
@pytest.mark.parametrize("launcher", [[], ["setsid"]], ids=["same_group", "own_group"])
def test_every_signal_is_delivered_once(send_signal, launcher):
    with start_signal_printer(*launcher) as job:
        run_pid = job.process.pid
        read_number(job)
        os.kill(run_pid, signal.SIGWINCH)  # by then, `run` has seen the job's process group
        assert read_number(job) == signal.SIGWINCH
        for number in SIGNALS:
            send_signal(run_pid, number)
        assert sorted(read_number(job) for _ in SIGNALS) == SIGNALS
        assert_no_further_signal(job, run_pid)


def test_each_sigterm_to_the_group_is_delivered_once():
    with start_signal_printer() as job:
        read_number(job)
        for _ in range(40):
            os.killpg(job.process.pid, signal.SIGTERM)
            assert read_number(job) == signal.SIGTERM
        assert_no_further_signal(job, job.process.pid)


def test_sigterm_to_run_and_then_its_group_is_delivered_once():
    with start_signal_printer() as job:
        read_number(job)
        os.kill(job.process.pid, signal.SIGTERM)  # as GNU timeout does
        os.killpg(job.process.pid, signal.SIGTERM)
        assert read_number(job) == signal.SIGTERM
        assert_no_further_signal(job, job.process.pid)


def test_ctrl_c_is_delivered_once():
    with (
        open_terminal() as (master_fd, options),
        start_signal_printer(**options, process_group=None) as job,
    ):
        read_number(job)
        job.process.send_signal(signal.SIGSTOP)  # so that the terminal's SIGINT arrives first
        os.waitpid(job.process.pid, os.WUNTRACED)
        os.write(master_fd, b"\x03")
        assert read_number(job) == signal.SIGINT
        job.process.send_signal(signal.SIGCONT)
        assert_no_further_signal(job, job.process.pid)


@pytest.mark.parametrize("send_signal", [os.kill, os.killpg])
def test_run_stops_and_continues_with_the_job(send_signal):
    with start_signal_printer() as job:
        job_pid = read_number(job)
        send_signal(job.process.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(job.process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert read_stat_fields(job_pid)[0] == "T"
        send_signal(job.process.pid, signal.SIGCONT)
        assert_no_further_signal(job, job.process.pid)


def test_ctrl_z_and_fg_work_in_a_shell():
    job = [STEPSCOPE, "run", ANY_PORT, "--", "sh", "-c", "echo; read line </dev/tty; echo $line"]
    script = 'exec 2>/dev/tty; set -m; "$@"; echo $?; fg >/dev/null'
    with (
        open_terminal() as (master_fd, options),
        Program(["bash", "-c", script, "bash", *job], **PIPES, **options) as shell,
    ):
        shell.process.stdout.readline()
        os.write(master_fd, b"\x1a")
        assert read_number(shell) == 128 + signal.SIGTSTP
        os.write(master_fd, b"42\n")
        assert read_number(shell) == 42
        assert shell.wait() == 0


def test_signal_monitor_does_not_match_the_name_of_run_or_outlive_it():
    with start_wrapped_job(["cat"], **PIPES) as job:
        children = list_children(job.process.pid)
        titles = [Path(f"/proc/{pid}/cmdline").read_text().strip("\0") for pid in children]
        monitor_pid = children[titles.index("signal-monitor cat")]
        job.process.kill()

        def has_monitor_exited():
            with contextlib.suppress(OSError):
                return read_stat_fields(monitor_pid)[0] == "Z"
            return True

        wait_until(has_monitor_exited)


def test_sigterm_to_the_group_does_not_cancel_the_final_scrape():
    with start_wrapped_job(PUBLISH_FROM_STDIN, **PIPES, process_group=0) as job:
        job.scrape()
        job.process.stdin.write(make_publish_command(Process()))
        job.process.stdin.flush()
        job.process.stdout.readline()
        os.killpg(job.process.pid, signal.SIGTERM)
        job.wait_for_log("waiting for one last scrape")
        assert job.scrape().get_value("process_up") == 0
        assert job.wait() == -signal.SIGTERM
