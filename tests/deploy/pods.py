"""Builds and inspects training pod manifests."""

from __future__ import annotations

from typing import Any

LABEL = {"stepscope/inject": "true"}
LIBRARY = "/stepscope/lib/libstepscope.so"


def make_container(name: str = "trainer", **fields: Any) -> Any:
    """Returns a container that Pod Security `restricted` allows."""
    security = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    return {"name": name, "image": "training", "securityContext": security, **fields}


def make_pod(labels: dict[str, str] = LABEL, annotations: Any = None, **spec: Any) -> Any:
    metadata = {"name": "gpt-0", "labels": labels, "annotations": annotations or {}}
    spec = {"containers": [make_container()], **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def find_sidecar(pod: Any) -> Any:
    containers = pod["spec"].get("initContainers", [])
    return next((container for container in containers if container["name"] == "stepscope"), None)


def get_environment(container: Any) -> dict[str, str]:
    """Maps each environment variable of `container` to its value or its source field path."""
    entries = container.get("env", [])
    environment = {
        entry["name"]: entry.get("value") or entry["valueFrom"]["fieldRef"]["fieldPath"]
        for entry in entries
    }
    assert len(environment) == len(entries), f"an environment variable is set twice in {entries}"
    return environment


def find_pod_templates(workload: Any) -> list[Any]:
    """Returns the pod templates in `workload`, an object of any kind, as pods."""
    if isinstance(workload, list):
        return [pod for item in workload for pod in find_pod_templates(item)]
    if not isinstance(workload, dict):
        return []
    if "containers" in workload.get("spec", {}):
        return [make_pod(workload.get("metadata", {}).get("labels", {}), **workload["spec"])]
    return find_pod_templates(list(workload.values()))
