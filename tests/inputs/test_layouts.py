"""Files given without a column's name."""

import re

import numpy as np
import pytest

from cotally.errors import InputError


@pytest.mark.parametrize(
    ("text", "shape", "values"),
    [
        ("5\n7\n", (None,), [5, 7]),
        ("annual pay\n5\n\n7\n", (None,), [5, 7]),
        ("Pay, net\n5\n7\n", (None,), [5, 7]),
        ("id;X\n1;5\n2;7\n", (None,), [5, 7]),
        (",pay\n0,5\n1,7\n", (None,), [5, 7]),
        ("5,7,9\n", (None,), [5, 7, 9]),
        ("5,7\n", (2,), [5, 7]),
        ("5\n", (), 5),
        ("pay\n5\n", (), 5),
        ("x,y\n5,7\n", (), 5),
        ("5\n7\n", (None, 1), [[5], [7]]),
        ("1,2\n3,4\n", (None, 2), [[1, 2], [3, 4]]),
        ("1,0;2,0;\n3,0;4,0;\n", (2, 2), [[1, 2], [3, 4]]),
        ("Scores, 2026\n\nx\tWeek 2\n1\t2\n3\t4\n", (None, 2), [[1, 2], [3, 4]]),
        ("'a' 'b'\n1 2\n3 4\n", (None, 2), [[1, 2], [3, 4]]),
        ("annual pay\n1 000\n2 500\n", (None,), [1000, 2500]),
        ("Scores\nx1,x2\n1,2\n3,4\n", (None, 2), [[1, 2], [3, 4]]),
        (",a,b\nAnn,1,2\nBo,3,4\n", (None, 2), [[1, 2], [3, 4]]),
    ],
)
def test_the_shape_decides(read_csv, text, shape, values):
    assert read_csv(text, "", shape=shape) == values


@pytest.mark.parametrize(
    ("text", "shape", "message"),
    [
        ("id,pay\n1,5\n", (None,), "the columns 'id', 'pay'; choose one, as in pay.csv:COLUMN"),
        ("name,pay,note\nAnn,5,a\n", (None,), "the columns 'name', 'pay', 'note'"),
        ("1,5\n2,5\n", (None,), "2 columns and no header; if 1,5 is one number, add a header"),
        ("1,000\n", (None,), "if 1,000 is one number"),
        ("NaN\n5\n", (None,), "row 1, column 1: the value is missing"),
        ('""\n5\n', (None,), "row 1, column 1: the cell is empty"),
        ("4kg\n5\n", (None,), "row 1, column 1: '4kg' is not a number"),
        ("about 4\n5\n", (None,), "row 1, column 1: 'about 4' is not a number"),
        ("pay\npending\n5\n", (None,), "row 2, column 'pay': 'pending' is not a number"),
        ("Report\npay\n5\n", (None,), "if it is the header, say so, as in 'pay.csv:pay'"),
        ("5\n7\n", (), "expected a single number, got a list of 2 numbers"),
        ("5\n7\n", (3,), "expected a list of 3 numbers, got a list of 2 numbers"),
        ("oops,2\n3,4\n", (None, 2), "row 1, column 1: 'oops' is not a number"),
        ("a,b\nno,no\n3,4\n", (None, 2), "row 2, column 'a': 'no' is not a number"),
        ("1\n3,4\n5,6\n", (None, 2), "row 1: the row has 1 cell, and all others 2"),
        ("a,b,c\n1,2,3\n", (None, 2), "expected 2 columns, got 'a', 'b', 'c'"),
        ("1\n", (1, 1, 1), "use a .npy file"),
    ],
)
def test_refusals(read_csv, text, shape, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_csv(text, "", shape=shape)


def test_a_matrix_of_listed_columns(read_csv):
    assert read_csv("a,id,b\n1,x,2\n3,y,4\n", "b,a", shape=(None, 2)) == [[2, 1], [4, 3]]


@pytest.mark.parametrize(
    ("text", "column", "shape", "values", "warning"),
    [
        ("Report\n\npay\n5\n", "", (None,), [5], "row 3: 'pay' was taken for the header"),
        ("# Exported\npay\n5\n", "", (None,), [5], "row 2: 'pay' was taken for the header"),
        ("0,1\n5,7\n", "", (None, 2), [[0, 1], [5, 7]], "the header that pandas adds"),
        ("1,2\n5,7\n", "2", (None,), [7], "the row with '2' was taken for the header"),
    ],
)
def test_a_doubtful_header_is_reported(read_csv, text, column, shape, values, warning):
    with pytest.warns(UserWarning, match=warning):
        assert read_csv(text, column, shape=shape) == values


def test_numpy_text_files(read):
    np.savetxt("m.txt", [[100, 200], [300, 400]])
    assert read("m.txt", shape=(None, 2)) == [[100, 200], [300, 400]]
    np.savetxt("m.txt", [[100, 200], [300, 400]], fmt="%d")
    with pytest.raises(InputError, match="2 columns and no header"):
        read("m.txt")
