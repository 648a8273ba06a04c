"""The PodMonitor's relabelling, in a real Prometheus that scrapes real sidecars.

Debian's Prometheus has no Kubernetes discovery, so the tests supply the discovery labels and the
relabelings that the Prometheus Operator would add.
"""

import re
from contextlib import ExitStack

import pytest

from tests.deploy.chart_files import render_chart
from tests.deploy.parallelism import Layout
from tests.deploy.simulated_job import Job
from tests.deploy.simulated_node import publish_rank
from tests.support.exporter import start_exporter
from tests.support.programs import wait_until
from tests.support.prometheus import Prometheus
from tests.support.segments import Writer

POD = "__meta_kubernetes_pod_"
OPERATOR_RELABELINGS = [
    {"source_labels": ["__meta_kubernetes_namespace"], "target_label": "namespace"},
    {"source_labels": [f"{POD}container_name"], "target_label": "container"},
    {"source_labels": [f"{POD}name"], "target_label": "pod"},
]


def make_discovered_targets(name, ip, host_ip, port=""):
    """Returns one target per trainer port, and one for the sidecar, which declares no port."""
    labels = {
        "__meta_kubernetes_namespace": "training",
        f"{POD}name": name,
        f"{POD}uid": f"uid-of-{name}",
        f"{POD}ip": ip,
        f"{POD}host_ip": host_ip,
        f"{POD}node_name": "gpu-7",
        f"{POD}label_team": "speech",
        f"{POD}label_example_com_queue": "night",
        f"{POD}annotation_stepscope_port": port,
    }
    containers = [("trainer", "127.0.0.1:23456"), ("trainer", "127.0.0.1:6006"), ("stepscope", ip)]
    return [
        {"targets": [address], "labels": {**labels, f"{POD}container_name": container}}
        for container, address in containers
    ]


def convert_to_snake_case(fields):
    return {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in fields.items()}


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """One Prometheus for each of the PodMonitor's endpoints."""
    work_directory = tmp_path_factory.mktemp("monitor")
    job = Job(Layout(data=2), op_count=2)
    job.train(10)
    with ExitStack() as exit_stack:
        plain = exit_stack.enter_context(start_exporter(work_directory / "segments"))
        on_host = exit_stack.enter_context(
            start_exporter(
                work_directory / "segments", "--web.telemetry-path=/metrics/uid-of-on-host"
            )
        )
        writer = exit_stack.enter_context(Writer(work_directory / "segments"))
        for rank in job.ranks:
            publish_rank(writer, rank)
        default_port, other_port = (exporter.address.split(":")[1] for exporter in (plain, on_host))
        targets = [
            *make_discovered_targets("plain", "127.0.0.1", "127.0.0.2"),
            *make_discovered_targets("ipv6", "::ffff:127.0.0.1", "::2"),
            *make_discovered_targets("on-host", "127.0.0.1", "127.0.0.1", other_port),
            *make_discovered_targets("port-conflict", "127.0.0.1", "127.0.0.1", other_port),
        ]
        (monitor,) = render_chart(
            sidecar={"port": int(default_port)},
            podMonitor={"podLabels": {"queue": "example.com/queue"}},
        )["PodMonitor"]
        servers = []
        for i, endpoint in enumerate(monitor["spec"]["podMetricsEndpoints"]):
            options = {
                "static_configs": targets,
                "sample_limit": monitor["spec"]["sampleLimit"],
                "relabel_configs": OPERATOR_RELABELINGS
                + list(map(convert_to_snake_case, endpoint["relabelings"])),
            }
            servers.append(
                exit_stack.enter_context(
                    Prometheus(work_directory / str(i), [], scrape_options=options)
                )
            )
        wait_until(lambda: len(query_all(servers, "up")) >= 4)
        yield servers


def query_all(servers, query):
    return [sample for server in servers for sample in server.query(query)]


def test_each_pod_has_one_target(servers):
    targets = {
        sample.labels["pod"]: sample.labels["instance"] for sample in query_all(servers, "up")
    }
    assert len(query_all(servers, "up")) == len(targets) == 4
    assert targets["ipv6"] == targets["plain"].replace("127.0.0.1", "[::ffff:127.0.0.1]")


def test_host_network_pod_never_gets_another_pods_metrics(servers):
    pods = {sample.labels["pod"] for sample in query_all(servers, "stepscope_steps_total")}
    assert pods == {"plain", "ipv6", "on-host"}


def test_labels_are_added_and_none_collides(servers):
    expected = {"job": "stepscope", "node": "gpu-7", "team": "speech", "queue": "night"}
    samples = query_all(servers, '{__name__=~"stepscope_.+"}')
    assert samples and all(expected.items() <= sample.labels.items() for sample in samples)
    assert not [
        name for sample in samples for name in sample.labels if name.startswith("exported_")
    ]
