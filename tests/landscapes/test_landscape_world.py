"""A world map's east and west edges are joined."""

import pickle

import numpy as np
import pytest
import reference

import waycount as wc
from waycount._formats.position import Position

pyproj = pytest.importorskip("pyproj")
GEOD = pyproj.Geod(ellps="WGS84")
WARY = wc.Rules(
    {
        "east": wc.Move((0, 1), clear=[(0, -1)]),
        "west": wc.Move((0, -1), clear=[(0, -2)]),
        "up": wc.Move((-1, 0), clear=[(0, 1)]),
        "down": wc.Move((1, 0)),
    }
)
KINDS = [
    (wc.QUEEN, 0),
    (wc.EIGHT_WAY, 0),
    (wc.EIGHT_WAY, 3e6),
    (wc.FOUR_WAY.with_max_turns(1), 0),
    (wc.FOUR_WAY.with_turn_gap(2), 0),
    (wc.DELANNOY, 0),
    (WARY, 0),
    (wc.SIXTEEN_WAY, 0),
    (wc.SIXTEEN_WAY, 3e6),
]


def band_of(columns):
    return (360 / columns, 0, -180, 0, -20, 47)


def listed(routes):
    return sorted(np.asarray(route).tolist() for route in routes)


@pytest.mark.parametrize(("columns", "hilly"), [(3, False), (6, True), (10, False)])
@pytest.mark.parametrize(("rules", "turn_cost"), KINDS)
def test_against_the_reference(rules, turn_cost, columns, hilly):
    generator = np.random.default_rng(columns)
    cost = np.where(generator.random((3, columns)) < 0.15, np.inf, generator.uniform(1, 9, (3, columns)))
    heights = generator.uniform(0, 4e5, cost.shape) if hilly else None
    options = {"elevation": heights, "transform": band_of(columns), "crs": 4326, "turn_cost": turn_cost}
    land, twin = wc.Landscape(cost, rules, **options), reference.Landscape(cost, rules, **options)
    cells, along = np.argwhere(cost < np.inf).tolist(), generator.random(cost.shape)
    ends = [cell for cell in cells if cell[1] in (0, columns - 1)]
    for call in (
        lambda it: it.matrix(cells),
        lambda it: it.matrix(cells, ends[:1]),
        lambda it: it.matrix(ends, along=along),
        lambda it: it.field(ends[:1]).cost,
        lambda it: it.field(ends[-1:], outward=True).cost,
        lambda it: it.flows(ends).load,
        lambda it: it.flows(ends, theta=1e-7).load,
    ):
        np.testing.assert_allclose(call(land), call(twin), 1e-7, 1e-12)
    for trip in ((ends[0], ends[-1]), (ends[-1], ends[0]), (ends[1], ends[2])):
        for heading in (None, next(iter(rules.moves))):
            assert listed(land.shortest(*trip, heading=heading)) == listed(twin.shortest(*trip, heading=heading))
        assert listed(land.efficient_routes(*trip)) == listed(twin.efficient_routes(*trip))
    assert np.array_equal(pickle.loads(pickle.dumps(land)).matrix(cells), land.matrix(cells))


@pytest.mark.parametrize(("rules", "turn_cost"), KINDS)
def test_the_seam_is_like_any_other_meridian(rules, turn_cost):
    """With walls, no-turn cells and slopes."""
    generator = np.random.default_rng(1)
    grid, heights = generator.choice(3, (5, 16), p=[0.7, 0.15, 0.15]), generator.uniform(0, 1e5, (5, 16))
    position, cells = Position(band_of(16), pyproj.CRS(4326).to_wkt()), np.argwhere(grid != 1)

    def matrix(shift):
        sheets = np.roll(grid, shift, 1), None, np.roll(heights, shift, 1)
        land = wc.Landscape._of_sheets(*sheets, position, rules, turn_cost, "mean")
        return land.matrix((cells + np.array([0, shift])) % grid.shape)

    assert all(np.array_equal(matrix(0), matrix(shift)) for shift in (1, 2, 7, 15))


@pytest.mark.parametrize(
    ("columns", "width", "west", "degrees"),
    [
        (36, 10, -180, 10),
        (36, -10, 360, 10),
        (514, 0.7, 0, 0.9),
        (515, 0.7, 0, 0.2),
        (361, 1, -180.5, 0),
        (35, 10, -180, 340),  # a column short, so the long way
    ],
)
def test_from_edge_to_edge_on_the_equator(columns, width, west, degrees):
    land = wc.Landscape(np.ones((1, columns)), transform=(width, 0, west, 0, -1, 0.5), crs=4326)
    metres = pytest.approx(GEOD.a * np.radians(degrees), rel=1e-6, abs=2)
    assert land.matrix([(0, 0), (0, -1)]).tolist() == [[0, metres], [metres, 0]]
    assert land.matrix((0, 1), (0, 0))[0, 0] == pytest.approx(GEOD.a * np.radians(abs(width)))


@pytest.mark.parametrize(
    ("shape", "transform", "message"),
    [((2, 38), (10, 0, -180, 0, -10, 10), "2 columns further"), ((36, 2), (0, 10, -180, 10, 0, 0), "transpose it")],
)
def test_edges_that_cannot_be_joined(shape, transform, message):
    with pytest.raises(wc.GridError, match=message):
        wc.Landscape(np.ones(shape), transform=transform, crs=4326)
