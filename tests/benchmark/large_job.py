"""A simulated job of 1,024 ranks with one straggler, through real sidecars into real Prometheus.

It runs in real time, because the rules do. It prints the ranks that the alerts name, the Job
dashboard's query times, and the series and memory used, for classic and for native histograms.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.deploy.chart_files import load_dashboards
from tests.deploy.monitoring import (
    CHART_SCRAPE_SECONDS,
    NAMESPACE,
    send_request,
    start_fake_exporters,
    start_prometheus,
)
from tests.deploy.panel_queries import DashboardView, get_panels
from tests.deploy.parallelism import Layout
from tests.deploy.simulated_job import Job
from tests.deploy.simulated_node import JOB_NAME, publish_rank
from tests.support.exporter import start_exporter
from tests.support.prometheus import Prometheus
from tests.support.scrape import Scrape
from tests.support.segments import Writer

LAYOUT = Layout(tensor=8, pipeline=4, data=32)
STRAGGLER, SLOWDOWN = 613, 1.3
PUBLISH_SECONDS = 10
QUERY_LIMIT_SECONDS = 2


def measure_query_seconds(view: DashboardView) -> dict[str, float]:
    """Returns the median duration of three runs of each query of the Job dashboard."""
    times = {}
    for panel in get_panels(load_dashboards()["job"]):
        for target in panel["targets"]:
            durations = []
            for _ in range(3):
                start_time = time.monotonic()
                view.run_query(target)
                durations.append(time.monotonic() - start_time)
            times[f"{panel['title']} ({target['refId']})"] = statistics.median(durations)
    return times


def get_prometheus_metrics(prometheus: Prometheus) -> Counter[str]:
    totals: Counter[str] = Counter()
    for sample in Scrape(send_request(prometheus.address, "GET", "/metrics")).samples:
        totals[sample.name] += sample.value
    return totals


def report_results(histogram_format: str, prometheus: Prometheus, end: float, seconds: int) -> bool:
    alerts_query = f'max_over_time(ALERTS{{alertstate="firing"}}[{2 * seconds}s])'
    fired_alerts = {
        (sample.labels["alertname"], sample.labels.get("rank"))
        for sample in prometheus.query(alerts_query)
    }
    rule_seconds = sum(group["evaluationTime"] for group in prometheus.call_api("rules")["groups"])
    scraped = prometheus.query('sum(scrape_samples_scraped{job="stepscope"})')[0].value
    server_metrics = get_prometheus_metrics(prometheus)
    env_vars = {"namespace": NAMESPACE, "training_job": JOB_NAME, "rank": "0", "earlier": "15m"}
    times = measure_query_seconds(
        DashboardView(prometheus, end, seconds, CHART_SCRAPE_SECONDS, env_vars)
    )
    slowest = max(times, key=times.__getitem__)
    print(f"{histogram_format} histograms")
    print(f"  alerts that fired: {sorted(fired_alerts)}")
    print(f"  slowest of {len(times)} queries: {times[slowest]:.2f} s, {slowest}")
    print(f"  all queries, sequentially: {sum(times.values()):.2f} s")
    print(f"  one evaluation of all rules: {rule_seconds:.2f} s")
    print(f"  series scraped: {scraped:.0f}")
    print(
        f"  series including recording rules: {server_metrics['prometheus_tsdb_head_series']:.0f}"
    )
    print(
        f"  resident memory: {server_metrics['process_resident_memory_bytes'] / 2**20:.0f} MiB",
        flush=True,
    )
    return (
        fired_alerts == {("StepscopeStraggler", str(STRAGGLER))}
        and times[slowest] <= QUERY_LIMIT_SECONDS
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60, help="20 or more, for the alert to fire")
    seconds = 60 * parser.parse_args().minutes
    job = Job(LAYOUT, op_count=100, now=time.time())
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        work_directory = Path(directory)
        nodes = sorted({rank.node for rank in job.ranks})
        sidecars = {
            node: stack.enter_context(start_exporter(work_directory / node)).address
            for node in nodes
        }
        writers = {node: stack.enter_context(Writer(work_directory / node)) for node in nodes}
        dcgm = stack.enter_context(start_fake_exporters([rank.uuid for rank in job.ranks], {}))
        servers = {
            histogram_format: stack.enter_context(
                start_prometheus(
                    work_directory / histogram_format,
                    sidecars,
                    dcgm,
                    histogram_format == "native",
                    CHART_SCRAPE_SECONDS,
                )
            )
            for histogram_format in ("classic", "native")
        }
        for histogram_format, server in servers.items():
            print(f"{histogram_format}: http://{server.address}", flush=True)
        end = time.time() + seconds
        while job.now < end:
            time.sleep(max(job.now + PUBLISH_SECONDS - time.time(), 0))
            job.train(time.time() - job.now, slowdown_by_rank={STRAGGLER: SLOWDOWN})
            for rank in job.ranks:
                publish_rank(writers[rank.node], rank)
        results = [
            report_results(histogram_format, server, end, seconds)
            for histogram_format, server in servers.items()
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
