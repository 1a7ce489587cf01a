"""`mpc.Align` on one machine: declarations, plain data, merges, plans and real runs."""

import json

import numpy as np
import pandas as pd
import pytest
from tables.staff import assert_same

import cotally as mpc
from cotally import _engine
from cotally.lower.traced.compiled import Compiled
from cotally.options import Options
from cotally.party.approval import Proposal

DEGREES, MONEY = ["none", "bachelor", "master"], mpc.Int(0, 10**6)
ALIGN = mpc.Align("study", "tax", on="person")
# Made up. Ten persons are in both.
STUDY = pd.DataFrame({"person": range(40, -10, -2), "degree": (DEGREES * 9)[:25]})
TAX = pd.DataFrame({"person": range(-15, 50, 5), "income": range(100, 1400, 100)})
TAX = pd.concat([TAX, pd.DataFrame({"person": [-8, -2, 4, 8, 16], "income": range(5)})])
TABLES = {"study": STUDY, "tax": TAX}
MEANS = "study.merge(tax, on='person').groupby('degree')['income'].mean()"


def inputs(key=None, other=None, max_rows=None):
    key = key or mpc.Key()
    return {
        "study": mpc.Input("a", mpc.Table({"person": key, "degree": mpc.Category(DEGREES)})),
        "tax": mpc.Input("b", mpc.Table({"person": other or key, "income": MONEY}, max_rows)),
    }


def program(source=MEANS, declared=None, align=ALIGN, **how):
    declared, names = declared or inputs(), {"pd": pd, "mpc": mpc}
    text = f"def job({', '.join(declared)}):\n    return {{'z': {source}}}"
    exec(compile(text, "job.py", "exec"), names)
    return mpc.program(declared, align=align, **how)(names["job"])


def costs(job, rows=100):
    plan = job.plan({"study": rows, "tax": 2 * rows}).to_dict()
    return [sum(line[kind] for line in plan["lines"]) for kind in ("masks", "triples", "gates")]


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: mpc.Align("tax", "tax", on="person"), "names of two inputs"),
        (lambda: mpc.Align(STUDY, TAX, on="person"), "names of two inputs"),
        (lambda: mpc.Align("study", "tax", on=[]), "on must be a column's name"),
        (lambda: mpc.Align("study", "tax", on=["a", "a"]), "different names"),
        (lambda: mpc.Align("study", "tax", on=3), "on must be a column's name"),
        (lambda: program(align=("study", "tax")), "must be an mpc.Align"),
        (lambda: program(align=mpc.Align("study", "t", on="person")), "no input 't'"),
        (lambda: program(align=mpc.Align("study", "tax", on="degree")), "tax has no column"),
        (lambda: program(declared=inputs(mpc.Key(missing=True))), "cannot have missing=True"),
        (lambda: program(declared=inputs(mpc.Real(0, 1, 2))), "must be an mpc.Key, Int"),
        (lambda: program(declared=inputs(other=mpc.Key(ignore_case=True))), "'person' alike"),
        (lambda: program(declared=inputs(mpc.Int(0, 9), mpc.Key())), "'person' alike"),
        (lambda: program().plan({"study": 5, "tax": 5}, security=128), "security 40 or 64"),
    ],
)
def test_a_bad_declaration_is_refused(declare, message):
    with pytest.raises(mpc.ProgramError, match=message):
        declare()


@pytest.mark.parametrize(
    ("tax", "message"),
    [
        (mpc.Input("a", inputs()["tax"].type), "both belong to a"),
        (mpc.Input(["b", "c"], inputs()["tax"].type), "must belong to one party"),
        (mpc.Input(mpc.CLIENTS, inputs()["tax"].type), "must belong to one party"),
        (mpc.Sealed(inputs()["tax"].type), "must belong to one party"),
        (mpc.Input("b", mpc.Key(), shape=(None,)), "must be an mpc.Table"),
    ],
)
def test_each_table_needs_an_owner_of_its_own(tax, message):
    with pytest.raises(mpc.ProgramError, match=message):
        program(declared=inputs() | {"tax": tax}, parties=["a", "b", "c"])


@pytest.mark.parametrize("how", ["plain", "simulate", "run"])
@pytest.mark.parametrize(
    ("persons", "message"),
    [
        (["x7", "y", " x7", "y"], "'tax' of b: the rows 1 and 3, .* same person .2 rows repeat"),
        (["x7", None, "y", "z"], "'tax' of b: .* missing"),
    ],
)
def test_repeated_and_missing_keys_are_refused_and_not_quoted(how, persons, message):
    job, given = program(), TABLES | {"tax": pd.DataFrame({"person": persons, "income": 1})}
    with pytest.raises(mpc.InputError, match=message) as refusal:
        job(**given) if how == "plain" else getattr(job, how)(given)
    assert "x7" not in str(refusal.value)


def test_on_plain_data_the_function_gets_the_common_rows_in_one_order():
    spelt = TAX.astype({"person": str})
    study, tax = program("(study, tax)")(STUDY, tax=spelt)["z"]
    assert study.index.equals(pd.RangeIndex(10))
    together = study.merge(tax, on="person")
    assert together["income"].equals(tax["income"])
    want = STUDY.merge(TAX, on="person").sort_values("person", ignore_index=True)
    assert together.sort_values("person", ignore_index=True).equals(want)
    assert spelt.equals(TAX.astype({"person": str}))


@pytest.mark.parametrize(
    ("key", "spell"),
    [
        (mpc.Key(max_repeats=1), int),
        (mpc.Int(-99, 99), int),
        (mpc.Int(-(2**70), 2**70), lambda n: n * 2**63 if n == -15 else n),
        (mpc.Text(12), lambda n: f"number {n}é"),
        (mpc.Date("1960-01-01", "1980-01-01"), lambda n: np.datetime64(n, "D")),
        (mpc.Category(list(range(-15, 50))), int),
    ],
)
def test_every_kind_of_key_gives_the_same_rows_in_the_same_order(key, spell):
    given = {k: x.assign(person=[*map(spell, x["person"].tolist())]) for k, x in TABLES.items()}
    job = program("study.merge(tax, on='person')[['degree', 'income']]", inputs(key))
    want = job(**given)["z"]
    assert sorted(want["income"]) == sorted(STUDY.merge(TAX)["income"])
    assert job.simulate(given)["z"].to_dict() == want.to_dict()
    assert costs(job)[1:] == costs(program("[study['degree'], tax['income']]", inputs(key)))[1:]


def test_a_key_of_several_columns():
    columns = {"name": mpc.Key(), "year": mpc.Int(0, 9), "x": MONEY}
    declared = {
        name: mpc.Input(owner, mpc.Table(columns)) for name, owner in zip(TABLES, "ab", strict=True)
    }
    align = mpc.Align("study", "tax", on=["name", "year"])
    study = pd.DataFrame({"name": [*"kkmm"], "year": [1, 2, 1, 3], "x": [1, 2, 3, 4]})
    tax = pd.DataFrame({"name": [*"mkkm"], "year": [2, 2, 1, 3], "x": [10, 20, 30, 40]})
    for on, want in [("['year', 'name']", 230), ("'year'", 230)]:
        job = program(f"study.merge(tax, on={on}).eval('x_x * x_y').sum()", declared, align)
        assert job.run({"study": study, "tax": tax})["z"] == want
    job = program("study.merge(tax, on='name')['x_y'].sum()", declared, align)
    with pytest.raises(mpc.InputError, match="'name' to be unique"):
        job.simulate({"study": study, "tax": tax})


SOME, RICH = "study[study['degree'] != 'none']", "tax[tax['income'] > 3]"


@pytest.mark.parametrize("how", ["inner", "left", "right", "outer"])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("study", "tax"),
        (SOME, "tax"),
        ("study", RICH),
        (RICH, SOME),
        (f"{RICH}.sort_values('income')", SOME),
        (SOME, "tax.sort_values('income')"),
        ("study", "tax.assign(person=tax['person'] + 2)"),
        ("study.iloc[2:]", "tax.iloc[:-2]"),
    ],
)
def test_merges_are_as_in_pandas(left, right, how):
    source = f"{left}.merge({right}, on='person', how='{how}', indicator=True)"
    job = program(f"{source}.reset_index(drop=True)", inputs(mpc.Int(-99, 99)))
    given = TABLES | {"study": STUDY.astype({"degree": pd.CategoricalDtype(DEGREES)})}
    assert_same(job.simulate(given)["z"], job(**given)["z"])


@pytest.mark.parametrize(
    "merged",
    [
        *(f"study.merge(tax, on='person', how='{x}')" for x in ("inner", "left", "right", "outer")),
        "tax.merge(study, validate='1:1')",
        "study.merge(tax[['person']]).merge(tax)",
    ],
)
def test_a_merge_on_the_aligned_key_costs_nothing(merged):
    means = ".groupby('degree')['income'].mean()"
    job = program(merged + means)
    assert costs(job) == costs(program(f"study.assign(income=tax['income']){means}"))
    want = STUDY.merge(TAX).groupby("degree")["income"].mean()
    assert job.simulate(TABLES)["z"].to_dict() == pytest.approx(want.to_dict())


def with_a_third_table():
    third = mpc.Input("c", mpc.Table({"person": mpc.Key(), "weight": MONEY}))
    job = program("tax.merge(third).eval('income * weight').sum()", inputs() | {"third": third})
    return job, TABLES | {"third": pd.DataFrame({"person": [8, 9, 45, 16], "weight": 10})}


def test_the_key_still_merges_with_a_third_table():
    job, given = with_a_third_table()
    assert job.simulate(given)["z"] == job(**given)["z"] == 70


@pytest.mark.parametrize("cheater", ["study", "tax"])
def test_an_owner_cannot_input_other_keys_than_it_aligned(monkeypatch, cheater):
    job, given = with_a_third_table()
    encode = Compiled.encode

    def reverse_keys(compiled, given, party=None):
        def altered(name, owner):
            rows = given(name, owner)
            if name != cheater:
                return rows
            return type(rows)(rows.codes | {"person": rows.codes["person"][::-1]}, {})

        return encode(compiled, altered, party)

    monkeypatch.setattr(Compiled, "encode", reverse_keys)
    with pytest.raises(mpc.CheatingDetected, match="other keys than were aligned"):
        job.simulate(given)


@pytest.mark.parametrize(
    ("declared", "how", "options"),
    [
        (inputs(), {}, {"threads": 2}),
        (inputs(max_rows=40), {"parties": ["b", "c", "a"]}, {"rule_out": "lpn"}),
    ],
)
def test_a_real_run_is_right_and_sends_what_was_planned(declared, how, options, tmp_path):
    job = program("[tax['income'], study['degree'] == 'none', len(tax)]", declared, **how)
    got, want = job.run(TABLES, state=tmp_path, **options), job(**TABLES)["z"]
    assert [got["z"][0].tolist(), got["z"][1].tolist(), got["z"][2]] == [*map(list, want[:2]), 10]
    sizes = {k: len(x) for k, x in TABLES.items() if not declared[k].type.max_rows}
    plan = job.plan(sizes, **options).to_dict()
    assert 0.8 < got.stats["bytes_sent"] / plan["bytes_sent"] < 1.05
    assert any("parity" in x for x in plan["assumptions"]) == ("rule_out" not in options)
    lines = [*map(json.loads, (tmp_path / "a/runs.jsonl").read_text().splitlines())]
    assert [x["align"]["common"] for x in lines[1:]] == [None, 10, 10]
    assert lines[-1]["sizes"]["study"] == {"a": 25}


@pytest.mark.parametrize("tax", [TAX[:0], TAX[:2]])
def test_tables_with_nothing_in_common(tax):
    job = program("[len(study), study.merge(tax)['income'].sum()]")
    assert [*job.run(TABLES | {"tax": tax})["z"]] == [*job(STUDY, tax)["z"]] == [0, 0]


def test_the_plan_is_for_the_smaller_table_and_lists_what_is_disclosed():
    plan = program("tax['income']").plan({"study": 5000, "tax": 70})
    facts = plan.to_dict()
    assert facts["sizes"] == {"study": {"a": 5000}, "tax": {"b": 70}}
    assert facts["reveals"][0]["shape"] == [70]
    assert facts["reveals"][0]["sources"] == ["study.person", "tax.income", "tax.person"]
    assert sum(line["bytes_sent"] for line in facts["lines"]) == facts["bytes_sent"]
    told = [each["what"] for each in facts["disclosures"]]
    assert told[0] == "a and b each learn which values of person are in both study and tax"
    assert "b can test about 1,666 guessed keys" in told[2]
    assert all(line in plan.summary() for line in told)
    assert "Nothing else is revealed" not in plan.summary()


def test_it_is_never_chosen_by_itself():
    assert not program(align=None).plan({"study": 5000, "tax": 5000}).to_dict()["disclosures"]


def test_a_study_serves_any_number_of_common_rows(tmp_path):
    path = tmp_path / "job.study"
    program("tax['income'].sum() / tax.shape[0]", inputs(max_rows=20)).save(path)
    assert mpc.load(path).simulate(TABLES)["z"] == pytest.approx(STUDY.merge(TAX)["income"].mean())
    counting = program("sum(tax['income'].iloc[i] for i in range(len(tax)))", inputs(max_rows=20))
    with pytest.raises(mpc.ProgramError, match="aligned table has no fixed size"):
        counting.save(path)
    with pytest.raises(mpc.ProgramError, match="cannot fix the size of study"):
        counting.save(path, {"study": 25})


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (b'"version":2', b'"version":1', "version does not fit"),
        (b'"on":["person"]', b'"on":["degree"]', "tax has no column"),
        (b'"on":["person"]', b'"on":"person"', "not as `cotally compile` writes"),
        (b'["study","tax"]', b'["study"]', "not as `cotally compile` writes"),
    ],
)
def test_an_altered_alignment_in_a_study_is_refused(tmp_path, before, after, message):
    program().save(path := tmp_path / "job.study")
    path.write_bytes(path.read_bytes().replace(before, after))
    with pytest.raises(mpc.ProgramError, match=message):
        mpc.load(path)


def test_the_plan_says_if_guesses_can_cover_every_key():
    small = program(declared=inputs(mpc.Int(0, 999), mpc.Int(0, 999))).plan({"study": 9, "tax": 4})
    assert "which is all 1,000 that there can be" in small.summary()
    assert "that there can be" not in program().plan({"study": 9, "tax": 4}).summary()


@pytest.mark.parametrize(
    ("source", "is_covered"),
    [
        (MEANS, True),
        ("tax['income'].sum() * (50 // len(tax))", False),
        ("tax['income'].where(tax['income'] >= tax.shape[0] // 5).sum()", False),
    ],
)
def test_an_approval_does_not_cover_constants_that_follow_from_the_count(source, is_covered):
    plans = [program(source).plan({"study": 50, "tax": rows}) for rows in (50, 12)]
    approved, actual = (Proposal(plan._job, plan._estimate, [], []) for plan in plans)
    assert approved.covers(actual) == is_covered


def test_the_engine_refuses_more_keys_than_were_announced():
    terms, options = _engine.Alignment([(0, 2), (1, 2)], 40), Options.parse({}).for_engine(2)
    two, three = ((np.arange(count, dtype="<i8").tobytes(), 1) for count in (2, 3))
    assert terms.run_in_memory(["a", "b"], [two, two], options)[0]["count"] == 2
    with pytest.raises(mpc.InputError, match="more keys than were announced"):
        terms.run_in_memory(["a", "b"], [two, three], options)
