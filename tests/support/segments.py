"""Synthetic training processes, written as real segments by write_segments.cc."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.support.programs import BUILD, ROOT, Program
from tests.support.scrape import get_full_name

WRITE_SEGMENTS = BUILD / "bin" / "write_segments"
# A job for `stepscope run`, which executes the write_segments commands on its standard input.
PUBLISH_FROM_STDIN = ["sh", "-c", f'exec "{WRITE_SEGMENTS}" "$STEPSCOPE_DIR"']


def _quote_string(text: str | bytes) -> bytes:
    raw = text.encode() if isinstance(text, str) else text
    return b'"' + raw.replace(b"\\", b"\\\\").replace(b'"', b'\\"') + b'"'


def make_series(metric: str, value: float | Mapping[float, int], /, **labels: str | bytes) -> bytes:
    """Encodes a counter, a gauge, or a histogram given as {observed value: count}."""
    observations = value if isinstance(value, Mapping) else {}
    initial_value = 0 if isinstance(value, Mapping) else value
    tokens = [f"series {get_full_name(metric)} {initial_value} {len(labels)}".encode()]
    tokens += [_quote_string(word) for pair in labels.items() for word in pair]
    tokens += [
        f"observe {observation} {count}".encode() for observation, count in observations.items()
    ]
    return b" ".join(tokens)


def copy_series(segment: Path) -> bytes:
    """Encodes a copy of every series in `segment`, to publish under another job or rank."""
    return b"copy " + _quote_string(bytes(segment))


def unpack_capture(job: str, output_directory: Path) -> Path:
    """Extracts tests/data/segments/`job`.tar.xz and returns its last snapshot's directory."""
    archive = ROOT / f"tests/data/segments/{job}.tar.xz"
    (output_directory / job).mkdir()
    subprocess.run(["tar", "-xf", archive, "-C", output_directory / job], check=True)
    return max((output_directory / job).iterdir())


@dataclass(frozen=True)
class Process:
    job: str | bytes = "train"
    rank: str = "0"
    local_rank: int = 0
    started_ns: int = field(default_factory=time.time_ns)  # distinguishes processes of one rank

    @property
    def id(self) -> bytes:
        return _quote_string(repr(self))


def make_publish_command(
    process: Process, all_series: Iterable[bytes] = (), updated_ns: int | None = None
) -> bytes:
    """Returns the write_segments command that publishes one snapshot."""
    updated = time.time_ns() if updated_ns is None else updated_ns
    numbers = f"{process.local_rank} {process.started_ns} {updated}".encode()
    identity = [process.id, _quote_string(process.job), _quote_string(process.rank), numbers]
    return b" ".join([b"process", *identity, *all_series, b"publish\n"])


class Writer(Program):
    """Runs write_segments. A published process is alive until `mark_exited` or writer exit."""

    def __init__(
        self,
        directory: Path,
        program: Sequence[str | Path] = (WRITE_SEGMENTS,),
        **popen_options: Any,
    ) -> None:
        super().__init__(
            [*program, directory], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **popen_options
        )

    def publish(
        self, process: Process, all_series: Iterable[bytes] = (), updated_ns: int | None = None
    ) -> None:
        """Replaces the process's snapshot."""
        self._send_command(make_publish_command(process, all_series, updated_ns))

    def mark_exited(self, process: Process) -> None:
        self._send_command(b"end", process.id)

    def _send_command(self, *tokens: bytes) -> None:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(b" ".join(tokens) + b"\n")
        self.process.stdin.flush()
        if self.process.stdout.readline() != b"ok\n":
            raise RuntimeError(self.log)
