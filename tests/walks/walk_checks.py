"""Holding every call on `Walks` to the reference, within what the manual promises."""

import numpy as np
import pytest
from support import on_every_backend


def assert_same_walks(make, expected, places, their_places, demand, along, nearest, threads=1):
    """`expected()` and `make()` build the two, or both raise."""
    try:
        twin = expected()
    except ValueError:
        with pytest.raises(ValueError, match="no finite sum"):
            make()
        return
    logs, costs, sums = (
        twin.log_counts(*their_places),
        twin.matrix(*their_places),
        twin.matrix(*their_places, along=along),
    )
    flows = twin.flows(*their_places, demand, nearest=nearest)

    def check():
        walks = make()
        np.testing.assert_allclose(walks.log_counts(*places, threads=threads), logs, rtol=1e-9, atol=1e-7)
        np.testing.assert_allclose(walks.matrix(*places, threads=threads), costs, rtol=1e-6)
        scale = 1e-7 * max(1, np.nanmax(abs(sums), initial=0))
        np.testing.assert_allclose(walks.matrix(*places, along=along), sums, rtol=1e-6, atol=scale)
        found = walks.flows(*places, demand, nearest=nearest, threads=threads)
        np.testing.assert_allclose(found.load, flows.load, rtol=0, atol=1e-6 * flows.load.max(initial=0))
        assert found.load.min(initial=0) >= 0
        assert found.unserved == pytest.approx(flows.unserved)

    list(on_every_backend(check))
