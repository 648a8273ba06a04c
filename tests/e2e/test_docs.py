"""Every relative link, anchor, repository path and test name in the documentation exists."""

import re
from functools import cache

import pytest

from tests.support.programs import ROOT

PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "tests/data/README.md",
]
# The changelog names paths and tests of earlier releases.
MANUAL_PAGES = [page for page in PAGES if page.name != "CHANGELOG.md"]
SOURCE_DIRECTORIES = (
    r"\.ci|cmake|collectors|common|config|deploy|docs|examples|exporter|scripts|tests"
)


def format_page_id(page):
    return str(page.relative_to(ROOT))


def remove_code_blocks(text):
    return re.sub(r"(?ms)^```.*?^```", "", text)


def get_anchors(page):
    """Returns the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"(?m)^#+ (.*)", remove_code_blocks(page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def expand_braces(pattern):
    """Expands `a/{b,c}` to `a/b` and `a/c`, as a shell does."""
    match = re.search(r"\{(.*?)\}", pattern)
    if not match:
        return [pattern]
    return [
        path
        for choice in match[1].split(",")
        for path in expand_braces(pattern.replace(match[0], choice, 1))
    ]


@cache
def load_test_names():
    """Returns each pytest test as `path::name` and `name`, and each unit test as `Suite.Name`."""
    names = set()
    for path in ROOT.glob("tests/**/test_*.py"):
        for name in re.findall(r"(?m)^def (test_\w+)", path.read_text()):
            names |= {name, f"{path.relative_to(ROOT)}::{name}"}
    for path in ROOT.glob("tests/unit/**/*.cc"):
        tests = re.findall(r"(?m)^TEST(?:_[FP])?\((\w+),\s*(\w+)\)", path.read_text())
        names |= {f"{suite}.{name}" for suite, name in tests}
    return names


def find_broken_links(page):
    broken_links = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", remove_code_blocks(page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in get_anchors(target)):
            broken_links.append(link)
    return broken_links


def find_missing_paths(page):
    """Checks the paths that start with a source directory, and the modules after `python -m`."""
    text = page.read_text()
    patterns = re.findall(
        rf"(?<![\w/.-])(?:{SOURCE_DIRECTORIES})/(?:[\w./*-]|\{{[\w,.]+\}})+", text
    )
    paths = [path for pattern in patterns for path in expand_braces(pattern.rstrip("./"))]
    modules = re.findall(r"-m ((?:tests|deploy)(?:\.\w+)+)", text)
    paths += [module.replace(".", "/") + ".py" for module in modules]
    return [path for path in paths if not any(ROOT.glob(path))]


def find_missing_tests(page):
    citations = re.findall(
        r"`((?:[\w/.]+::)?test_\w+|[A-Z]\w+\.[A-Z][A-Za-z0-9]+)`", page.read_text()
    )
    return [name for name in citations if name not in load_test_names()]


@pytest.mark.parametrize("page", PAGES, ids=format_page_id)
def test_links_and_anchors_exist(page):
    assert find_broken_links(page) == []


@pytest.mark.parametrize("page", MANUAL_PAGES, ids=format_page_id)
def test_cited_paths_exist(page):
    assert find_missing_paths(page) == []


@pytest.mark.parametrize("page", MANUAL_PAGES, ids=format_page_id)
def test_cited_tests_exist(page):
    assert find_missing_tests(page) == []


def test_readme_links_to_every_page():
    linked_pages = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert linked_pages == {page.name for page in ROOT.glob("docs/*.md")}


def test_checks_detect_stale_references(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `run` command\n"
        "[a](#the-run-command) [b](page.md#removed) [c](removed.md) [d](https://example.com)\n"
        "`tests/{e2e,removed}`, `python3 -m tests.removed_module`, `Suite.Removed`,\n"
        "`tests/e2e/test_docs.py::test_cited_tests_exist`, `tests/e2e/test_docs.py::test_removed`\n"
    )
    assert find_broken_links(page) == ["page.md#removed", "removed.md"]
    assert find_missing_paths(page) == ["tests/removed", "tests/removed_module.py"]
    assert find_missing_tests(page) == ["Suite.Removed", "tests/e2e/test_docs.py::test_removed"]
