"""Captures the files of tests/data on a real GPU. Usage: python -m tests.gpu.capture DIRECTORY"""

import gzip
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from tests.support.exporter import start_wrapped_job
from tests.support.programs import BUILD, ROOT, wait_until
from tests.workloads.launcher import make_module_command, make_two_rank_command

TRACER = str(BUILD / "lib" / "libplain_tracer.so")
SNAPSHOT_COUNT = 8


def capture_records(output_path, command, commands=""):
    with tempfile.NamedTemporaryFile() as file:
        env_vars = {"CUDA_INJECTION64_PATH": TRACER, "NVTX_INJECTION64_PATH": TRACER}
        environment = os.environ | env_vars | {"CAPTURE_TO": file.name}
        subprocess.run(command, input=commands, text=True, env=environment, cwd=ROOT, check=True)
        output_path.write_bytes(gzip.compress(Path(file.name).read_bytes(), mtime=0))


def capture_segments(output_path, command, *flags):
    """Archives the job's segments once per second."""
    with (
        tempfile.TemporaryDirectory() as directory,
        start_wrapped_job(
            command, "--dir", directory, *flags, cwd=ROOT, stdin=subprocess.PIPE
        ) as exporter,
        tarfile.open(output_path, "w:xz") as archive,
    ):
        exporter.process.stdin.write(b'["train_on_loader", 1000, 0, false]\n')
        exporter.process.stdin.flush()
        wait_until(lambda: exporter.scrape().get_total("steps_total") > 10)
        for second in range(SNAPSHOT_COUNT):
            for index, segment in enumerate(sorted(Path(directory).rglob("*.segment"))):
                archive.add(segment, f"{second}/{index}.segment")
            time.sleep(1)
        exporter.process.terminate()


def main():
    directory = Path(sys.argv[1])
    capture_records(directory / "known_work.txt.gz", [BUILD / "bin" / "known_work"])
    capture_records(
        directory / "large.txt.gz",
        make_module_command("interactive", "large"),
        '["train", 3]\n["annotate"]\n',
    )
    capture_segments(
        directory / "large.tar.xz", make_module_command("interactive", "large"), "--job=large"
    )
    capture_segments(directory / "two_ranks.tar.xz", make_two_rank_command("two_ranks", 0, 1000))


if __name__ == "__main__":
    main()
