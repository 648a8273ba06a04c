"""Segments captured from real GPU jobs, replayed through real sidecars into real Prometheus."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.deploy.monitoring import (
    NAMESPACE,
    make_pod_labels,
    start_fake_exporters,
    start_prometheus,
)
from tests.support.exporter import start_exporter
from tests.support.programs import BUILD, ROOT, Program, wait_until
from tests.support.prometheus import Prometheus

CAPTURES = ROOT / "tests" / "data" / "segments"
# Two NCCL ranks, which produce data for every panel. Rank 1 has a slow loader.
MAIN_JOB = "two_ranks"
HISTOGRAM_FORMS = ("classic", "native")
SCRAPE_SECONDS = 2


def unpack_captures(work_directory: Path) -> dict[str, list[Path]]:
    """Unpacks the archives into `work_directory` and returns each job's segment paths."""
    segments_by_job = {}
    for archive in CAPTURES.glob("*.tar.xz"):
        job = archive.name.removesuffix(".tar.xz")
        shutil.unpack_archive(archive, work_directory / job, filter="data")
        segments_by_job[job] = sorted((work_directory / job).rglob("*.segment"))
    return segments_by_job


@contextmanager
def replay_captures(
    work_directory: Path, interval: int = SCRAPE_SECONDS
) -> Iterator[dict[str, Prometheus]]:
    """Yields a Prometheus for each histogram form. Each job has its own node and pod."""
    with ExitStack() as exit_stack:
        sidecars = {}
        for job, segments in unpack_captures(work_directory / "captures").items():
            sidecars[job] = exit_stack.enter_context(start_exporter(work_directory / job))
            exit_stack.enter_context(
                Program([BUILD / "bin" / "replay_segments", work_directory / job, job, *segments])
            )
        uuids = {
            sample.labels["UUID"]
            for sidecar in sidecars.values()
            for sample in wait_until(lambda: sidecar.scrape().select("gpu_time_seconds_total"))  # noqa: B023
        }
        # Each pod requests more GPUs than its job uses, and one pod has no sidecar.
        gpus_by_pod = {make_pod_labels(node)["pod"]: 2 for node in [*sidecars, "unmonitored"]}
        fake_exporter_address = exit_stack.enter_context(start_fake_exporters(uuids, gpus_by_pod))
        addresses = {job: sidecar.address for job, sidecar in sidecars.items()}
        yield {
            form: exit_stack.enter_context(
                start_prometheus(
                    work_directory / form,
                    addresses,
                    fake_exporter_address,
                    form == "native",
                    interval,
                )
            )
            for form in HISTOGRAM_FORMS
        }


def make_variables(earlier: str) -> dict[str, str]:
    return {
        "namespace": NAMESPACE,
        "team": ".*",
        "training_job": MAIN_JOB,
        "rank": "0",
        "earlier": earlier,
    }
