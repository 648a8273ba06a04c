"""Writes a simulated job's ranks as real segments, for a real sidecar to serve."""

from __future__ import annotations

from tests.deploy.simulated_job import RANKS_PER_NODE, Rank
from tests.support.segments import Process, Writer, make_series

JOB_NAME = "simulated"


def publish_rank(writer: Writer, rank: Rank) -> None:
    process = Process(JOB_NAME, str(rank.index), rank.index % RANKS_PER_NODE, started_ns=1)
    all_series = [
        make_series(name, value, **dict(labels)) for (name, labels), value in rank.series.items()
    ]
    writer.publish(process, all_series)
