"""What spares a landscape's memory: lengths in 32 bits, and fields that keep only their costs."""

import numpy as np
import pytest

import waycount as wc
from waycount._grid_search.packed import packed, unpacked

UTM = (30, 0, 5e5, 0, -30, 41e5)


def test_packed_lengths_keep_28_bits():
    edges = [2.0**bits + off for bits in range(2, 58) for off in (-1, -0.25, 0, 1)]
    lengths = np.sort([*edges, *np.exp2(np.random.default_rng(1).uniform(0, 57, 9999))])
    codes = packed(lengths, 0)
    assert (abs(unpacked(codes) - lengths) <= np.maximum(0.5, lengths / 2**28)).all()
    assert (np.diff(codes.astype(np.int64)) >= 0).all()
    assert unpacked(packed(np.array([np.inf, np.nan, 1e-30, 21.6]), -9)).tolist() == [0, 0, 1, 216 * 10**8]


@pytest.mark.parametrize("limit", [np.inf, 9000])
@pytest.mark.parametrize(
    ("rules", "turn_cost"),
    [(wc.QUEEN, 0), (wc.SIXTEEN_WAY, 0), (wc.FOUR_WAY, 20), (wc.FOUR_WAY.with_max_turns(1), 0), (wc.DELANNOY, 0)],
)
def test_a_field_is_that_of_a_map_which_keeps_its_search(rules, turn_cost, limit):
    """Large enough for the order of its nodes to be begun again."""
    cost = np.random.default_rng(1).choice([1, 2, 3, np.inf], (260, 270), p=[0.4, 0.3, 0.28, 0.02])
    places, cost[3, 4], cost[250, 260], cost[50, 60] = [(3, 4), (250, 260)], 1, 1, 1
    lengths = {name: 30 * np.hypot(*move.step) for name, move in rules.moves.items()}
    land = wc.Landscape(cost, rules, transform=UTM, turn_cost=turn_cost)
    site = wc.GridMap(None, rules, cost=cost, turn_cost=turn_cost, charge="mean", lengths=lengths)
    for outward in (True, False):
        mine, other = (each.field(places, outward=outward, limit=limit) for each in (land, site))
        for name in ("cost", "nearest", "log_count"):
            assert np.array_equal(getattr(mine, name), getattr(other, name))
        assert mine.routes((50, 60)).count == other.routes((50, 60)).count


@pytest.mark.parametrize(("is_hilly", "enough", "too_little"), [(False, 30, 27), (True, 61, 59)])
def test_the_memory_check_follows_what_a_field_takes(is_hilly, enough, too_little, monkeypatch):
    cost = np.random.default_rng(1).uniform(1, 20, (600, 600))
    land = wc.Landscape(cost, elevation=cost if is_hilly else None, transform=UTM)
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", str(enough * cost.size))
    field = land.field((0, 0))
    assert np.isfinite(field.cost).all()
    with pytest.raises(wc.TooLargeError):
        field.routes((5, 5))
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", str(too_little * cost.size))
    with pytest.raises(wc.TooLargeError):
        land.field((0, 0))
