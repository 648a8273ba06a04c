"""Builds the Dockerfile with buildah and no registry, and runs the result as a kubelet would."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.deploy.chart_files import run_command
from tests.support.programs import LIBRARY, ROOT, STEPSCOPE

# The programs that the Dockerfile's root file system stage needs from its base image.
BASE_PROGRAMS = ["sh", "bash", "chmod", "cp", "ldd", "ln", "mkdir", "sed", "sleep"]


class Buildah:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        config_directory = directory / ".config" / "containers"
        config_directory.mkdir(parents=True)
        # The directory of Debian's netavark, which buildah requires even with no network.
        (config_directory / "containers.conf").write_text(
            'engine.helper_binaries_dir = ["/usr/lib/podman"]'
        )
        only_local = {"containers-storage": {"": [{"type": "insecureAcceptAnything"}]}}
        policy = {"default": [{"type": "reject"}], "transports": only_local}
        (config_directory / "policy.json").write_text(json.dumps(policy))
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(directory),
            "CONTAINERS_CONF": str(config_directory / "containers.conf"),
        }

    def __call__(self, *arguments: str | Path) -> str:
        storage = [
            f"--root={self._directory}/root",
            f"--runroot={self._directory}/run",
            "--storage-driver=vfs",
        ]
        return run_command("buildah", *storage, *arguments, env=self._environment).strip()

    def add_compiled_image(self, name: str) -> None:
        """Fakes the compile stage with this machine's programs and the binaries of the build."""
        container = self("from", "scratch")
        root = Path(self("mount", container))
        programs = [Path("/bin", file) for file in BASE_PROGRAMS]
        binaries = [file for file in [*programs, STEPSCOPE] if file.name != "ldd"]
        libraries = re.findall(r"(/\S+) \(0x", run_command("ldd", *binaries))
        files = {Path(file): Path(file) for file in [*programs, *libraries]}
        files |= {Path("/package", *file.parts[-2:]): file for file in (STEPSCOPE, LIBRARY)}
        files[Path("/package/share/doc/stepscope/LICENSE")] = ROOT / "LICENSE"
        for target, source in files.items():
            path = root / target.relative_to("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, path)
        self("commit", "--quiet", container, name)

    def add_rootfs_image(self, name: str, rootfs_directory: Path) -> None:
        """Creates the image `name` from `rootfs_directory` and this machine's micromamba."""
        container = self("from", "scratch")
        self("copy", "--quiet", container, rootfs_directory, "/")
        self("copy", "--quiet", container, shutil.which("micromamba"), "/bin/")
        self("commit", "--quiet", container, name)

    def build_image(self, name: str, **arguments: str) -> None:
        limits = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
        build_arguments = [f"--build-arg={key}={value}" for key, value in arguments.items()]
        self(
            "build",
            "--isolation=chroot",
            "--pull=never",
            *build_arguments,
            *limits,
            f"--tag={name}",
            ROOT,
        )


def make_container_command(
    root: Path,
    user: str,
    mounts: Mapping[str, Path],
    environment: Mapping[str, str],
    command: Sequence[str],
    isolate_network: bool = False,
) -> list[str]:
    """Wraps `command` to run as PID 1 in a read-only `root`. `mounts` is keyed by mount point."""
    all_mounts = {"/dev": Path("/dev"), **mounts}
    steps = [
        ["mount", "--bind", "-o", "ro", str(root), str(root)],
        *(["mount", "--bind", str(source), f"{root}{path}"] for path, source in all_mounts.items()),
        ["mount", "-t", "proc", "proc", f"{root}/proc"],
        [
            *("exec", "env", "-i", *(f"{name}={value}" for name, value in environment.items())),
            *(shutil.which("chroot"), f"--userspec={user}", "--groups=", str(root), *command),
        ],
    ]
    namespaces = ["--mount", "--pid", *["--net"] * isolate_network]
    return [
        "unshare",
        *namespaces,
        "--fork",
        "sh",
        "-ec",
        "\n".join(map(shlex.join, steps)),
    ]
