"""Joins give pandas' rows in pandas' order, and stop if a key is not unique."""

import pytest
from tables.linked import PEOPLE, assert_like_pandas, program_of, tables
from tables.staff import assert_same

import cotally as mpc

RATES = 'pd.DataFrame({"town": ["Ash", "Oak", "Yew"], "rate": [1.5, 2, 3], "side": list("NSN")})'
FEW = 'pd.DataFrame({"id": ["ID-3", "ID-5", "ID-99"], "weight": [1, 2, 3]})'


@pytest.mark.parametrize(
    ("how", "on"),
    [
        ("inner", '"id"'),
        ("left", '"number"'),
        ("right", '"id"'),
        ("outer", '"id"'),
        ("outer", '["town", "day"]'),
    ],
)
def test_each_kind_of_merge(how, on):
    for left, right, validate in [
        ("visits", "people", "many_to_one"),
        ("people", "visits", "one_to_many"),
        ("people[people.stars > 0]", "people[people.stars < 3]", "one_to_one"),
    ]:
        source = f'{left}.merge({right}, "{how}", {on}, validate="{validate}", indicator=True)'
        if (how, on) == ("outer", '"id"'):  # Keys have no order.
            source += ".pipe(lambda x: [x.count().sum(), (x.stars_x * x.stars_y).sum()])"
        assert_like_pandas(source)


@pytest.mark.parametrize("how", ["inner", "left", "outer"])
@pytest.mark.parametrize(
    "sizes", [(0, 0, 1, 1), (0, 3, 1, 5), (4, 0, 1, 5), (1, 1, 1, 1), (6, 1, 1, 1)], ids=str
)
def test_tables_that_are_empty_or_have_one_key(how, sizes):
    assert_like_pandas(f'visits.merge(people, "{how}", "number")', tables(*sizes))


@pytest.mark.parametrize(
    "source",
    [
        'pd.merge(visits, people, on="id", suffixes=("", "_own"))',
        'visits[["id", "cost"]].merge(people[["id", "pay"]])',
        'visits.merge(people.rename(columns={"id": "id_y"}), left_on="id", right_on="id_y")',
        'visits[visits.stars > 2].merge(people[people.stars > 0], "left", "id")',
        'visits.merge(people, on="id").merge(people[["id", "stars"]], on="id")',
        'visits.merge(people.assign(number=people.number / 1), on="number")',
        'visits.merge(people[["stars", "pay"]].groupby("stars").max().reset_index(), "left")',
        'visits.merge(people.groupby("town").pay.max(), on="town")',
        'visits.join(people.groupby("town").pay.max(), on="town")',
        'people.groupby("stars").pay.max().to_frame().join(visits.groupby("stars").cost.sum())',
        f'visits.merge({RATES}, "left")',
        f'visits.merge({RATES}).groupby("side").cost.sum()',
        f'visits.merge({FEW}, "left")',
        f'pd.merge({FEW}, visits, "left", validate="1:m")',
        'visits.merge(pd.DataFrame({"stars": [5, 1], "word": ["top", "poor"]}))',
    ],
)
def test_ways_to_merge(source):
    assert_like_pandas(source, tables(13), max_rows=14)


@pytest.mark.parametrize(
    "use",
    [
        "both.assign(sum=both.cost.cumsum())",
        "both[both.cost > 0].reset_index(drop=True)",
        "pd.concat([both, both])",
        'both.merge(people, "left", "id")',
        'people.merge(both, on="id", validate="1:m")',
    ],
)
def test_an_order_that_was_put_off_is_heeded(use):
    source = f'both = people.merge(visits[["id", "cost"]], validate="one_to_many"); {use}'
    assert_like_pandas(source, tables(9, 5, persons=6))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('people.merge(visits, on="id")', "'id' to be unique in the right table"),
        ('people.merge(visits, on="stars")', "'stars' to be unique in the right table"),
        ('visits.merge(people, on="id", validate="1:m")', "unique in the left table"),
        ('visits.merge(people, on="id", validate="1:1")', "unique in the left table"),
        ('people.merge(visits, on="id", validate="1:1")', "unique in the right table"),
        ('people.merge(visits[visits.id.isna()], on="id")', "Missing keys count as equal"),
        ('people.merge(pd.DataFrame({"stars": [1, 1]}), validate="m:1")', "unique in the right"),
    ],
)
def test_a_repeated_key_stops_the_run_even_if_the_result_is_unused(source, words):
    with pytest.raises(mpc.InputError, match=words):
        program_of(f"{source}; people.stars.sum()").simulate(tables(12, people=3, persons=3))


def test_a_repeated_key_stops_a_real_run_and_the_plan_lists_the_check():
    program = program_of('people.merge(visits, on="id").cost.sum()')
    assert len(program.plan({"visits": 5, "people": 2}).to_dict()["checks"]) == 1
    with pytest.raises(mpc.InputError, match=r"job\.py.*unique in the right table"):
        program.run(tables(3, 2, persons=2))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ('how="cross"', "how='cross' is not supported"),
        ('on="id", validate="many_to_many"', "max_repeats"),
        ('left_on="id", right_on="number"', "keys and numbers cannot be mixed"),
        ('on="nobody"', "there is no column 'nobody'"),
        ('on="id", suffixes=(None, None)', "no suffix"),
        ('on="id", sort=True', "sort= is not supported"),
        ("left_index=True, right_index=True", "row numbers cannot be merged on"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(mpc.ProgramError, match=words):
        program_of(f"visits.merge(people, {arguments})").simulate(tables())


def test_keys_that_differ_in_case_rules_are_not_matched():
    people = PEOPLE | {"id": mpc.Key(ignore_case=True, missing=True)}
    with pytest.raises(mpc.ProgramError, match="same ignore_case"):
        program_of('visits.merge(people, on="id")', people=people).simulate(tables())


def test_unused_columns_cost_nothing_and_keys_need_no_larger_field():
    def plan(people):
        source = f'visits.merge({people}, on="id").pay.sum()'
        return program_of(source).plan({"visits": 10_000, "people": 10_000}).to_dict()

    whole, narrow = plan("people"), plan('people[["id", "pay"]]')
    assert whole["bytes_sent"] == narrow["bytes_sent"]
    assert whole["field_bits"] == 128


def test_a_real_run_merges():
    source = 'visits.merge(people, "left", "id").pay'
    given = tables(3, 2, persons=3)
    want = given["visits"].merge(given["people"], "left", "id").pay
    assert_same(program_of(source).run(given)["result"], want)
