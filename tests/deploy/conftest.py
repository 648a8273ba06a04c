import json

import pytest

from tests.deploy.chart_files import CHART, VALUES
from tests.deploy.cluster import start_cluster
from tests.deploy.pods import find_sidecar, make_pod
from tests.support.programs import wait_until


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A cluster with the chart installed, and the namespaces "restricted" and "exempt"."""
    with start_cluster(tmp_path_factory.mktemp("cluster")) as started:
        for kind in ("PodMonitor", "PrometheusRule"):
            started.add_custom_resource("monitoring.coreos.com", kind)
        started.add_namespace("restricted", {"pod-security.kubernetes.io/enforce": "restricted"})
        started.add_namespace("exempt", {"stepscope": "never"})
        started.run_helm("install", "stepscope", CHART, "--values=-", input=json.dumps(VALUES))
        wait_until(lambda: find_sidecar(started.admit_pod(make_pod())))
        yield started
