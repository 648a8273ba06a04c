"""A real kube-apiserver and etcd on loopback. There is no kubelet, so no pod starts."""

from __future__ import annotations

import json
import os
import secrets
import ssl
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.deploy.chart_files import run_command
from tests.support.programs import TIMEOUT_SECONDS, Program, wait_until
from tests.support.prometheus import find_free_port


class ApiError(Exception):
    """The API server returned an error status. The message is the response body."""


class Cluster:
    def __init__(self, directory: Path, port: int, token: str) -> None:
        self.url, self._token = f"https://127.0.0.1:{port}", token
        self._ca_certificate = directory / "apiserver.crt"
        self.kubeconfig = directory / "kubeconfig"
        server = {"server": self.url, "certificate-authority": str(self._ca_certificate)}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(config))

    def send_request(self, method: str, path: str, body: Any = None) -> Any:
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": f"application/{kind}"}
        request = urllib.request.Request(
            self.url + path, body and json.dumps(body).encode(), headers, method=method
        )
        tls = urllib.request.HTTPSHandler(
            context=ssl.create_default_context(cafile=self._ca_certificate)
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
        try:
            with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise ApiError(error.read().decode()) from None

    def add_namespace(self, name: str, labels: dict[str, str]) -> None:
        self.send_request(
            "POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}}
        )

    def admit_pod(self, pod: Any, namespace: str = "default") -> Any:
        """Returns `pod` as it would be stored after admission, using a dry run."""
        options = "dryRun=All&fieldValidation=Strict"
        return self.send_request("POST", f"/api/v1/namespaces/{namespace}/pods?{options}", pod)

    def add_custom_resource(self, group: str, kind: str) -> None:
        """Registers a fake definition of the custom resource `kind` that accepts any fields."""
        plural = f"{kind.lower()}s"
        schema = {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        }
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
        self.send_request(
            "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition
        )
        wait_until(lambda: self.serves_path(f"/apis/{group}/v1/{plural}"))

    def serves_path(self, path: str) -> bool:
        try:
            return bool(self.send_request("GET", path))
        except (OSError, ApiError):
            return False

    def run_helm(self, *arguments: str | Path, **options: Any) -> str:
        overrides = {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.kubeconfig.parent)}
        return run_command(
            "helm", *arguments, env={"PATH": os.environ["PATH"], **overrides}, **options
        )


@contextmanager
def start_cluster(directory: Path) -> Iterator[Cluster]:
    port, token = find_free_port(), secrets.token_hex()
    client_url, peer_url = (f"http://127.0.0.1:{find_free_port()}" for _ in range(2))
    (directory / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    key = directory / "accounts.key"
    run_command("openssl", "ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out", key)
    etcd = [
        "etcd",
        f"--data-dir={directory / 'etcd'}",
        f"--listen-client-urls={client_url}",
        f"--advertise-client-urls={client_url}",
        f"--listen-peer-urls={peer_url}",
    ]
    server = [
        "kube-apiserver",
        f"--etcd-servers={client_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        f"--cert-dir={directory}",
        f"--token-auth-file={directory / 'tokens.csv'}",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-account-issuer=test",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--endpoint-reconciler-type=none",
        "--disable-admission-plugins=ServiceAccount",
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    ]
    cluster = Cluster(directory, port, token)
    with Program(etcd), Program(server) as apiserver:
        wait_until(
            lambda: apiserver.process.poll() or cluster.serves_path("/api/v1/namespaces/default")
        )
        if apiserver.process.poll():
            raise RuntimeError(apiserver.log)
        yield cluster
