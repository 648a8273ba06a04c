"""Runs jobs under the real `stepscope run`."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time

from tests.support.exporter import ANY_PORT, scrape_directory, start_wrapped_job
from tests.support.programs import ROOT, STEPSCOPE, wait_until


def make_module_command(name, *arguments):
    return [sys.executable, "-m", f"tests.workloads.{name}", *map(str, arguments)]


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def make_two_rank_command(name, *arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    flags = ["--master-addr=127.0.0.1", f"--master-port={find_free_port()}", "--rdzv-id=two-ranks"]
    return [*launcher, *flags, *make_module_command(name, *arguments)[1:]]


def run_to_completion(directory, command, *flags, timeout=300, **env_vars):
    """Returns the final scrape and the completed process."""
    completed = subprocess.run(
        [STEPSCOPE, "run", ANY_PORT, "--dir", directory, *flags, "--", *command],
        cwd=ROOT,
        env=os.environ | env_vars,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert completed.returncode == 0, completed.stderr
    return scrape_directory(directory), completed


@contextlib.contextmanager
def start_job(command, *flags, **popen_options):
    """Sends SIGTERM on exit, because a SIGKILL of `stepscope run` would leave the job running."""
    with start_wrapped_job(
        command, "--final-scrape-wait=0s", *flags, cwd=ROOT, **popen_options
    ) as exporter:
        try:
            yield exporter
        finally:
            exporter.process.terminate()
            exporter.wait()


def send_request(process, *command):
    """Sends `command` to a process that runs interactive.py, and returns its response."""
    process.stdin.write(json.dumps(command).encode() + b"\n")
    process.stdin.flush()
    response = process.stdout.readline()
    if not response:
        raise RuntimeError(f"{process.args} exited without responding to {command}")
    return json.loads(response)


def start_interactive_job(workload, *flags, **popen_options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return start_job(make_module_command("interactive", workload), *flags, **pipes, **popen_options)


def wait_for_scrape(exporter, delay_seconds=0.25):
    """Returns a scrape whose snapshots were all published at least `delay_seconds` from now."""
    min_timestamp = time.time() + delay_seconds

    def scrape_if_fresh():
        scrape = exporter.scrape()
        update_timestamps = [
            sample.value for sample in scrape.select("last_update_timestamp_seconds")
        ]
        return scrape if update_timestamps and min(update_timestamps) > min_timestamp else None

    return wait_until(scrape_if_fresh)
