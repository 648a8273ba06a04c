"""Paths of the build outputs, and helpers that run programs and poll for conditions."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STEPSCOPE_BUILD_DIR", ROOT / "build"))
STEPSCOPE = BUILD / "bin" / "stepscope"
FAKE_DIR = BUILD / "fake"
LIBRARY = BUILD / "lib" / "libstepscope.so"

# Only a failing test waits this long.
TIMEOUT_SECONDS = 60.0

T = TypeVar("T")
P = TypeVar("P", bound="Program")


def wait_until(predicate: Callable[[], T | None], timeout: float = TIMEOUT_SECONDS) -> T:
    """Polls `predicate` and returns its first truthy result. `timeout` is in seconds."""
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{predicate} was still false after {timeout} s")
        time.sleep(0.02)
    return result


def run_stepscope(*arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs `stepscope` to completion and captures its output."""
    command = [STEPSCOPE, *arguments]
    options = {"timeout": TIMEOUT_SECONDS, **options}
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def can_unshare(*flags: str) -> bool:
    command = ["unshare", *flags, "true"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


class Program:
    """A background process whose stderr is captured in `log`. Exiting the `with` block kills it."""

    def __init__(self, command: Sequence[str | Path], **popen_options: Any) -> None:
        self._stderr = tempfile.TemporaryFile("ab+")  # noqa: SIM115
        self.process = subprocess.Popen(command, stderr=self._stderr, **popen_options)

    def __enter__(self: P) -> P:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.__exit__(None, None, None)
        self._stderr.close()

    @property
    def log(self) -> str:
        descriptor = self._stderr.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        wait_until(lambda: self.process.poll() is not None or re.search(pattern, self.log))
        match = re.search(pattern, self.log)
        if not match:
            raise RuntimeError(
                f"{self.process.args!r} exited without logging {pattern!r}:\n{self.log}"
            )
        return match

    def wait(self, timeout: float = TIMEOUT_SECONDS) -> int:
        return self.process.wait(timeout)
