"""`stepscope top`, with and without a terminal."""

import os
import pty
import re
import select
import signal
import termios

import pytest

from tests.support.programs import STEPSCOPE, TIMEOUT_SECONDS, Program, run_stepscope
from tests.support.segments import Process, make_series
from tests.support.synthetic_rank import make_synthetic_rank


class Terminal(Program):
    def __init__(self, directory, columns=80, rows=24):
        self.master_fd, self.slave_fd = pty.openpty()
        self.initial_attributes = termios.tcgetattr(self.slave_fd)
        termios.tcsetwinsize(self.slave_fd, (rows, columns))
        super().__init__(
            [STEPSCOPE, "top", "--dir", directory], stdin=self.slave_fd, stdout=self.slave_fd
        )

    def __exit__(self, *_):
        super().__exit__()
        os.close(self.master_fd)
        os.close(self.slave_fd)

    def read_until(self, pattern):
        output = b""
        while not (match := re.search(pattern, output.decode(errors="replace"))):
            assert len(output) < 100000, output
            assert select.select([self.master_fd], [], [], TIMEOUT_SECONDS)[0], output
            output += os.read(self.master_fd, 65536)
        return match


def test_prints_one_plain_frame_without_terminal(writer, directory):
    writer.publish(Process(), make_synthetic_rank(0))
    result = run_stepscope("top", "--dir", directory)
    assert result.returncode == 0
    assert "\x1b" not in result.stdout
    for expected in ("12345 steps", "forward", "host_to_device, pinned", "aten::operation_number_"):
        assert expected in result.stdout


@pytest.mark.parametrize(("columns", "rows"), [(80, 24), (200, 50), (40, 40)])
def test_frame_fits_terminal(writer, directory, columns, rows):
    long_name = make_series("kernel_duration_seconds", {1e6: 1}, op="long" * 60)
    for rank in range(16):
        writer.publish(Process(rank=str(rank)), [*make_synthetic_rank(rank), long_name])
    with Terminal(directory, columns, rows) as top:
        frame = top.read_until(rf"(?s)\x1b\[1H.*\x1b\[{rows}H")[0]
    lines = re.split(r"\x1b\[\d*[HK]", frame)
    assert max(map(len, lines)) <= columns
    assert any(line.startswith("longlong") and "…" in line for line in lines)


def test_waits_for_job_then_shows_recent_steps(writer, directory):
    def make_step_series(durations):
        total = make_series("steps_total", sum(durations.values()))
        return [total, make_series("step_duration_seconds", durations)]

    process = Process()
    with Terminal(directory) as top:
        top.read_until("no training process")
        writer.publish(process, make_step_series({0.1: 1000}))
        top.read_until("(?s)since the start.*median 100 ms")
        writer.publish(process, make_step_series({0.1: 1000, 0.5: 3}))
        assert top.read_until(r"(\d+) steps[^\d]+\d+H\S+ +median 500 ms")[1] == "1003"


@pytest.mark.parametrize("quit_event", ["q", signal.SIGINT, signal.SIGTERM])
def test_terminal_state_is_restored_on_exit(directory, quit_event):
    with Terminal(directory) as top:
        top.read_until("waiting")
        assert termios.tcgetattr(top.slave_fd) != top.initial_attributes
        os.write(top.master_fd, b"q") if quit_event == "q" else top.process.send_signal(quit_event)
        top.read_until(re.escape("\x1b[?25h\x1b[?1049l"))
        assert top.wait() == 0
        assert termios.tcgetattr(top.slave_fd) == top.initial_attributes
