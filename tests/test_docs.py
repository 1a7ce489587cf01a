"""The docs' links resolve, and the commands and names that they list are the product's."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import cotally as mpc
from cotally.cli.commands import cotally

ROOT = Path(__file__).parent.parent
PATTERNS = ("*.md", "examples/*.md", "benchmarks/*.md", "docs/**/*.md")
PAGES = sorted(page for pattern in PATTERNS for page in ROOT.glob(pattern))
REFERENCE = (ROOT / "docs/reference.md").read_text()
OPTIONS = (
    "--protocol --nonlinear --rule-out --security --masking-bits --threads --timeout --network"
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def flags_in(text):
    return set(re.findall(r"--[a-z][-a-z]*", text))


def flags_of(name):
    return flags_in(
        " ".join(flag for each in cotally.get_command(None, name).params for flag in each.opts)
    )


@each_page
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_commands_and_targets_exist(page):
    text = page.read_text().replace("\\\n", " ")
    for name, rest in re.findall(r"(?:^|`|\$ )cotally ([a-z]+) ([^`\n]*--[^`\n]*)", text, re.M):
        assert flags_in(rest) <= flags_of(name) | {"--help"}, name
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    assert set(re.findall(r"(?:`|^)make ([\w-]+)(?:`| +#|$)", text, re.M)) <= set(targets)


def test_the_readme_lists_every_page():
    linked = re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text())
    assert set(linked) == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_specification_lists_every_page():
    linked = re.findall(r"\]\(([\w-]+\.md)", (ROOT / "docs/spec/README.md").read_text())
    assert {*linked, "README.md"} == {page.name for page in ROOT.glob("docs/spec/*.md")}


def test_the_register_has_every_page_with_unreviewed_work():
    register = (ROOT / "docs/security.md").read_text().split("\n## Unreviewed\n")[1]
    pages = [page for page in ROOT.glob("docs/spec/*.md") if page.name != "README.md"]
    own = {page.name for page in pages if "unreviewed" in page.read_text().lower()}
    assert set(re.findall(r"\(spec/([\w-]+\.md)", register)) == own


def test_the_bibliography_has_every_paper():
    sources = [*PAGES, *ROOT.glob("crates/*/src/**/*.rs"), *ROOT.glob("python/**/*.py")]
    cited = {x for path in sources for x in re.findall(r"ePrint\s(\d+/\d+)", path.read_text())}
    bibliography = (ROOT / "docs/spec/README.md").read_text()
    assert cited == set(re.findall(r"(\d+/\d+) \|", bibliography))


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/spec/analysis.md"])
def test_the_files_that_a_page_names_exist(page):
    paths = re.findall(r"[` ](\w+/[\w/]+(?:\.py|\.txt)?)`", (ROOT / page).read_text())
    folders = ROOT, ROOT / "python/cotally"
    assert paths
    assert [path for path in paths if not any((x / path).exists() for x in folders)] == []


def test_the_architecture_has_the_layers_that_are_enforced():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    contracts = settings["tool"]["importlinter"]["contracts"]
    layers = [x for each in contracts for x in reversed(each.get("layers", [])) if x != "__main__"]
    section = (ROOT / "docs/spec/architecture.md").read_text().split("## The Python package")[1]
    rows = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    assert [" | ".join(re.findall(r"\w+", row)) for row in rows] == layers


def test_the_reference_has_every_command_and_flag():
    synopsis = REFERENCE.split("## Commands")[1].split("```")[1].replace("[options]", OPTIONS)
    listed = {text.split()[0]: flags_in(text) for text in synopsis.split("\ncotally ")[1:]}
    assert listed == {
        name: flags_of(name) - {"--json", "--encoding", "--date-order"}
        for name in cotally.list_commands(None)
    }


def test_the_reference_has_every_name():
    assert [name for name in mpc.__all__ if not re.search(rf"[`.]{name}\b", REFERENCE)] == []


def test_help_loads_no_numpy():
    words = [sys.executable, "-X", "importtime", "-m", "cotally", "--help"]
    imported = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert "click" in imported
    assert "numpy" not in imported
