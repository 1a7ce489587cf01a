import datetime
import re
import subprocess
import sys
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cotally.errors import InputError
from cotally.io.inputs import from_value
from cotally.types import Element, Input, Int, Real

SMALL, MONEY, WIDE = Int(-100, 100), Real(-100, 100, decimals=2), Int(-(2**70), 2**70)


def code(value, kind=SMALL, shape=(None,)):
    return from_value("x", "alice", Input("alice", kind, shape), value)


@pytest.mark.parametrize(
    ("value", "units"),
    [
        (5, 500),
        (True, 100),
        (np.True_, 100),
        (0.07, 7),
        (np.float32(0.07), 7),
        (np.float16(0.1), 10),
        (np.longdouble("0.07"), 7),
        (Decimal("-1.250"), -125),
        (Fraction(1, 4), 25),
        (" 1e-2 ", 1),
        (np.array(3, np.uint8), 300),
        (2 + 0j, 200),
        ("0e999999999", 0),
    ],
)
def test_scalars(value, units):
    got = code(value, MONEY, ())
    assert (got.shape, got.dtype, got.item()) == ((), np.int64, units)


@pytest.mark.parametrize(
    "dtype", [np.int8, np.uint64, ">i4", "f2", "f4", ">f8", complex, str, object]
)
def test_arrays_of_any_dtype(dtype):
    got = code(np.array([[1, 100], [0, 7]]).astype(dtype).T, MONEY, (None, 2))
    assert (got.dtype, got.tolist()) == (np.int64, [[100, 0], [10000, 700]])


def test_no_value_passes_through_a_common_dtype():
    assert code([2**62 + 1, 1.0], WIDE).tolist() == [2**62 + 1, 1]
    assert code([np.float32([0.07]), [1]], MONEY, (2, 1)).tolist() == [[7], [100]]
    frame = pd.DataFrame({"a": [2**62 + 1], "b": np.float32([1e20])})
    assert code(frame, WIDE, (None, 2)).tolist() == [[2**62 + 1, 10**20]]


def test_wide_values_become_objects():
    assert code(np.array([2**64 - 1], np.uint64), WIDE).tolist() == [2**64 - 1]
    assert code(np.array([2**62]), Real(0, 2**62, decimals=1)).tolist() == [10 * 2**62]
    assert code([1 - 2**256, 3], Element()).tolist() == [1 - 2**256, 3]
    assert code(np.array([1], object), WIDE).dtype == np.int64


def test_pandas_and_masked_arrays():
    assert code(pd.Series([1, 2], dtype="Int64")).tolist() == [1, 2]
    assert code(pd.Series(["1.5", "2"]), MONEY).tolist() == [150, 200]
    assert code(pd.DataFrame({"id": ["a"], "X": [4]})).tolist() == [4]
    assert code(np.ma.array([1, 2], mask=False)).tolist() == [1, 2]


def test_an_empty_list_fits_any_width():
    assert code([], shape=(None, 3)).shape == (0, 3)
    assert code(np.array([])).shape == (0,)


def test_a_path_is_read_as_a_file(tmp_path):
    (tmp_path / "pay.csv").write_text("x,y\n1,2\n")
    assert code(tmp_path / "pay.csv").tolist() == [1]
    assert code(tmp_path / "pay.csv:y").tolist() == [2]
    with pytest.raises(InputError, match="pass a pathlib"):
        code(str(tmp_path / "pay.csv"))


@pytest.mark.parametrize("convert", [list, np.array, np.float32, lambda v: [str(x) for x in v]])
def test_rounding_is_half_to_even_with_one_warning(convert):
    with pytest.warns(UserWarning, match="'x' of alice: position 1: .*as were 3 more") as caught:
        got = code(convert([1.5, 0.121, 2.675, 2.665, -0.005]), MONEY)
    assert (got.tolist(), len(caught)) == ([150, 12, 268, 266, 0], 1)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data(), st.sampled_from([32, 64]), st.integers(0, 12) | st.sampled_from([22, 23]))
def test_float_arrays_mean_what_they_print(data, bits, decimals):
    written = st.builds("{}e-{}".format, st.integers(-(10**17), 10**17), st.integers(0, 14))
    near = st.builds("{}e-{}".format, st.integers(-(10**7), 10**7), st.just(decimals + 1))
    floats = st.floats(-(2.0**70), 2.0**70, width=bits) | (written | near).map(float)
    values = np.array(data.draw(st.lists(floats, min_size=1, max_size=5)), f"float{bits}")
    exact = [Fraction(str(value)) * 10**decimals for value in values]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        got = code(values, Real(-(10**22), 10**22, decimals))
    assert got.tolist() == [round(units) for units in exact]
    assert len(caught) == any(units.denominator > 1 for units in exact)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1, 101], "position 1: 101 is outside the declared range, -100 to 100"),
        (np.array([0, 200], np.uint8), "position 1: 200 is outside"),
        (np.array([0, -101.0]), "position 1: -101.0 is outside"),
        ([10**5000], "position 0: the value is outside"),
        (["1e999999999"], "position 0: '1e999999999' is outside"),
        (["1e-999999999"], "position 0: '1e-999999999' is not a whole number"),
        ([5.0, 5.1], "position 1: 5.1 is not a whole number"),
        ([1.0, float("nan")], "position 1: the value is missing (NaN)"),
        (np.array([np.inf]), "position 0: the value is infinite"),
        ([Decimal("sNaN")], "position 0: the value is missing"),
        ([1, None], "position 1: the value is missing"),
        ([1j], "position 0: 1j is a complex, not a real number"),
        ([datetime.date(2026, 1, 2)], "position 0: 2026-01-02 is a date"),
        ([np.timedelta64(1, "ns")], "position 0: 1 nanoseconds is a date or a time"),
        (np.array([1], "M8[ns]"), "the array holds datetime64[ns], not numbers"),
        (np.ma.array([1, 2], mask=[0, 1]), "position 1: the value is masked"),
        ([1, np.ma.masked], "position 1: the value is masked"),
        (pd.Series([1, None], ["a", "b"], "Int64"), "position 1 (index 'b'): the value is missing"),
        (pd.Series(pd.to_datetime(["2026-01-02"]).as_unit("ns")), "position 0: 2026-01-02T"),
        (
            pd.DataFrame({"a": [1], "b": [2]}),
            "pass one column of the DataFrame, which has 'a', 'b'",
        ),
        ([[1, 2], [3]], "position 1: the lists are uneven"),
        ({1, 2}, "{1, 2} is a set"),
        (5, "expected a list of numbers, got a single number"),
        ([[1]], "expected a list of numbers, got an array of shape (1, 1)"),
    ],
)
def test_refusals_name_the_input_and_the_place(value, message):
    with pytest.raises(InputError, match=re.escape(f"input 'x' of alice: {message}")):
        code(value)


def test_positions_in_a_matrix():
    with pytest.raises(InputError, match=re.escape("position [1, 0]: 999")):
        code(np.array([[1, 2], [999, 4]]), shape=(2, 2))
    with pytest.raises(InputError, match="position 0, column 'b': 999"):
        code(pd.DataFrame({"a": [1], "b": [999]}), shape=(1, 2))


def test_bounds_with_decimals_hold_for_integers():
    assert code(np.array([1, 2]), Real(0.5, 2.5, 1)).tolist() == [10, 20]
    for value in (0, 3):
        with pytest.raises(InputError, match=f"position 1: {value} is outside"):
            code(np.array([1, value]), Real(0.5, 2.5, 1))


def test_an_element_has_a_limit():
    with pytest.raises(InputError, match="too large for a field element"):
        code([2**256], Element())


def test_readers_are_imported_only_when_needed():
    heavy = "{'pandas', 'python_calamine', 'numpy.ma', 'cotally.io.files'}"
    script = f"import sys, cotally.io.inputs; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_npy_file_loads_no_other_reader(tmp_path):
    np.save(path := tmp_path / "x.npy", [1, 2])
    script = f"""
import sys, cotally as mpc, cotally.io.inputs
before = set(sys.modules)
print(cotally.io.inputs.from_argument("x", "a", mpc.Input("a", mpc.Int(0, 9), (2,)), {str(path)!r}))
print({{"csv", "gzip", "pandas", "pyarrow", "python_calamine"}} & set(sys.modules) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1 2]\nset()\n"
