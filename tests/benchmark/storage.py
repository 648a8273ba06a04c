"""Prints Prometheus's bytes per sample for the captured GPU jobs, with both histogram formats.

A simulated job would understate native histograms, because its durations fall into few buckets.
"""

from __future__ import annotations

import argparse
import json
import tempfile
import time
from pathlib import Path

from tests.deploy.captured_jobs import HISTOGRAM_FORMS, replay_captures
from tests.deploy.monitoring import CHART_SCRAPE_SECONDS, send_request
from tests.support.programs import Program
from tests.support.prometheus import find_free_port

SAMPLES_PER_BLOCK = 2 * 3600 / CHART_SCRAPE_SECONDS


def write_block(data: Path) -> Path:
    """Prometheus writes blocks only after hours, so this requests a snapshot."""
    address = f"127.0.0.1:{find_free_port()}"
    flags = [
        f"--storage.tsdb.path={data}",
        f"--web.listen-address={address}",
        "--config.file=/dev/null",
        "--enable-feature=native-histograms",
        "--web.enable-admin-api",
    ]
    with Program(["prometheus", *flags]) as prometheus:
        prometheus.wait_for_log("Server is ready")
        send_request(address, "POST", "/api/v1/admin/tsdb/snapshot")
    (block,) = data.glob("snapshots/*/*")
    return block


def get_bytes_per_sample(block: Path) -> float:
    """The index size is amortized over the sample count of a full block."""
    stats = json.loads((block / "meta.json").read_text())["stats"]
    chunks = sum(file.stat().st_size for file in block.glob("chunks/*"))
    index = (block / "index").stat().st_size
    return chunks / stats["numSamples"] + index / stats["numSeries"] / SAMPLES_PER_BLOCK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30, help="30 fill a chunk; 120 at most")
    seconds = 60 * parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as directory:
        with replay_captures(Path(directory), CHART_SCRAPE_SECONDS):
            time.sleep(seconds)
        for histogram_format in HISTOGRAM_FORMS:
            block = write_block(Path(directory, histogram_format, "data"))
            print(f"{histogram_format}: {get_bytes_per_sample(block):.1f} bytes per sample")


if __name__ == "__main__":
    main()
