"""One study, and other values from run to run."""

import datetime

import pytest
from study.studies import program_of, same, saved, sizes_of, values_of

import cotally as mpc

COUNT = mpc.Param(mpc.Int(1, 99))
RATE = mpc.Param(mpc.Real(0, 1, 2), default=0.5)
DAY = mpc.Param(mpc.Date("2000-01-01", "2030-12-31"))
TEAM = mpc.Param(mpc.Category(["red", "blue", "green"]))


@pytest.mark.parametrize(
    ("source", "param", "values"),
    [
        ("(x >= p).sum()", COUNT, (10, 60)),
        ("(x * (2 * p + 1) - p**2 // 3).sum() + np.sqrt(p)", COUNT, (4, 9)),
        ("np.where(p > 50, x.sum(), x.mean())", COUNT, (4, 90)),
        ("list(np.histogram(x, [0, p, 100]))", COUNT, (10, 60)),
        ("t.nlargest(p, 'pay').pay.sum()", COUNT, (1, 3)),
        ("t.query('age > @p').pay.sum()", COUNT, (30, 50)),
        ("np.quantile(x, p) * (1 - p)", RATE, (0.25, 0.1)),
        ("t[t.team == p].pay.sum()", TEAM, ("red", "green")),
        (
            "t.hired.between(p, p + 900 * pd.Timedelta(days=1)).sum() + p.year",
            DAY,
            (datetime.datetime(2010, 1, 1), datetime.datetime(2015, 3, 1)),
        ),
    ],
)
def test_it_mixes_with_secrets_as_a_plain_value_does(source, param, values, tmp_path):
    program = program_of(source, p=param)
    study, inputs = saved(program, tmp_path), values_of(program, 9)
    for value in values:
        want = program(**inputs, p=value)["z"]
        assert same(study.simulate(inputs | {"p": value})["z"], want)
        assert same(program.simulate(inputs | {"p": value})["z"], want)


@pytest.mark.parametrize(
    "source",
    ["x.sum() if p > 5 else 0", "x[[*range(p)]]", "x * int(p)", "{f'{p}': x}", "x * [1, 2][p]"],
)
def test_it_cannot_steer_python(source):
    program = program_of(source, p=COUNT)
    with pytest.raises(mpc.ProgramError, match=r":2: the parameter p can differ from run to run"):
        program.plan({"x": 3}, {"p": 1})


def test_it_is_not_negated_as_pythons_booleans_are():
    with pytest.raises(mpc.ProgramError, match=r"write np\.logical_not"):
        program_of("((x > 50) | ~(p > 0)).sum()", p=COUNT).plan({"x": 3}, {"p": 1})


def test_times_follow_pandas():
    when = mpc.Param(mpc.DateTime("2024-01-01", "2024-12-31", zone="Europe/London"))
    source = "[s + (p + pd.Timedelta(days=1)).hour, s + (p - pd.DateOffset(months=1)).day]"
    result = program_of(source, p=when).simulate({"s": 0, "p": "2024-03-30 12:00"})
    assert result["z"].tolist() == [13, 29]


def test_nor_can_it_by_way_of_a_shape(tmp_path):
    study = saved(program_of("x.sum() * len(x[:p])", p=COUNT), tmp_path)
    with pytest.raises(mpc.ProgramError, match="relies on a row count or a parameter"):
        study.plan({"x": 9}, {"p": 5})


def test_a_default_serves_runs_plans_and_plain_calls():
    program = program_of("x.sum() * p", p=RATE)
    assert (
        program.simulate({"x": [2, 4]})["z"]
        == program(values_of(program, 2)["x"] * 0 + 3)["z"]
        == 3
    )
    assert program.plan({"x": 2}).to_dict()["params"] == {"p": 0.5}
    plan = program.plan({"x": 2}, {"p": "0.07"})
    assert "Parameter  Value\np          0.07" in str(plan)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({}, "the parameter p has no default"),
        ({"p": 100}, "the parameter p: .*1 to 99"),
        ({"p": "pyproject.toml"}, "is not a number"),
        ({"p": 5, "q": 1}, "no parameter 'q'; it has p"),
    ],
)
def test_bad_values(params, message):
    program = program_of("x * p", p=COUNT)
    with pytest.raises(mpc.InputError, match=message):
        program.plan(sizes_of(program, 2), params)


def test_bad_declarations():
    with pytest.raises(mpc.ProgramError, match="the default of the parameter p"):
        program_of("x * p", p=mpc.Param(mpc.Int(0, 9), 10))
    with pytest.raises(mpc.ProgramError, match="the type must be"):
        mpc.Param(mpc.Key())


def test_values_that_change_no_instruction_still_change_the_code():
    program = program_of("x.sum()", p=COUNT)
    first, second = (program.plan({"x": 2}, {"p": p})._job.compiled.code for p in (1, 2))
    assert first.digest != second.digest
