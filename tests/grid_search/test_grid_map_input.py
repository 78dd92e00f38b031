"""What `GridMap` and `shortest` refuse, and the odd input that they take."""

import inspect
import math

import numpy as np
import pytest
import reference

import waycount as wc

OPEN = [[0, 0, 0], [0, 0, 0]]
TWO, THREE = [(0, 0), (1, 1)], [(0, 1), (0, 2), (1, 2)]


@pytest.mark.parametrize("name", ["shortest", "efficient_routes", "field", "matrix", "flows"])
def test_signatures_match(name):
    def parameters(kind):
        return [(p.name, p.kind, p.default) for p in inspect.signature(getattr(kind, name)).parameters.values()]

    assert parameters(wc.GridMap) == parameters(reference.GridMap)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda s: s.shortest((2, 0), (0, 0)), wc.GridError, r"start \(2, 0\)"),
        (lambda s: s.efficient_routes((0, 0), (0, -4)), wc.GridError, r"goal \(0, -4\)"),
        (lambda s: s.shortest(*TWO, heading="north"), wc.RulesError, "north"),
        (lambda s: s.shortest(*TWO).share(move="north"), wc.RulesError, "north"),
        (lambda s: s.field([(0, 0), (0, 3)]), wc.GridError, r"places\[1\].*\(0, 3\)"),
        (lambda s: s.field((5, 5)), wc.GridError, r"places.*\(5, 5\)"),
        (lambda s: s.field([(0, 2**70)]), wc.GridError, "places"),
        (lambda s: s.field(np.array([(0, 2**64 - 1)], np.uint64)), wc.GridError, "places"),
        (lambda s: s.field(TWO).routes((2, 0)), wc.GridError, r"\(2, 0\)"),
        (lambda s: s.field(np.ones((3, 2), bool)), wc.GridError, r"places.*\(3, 2\)"),
        (lambda s: s.field([(0.5, 1)]), TypeError, "places"),
        (lambda s: s.field(None), TypeError, "places"),
        (lambda s: s.field("A"), TypeError, "places"),
        (lambda s: s.field(TWO, limit=-1), ValueError, "limit.*-1"),
        (lambda s: s.field(TWO, limit=math.nan), ValueError, "limit.*nan"),
        (lambda s: s.field(TWO, limit="3"), TypeError, "limit"),
        (lambda s: s.matrix(np.array([(0, 0), (-3, 0)]), TWO), wc.GridError, r"origins\[1\]"),
        (lambda s: s.matrix(TWO, [*THREE, (9, 9)]), wc.GridError, r"destinations\[3\]"),
        (lambda s: s.flows(TWO, np.ones((2, 2), bool)), wc.GridError, r"destinations.*\(2, 2\)"),
        (lambda s: s.flows(TWO, THREE, np.ones((3, 2))), ValueError, r"demand.*\(3, 2\)"),
        (lambda s: s.flows(TWO, THREE, [1, 2]), ValueError, "demand"),
        (lambda s: s.flows(TWO, THREE, np.ones((2, 3)), nearest=True), ValueError, "demand"),
        (lambda s: s.flows(TWO, THREE, [1, 2, 3], nearest=True), ValueError, "demand"),
        (lambda s: s.flows(TWO, THREE, [[1, 1, 1], [1, 1, -4]]), ValueError, r"demand(?=.*-4)(?=.*1\D+2)"),
        (lambda s: s.flows(TWO, THREE, [1, math.nan, 1]), ValueError, "demand.*nan"),
        (lambda s: s.flows(TWO, THREE, math.inf), ValueError, "demand.*inf"),
        (lambda s: s.flows(TWO, THREE, [1, -1], nearest=True), ValueError, "demand.*-1"),
        (lambda s: s.flows(TWO, THREE, "many"), TypeError, "demand"),
        (lambda s: s.flows(TWO, THREE, 1j), TypeError, "demand"),
        (lambda s: s.flows(TWO, theta=-1), ValueError, "theta.*-1"),
        (lambda s: s.flows([], theta=math.nan), ValueError, "theta.*nan"),
        (lambda s: s.efficient_routes(*TWO, theta=math.inf), ValueError, "theta.*inf"),
        (lambda s: s.efficient_routes(*TWO, theta="1"), TypeError, "theta"),
    ],
)
def test_bad_query(call, error, text):
    with pytest.raises(error, match=text):
        call(wc.GridMap(OPEN))
    with pytest.raises(error):
        call(reference.GridMap(OPEN))


@pytest.mark.parametrize("name", ["GridMap", "shortest"])
@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"cost": [[1, 1, 1], [1, 1, 0]]}, wc.GridError, "row 1, column 2.*free"),
        ({"cost": [[1, -2, 1], [1, 1, 1]]}, wc.GridError, "row 0, column 1"),
        ({"cost": [[1, 1]]}, wc.GridError, "shape"),
        ({"turn_cost": {("right", "down"): -1}}, ValueError, "turn_cost"),
        ({"turn_cost": {("right", "down"): math.nan}}, ValueError, "turn_cost"),
        ({"turn_cost": {("right", "north"): 1}}, wc.RulesError, "north"),
        ({"turn_cost": {("right", "down"): "1"}}, TypeError, "turn_cost"),
        ({"turn_cost": {"right": 1}}, TypeError, "turn_cost"),
        ({"turn_cost": "1"}, TypeError, "turn_cost"),
        ({"charge": "leaving"}, ValueError, "charge.*leaving"),
    ],
)
def test_bad_costs(name, options, error, text):
    with pytest.raises(error, match=text):
        getattr(wc, name)(OPEN, **options)
    with pytest.raises(error):
        getattr(reference, name)(OPEN, **options)


@pytest.mark.parametrize("module", [wc, reference])
class TestInBoth:
    def test_only_a_map_needs_positive_costs_under_forward_rules(self, module):
        assert module.shortest(None, wc.CITY, cost=[[1, 0, -2]], turn_cost=-1).cost == -2
        with pytest.raises(wc.GridError):
            module.GridMap(None, wc.CITY, cost=[[1, 0, 2]])
        with pytest.raises(ValueError):
            module.GridMap(OPEN, wc.CITY, turn_cost=-1)

    def test_small_costs_keep_their_digits(self, module):
        assert module.shortest(None, cost=[[1, 1.4e-6]]).cost == 1.4e-6
        assert module.shortest(None, wc.CITY, cost=[[1, 1e-9]]).cost == 1e-9
        assert module.shortest(None, wc.CITY, cost=[[0, 0]]).cost == 0
        assert module.shortest([[0, 0, 1]], wc.CITY, cost=[[1e-7, 1e-7, 5e40]], goal=(0, 1)).cost == 1e-7

    @pytest.mark.parametrize("nothing", [[], np.zeros((0, 2), int), np.zeros((2, 3), bool)])
    def test_empty_lists(self, module, nothing):
        site = module.GridMap(OPEN)
        assert [site.matrix(*lists).shape for lists in [(nothing,), (nothing, TWO), (TWO, nothing)]] == [
            (0, 0),
            (0, 2),
            (2, 0),
        ]
        for outward in (False, True):
            field = site.field(nothing, outward=outward)
            assert (field.cost == math.inf).all() and (field.nearest == -1).all()
            assert (field.log_count == -math.inf).all() and field.routes((0, 0)).count == 0
        for theta in (None, 1):
            for flows in (site.flows(nothing, TWO, theta=theta), site.flows(TWO, nothing, theta=theta)):
                assert (flows.load.tolist(), flows.unserved) == (OPEN, 0)
            stranded = site.flows(TWO, nothing, [2, 3], nearest=True, theta=theta)
            assert (stranded.load.tolist(), stranded.unserved) == (OPEN, 5)

    def test_a_map_of_walls(self, module):
        site = module.GridMap(None, cost=np.full((2, 3), math.nan))
        assert np.isinf(site.matrix(TWO)).all() and np.isinf(site.field(TWO).cost).all()
        assert site.flows(TWO).unserved == 4


def test_bad_sparse_demand():
    sparse = pytest.importorskip("scipy.sparse")
    for demand in (np.ones((3, 2)), np.ones((1, 3)), [[0, 0, 0], [0, 0, -4]], [[0, math.nan, 0], [0, 0, 0]]):
        for module in (wc, reference):
            with pytest.raises(ValueError, match="demand"):
                module.GridMap(OPEN).flows(TWO, THREE, sparse.csr_array(np.array(demand)))


@pytest.mark.parametrize("name", ["matrix", "flows"])
@pytest.mark.parametrize(
    ("options", "error"), [({"threads": 0}, ValueError), ({"threads": 1.0}, TypeError), ({"progress": 3}, TypeError)]
)
def test_bad_options(name, options, error):
    with pytest.raises(error, match=next(iter(options))):
        getattr(wc.GridMap(OPEN), name)(TWO, **options)


@pytest.mark.parametrize(("grid", "end"), [(["#.."], "start"), (["..#"], "goal")])
def test_an_end_on_a_wall_is_named(grid, end):
    site, ends = wc.GridMap(grid), [(0, 0), (0, 2)]
    for found in (wc.shortest(grid), wc.routes(grid), site.shortest(*ends), site.efficient_routes(*ends)):
        with pytest.raises(ValueError, match=f"{end}.*wall"):
            found.central()
        with pytest.raises(ValueError, match=f"{end}.*wall"):
            found.sample(1)


def test_no_data_never_becomes_open_ground():
    masked = np.ma.array([[1.0, 1.0, 1.0]], mask=[[0, 1, 0]])
    assert wc.shortest(None, cost=masked).count == 0
    try:
        assert wc.log_count(None, log_weights=masked) == -math.inf
    except wc.GridError as refusal:
        assert "filled(1)" not in str(refusal)
