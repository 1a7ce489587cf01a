import pytest

from cotally.lower.owners import blocks, delegation, fetching, store


@pytest.fixture
def eager(monkeypatch):
    """Has owners do all that they can, however few the rows."""
    monkeypatch.setattr(delegation, "LEAST_GAIN", 0)
    monkeypatch.setattr(delegation, "LEAST_TOTAL_GAIN", 0)
    monkeypatch.setattr(blocks, "FEWEST_ROWS", 1)
    monkeypatch.setitem(store.FEWEST_KEYS, 40, 2)
    monkeypatch.setattr(fetching, "_pays", lambda *_: True)
