"""Golden files: committed files that must equal the programs' current output."""

from __future__ import annotations

import difflib
import os
from pathlib import Path


def assert_matches_golden(path: Path, actual: str) -> None:
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(actual)
    diff = "".join(difflib.unified_diff(path.read_text().splitlines(True), actual.splitlines(True)))
    assert not diff, (
        f"{path} is out of date. If this change is intended, run "
        f"`UPDATE_GOLDEN=1 ./dev test -k golden` and commit the result.\n{diff}"
    )
