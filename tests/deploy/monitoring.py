"""A real Prometheus with the chart's rules, and targets labelled as the PodMonitor labels them."""

from __future__ import annotations

import http.client
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.deploy.chart_files import RULE_FILES
from tests.support.prometheus import Prometheus

NAMESPACE = "training"
CHART_SCRAPE_SECONDS = 15


def make_pod_labels(node: str) -> dict[str, str]:
    return {"namespace": NAMESPACE, "team": "speech", "node": node, "pod": f"pod-on-{node}"}


def start_prometheus(
    directory: Path,
    sidecars: Mapping[str, str],
    fake_exporter_address: str,
    native: bool,
    interval: int,
) -> Prometheus:
    """`sidecars` maps a node to its sidecar's address."""
    targets = [
        {"targets": [address], "labels": make_pod_labels(node)}
        for node, address in sidecars.items()
    ]
    targets.append({"targets": [fake_exporter_address], "labels": {"job": "fake-exporters"}})
    return Prometheus(
        directory, [], native, {"static_configs": targets}, RULE_FILES, f"{interval}s"
    )


def send_request(address: str, method: str, path: str) -> str:
    with closing(http.client.HTTPConnection(address)) as connection:
        connection.request(method, path)
        return connection.getresponse().read().decode()


@contextmanager
def start_fake_exporters(uuids: Iterable[str], gpus_by_pod: Mapping[str, int]) -> Iterator[str]:
    """Serves constant dcgm-exporter and kube-state-metrics series, and yields the address."""
    fields = {"POWER_USAGE": 500, "SM_CLOCK": 1980, "GPU_TEMP": 60}
    lines = [
        f'DCGM_FI_DEV_{name}{{UUID="{uuid}"}} {value}'
        for uuid in uuids
        for name, value in fields.items()
    ]
    for pod, gpu_count in gpus_by_pod.items():
        labels = f'namespace="{NAMESPACE}",pod="{pod}"'
        request = f'{labels},container="trainer",resource="nvidia_com_gpu"'
        lines += [
            f"kube_pod_container_resource_requests{{{request}}} {gpu_count}",
            f'kube_pod_status_phase{{{labels},phase="Running"}} 1',
        ]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write("\n".join([*lines, ""]).encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
