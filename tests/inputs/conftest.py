import warnings

import pytest

from cotally.inputs import Reading, from_argument
from cotally.types import Input, Int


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
