"""What a table's outputs open, what its plan says, and what a cheating owner cannot do."""

import numpy as np
import pandas as pd
import pytest
from tables.staff import assert_same, program_of, refusal, staff

import cotally as mpc
from cotally import _engine
from cotally.integers import pack, unpack
from cotally.options import Options
from cotally.study.declaration import Slot


def prepared(program, north, south):
    job, arrays = program._prepare({"df": {"north": north, "south": south}}, Options.parse({}))
    return job, job.compiled.encode(lambda name, owner: arrays[Slot(name, owner)])


def opened(source, table, **keywords):
    job, inputs = prepared(program_of(source, **keywords), table[:9], table[9:])
    return [unpack(integers).tolist() for integers in job.compiled.code.simulate(inputs)]


@pytest.mark.parametrize(
    "source",
    [
        'df[df.age > 40].drop(columns="id")',
        "df.pay.where(df.age > 40).dropna()",
        "df[df.age > 40].level.value_counts()",
        'df[df.age > 40].sort_values("pay").age',
        "df[df.age > 40].pay.head(20)",
        'df[df.age > 40].groupby("hired").pay.max()',
        'df[df.age > 40].groupby("id").pay.sum().reset_index(drop=True)',
        'old = df[df.age > 40]; old.merge(old[old.age > 50], "left", "id", validate="1:m").pay_y',
    ],
)
def test_hidden_rows_leave_no_trace(source):
    table, others = staff(), staff(seed=2).assign(age=20)
    kept = table[table.age > 40]
    changed = pd.concat([others[:2], kept, others[2:]])[: len(table)]
    assert opened(source, table) == opened(source, changed)


@pytest.mark.parametrize("suppressed", ["mean.where(size >= 99)", "mean[size >= 99]"])
def test_a_suppressed_group_leaves_no_trace(suppressed):
    source = f'g = df.groupby("level").pay; mean, size = g.mean(), g.size(); {suppressed}'
    assert opened(source, staff()) == opened(source, staff(seed=2))


def test_a_check_ignores_hidden_rows_only():
    values = {"df": {"north": staff(), "south": staff(seed=2)}}
    with pytest.raises(mpc.InputError, match="check_range"):
        program_of("mpc.check_range(df[df.age < 50].age, 18, 39).sum()").simulate(values)


@pytest.mark.parametrize(
    "source",
    [
        "df",
        "df.id.iloc[0]",
        "df.id.to_numpy()",
        "df.id + 1",
        "df.id.astype(int)",
        "df.id.sum()",
        "df.id.max()",
        'df.id < "ID-3"',
        "df.id == df.age",
        "np.stack([df.id, df.id]).sum()",
        "pd.cut(df.id, [0, 5])",
        "df.id.where(df.age > 40, df.age)",
    ],
)
def test_a_key_cannot_be_read(source):
    assert "key" in refusal(source).lower()


def labelled(count, missing=False):
    return {"kind": mpc.Category([f"k{n}" for n in range(count)], missing=missing)}


def forged(count, change):
    """A job, with inputs in which `change` has had its way with the bits of north's digits."""
    program = program_of('df.groupby("kind").size()', columns=labelled(count))
    table = pd.DataFrame({"kind": ["k0"] * 40})
    job, inputs = prepared(program, table, table)
    owners = [owner for _, owner in job.compiled.inputs]
    digits = [unpack(x).reshape(40, -1) for x in inputs[: owners.count("north")]]
    change(*digits)
    return job, [*map(pack, digits), *inputs[len(digits) :]]


def two_labels(*digits):
    digits[-1][39, 1] = 1


def no_label(*digits):
    digits[0][7] = 0


def one_row_pays_for_another(*digits):
    digits[-1][0, 1], digits[-1][1, 0] = 1, 0


def all_labels_beside_none(*digits):
    digits[-1][0], digits[-1][1] = 1, 0


def beyond_the_last_label(upper, lower):
    upper[3], lower[3] = upper[3, ::-1].copy(), lower[3, ::-1].copy()


@pytest.mark.parametrize(
    ("count", "change"),
    [
        *((count, change) for count in (3, 101) for change in (two_labels, no_label)),
        (5, one_row_pays_for_another),
        (3, all_labels_beside_none),
        (101, beyond_the_last_label),
    ],
)
def test_a_malformed_category_is_caught(count, change):
    job, inputs = forged(count, change)
    with pytest.raises(_engine.RequirementFailed) as failed:
        job.compiled.code.simulate(inputs)
    error = job.compiled.failure(*failed.value.args)
    assert isinstance(error, mpc.CheatingDetected)
    assert "north cheated" in str(error)


def test_a_malformed_category_stops_a_real_run(monkeypatch):
    job, inputs = forged(3, two_labels)
    monkeypatch.setattr(job, "_packed", lambda arrays: inputs)
    with pytest.raises(mpc.CheatingDetected, match="exactly one"):
        job.run_in_memory({})


@pytest.mark.parametrize("enforce", [True, False])
def test_every_input_has_its_range_enforced_unless_told_not_to(enforce, monkeypatch):
    listings, code = [], _engine.Code
    monkeypatch.setattr(_engine, "Code", lambda *args: listings.append(args[0]) or code(*args))
    program_of('df.groupby("level").pay.sum()', max_rows=9, enforce=enforce).plan()
    # For each owner: the presence bits, the labels, the pay and its missing bits.
    assert listings[0].count('"op": "input"') == 8
    assert listings[0].count('"enforce": true') == 8 * enforce
    assert '"bounds": null' not in listings[0]
    assert ('"op": "require"' in listings[0]) == enforce


@pytest.mark.parametrize("enforce", [True, False])
@pytest.mark.parametrize(("count", "missing"), [(1, False), (1, True), (33, False), (300, True)])
def test_few_labels_and_many(count, missing, enforce):
    columns = labelled(count, missing) | {"x": mpc.Int(-9, 9)}
    rng, labels = np.random.default_rng(count), columns["kind"].labels
    codes = np.r_[count - 1, rng.integers(-missing, count, 40), -missing]
    table = pd.DataFrame({"kind": pd.Categorical.from_codes(codes, labels)})
    table["x"] = rng.integers(-9, 10, len(table))
    source = (
        '[df.groupby("kind", observed=False).x.sum(), df.kind, df.kind == "k0", '
        'df.kind.isin(["k0", "k20"]), df.groupby(df.kind.where(df.x > 0), observed=False).size()]'
    )
    program = program_of(source, columns=columns, enforce=enforce)
    got = program.simulate({"df": {"north": table[:5], "south": table[5:]}})
    assert_same(got["result"], program(table)["result"])


def test_the_plan_lists_columns_and_warns_of_copies():
    plan = program_of('df[df.age > 40][["level", "age", "hired"]]').plan({"df": 5})
    assert "table[up to 10, 3]" in str(plan)
    assert "1995-01-01 to 2024-12-31" in str(plan)
    assert "Warning: result is row-level" in str(plan)
    (reveal,) = plan.to_dict()["reveals"]
    assert [(part["name"], part["type"]) for part in reveal["parts"]] == [
        ("level", "category"),
        ("age", "int"),
        ("hired", "date"),
    ]


@pytest.mark.parametrize(
    ("source", "warns"),
    [
        ("df.age + df.grade", True),
        ("np.sort(df.age.to_numpy()) * 2", True),
        ("pd.Series(df.age.to_numpy())", True),
        ("df.level.to_numpy()", True),
        ('{"all": df.age.sum(), "rows": df.age}', True),
        ('df.groupby("level").age.mean().reset_index()', False),
        ("df.age.max()", True),
    ],
)
def test_which_outputs_count_as_copies(source, warns):
    assert bool(program_of(source).plan({"df": 5}).to_dict()["warnings"]) == warns


def test_a_private_table_reaches_one_party():
    program = program_of('mpc.to("south", df[df.age > 60][["level", "age"]])', max_rows=5)
    table = staff()[:8]
    got = program.run({"df": {"north": table[:3], "south": table[3:]}}, protocol="mascot")
    assert (dict(got), list(got.private)) == ({}, ["south"])
    assert_same(got.private["south"]["result"], program(table)["result"])
