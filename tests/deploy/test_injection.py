"""Pod mutation by the chart's policies. A real kube-apiserver validates each result."""

import json

import pytest

from tests.deploy.chart_files import DEPLOY, parse_yaml_documents, render_chart, run_command
from tests.deploy.cluster import ApiError
from tests.deploy.pods import (
    LABEL,
    LIBRARY,
    find_pod_templates,
    find_sidecar,
    get_environment,
    make_container,
    make_pod,
)

GUARANTEED = {"limits": {"cpu": "8", "memory": "64Gi"}}

# Pods that injection would make invalid, or would break.
SKIPPED_PODS = {
    "unlabelled": make_pod({}),
    "label_false": make_pod({"stepscope/inject": "false"}),
    "container_name": make_pod(containers=[make_container("stepscope")]),
    "volume_name": make_pod(volumes=[{"name": "stepscope-library", "emptyDir": {}}]),
    "mount_path": make_pod(
        containers=[make_container(volumeMounts=[{"name": "own", "mountPath": "/stepscope"}])],
        volumes=[{"name": "own", "emptyDir": {}}],
    ),
    "port": make_pod(containers=[make_container(ports=[{"containerPort": 10140}])]),
    "windows": make_pod(os={"name": "windows"}, containers=[{"name": "a", "image": "b"}]),
}

INJECTED_PODS = {
    "plain": make_pod(),
    "existing_fields": make_pod(
        {**LABEL, "batch.kubernetes.io/job-name": "gpt"},
        initContainers=[make_container("download")],
        containers=[
            make_container(env=[{"name": "NVTX_INJECTION64_PATH", "value": "/own.so"}]),
            make_container(
                "second", volumeMounts=[{"name": "data", "mountPath": "/stepscope-data"}]
            ),
        ],
        volumes=[{"name": "data", "emptyDir": {}}],
        imagePullSecrets=[{"name": "registry"}],
    ),
    "host_network": make_pod(hostNetwork=True),
    "pod_level_resources": make_pod(
        resources=GUARANTEED, containers=[make_container(resources=GUARANTEED)]
    ),
    "explicit_job_name": make_pod(
        containers=[make_container(env=[{"name": "STEPSCOPE_JOB", "value": "own"}])]
    ),
}


def test_a_labelled_pod_is_injected_and_passes_restricted(cluster):
    admitted = cluster.admit_pod(make_pod(), "restricted")
    sidecar, (trainer,) = find_sidecar(admitted), admitted["spec"]["containers"]
    assert sidecar["image"] == "registry.example/stepscope:0.1.0"
    assert sidecar["securityContext"]["readOnlyRootFilesystem"]
    assert get_environment(trainer) == {
        "CUDA_INJECTION64_PATH": LIBRARY,
        "NVTX_INJECTION64_PATH": LIBRARY,
        "STEPSCOPE_DIR": get_environment(sidecar)["STEPSCOPE_DIR"],
    }
    mounts = [
        {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
        for container in (trainer, sidecar)
    ]
    assert len(mounts[0]) == 2 and mounts[0].items() <= mounts[1].items()
    volumes = {volume["name"]: volume for volume in admitted["spec"]["volumes"]}
    assert all(volumes[name]["emptyDir"]["medium"] == "Memory" for name in mounts[0])
    assert admitted["spec"]["imagePullSecrets"] == [{"name": "registry"}]


def test_restricted_namespace_rejects_noncompliant_pod(cluster):
    with pytest.raises(ApiError, match="violates PodSecurity"):
        cluster.admit_pod(make_pod(containers=[{"name": "a", "image": "b"}]), "restricted")


def test_sidecar_is_native_and_has_no_probes(cluster):
    sidecar = find_sidecar(cluster.admit_pod(make_pod()))
    assert sidecar["restartPolicy"] == "Always"  # so the trainer alone decides a Job's result
    assert not {"startupProbe", "readinessProbe", "livenessProbe"} & set(sidecar)


@pytest.mark.parametrize("name", SKIPPED_PODS)
def test_skipped_pods_are_unmodified(cluster, name):
    before = cluster.admit_pod(SKIPPED_PODS[name], "exempt")
    assert cluster.admit_pod(SKIPPED_PODS[name])["spec"] == before["spec"]


def test_the_namespace_selector_limits_injection(cluster):
    assert not find_sidecar(cluster.admit_pod(make_pod(), "exempt"))


@pytest.mark.parametrize("name", INJECTED_PODS)
def test_injection_is_idempotent(cluster, name):
    admitted = cluster.admit_pod(INJECTED_PODS[name])
    assert find_sidecar(admitted)
    assert cluster.admit_pod(make_pod(**admitted["spec"]))["spec"] == admitted["spec"]


def test_existing_pod_fields_are_preserved(cluster):
    spec = cluster.admit_pod(INJECTED_PODS["existing_fields"])["spec"]
    first, second = map(get_environment, spec["containers"])
    assert (first["NVTX_INJECTION64_PATH"], first["CUDA_INJECTION64_PATH"]) == ("/own.so", LIBRARY)
    assert second["NVTX_INJECTION64_PATH"] == LIBRARY
    assert [manifest["name"] for manifest in spec["initContainers"]] == ["download", "stepscope"]
    assert "env" not in spec["initContainers"][0]
    assert spec["imagePullSecrets"] == [{"name": "registry"}]


@pytest.mark.parametrize(
    "input_pod",
    [
        make_pod(containers=[make_container(resources=GUARANTEED)]),
        INJECTED_PODS["pod_level_resources"],
    ],
)
def test_guaranteed_qos_class_is_preserved(cluster, input_pod):
    admitted = cluster.admit_pod(input_pod)
    assert find_sidecar(admitted) and admitted["status"]["qosClass"] == "Guaranteed"


def test_no_host_port_is_claimed_on_the_host_network(cluster):
    assert "ports" not in find_sidecar(cluster.admit_pod(INJECTED_PODS["host_network"]))


def test_port_annotation_resolves_port_conflict(cluster):
    spec = SKIPPED_PODS["port"]["spec"]
    assert find_sidecar(
        cluster.admit_pod(make_pod(annotations={"stepscope/port": "10141"}, **spec))
    )


@pytest.mark.parametrize(
    ("labels", "field"),
    [
        ([], "metadata.name"),
        (["batch.kubernetes.io/job-name"], "metadata.labels['batch.kubernetes.io/job-name']"),
        (
            ["batch.kubernetes.io/job-name", "jobset.sigs.k8s.io/jobset-name"],
            "metadata.labels['jobset.sigs.k8s.io/jobset-name']",
        ),
        (
            ["leaderworkerset.sigs.k8s.io/name"],
            "metadata.labels['leaderworkerset.sigs.k8s.io/name']",
        ),
        (["training.kubeflow.org/job-name", "stepscope/job"], "metadata.labels['stepscope/job']"),
    ],
)
def test_the_job_is_named_by_its_outermost_owner(cluster, labels, field):
    admitted = cluster.admit_pod(make_pod(LABEL | dict.fromkeys(labels, "name")))
    assert get_environment(find_sidecar(admitted))["STEPSCOPE_JOB"] == field


def test_explicit_job_name_is_preserved(cluster):
    assert "STEPSCOPE_JOB" not in get_environment(
        find_sidecar(cluster.admit_pod(INJECTED_PODS["explicit_job_name"]))
    )


@pytest.mark.parametrize(
    "path", sorted((DEPLOY / "examples").iterdir()), ids=lambda path: path.stem
)
def test_every_pod_of_an_example_is_injected(cluster, path):
    pods = find_pod_templates(parse_yaml_documents(path.read_text()))
    assert pods and all(find_sidecar(cluster.admit_pod(manifest)) for manifest in pods)


def test_kyverno_output_matches_admission_policy(cluster, tmp_path):
    input_pods = {
        name.replace("_", "-"): manifest
        for name, manifest in (INJECTED_PODS | SKIPPED_PODS).items()
    }
    (policy,) = render_chart(injection={"method": "kyverno"})["MutatingPolicy"]
    (tmp_path / "policy.yaml").write_text(json.dumps(policy))
    named = [
        manifest | {"metadata": manifest["metadata"] | {"name": name}}
        for name, manifest in input_pods.items()
    ]
    (tmp_path / "pods.yaml").write_text("\n---\n".join(map(json.dumps, named)))
    run_command(
        "kyverno", "apply", "policy.yaml", "--resource=pods.yaml", "--output=out", cwd=tmp_path
    )
    results = [
        manifest
        for path in tmp_path.glob("out/*")
        for manifest in parse_yaml_documents(path.read_text())
    ]
    mutated_pods = {manifest["metadata"]["name"]: manifest for manifest in results}
    for name, manifest in input_pods.items():
        kyverno_pod = make_pod(**mutated_pods.get(name, manifest)["spec"])
        assert (
            cluster.admit_pod(kyverno_pod, "exempt")["spec"] == cluster.admit_pod(manifest)["spec"]
        ), name


@pytest.mark.parametrize(
    ("example", "owner"),
    [
        ("job", "batch.kubernetes.io/job-name"),
        ("jobset", "jobset.sigs.k8s.io/jobset-name"),
        ("kubeflow-trainjob", "jobset.sigs.k8s.io/jobset-name"),
    ],
)
def test_kustomize_output_matches_admission_policy(cluster, tmp_path, example, owner):
    text = (DEPLOY / "examples" / f"{example}.yaml").read_text()
    (tmp_path / "job.yaml").write_text(text.replace('stepscope/inject: "true"', ""))
    (tmp_path / "component").symlink_to(DEPLOY / "kustomize")
    kustomization = {
        "resources": ["job.yaml"],
        "components": ["component"],
        "images": [{"name": "stepscope", "newName": "registry.example/stepscope"}],
    }
    (tmp_path / "kustomization.yaml").write_text(json.dumps(kustomization))
    (kustomized_pod,) = find_pod_templates(
        parse_yaml_documents(run_command("kubectl", "kustomize", tmp_path))
    )
    (input_pod,) = find_pod_templates(parse_yaml_documents(text))
    assert kustomized_pod["metadata"] == input_pod["metadata"]

    expected = cluster.admit_pod(make_pod({**LABEL, owner: "gpt"}, **input_pod["spec"]))["spec"]
    del expected["imagePullSecrets"]
    assert cluster.admit_pod(kustomized_pod, "exempt")["spec"] == expected
