import re
from pathlib import Path

import numpy as np
import pytest

from cotally.errors import InputError
from cotally.types import Int, Real


@pytest.mark.parametrize(
    ("text", "shape", "units"),
    [
        ("5", (), 5000),
        ("-1.234", (), -1234),
        ("true", (), 1000),
        ("[1, +2,.5,]", (None,), [1000, 2000, 500]),
        ("[1,234]", (None,), [1000, 234000]),
        (" [[1,2],[3,4e0]] ", (2, 2), [[1000, 2000], [3000, 4000]]),
        ("[]", (None,), []),
    ],
)
def test_literals(read, text, shape, units):
    assert read(text, Real(-999, 999, 3), shape) == units


def test_a_literal_never_passes_through_a_float(read):
    assert read("[0.12345678901234567891]", Real(0, 1, 20)) == [12345678901234567891]
    assert read("9007199254740993.0", Int(0, 2**60), ()) == 2**53 + 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,000", "the commas in '1,000' are ambiguous"),
        ("[1,000,2]", "write 1,000 without a thousands separator"),
        ("[1,", "is not a list such as"),
        ("[1 2]", "is not a list such as"),
        ("[,]", "is not a list such as"),
        ("[" * 5000, "is not a list such as"),
        ("[1,two]", "position 1: 'two' is not a number"),
        ("", "the value is empty"),
        ("nan", "'nan' is not a number, a list"),
        ("gone.csv:amount", "there is no file gone.csv"),
        (".", "is a folder"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


def test_paths_and_columns_may_have_colons_and_brackets(read_csv):
    assert read_csv("id,ratio 1:2\n1,7\n", "ratio 1:2", name="[12:30] pay.CSV") == [7]


def test_npy(read):
    np.save("v.npy", np.array([[1, 2], [3, 400]], np.int16))
    assert read("v.npy", shape=(None, 2)) == [[1, 2], [3, 400]]
    with pytest.raises(InputError, match=re.escape("v.npy, position [1, 1]: 400 is outside")):
        read("v.npy", Int(0, 9), (2, 2))
    with pytest.raises(InputError, match="no named columns"):
        read("v.npy:a")


def test_pickled_and_damaged_npy_files_are_refused(read):
    np.save("pickled.npy", np.array([1], object))
    np.save("whole.npy", np.arange(9))
    Path("short.npy").write_bytes(Path("whole.npy").read_bytes()[:-8])
    Path("empty.npy").touch()
    for name in ("pickled.npy", "short.npy", "empty.npy"):
        with pytest.raises(InputError, match=f"{name}: this is not a complete"):
            read(name)


def test_other_formats_say_what_to_save(read_csv):
    with pytest.raises(InputError, match="save it as CSV, xlsx"):
        read_csv("", name="pay.zip")
