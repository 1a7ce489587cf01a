"""Each column serves only what the policy lists it for."""

import numpy as np
import pandas as pd
import pytest
from policy.policed import COLUMNS, SOUTH, THEIRS, USES, job_of, linked, run, write_policy

import cotally as mpc

VALUES = {"staff": SOUTH, "tax": pd.DataFrame({"person": SOUTH.person, "band": "a", "tax": 7})}
ONE = pd.DataFrame({"person": ["s1"]})


@pytest.fixture
def folder(tmp_path):
    write_policy(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x, y: x.groupby("gender")["pay"].mean().max(), 200),
        (lambda x, y: x.dropna(subset="bonus").query("age < 24").pay.sum(), 800),
        (lambda x, y: x.merge(y, on="person").groupby("gender").tax.sum().sum(), 70),
        (lambda x, y: y[y.person.isin(x.person)].tax.sum(), 70),
        (lambda x, y: x.groupby(x.age // 10).agg(n=("person", "count")).n.sum(), 10),
        (lambda x, y: x.rename(columns={"pay": "p"}).assign(z=lambda d: d.p * 2).z.sum(), 4000),
        (lambda x, y: x.gender.value_counts().max() + (x.gender == "F").sum(), 10),
        (lambda x, y: x.pivot_table("pay", "gender").pay.sum(), 400),
        (lambda x, y: (y.tax + x.pay.sum()).max(), 2007),
    ],
)
def test_what_is_allowed_runs(folder, function, expected):
    assert run(folder, linked(function), VALUES) == expected


def written(staff, _):
    groups = staff.loc
    staff["pay"] = staff["age"]
    return groups[:, "pay"].sum()


def written_inside_assign(staff, _):
    def function(copy):
        copy["pay"] = copy["age"]
        return copy["gender"]

    return staff.assign(x=function)["pay"].sum()


def checked_by_row(staff, _):
    mpc.check_range(staff["pay"].to_numpy(), 0, np.where(np.arange(10) == 3, 500, 1000))
    return staff["pay"].sum()


def looped(staff, _):
    most = staff["pay"].max()
    mpc.iterate(lambda x: x + 1, 0, until=lambda _, new: new * 300 > most, max_steps=4)
    return staff["pay"].sum()


@pytest.mark.parametrize(
    ("function", "rule", "why"),
    [
        (lambda x, y: x.secret.sum(), "secret", "not listed"),
        (lambda x, y: x[x.secret > 3].pay.sum(), "secret", "not listed.*step gt at"),
        (lambda x, y: 0 * mpc.check_range(x.secret, 0, 3).sum(), "secret", "not listed"),
        (lambda x, y: x[x.person == "s1"].pay.sum(), "person", 'step eq at .* needs "group"'),
        (lambda x, y: x[x.person.isin(["s1"])].pay.sum(), "person", 'needs "group"'),
        (lambda x, y: x.merge(ONE, on="person").pay.sum(), "person", 'needs "group"'),
        (lambda x, y: x.groupby("person").pay.sum().sum(), "person", 'needs "group"'),
        (lambda x, y: x.age.mean(), "age", r'step \.mean\(\) at .* needs "aggregate"'),
        (lambda x, y: (x.age + 0).sum(), "age", 'needs "aggregate"'),
        (lambda x, y: x.groupby("gender").agg(a=("age", "sum")), "age", 'needs "aggregate"'),
        (lambda x, y: x.groupby("gender")[["age"]].sum(), "age", 'needs "aggregate"'),
        (lambda x, y: x.assign(pay=x.age).pay.sum(), "age", 'needs "aggregate"'),
        (lambda x, y: x.assign(a=x.age, b=lambda d: d.a).b.sum(), "age", 'needs "aggregate"'),
        (lambda x, y: x[["age"]].rename(columns={"age": "pay"}).pay.sum(), "age", "aggregate"),
        (written, "age", 'needs "aggregate"'),
        (written_inside_assign, "age", 'needs "aggregate"'),
        (lambda x, y: x.pay, "pay", "output 'z' can show single rows"),
        (lambda x, y: x.pay.max(), "pay", "step at .*test_uses.py:.* largest"),
        (lambda x, y: x.pay @ np.arange(10), "pay", "position"),
        (lambda x, y: x.gender == "F", "gender", "single rows"),
        (lambda x, y: y[y.person.isin(x.person)].tax, "person", "single rows"),
        (lambda x, y: mpc.seal(x[["pay"]]), "pay", "sealed output"),
        (lambda x, y: mpc.reveal(x.pay.to_numpy()).sum(), "pay", "what is opened at"),
        (lambda x, y: 0 * mpc.check_range(x.pay.max(), 0, 500), "pay", "the check at"),
        (checked_by_row, "pay", "the check at"),
        (looped, "pay", "what is opened at"),
    ],
)
def test_what_is_not_allowed_is_refused(folder, function, rule, why):
    with pytest.raises(mpc.ProgramError, match=rf"policy\.toml .*staff\.columns\.{rule}: .*{why}"):
        job_of(folder, linked(function), VALUES)


def test_rows_allows_everything(tmp_path):
    write_policy(tmp_path, uses='pay = "rows"')
    assert run(tmp_path, linked(lambda x, _: x.pay), VALUES).tolist() == [200] * 10


def test_alignment_shows_keys(folder):
    program = linked(lambda x, _: x.pay.sum(), align=mpc.Align("staff", "tax", on="person"))
    with pytest.raises(mpc.ProgramError, match=r"columns\.person: the mpc\.Align"):
        job_of(folder, program, VALUES)
    write_policy(folder, uses=USES.replace('"join"', '"rows"'))
    assert run(folder, program, VALUES) == 2000


def test_an_input_that_is_not_listed(folder):
    program = mpc.program(
        {"people": mpc.Input("north", mpc.Table(COLUMNS))}, parties=["north", "b"]
    )
    with pytest.raises(mpc.ProgramError, match=r"inputs\.people: .* does not list"):
        job_of(folder, program(lambda people: {"z": people.pay.sum()}), {"people": SOUTH})


def test_a_peers_ranges_must_be_enforced(folder):
    staff, tax = mpc.Input("north", mpc.Table(COLUMNS)), mpc.Input("south", THEIRS, enforce=False)
    program = mpc.program({"staff": staff, "tax": tax})(lambda staff, tax: {"z": staff.pay.sum()})
    with pytest.raises(mpc.ProgramError, match="tax has enforce=False"):
        job_of(folder, program, VALUES)


def test_an_input_that_is_no_table(tmp_path):
    def result(function, value):
        bids = mpc.Input("north", mpc.Int(0, 9), np.shape(value))
        program = mpc.program({"bids": bids}, parties=["north", "south"])
        return run(tmp_path, program(lambda bids: {"z": function(bids)}), {"bids": value})

    (tmp_path / "policy.toml").write_text('[inputs.bids]\nuse = "aggregate"')
    assert result(np.sum, [1, 2, 3]) == 6
    for function, value in ((np.max, [1, 2, 3]), (np.sum, 3)):
        with pytest.raises(mpc.ProgramError, match=r"inputs\.bids\.use"):
            result(function, value)


def test_a_budget_needs_a_hidden_number_of_rows(tmp_path):
    write_policy(tmp_path, "epsilon = 1")
    with pytest.raises(mpc.ProgramError, match=r"inputs\.staff\.epsilon: .*max_rows"):
        job_of(tmp_path, linked(lambda x, _: x.pay.sum()), VALUES)
