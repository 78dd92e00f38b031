import math

import pytest


@pytest.fixture(autouse=True)
def only_prepared_on_request(monkeypatch):
    """Keeps the tests of unprepared searches on those, however much they search."""
    monkeypatch.setattr("waycount._roads.hierarchy.effort.VISITS_WORTH_STARTING", math.inf)
