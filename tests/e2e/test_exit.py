"""A process's step count and liveness, however it ends and whatever it does to its files."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.support.exporter import scrape_directory
from tests.support.programs import LIBRARY, Program

PREAMBLE = f"""
import ctypes, glob, multiprocessing, os, shutil, signal, sys, time
library = ctypes.CDLL({str(LIBRARY)!r})
directory = os.environ["STEPSCOPE_DIR"]
def train(step_count):
    library.stepscope_start()
    library.stepscope_step()
    library.stepscope_flush()
    for _ in range(step_count - 1):
        library.stepscope_step()
"""


def start_script(directory, script):
    return Program(
        [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)],
        env=os.environ | {"STEPSCOPE_DIR": str(directory)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


@pytest.mark.parametrize(
    "script",
    [
        "train(170); os.kill(os.getpid(), signal.SIGTERM)",
        "train(170); os.kill(os.getpid(), signal.SIGKILL)",
        "train(170); os.execvp('true', ['true'])",
        "multiprocessing.get_context('fork').Process(target=train, args=[170]).start()",
    ],
    ids=["sigterm", "sigkill", "exec", "multiprocessing"],
)
def test_step_count_survives_an_exit_without_handlers(directory, script):
    with start_script(directory, script) as job:
        job.wait()
    assert scrape_directory(directory).get_value("steps_total") == 170


def test_truncated_segment_does_not_harm_the_job(directory):
    script = """
        def truncate_segment():
            os.truncate(*glob.glob(directory + "/*.segment"), 0)
        train(100)
        truncate_segment()
        for _ in range(50):
            library.stepscope_step()
        train(20)
        if input() == "truncate":
            truncate_segment()
        os._exit(7)"""
    for action in (b"keep\n", b"truncate\n"):
        with start_script(directory, script) as job:
            job.process.communicate(action)
            assert job.wait() == 7
        if action == b"keep\n":
            assert scrape_directory(directory).get_value("steps_total") == 170
            next(directory.glob("*.segment")).unlink()


def test_job_that_copies_its_segment_stays_up(directory, tmp_path):
    script = f"train(1); shutil.copytree(directory, {str(tmp_path / 'copy')!r})"
    with start_script(directory, script + "; print(flush=True); input()") as job:
        job.process.stdout.readline()
        assert scrape_directory(directory).get_value("process_up") == 1


def test_forked_child_does_not_keep_its_exited_parent_up(directory):
    script = """
        train(1)
        if os.fork() == 0:
            print(flush=True)
            sys.stdin.read()
        os._exit(0)"""
    with start_script(directory, script) as job:
        job.process.stdout.readline()
        job.wait()
        assert scrape_directory(directory).get_value("process_up") == 0
