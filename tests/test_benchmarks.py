"""The commands behind the docs' figures still run, at small sizes."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from web.browsing import chromium

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), ROOT / "benchmarks/README.md", *ROOT.glob("docs/**/*.md")]
DOCS = "".join(page.read_text() for page in PAGES)
# By script: what to replace to make it small, its arguments, and how many rows it prints.
SMALL = {
    "analytics": ({"(0.1, 1)": "(1,)"}, ["--scale=0.002"], 3),
    "circuit": ({}, ["and.txt"], 3),
    "contributors": ({}, ["tally", "uploads", "--scale=0.0001"], 2),
    "form": ({', "staff.xlsx":': ",:"}, ["--rows=5"], 1),
    "large": ({}, ["lopsided", "sums", "--scale=0.00002"], 2),
    "links": ({}, ["--rows=5", "--network=9Gbit,0ms"], 2),
    "memory": ({"100_000, 100": "100, 3"}, [], 3),
    "relay": ({}, ["--repeats=1"], 1),
    "scaling": ({}, ["mascot", "sort", "--threads=2", "--scale=0.001"], 2),
    "studies": ({}, ["survival", "--scale=0.0001"], 1),
    "service": ({}, ["--jobs=2"], 1),
    "svm": ({"102": "5", "128)": "4)", "(128,)": "(4,)", "50Mbit,100ms": "9Gbit,0ms"}, [], 6),
    "tables": (
        {"3_000 if": "100 if", '"50Mbit,100ms"': "", ", *LATTICE_PROTOCOLS": ","},
        ["links"],
        1,
    ),
}


@pytest.fixture
def project(tmp_path):
    for folder in "benchmarks", "examples":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "and.txt").write_text("1 3\n2 1 1\n1 1\n\n2 1 0 1 2 AND\n")
    return tmp_path


@pytest.mark.parametrize("name", SMALL)
def test_a_benchmark_prints_its_table(project, name):
    script, (changes, words, rows) = project / f"benchmarks/{name}.py", SMALL[name]
    if name == "form":
        chromium()
    for old, new in changes.items():
        assert old in script.read_text()
        script.write_text(script.read_text().replace(old, new))
    table = subprocess.check_output([sys.executable, script, *words], text=True, cwd=project)
    head, _, *body = table.split("\n")
    assert head in DOCS
    assert [row.count("|") for row in body if row] == [head.count("|")] * rows


def test_the_chart_shows_the_figures_of_the_table(project):
    subprocess.run([sys.executable, project / "benchmarks/chart.py"], check=True)
    drawn, kept = (
        re.findall(r">([^<]+)</text>", (root / "benchmarks/race.svg").read_text())
        for root in (project, ROOT)
    )
    assert drawn == kept
    assert "Sorting 1,000 values" in drawn


def test_the_scripts_benches_and_extras_that_the_docs_name_exist():
    assert set(re.findall(r"benchmarks/(\w+)\.py", DOCS)) == {*SMALL, "chart"}
    benches = re.findall(r"cargo bench -p cotally-(\w+) --bench (\w+)", DOCS)
    paths = [f"crates/{crate}/benches/{name}.rs" for crate, name in benches]
    paths += re.findall(r"scripts/\w+\.py", DOCS)
    assert benches
    assert [path for path in paths if not (ROOT / path).exists()] == []
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(re.findall(r"'\.\[(\w+)\]'", DOCS)) == set(extras["optional-dependencies"])


def test_every_removal_of_a_check_still_applies():
    for row in (ROOT / "scripts/removals.txt").read_text().split("\n\n")[1:]:
        name, _, file, old, _ = (line[2:] for line in row.splitlines())
        assert (ROOT / file).read_text().count(old) == 1, name
