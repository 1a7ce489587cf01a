import warnings

import numpy as np
import pytest

from cotally.io.cells.reading import PLAINLY
from cotally.io.inputs import Reading, from_argument, from_value
from cotally.types import Input, Int, Table


@pytest.fixture(autouse=True)
def _unexpected_warnings_fail():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads a command line value for alice's input x, in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def read(text, kind=None, shape=(None,), **reading):
        declared = Input("alice", kind or Int(-(10**7), 10**7), shape)
        return from_argument("x", "alice", declared, text, Reading(**reading)).tolist()

    return read


@pytest.fixture
def read_csv(read, tmp_path):
    def read_csv(content, column="amount", *args, name="pay.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(f"{name}:{column}" if column else name, *args, **options)

    return read_csv


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Reads a file, or text with | for line ends, as lists of codes with None where missing."""
    monkeypatch.chdir(tmp_path)

    def table(source, reading=PLAINLY, **columns):
        if isinstance(source, str):
            (path := tmp_path / "t.csv").write_text(source.replace("|", "\n"))
            source = path
        rows = from_value("t", "alice", Input("alice", Table(columns)), source, reading)
        masked = (np.ma.array(rows.codes[n], mask=rows.missing.get(n, False)) for n in columns)
        lists = [column.tolist() for column in masked]
        return lists if len(lists) > 1 else lists[0]

    return table
