"""Long files are read a page at a time, and their columns in arrays."""

import hashlib
import random
import tracemalloc
from contextlib import nullcontext
from decimal import ROUND_HALF_EVEN, Decimal

import numpy as np
import pandas as pd
import pytest

from cotally import machine
from cotally.errors import InputError
from cotally.io.formats import delimited
from cotally.io.inputs import from_argument
from cotally.types import Input, Int, Key, Real, Table

NUMBER = Int(0, 10**6)


@pytest.fixture(params=[0, 7, 2**15])
def _pages(request, monkeypatch):
    monkeypatch.setattr(delimited, "_PAGE_CHARACTERS", request.param)


@pytest.mark.usefixtures("_pages")
def test_rows_do_not_depend_on_where_pages_end(table):
    text = 'Title||n,m,note|1,10,a||,,|2,,"b,c"|3,30,{}|5,70,d|'
    for note in ("c", '"two|lines"'):
        got = table(text.format(note), n=NUMBER, m=Int(0, 99, missing=True))
        assert got == [[1, 2, 3, 5], [10, None, 30, 70]]


@pytest.mark.usefixtures("_pages")
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("7,x", "row 23, column 'm': 'x' is not a number"),
        ("7,1,1", "row 23: the row has 3 cells"),
        ("n,m", "row 23: the header is repeated"),
        ("Total,9", "row 23: 'Total' marks a totals row"),
    ],
)
def test_a_fault_on_a_later_page_is_placed(table, row, message):
    with pytest.raises(InputError, match=message):
        table(f"n,m|{'1,2|' * 20}|{row}|{'3,4|' * 20}", n=NUMBER, m=NUMBER)


@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_numbers_of_every_length_round_half_to_even(table, decimals):
    rng = random.Random(decimals)

    def digits(most):
        return "".join(rng.choices("00559123", k=rng.randint(1, most)))

    texts = ["0.5", "1e-05", "+2.5", "0." + "0" * 30 + "1"]
    texts += [f"{rng.choice(['', '-'])}{digits(12)}.{digits(13)}" for _ in range(2000)]
    want = [int(Decimal(x).scaleb(decimals).to_integral_value(ROUND_HALF_EVEN)) for x in texts]
    rounded = [x for x, n in zip(texts, want, strict=True) if Decimal(x).scaleb(decimals) != n]
    with pytest.warns(UserWarning, match=f"'{rounded[0]}' was .* {len(rounded) - 1} more"):
        got = table("|".join(["x", *texts]), x=Real(-(10**12), 10**12, decimals=decimals))
    assert got == want


def test_keys_hash_alike_from_every_source(table):
    numbers = np.arange(-5, 2500)
    digests = (hashlib.blake2b(b"%d" % n, digest_size=10, person=b"cotally key 1") for n in numbers)
    want = [int.from_bytes(each.digest()) for each in digests]
    for keys in (numbers, numbers * 1.0, numbers.tolist(), [f"{n}\t" for n in numbers]):
        assert table(pd.DataFrame({"k": keys}), k=Key()) == want
    assert table("|".join(["k", *map(str, numbers)]), k=Key()) == want


@pytest.fixture
def wide(tmp_path):
    rows = (f"ID-{n},{n % 997}{',other' * 20}\n" for n in range(10_000))
    (path := tmp_path / "wide.csv").write_text(f"k,n{',unused' * 20}\n{''.join(rows)}")
    return path


def test_unused_columns_take_no_memory_beyond_their_text(table, wide):
    table("n|1", n=NUMBER)  # Imports are not to count.
    tracemalloc.start()
    try:
        table(wide, n=NUMBER)
        assert tracemalloc.get_traced_memory()[1] < 4 * wide.stat().st_size
    finally:
        tracemalloc.stop()


def test_progress_rises_in_small_steps(wide):
    seen, declared = [], Input("a", Table({"k": Key(), "n": NUMBER}))
    from_argument("t", "a", declared, str(wide), bar=nullcontext(seen.append))
    steps = np.diff([0, *seen])
    assert seen[-1] == 1
    assert -1e-9 < steps.min() < steps.max() < 0.31
    assert np.count_nonzero(steps) > 20


def test_a_file_beyond_the_memory_is_refused(table, wide, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 10**6)
    with pytest.raises(InputError, match=r"takes at least 2\.\d+ MB, .* has 1 MB .* leave out"):
        table(wide, n=NUMBER)
    with pytest.raises(InputError, match=r"takes at least 1\.\d+ MB"):
        table("n|" + "1|" * 30_000, n=NUMBER)
