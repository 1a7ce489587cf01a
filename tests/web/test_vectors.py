"""Both clients against the stored vectors, which docs/spec/submissions.md describes."""

import csv
import json
from pathlib import Path

import pytest
from web.contributing import codes_of, declare, in_browser, in_python

from cotally.lower import flat
from cotally.lower.submissions.files import has_own_rows, layout_of
from cotally.types.described import type_of

VECTORS = json.loads((Path(__file__).parents[1] / "vectors/contributions.json").read_bytes())


def each(section):
    return pytest.mark.parametrize("vector", VECTORS[section])


@pytest.fixture
def column(vector, tmp_path):
    """The declared table, and its file."""
    form = VECTORS["types"][vector["type"]]
    kind = type_of(form | {end: int(form[end]) for end in {"low", "high"} & form.keys()})
    with (path := tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "x"], *(["a", cell] for cell in vector["cells"])])
    return declare({"x": kind}), path


@each("read")
def test_cells_that_are_read(vector, column):
    want = [[code and int(code) for code in vector["codes"]]]
    assert codes_of(in_python(*column)) == want
    assert in_browser(*column)["codes"] == want


@each("refused")
def test_cells_that_are_refused(vector, column):
    assert in_python(*column) is None
    assert [problem["row"] for problem in in_browser(*column)["problems"]] == [vector["bad"]]


@each("ambiguous")
def test_cells_that_python_refuses_and_the_page_asks_about(vector, column):
    assert in_python(*column) is None
    got = in_browser(*column)
    assert (len(got["questions"]), got["problems"]) == (1, [])


@each("limbs")
def test_limbs_and_counts(vector, tmp_path):
    declared = declare(type_of(vector["type"]), vector["shape"])
    (path := tmp_path / "t.csv").write_bytes(vector["csv"].encode())
    values, want = in_python(declared, path), vector["elements"].split()
    layout = layout_of(declared, len(values) if has_own_rows(declared) else None)
    assert [*map(str, layout.split(flat.plain_fields(declared.type, values)))] == want
    assert in_browser(declared, path, wantsElements=True)["elements"] == want
