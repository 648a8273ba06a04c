"""The PEP 517 backend that builds the wheel from a checkout or a git URL."""

import shutil
import subprocess
import tempfile
from pathlib import Path


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as output_directory:
        subprocess.run(["scripts/package.sh", output_directory, "wheel"], check=True)
        (wheel,) = Path(output_directory).iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name
