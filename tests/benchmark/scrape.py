"""Measures the size of a scrape, its CPU cost in the exporter, and the latency of the commands.

From the repository's root, after ./dev build: python3 -m tests.benchmark.scrape
"""

from __future__ import annotations

import argparse
import re
import statistics
import tempfile
import timeit
from pathlib import Path

from tests.support.exporter import ANY_PORT, PROTOBUF, Exporter, start_exporter
from tests.support.programs import ROOT, run_stepscope
from tests.support.segments import Process, Writer, copy_series, unpack_capture

RANKS_PER_NODE = 8
READER_COMMANDS = ("report", "top", "doctor")


def get_cpu_seconds(exporter: Exporter) -> float:
    """Returns the user and system CPU time of all the exporter's threads."""
    tasks = Path(f"/proc/{exporter.process.pid}/task")
    return sum(int(path.read_text().split()[0]) for path in tasks.glob("*/schedstat")) / 1e9


def get_peak_rss_mib(exporter: Exporter) -> float:
    status = Path(f"/proc/{exporter.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def measure_scrape_cost(exporter: Exporter, accept: str, scrape_count: int) -> str:
    headers = {"Accept": accept, "Accept-Encoding": "gzip"}
    size = len(exporter.request(headers=headers).body)
    before = get_cpu_seconds(exporter)
    for _ in range(scrape_count):
        exporter.request(headers=headers)
    return (
        f"{(get_cpu_seconds(exporter) - before) / scrape_count * 1e3:.1f} ms, {size / 1024:.0f} KiB"
    )


def measure_command_time(*arguments: str) -> str:
    """Returns the median wall time, including process startup."""
    times = timeit.repeat(lambda: run_stepscope(*arguments).check_returncode(), number=1, repeat=11)
    return f"{statistics.median(times) * 1e3:.0f} ms"


def measure_row(ranks: int, segment: Path, scrape_count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as directory, Writer(Path(directory)) as writer:
        for rank in range(ranks):
            process = Process("llama-pretrain", str(rank), rank % RANKS_PER_NODE)
            writer.publish(process, [copy_series(segment)])
        with start_exporter(Path(directory)) as exporter:
            scrape = exporter.scrape()
            costs = [
                measure_scrape_cost(exporter, accept, scrape_count)
                for accept in ("text/plain", PROTOBUF)
            ]
            memory = f"{get_peak_rss_mib(exporter):.1f} MiB"
        commands = [
            measure_command_time(command, "--dir", directory) for command in READER_COMMANDS
        ]
        return [ranks, len(scrape.samples), scrape.native_series_count, *costs, memory, *commands]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[8, 16, 40, 80])
    parser.add_argument("--scrapes", type=int, default=200, help="number of scrapes to average")
    parser.add_argument(
        "--segment", type=Path, help="segment that each rank publishes (default: a captured one)"
    )
    options = parser.parse_args()
    print(
        "check-config:", measure_command_time("check-config", str(ROOT / "config" / "example.yaml"))
    )
    print(
        "run, around a command that does nothing:",
        measure_command_time("run", ANY_PORT, "--", "true"),
    )
    columns = [
        "ranks",
        "text samples",
        "protobuf series",
        "text",
        "protobuf",
        "peak RSS",
        *READER_COMMANDS,
    ]
    print("|", " | ".join(columns), "|")
    print("|---" * len(columns) + "|")
    with tempfile.TemporaryDirectory() as work_directory:
        segment = options.segment or unpack_capture("two_ranks", Path(work_directory)) / "0.segment"
        for ranks in options.ranks:
            print("|", " | ".join(map(str, measure_row(ranks, segment, options.scrapes))), "|")


if __name__ == "__main__":
    main()
