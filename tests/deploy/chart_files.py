"""Loads the chart's rules and dashboards, and renders the chart with Helm."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

import yaml

from tests.support.programs import ROOT

DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm" / "stepscope"
RULE_FILES = [CHART / "files" / "recording.yaml", CHART / "files" / "alerts.yaml"]
POLICY_API = "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy"
# The values with which the tests install the chart.
VALUES = {
    "image": {"repository": "registry.example/stepscope", "pullSecrets": ["registry"]},
    "injection": {
        "namespaceSelector": {
            "matchExpressions": [{"key": "stepscope", "operator": "NotIn", "values": ["never"]}]
        }
    },
}


class CommandError(Exception):
    """A command exited with a nonzero status. The message includes its output."""


def run_command(*command: str | Path, **options: Any) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if result.returncode != 0:
        raise CommandError(
            f"{command[0]} exited with status {result.returncode}:\n{result.stdout}{result.stderr}"
        )
    return result.stdout


def parse_yaml_documents(text: str) -> list[Any]:
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def load_rules(kind: str) -> dict[str, Any]:
    """Returns the rules of `kind` ("record" or "alert") by name."""
    groups = [
        group
        for path in RULE_FILES
        for group in parse_yaml_documents(path.read_text())[0]["groups"]
    ]
    return {rule[kind]: rule for group in groups for rule in group["rules"] if kind in rule}


def load_dashboards() -> dict[str, Any]:
    paths = sorted((CHART / "files" / "dashboards").glob("*.json"))
    return {path.stem: json.loads(path.read_text()) for path in paths}


def render_chart(**values: Any) -> dict[str, list[Any]]:
    """Returns the chart's objects by kind. `values` replaces top-level keys of VALUES."""
    command = ["helm", "template", "stepscope", CHART, "--api-versions", POLICY_API, "--values=-"]
    text = run_command(*command, input=json.dumps(VALUES | values))
    objects_by_kind: dict[str, list[Any]] = {}
    for document in parse_yaml_documents(text):
        objects_by_kind.setdefault(document["kind"], []).append(document)
    return objects_by_kind
