"""The image, running the sidecar that injection adds, beside a trainer with the real library.

The Dockerfile's compile stage takes minutes, so it runs only if STEPSCOPE_IMAGE_BASE names a
directory that debootstrap has populated.
"""

import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.deploy.chart_files import DEPLOY, parse_yaml_documents, run_command
from tests.deploy.image import Buildah, make_container_command
from tests.deploy.pods import find_sidecar, get_environment
from tests.support.exporter import ANY_PORT, Exporter
from tests.support.programs import Program, can_unshare, wait_until

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not can_unshare("--mount", "--pid", "--net", "--fork"),
    reason="needs root, and namespaces",
)

BASE = os.environ.get("STEPSCOPE_IMAGE_BASE")
SIDECAR = find_sidecar(parse_yaml_documents((DEPLOY / "kustomize" / "source.yaml").read_text())[0])
RELOADED = "exporter_config_last_reload_successful"
TRAINER = """
import ctypes, os, sys
os.umask(0o077)
library = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
assert library.stepscope_start() == 0
for _ in range(5):
    library.stepscope_step()
library.stepscope_flush()
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The image's root directory and its OCI configuration."""
    buildah = Buildah(tmp_path_factory.mktemp("buildah"))
    if BASE:
        buildah.add_rootfs_image("base", Path(BASE))
        buildah.build_image("stepscope", BUILD_IMAGE="base", MICROMAMBA_IMAGE="base")
    else:
        buildah.add_compiled_image("compiled")
        buildah.build_image("stepscope", COMPILED_IMAGE="compiled")
    root = Path(buildah("mount", buildah("from", "--pull=never", "stepscope")))
    for mount_point in ("dev", "proc"):
        (root / mount_point).mkdir()
    return root, json.loads(buildah("inspect", "--type=image", "stepscope"))["OCIv1"]["config"]


class Pod:
    def __init__(self, image, directory):
        self.root, self.config = image
        self.programs = []
        self.volumes = {
            mount["name"]: directory / mount["name"] for mount in SIDECAR["volumeMounts"]
        }
        for volume in [directory, *self.volumes.values()]:
            volume.mkdir(exist_ok=True)
            volume.chmod(0o777)
        self.settings = self.volumes["stepscope-settings"] / "config.yaml"

    def wrap_command(self, command, fields=None, isolate_network=False):
        """`fields` maps pod field paths to values, for environment variables with a fieldRef."""
        fields = {"status.podIP": "10.0.0.7", "status.hostIP": "192.0.2.1", **(fields or {})}
        pod_environment = {
            name: fields.get(value, "") if value.startswith(("metadata.", "status.")) else value
            for name, value in get_environment(SIDECAR).items()
        }
        mounts = {
            mount["mountPath"]: self.volumes[mount["name"]] for mount in SIDECAR["volumeMounts"]
        }
        environment = dict(entry.split("=", 1) for entry in self.config["Env"]) | pod_environment
        return make_container_command(
            self.root, self.config["User"], mounts, environment, command, isolate_network
        )

    def start_program(self, program_class, command, **popen):
        self.programs.append(program_class(command, start_new_session=True, **popen))
        return self.programs[-1]

    def start_sidecar(self, *flags):
        run_command(*self.wrap_command(SIDECAR["lifecycle"]["postStart"]["exec"]["command"]))
        return self.start_program(
            Exporter, self.wrap_command([*SIDECAR["command"], ANY_PORT, *flags])
        )

    def start_trainer(self):
        environment = {
            "PATH": "/usr/bin:/bin",
            "CUDA_INJECTION64_PATH": self.volumes["stepscope-library"] / "libstepscope.so",
            "STEPSCOPE_DIR": self.volumes["stepscope-segments"],
        }
        user = ["--setuid=1000", "--setgid=1000"]
        command = ["unshare", "--pid", "--fork", *user, "python3", "-c", TRAINER]
        return self.start_program(Program, command, env=environment, stdin=subprocess.PIPE)


@pytest.fixture
def pod(image):
    # Other users have no access to pytest's temporary directories.
    with tempfile.TemporaryDirectory() as directory:
        test_pod = Pod(image, Path(directory))
        yield test_pod
        # A process that has changed its user is no longer killed when its parent exits.
        for program in test_pod.programs:
            with suppress(ProcessLookupError):
                os.killpg(program.process.pid, signal.SIGKILL)


def signal_init_process(container, signal_number):
    os.kill(int(run_command("pgrep", "--parent", str(container.process.pid))), signal_number)


def test_the_image_is_small_and_not_root(image):
    root, config = image
    assert sum(file.stat().st_size for file in root.rglob("*") if file.is_file()) < 30e6
    assert config["User"] == f"{SIDECAR['securityContext']['runAsUser']}:65532"


@pytest.mark.skipif(not BASE, reason="the compile stage runs only with STEPSCOPE_IMAGE_BASE")
def test_library_requires_at_most_glibc_2_28(image):
    root, _ = image
    versions = re.findall(rb"GLIBC_2\.(\d+)", (root / "lib/libstepscope.so").read_bytes())
    assert max(map(int, versions)) <= 28


def test_the_image_serves_by_default(pod):
    command = pod.wrap_command(pod.config["Entrypoint"] + pod.config["Cmd"], isolate_network=True)
    with pod.start_program(Exporter, command) as exporter:
        assert exporter.url.endswith(":10140/metrics")


def test_sidecar_serves_trainer_of_other_user_and_pid_namespace(pod):
    with pod.start_sidecar() as exporter, pod.start_trainer() as trainer:
        wait_until(lambda: exporter.scrape().get_total("steps_total") == 5)
        assert exporter.scrape().get_value("process_up") == 1
        (segment,) = pod.volumes["stepscope-segments"].glob("*.segment")
        assert segment.stat().st_uid == 1000

        signal_init_process(trainer, signal.SIGKILL)
        wait_until(lambda: exporter.scrape().get_value("process_up") == 0)

        signal_init_process(exporter, signal.SIGTERM)
        exporter.wait_for_log("waiting for one last scrape")
        assert exporter.scrape().get_value("steps_total") == 5
        assert exporter.wait() == 0


def test_sidecar_exits_when_trainer_never_initialized_cuda(pod):
    with pod.start_sidecar("--final-scrape-wait=10m") as exporter:
        assert exporter.scrape().get_value("exporter_writers") == 0
        signal_init_process(exporter, signal.SIGTERM)
        assert exporter.wait() == 0


def test_created_modified_and_deleted_settings_are_reloaded(pod):
    with pod.start_sidecar() as exporter, pod.start_trainer():
        pod.settings.write_text("labels: {run: a}")
        wait_until(lambda: exporter.scrape().select("process_up", run="a"))
        pod.settings.write_text("labels: [")
        wait_until(lambda: exporter.scrape().get_value(RELOADED) == 0)
        assert exporter.scrape().select("process_up", run="a")
        pod.settings.unlink()
        wait_until(lambda: not exporter.scrape().select("process_up", run="a"))


def test_sidecar_starts_with_invalid_settings(pod):
    pod.settings.write_text("overhead_budget: lots")
    with pod.start_sidecar() as exporter:
        exporter.wait_for_log("overhead_budget")
        assert exporter.scrape().get_value(RELOADED) == 0


def test_sidecar_retries_while_port_is_in_use(pod):
    with pod.start_sidecar() as first:
        command = pod.wrap_command([*SIDECAR["command"], f"--web.listen-address={first.address}"])
        with pod.start_program(Program, command) as second:
            second.wait_for_log("trying again")
            signal_init_process(first, signal.SIGTERM)
            second.wait_for_log(f"serving http://{first.address}")


def test_sidecar_on_host_network_serves_pod_specific_path(pod):
    fields = {
        "status.podIP": "192.0.2.1",
        "metadata.uid": "4f2a-11",
        "metadata.annotations['stepscope/port']": "10141",
    }
    with pod.start_program(
        Exporter, pod.wrap_command(SIDECAR["command"], fields, isolate_network=True)
    ) as exporter:
        assert exporter.url.endswith(":10141/metrics/4f2a-11")
