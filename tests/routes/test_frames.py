"""Any kind of data frame is read by its headings, and what has two readings is refused."""

import numpy as np
import pytest

import waycount as wc

pd = pytest.importorskip("pandas")

ROOM = wc.GridMap(np.zeros((4, 4)))
ZONES = wc.RoadNetwork([0, 1], [1, 0], [100, 100], [10, 10])
RING = wc.RoadNetwork([1, 2, 3], [2, 3, 1], [1, 1, 1], [1, 1, 1])


@pytest.fixture(params=["pandas.DataFrame", "polars.DataFrame", "pyarrow.table"])
def frame(request):
    module, _, name = request.param.partition(".")
    return getattr(pytest.importorskip(module), name)


def test_cells(frame):
    cells = frame({"name": ["door"], "column": [2], "row": [0]})
    assert np.argwhere(ROOM.field(cells).cost == 0).tolist() == [[0, 2]]
    assert wc.count_sparse((2, 4), cells) == 2
    with pytest.raises(wc.GridError, match="one 'row' and one 'column'"):
        ROOM.field(frame({"y": [0], "x": [2]}))


def test_a_raster_in_a_frame_keeps_its_order(frame):
    cost = frame({"b": [1.0, 3.0], "a": [2.0, 9.0]})
    site = wc.GridMap(None, cost=cost)
    assert site.matrix((0, 0), frame({"c": [False, True], "r": [True, False]})).tolist() == [[2, 3]]
    with pytest.raises(wc.GridError, match="other orders"):
        wc.GridMap(frame({"a": [0, 0], "b": [0, 1]}), cost=cost)


def test_demand(frame):
    assert RING.flows([1], [2, 3], frame({"3": [5], "2": [1]})).load.tolist() == [6, 5, 0]
    assert RING.flows([1, 2], [3, 1], frame({"people": [5, 1]})).load.tolist() == [5, 7, 1]
    with pytest.raises(ValueError, match="column 'origin'"):
        RING.flows([1, 2], [3], frame({"origin": [2, 1], "3": [5, 1]}))
    with pytest.raises(ValueError, match="to_numpy"):
        RING.flows([1], [2, 3], frame({"Quay": [5], "Mill": [1]}))


def test_bans(frame):
    two_way = [1, 2, 2, 3], [2, 1, 3, 2], [1] * 4, [1] * 4
    assert not wc.RoadNetwork(*two_way, banned=frame({"to_edge": [2], "from_edge": [0]})).fastest(1, 3)
    assert not wc.RoadNetwork(*two_way, banned=frame({"in": [0], "out": [2]})).fastest(1, 3)
    with pytest.raises(ValueError, match="right to left"):
        wc.RoadNetwork(*two_way, banned=frame({"out": [1], "in": [0]}))


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine"])
def test_features(frame, metric):
    x, y = np.random.default_rng(0).normal(size=(2, 5, 3))
    expected, order = wc.dtw(x, y, metric=metric), [2, 0, 1]
    down, across = frame(dict(zip("uvw", x.T))), frame(dict(zip("wuv", y.T[order])))
    found = wc.dtw(down, across, metric=metric)
    assert found.cost == expected.cost
    np.testing.assert_array_equal(found.gradient()[1], expected.gradient()[1][:, order])
    assert wc.dtw_matrix([down, across], metric=metric)[0, 1] == pytest.approx(expected.cost)
    assert wc.dtw_matrix([down], [across], metric=metric)[0, 0] == pytest.approx(expected.cost)
    with pytest.raises(ValueError, match=r"features.*to_numpy"):
        wc.dtw(down, frame(dict(zip("abc", y.T))))
    assert wc.dtw(frame({"u": x[:, 0]}), frame({"a": y[:, 0]})).cost == wc.dtw(x[:, 0], y[:, 0]).cost


def test_places_and_times_keep_their_order():
    assert RING.matrix(pd.Series([1, 2], ["b", "a"]), 3).tolist() == [[2], [1]]
    assert ROOM.matrix(pd.Series([(0, 1), (0, 3)], ["c", "r"]), (0, 0)).tolist() == [[1], [3]]
    assert wc.dtw(pd.Series([0, 1, 5], [2, 1, 0]), [0, 1, 5]).cost == 0


def test_a_pivot_table_of_zones_numbered_from_0():
    trips = pd.DataFrame({"origin": [0, 1], "destination": [1, 0], "trips": [7, 0]})
    demand = trips.pivot(index="origin", columns="destination", values="trips").fillna(0)
    assert ZONES.flows([1, 0], [1, 0], demand).load.tolist() == [7, 0]
    unnamed = demand.rename_axis(index=None, columns=None)
    assert ZONES.flows([0, 1], [0, 1], unnamed).load.tolist() == [7, 0]
    with pytest.raises(ValueError, match=r"numbered from 0.*to_numpy"):
        ZONES.flows([1, 0], [1, 0], unnamed)


def test_demand_in_an_xarray():
    xarray = pytest.importorskip("xarray")
    bare = xarray.DataArray([[0, 7], [0, 0]], dims=["origin", "destination"])
    assert ZONES.flows([1, 0], [1, 0], bare).load.tolist() == [0, 7]
    assert ZONES.flows([1, 0], [1, 0], bare.assign_coords(origin=[0, 1], destination=[0, 1])).load.tolist() == [7, 0]
    with pytest.raises(ValueError, match="transpose"):
        ZONES.flows([1, 0], [1, 0], bare.T)


def test_rasters_with_coordinates():
    xarray = pytest.importorskip("xarray")
    grid = xarray.DataArray(np.zeros((2, 2)), {"y": [0.3, 0.2], "x": [0.1, 0.2]})
    assert wc.shortest(grid, cost=(grid + 1).assign_coords(y=[0.1 + 0.2, 0.2])).cost == 2
    with pytest.raises(wc.GridError, match="label"):
        wc.shortest(grid, cost=(grid + 1).assign_coords(x=[0.2, 0.3]))


def test_parallel_columns_need_equal_indexes():
    edges = pd.DataFrame({"tails": [1, 2], "heads": [2, 1], "lengths": [1, 1], "times": [3, 4]}, index=[7, 4])
    assert wc.RoadNetwork(**edges).times.tolist() == [3, 4]
    with pytest.raises(ValueError, match=r"tails has the label 4 where times has 5.*to_numpy"):
        wc.RoadNetwork(edges.tails, edges.heads, edges.lengths, pd.Series([3, 4], [7, 5]))


@pytest.mark.parametrize("call", [RING.with_times, lambda values: RING.matrix(1, 3, along=values)])
def test_a_column_of_edges(call):
    ends = pd.MultiIndex.from_arrays([RING.tails, RING.heads, [0, 0, 0]])
    for index in (None, pd.RangeIndex(3, name="edge"), ends):
        call(pd.Series([1.0, 2, 4], index))
    assert RING.matrix(1, 3, along=pd.Series([1.0, 2, 4], ends)) == 3
    for index in (["a", "b", "c"], [0, 1, 5], [2, 1, 0], ends[::-1]):
        with pytest.raises(ValueError, match="to_numpy"):
            call(pd.Series([1.0, 2, 4], index))


def test_one_number_for_each_of_as_many_origins_as_destinations():
    homes, exits = [(0, 0), (0, 3)], [(3, 0), (3, 3)]
    with pytest.raises(ValueError, match="each origin or one for each destination"):
        ROOM.flows(homes, exits, [100, 1])
    assert ROOM.flows(homes, exits, [2, 2]).load[0, 0] == ROOM.flows(homes, exits, 2).load[0, 0]
    assert ROOM.flows(homes[:1], exits, [100, 1]).load[0, 0] == 101
    assert ROOM.flows(homes, exits, [100, 1], nearest=True).load[0, 0] == 100


def test_two_cells_from_np_where():
    exits = np.zeros((4, 4), bool)
    exits[0, 2] = exits[1, 3] = True
    for call in (
        ROOM.field,
        lambda cells: wc.count_sparse((4, 4), cells),
        lambda sizes: wc.log_count_many(np.zeros((2, 4, 4)), shapes=tuple(each + 1 for each in sizes)),
    ):
        with pytest.raises(wc.GridError, match=r"np\.where"):
            call(np.where(exits))
    crossed = np.array([0, 2]), np.array([2, 3])  # both readings name (0, 2) and (2, 3)
    assert np.argwhere(ROOM.field(crossed).cost == 0).tolist() == [[0, 2], [2, 3]]


def test_series_that_lie_across():
    series = np.array([[[0.0, 1, 0, 0]], [[0.0, 0, 1, 0]]])
    for call in (lambda: wc.dtw_matrix(series), lambda: wc.dtw_matrix(list(series)), lambda: wc.dtw(*series)):
        with pytest.raises(ValueError, match="one time of 4 features, or 4 times"):
            call()
    assert wc.dtw(series[0], series[:, 0]).cost == 2
    assert not wc.dtw_matrix(series.swapaxes(1, 2)).any()
