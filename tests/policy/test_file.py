"""A policy is read exactly, or else nothing runs."""

from fractions import Fraction

import pytest

import cotally as mpc
from cotally.policy.file import Rule, Use, load

COLUMNS = '\n[inputs.staff.columns]\npay = "aggregate"\n'


def loaded(folder, text):
    (folder / "policy.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(folder)


def test_no_file_is_no_policy(tmp_path):
    assert load(tmp_path) is None


def test_an_empty_file_allows_nothing(tmp_path):
    assert loaded(tmp_path, "").inputs == {}


def test_the_stored_sample(project):
    folder = project / "tests/stored/3/policy"
    uses = {"person": Use.JOIN, "gender": Use.GROUP, "pay": Use.AGGREGATE, "site": Use.ROWS}
    assert load(folder).inputs == {
        "staff": Rule(str(folder / "staff.csv"), 5, Fraction(3, 10), uses),
        "bids": Rule(None, None, None, {None: Use.AGGREGATE}),
    }


@pytest.mark.parametrize(
    ("source", "resolved"),
    [
        ("data/staff.xlsx:2024", "{}/data/staff.xlsx:2024"),
        ("2024.csv", "{}/2024.csv"),
        ("sqlite:///hr.db::staff", "sqlite:///{}/hr.db::staff"),
        *((x, x) for x in ("sqlite:////srv/hr.db::staff", "postgresql://db/hr::staff")),
        *((x, x) for x in ("/srv/staff.csv", "~/staff.csv", "-2.5", "[1, 2]")),
    ],
)
def test_a_source_is_relative_to_the_folder(tmp_path, source, resolved):
    policy = loaded(tmp_path, f'\ufeff[inputs.staff]\nsource = "{source}"{COLUMNS}')
    assert policy.inputs["staff"].source == resolved.format(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[inputs.staff", "Expected"),
        (b"\xff\xfe[\x00", "not UTF-8"),
        ("[input.staff]", "no rule input; did you mean inputs"),
        ("min_group = 5" + COLUMNS, "no rule min_group"),
        ("version = 2", "newer cotally"),
        ("inputs = 3", "inputs must be a section"),
        ("[inputs]\nmin_group = 5", "inputs.min_group must be a section"),
        ("[inputs.staff]\nmin_groups = 5" + COLUMNS, "did you mean min_group"),
        ("[inputs.staff]\nEpsilon = 5" + COLUMNS, "did you mean epsilon"),
        ("[inputs.staff]\nmin_group = 5\nmin_group = 2" + COLUMNS, "overwrite"),
        ("[inputs.staff]\nmin_group = 5", "needs either"),
        ('[inputs.staff]\nuse = "rows"' + COLUMNS, "needs either"),
        ('[inputs.staff]\nuse = "rows"\nmin_group = 5', "only for a table"),
        (COLUMNS + "min_group = 5", "min_group belongs above"),
        (COLUMNS + 'age = "Group"', 'columns.age must be "join", "group", "aggregate" or "rows"'),
        (COLUMNS + 'age = ["group"]', "columns.age must be"),
        *(
            (f"[inputs.staff]\nmin_group = {x}{COLUMNS}", "whole number")
            for x in ('"5"', "5.0", "0", "1", "-5", "true", "false")
        ),
        *(
            (f"[inputs.staff]\nepsilon = {x}{COLUMNS}", "must be a number")
            for x in ('"1"', '""', "0", "-1.0", "inf", "nan", "true", "false", "1e999999999")
        ),
        ('[inputs.staff]\nsource = ""' + COLUMNS, "must be text"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(mpc.ProgramError, match=f"policy.toml cannot be used.*{message}"):
        loaded(tmp_path, text)


def test_a_policy_that_cannot_be_read_is_not_taken_for_none(tmp_path):
    (tmp_path / "policy.toml").symlink_to(tmp_path / "unmounted")
    with pytest.raises(mpc.ProgramError, match="cannot read the policy"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["policy.toml.txt", "Policy.tml", "policies.toml", "policy.yaml"])
def test_a_misnamed_file_is_not_ignored(tmp_path, name):
    (tmp_path / name).write_text(COLUMNS)
    with pytest.raises(mpc.ProgramError, match=r"rename it to policy\.toml"):
        load(tmp_path)
