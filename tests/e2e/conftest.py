import gzip
import os
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.support.exporter import Exporter, start_exporter
from tests.support.programs import BUILD, FAKE_DIR, ROOT
from tests.support.segments import Writer
from tests.workloads.api_checks import make_package_command, write_settings
from tests.workloads.launcher import run_to_completion

PREAMBLE = """
import ctypes, os, sys, time
import stepscope
from tests.workloads.api import get_status, load_fake_hip, start_collector
lib = ctypes.CDLL("libstepscope.so")
"""


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    """Hides the developer's stepscope environment variables from the programs under test."""
    for name in os.environ.keys() - {"STEPSCOPE_BUILD_DIR"}:
        if name.startswith("STEPSCOPE_") or name.endswith("_INJECTION64_PATH"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def select_job_python(monkeypatch: pytest.MonkeyPatch) -> None:
    """In sanitizer runs, JOB_PYTHON names an interpreter that can load the sanitized library."""
    monkeypatch.setattr(sys, "executable", os.environ.get("JOB_PYTHON", sys.executable))


@pytest.fixture
def directory(tmp_path: Path) -> Path:
    """An empty directory for segments."""
    path = tmp_path / "segments"
    path.mkdir()
    return path


@pytest.fixture
def writer(directory: Path) -> Iterator[Writer]:
    with Writer(directory) as process:
        yield process


@pytest.fixture
def exporter(directory: Path) -> Iterator[Exporter]:
    """`stepscope serve` on `directory`, with default settings."""
    with start_exporter(directory) as process:
        yield process


@pytest.fixture
def make_replay_command(tmp_path: Path) -> Callable[[str, int], list[str | Path]]:
    """Builds a command that replays captured records on the fake GPU. 0 steps is unlimited."""

    def make_command(capture: str, steps: int) -> list[str | Path]:
        compressed = ROOT / f"tests/data/records/{capture}.txt.gz"
        path = tmp_path / capture
        path.write_bytes(gzip.decompress(compressed.read_bytes()))
        return [BUILD / "bin" / "replay", path, str(steps)]

    return make_command


@pytest.fixture
def run_script(tmp_path):
    """Runs a script and returns the final scrape. The script's assertions are part of the test."""

    def run(script, settings="", gpu=None, stderr=None, **env_vars):
        command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)]
        command = make_package_command(command, *([FAKE_DIR] if gpu else []), backend=gpu)
        flags = write_settings(tmp_path, settings)
        scrape, job = run_to_completion(tmp_path / "segments", command, *flags, **env_vars)
        assert "Traceback" not in job.stderr
        assert stderr is None or job.stderr.count(stderr) == 1
        return scrape

    return run
