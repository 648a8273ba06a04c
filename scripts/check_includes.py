"""Checks #include lines against a table of rules: check_includes.py RULES_FILE SOURCE...

Paths are relative to the repository root, which must be the working directory.
"""

import os
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

INCLUDE_PATTERN = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
PUBLIC_INCLUDE_DIRECTORY = Path("collectors/include")

Rules = dict[str, list[str]]


def resolve_header(name: str, source: Path) -> Path | None:
    """Returns the project file that `source` includes as `name`, or None for an external header."""
    for directory in (source.parent, Path(), PUBLIC_INCLUDE_DIRECTORY):
        if (directory / name).is_file():
            return Path(os.path.relpath(directory / name))
    return None


def matches_pattern(directory: Path, pattern: str) -> bool:
    # Without the leading slash, Path.match would accept a match of the trailing components.
    return Path("/", directory).match(f"/{pattern}")


def find_violations(source: Path, rules: Rules) -> Iterator[str]:
    directory = source.parent
    allowed = next(
        (rules[pattern] for pattern in rules if matches_pattern(directory, pattern)), None
    )
    if allowed is None:
        yield f"{source}: the directory {directory} has no include rule"
        return
    for line_number, line in enumerate(source.read_text().splitlines(), start=1):
        match = INCLUDE_PATTERN.match(line)
        header = resolve_header(match[1], source) if match else None
        if header is None or header.parent == directory:
            continue
        if not any(matches_pattern(header.parent, pattern) for pattern in allowed):
            yield (
                f"{source}:{line_number}: {directory} may not include {header}; "
                f"allowed directories: {', '.join(allowed) or 'none'}"
            )


def main(rules_file: Path, sources: list[Path]) -> int:
    table = tomllib.loads(rules_file.read_text())
    violations = [
        violation
        for source in sources
        if source.parts[0] not in table["unrestricted"]
        for violation in find_violations(source, table["may_include"])
    ]
    for violation in violations:
        print(violation)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
