"""Labels and masks are obeyed or refused, in every argument that takes an array."""

import collections
import io
from pathlib import Path

import numpy as np
import pytest

import waycount as wc

pd = pytest.importorskip("pandas")
sparse = pytest.importorskip("scipy.sparse")

RING = {"tails": [1, 2, 3], "heads": [2, 3, 1], "lengths": [1, 1, 1], "times": [1, 1, 1]}
NET, SITE = wc.RoadNetwork(**RING), wc.GridMap(np.zeros((3, 3)))
MAPPED = wc.RoadNetwork.load(Path(__file__).parents[1] / "data/329f29b/osm.wcnet")
Swapped = collections.namedtuple("Swapped", "column row")


def with_a_gap(values):
    """The same array in each form that can lack its last entry."""
    masked = np.ma.array(values, mask=np.arange(np.size(values)).reshape(np.shape(values)) == np.size(values) - 1)
    objects = np.array(values, object)
    objects.flat[-1] = pd.NA
    yield from (masked, list(masked), objects, objects.tolist())
    if masked.ndim == 1:
        yield from (pd.array(objects.tolist()), pd.Series(objects).convert_dtypes())
    else:
        yield [list(row) for row in masked]
    if masked.ndim == 2:
        yield from (pd.DataFrame(objects).convert_dtypes(), [pd.array(row) for row in objects.tolist()])


SQUARE, CUBE, CELLS = [[0, 0], [0, 0]], np.zeros((4, 2, 2), int).tolist(), [[0, 1], [1, 0]]
ARGUMENTS = [
    ("grid", SQUARE, wc.count),
    ("grid", SQUARE, wc.GridMap),
    ("grids", CUBE, wc.count_many),
    ("walls", CELLS, lambda x: wc.count_sparse((3, 3), x)),
    ("start", [0, 0], lambda x: wc.count(SQUARE, start=x)),
    ("log_weights", SQUARE, lambda x: wc.log_count(None, log_weights=x)),
    ("move_log_weights", SQUARE, lambda x: wc.routes(SQUARE, move_log_weights={"down": x})),
    ("log_weights", CUBE, wc.log_count_many),
    ("move_log_weights", SQUARE, lambda x: wc.share_many(CUBE, move_log_weights={"down": x})),
    ("shapes", [[2, 2]] * 4, lambda x: wc.log_count_many(CUBE, shapes=x)),
    ("places", CELLS, SITE.field),
    ("destinations", CELLS, lambda x: SITE.matrix(CELLS, x)),
    ("demand", SQUARE, lambda x: SITE.flows(CELLS, CELLS, x)),
    ("demand", [1, 1], lambda x: SITE.flows(CELLS, CELLS, x, nearest=True)),
    *((name, RING[name], lambda x, name=name: wc.RoadNetwork(**RING | {name: x})) for name in RING),
    ("banned", [[0, 1], [1, 2]], lambda x: wc.RoadNetwork(**RING, banned=x)),
    ("no_through", [1, 2], lambda x: wc.RoadNetwork(**RING, no_through=x)),
    ("times", [1, 2, 3], NET.with_times),
    ("origins", [1, 2], NET.matrix),
    ("lat", [50, 50], lambda x: MAPPED.nearest(lat=x, lon=8.003)),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "values", "call"), ARGUMENTS)
def test_a_missing_entry_is_refused(name, values, call):
    for given in with_a_gap(values):
        with pytest.raises((ValueError, TypeError), match=name):
            call(given)


@pytest.mark.filterwarnings("error")
def test_a_missing_cost_is_a_wall_and_a_missing_truth_is_false():
    for given in with_a_gap([[1, 2], [3, 4]]):
        assert wc.GridMap(None, cost=given).field((0, 0), outward=True).cost.tolist() == [[0, 2], [3, np.inf]]
    for given in with_a_gap(np.ones((3, 3), bool)):
        assert SITE.matrix(given, (0, 0)).shape == (8, 1)


@pytest.mark.parametrize(
    "cells",
    [
        pd.DataFrame({"column": [2], "row": [0]}),
        pd.DataFrame({"name": ["door"], "Col": [2], "Row": [0]}).convert_dtypes(),
        pd.DataFrame([[0, 2]]),
        pd.Series([(0, 2)]),
        [Swapped(2, 0)],
        [pd.Series({"column": 2, "row": 0})],
        np.array([(2, 0)], [("column", int), ("row", int)]),
    ],
)
def test_cells_under_headings(cells):
    assert SITE.field(cells).cost[0, 2] == 0
    assert wc.count_sparse((2, 4), cells) == 2


@pytest.mark.parametrize("cell", [Swapped(2, 0), pd.Series({"column": 2, "row": 0})])
def test_one_cell_under_headings(cell):
    assert SITE.field(cell).cost[0, 2] == 0
    assert wc.count(np.zeros((3, 4)), start=cell) == 3


def test_shapes_under_headings():
    weights = np.arange(6.0).reshape(1, 2, 3)
    assert wc.log_count_many(weights, shapes=pd.DataFrame({"columns": [2], "rows": [1]})).tolist() == [pytest.approx(1)]


@pytest.mark.parametrize("headings", [["x", "y"], ["y", "x"], ["east", "north"], [1, 0], ["height", "row"]])
def test_headings_that_leave_a_doubt(headings):
    with pytest.raises(wc.GridError, match="headings"):
        SITE.field(pd.DataFrame([[0, 2]], columns=headings))
    with pytest.raises(wc.GridError, match="headings"):
        wc.count_sparse((3, 3), pd.DataFrame([[0, 2]], columns=headings))
    with pytest.raises(wc.GridError, match="headings"):
        wc.count(np.zeros((3, 3)), start=pd.Series([0, 2], headings))


def test_a_frame_is_no_list_of_junctions():
    with pytest.raises(ValueError, match=r"origins has the headings.*one 'junction'"):
        NET.matrix(pd.DataFrame([[3, 3]], columns=[1, 2]))


@pytest.mark.parametrize(
    "demand",
    [
        pd.DataFrame([[0, 0], [100, 0]], index=[2, 1], columns=[2, 1]),
        pd.read_csv(io.StringIO("from,2,3,1\n3,5,5,5\n2,0,5,0\n1,100,5,0"), index_col=0),
        pd.DataFrame([[0, 100], [0, 0]]),
        pd.DataFrame([[0, 100], [0, 0]], columns=["1", "2"]),
        [pd.Series({2: 0, 1: 0}, name=2), pd.Series({1: 0, 2: 100}, name=1)],
        [pd.Series({2: 100, 1: 0}), pd.Series({1: 0, 2: 0})],
    ],
)
def test_labelled_demand(demand):
    assert NET.flows([1, 2], [1, 2], demand).load.tolist() == [100, 0, 0]


def test_demand_labelled_by_cell_or_as_its_places_are():
    homes = pd.DataFrame({"row": [0, 2], "column": [1, 0], "people": [7, 3]}, index=["a", "b"])
    for demand in (homes.people, homes.people[::-1], homes.set_index(["row", "column"]).people[::-1]):
        assert SITE.flows(homes, (0, 0), demand, nearest=True).load[[0, 2], [1, 0]].tolist() == [7, 3]
    homes = pd.DataFrame({"junction": [1, 2], "people": [7, 3]}, index=[3, 9])
    assert NET.flows(homes.junction, 3, homes.people, nearest=True).load.tolist() == [7, 10, 0]


@pytest.mark.parametrize(
    ("origins", "demand", "text"),
    [
        ([1, 2], pd.Series({1: 100, 2: 0}), "nearest=True"),
        ([1, 2], pd.DataFrame(1, index=[1, 7], columns=[1, 2]), "lacks the label 2"),
        ([1], pd.DataFrame(1, index=[3], columns=[1]), "lacks the label 1"),
        ([1, 2], pd.DataFrame(1, index=[1, 2, 1], columns=[1, 2]), "repeats"),
        ([1, 2], pd.DataFrame(1, index=["a", "b"], columns=["b", "a"]), "lacks the label 1.*to_numpy"),
        ([1, 2], pd.DataFrame(1, index=["a", "b"], columns=["a", "b"]), "lacks the label 1.*to_numpy"),
        ([1, 2], pd.DataFrame(1, index=["a"], columns=["b"]), "lacks the label 1"),
        ([1, 2], pd.DataFrame({"2": [0, 0], "1": [0, 9]}), "one axis only"),
        ([1, 2], pd.DataFrame({"from": [2, 1], "1": [0, 0], "2": [0, 9]}), "column 'from'"),
        ([1, 2], pd.DataFrame(1, index=[1, 2], columns=[1, 2]).rename_axis(index="to", columns="from"), "transpose"),
        (pd.Series([1, 2], [1, 0]), pd.DataFrame([[0, 9], [0, 0]]), "numbered from 0"),
        ([1, 2], [100, 1], "each origin or one for each destination"),
        (pd.Series([1, 2], [2, 1]), pd.DataFrame(1, index=[1, 2], columns=[1, 2]), "both"),
    ],
)
def test_demand_whose_labels_leave_a_doubt(origins, demand, text):
    with pytest.raises(ValueError, match=f"demand.*{text}"):
        NET.flows(origins, None, demand)


def test_arrays_whose_labels_are_in_other_orders():
    edges, table = pd.DataFrame(RING), pd.DataFrame([[0, 0], [0, 0]])
    for call in (
        lambda: wc.RoadNetwork(edges.tails, edges.heads, edges.lengths, edges.times[::-1]),
        lambda: NET.with_times(edges.times[::-1]),
        lambda: MAPPED.nearest(lat=edges.times + 49, lon=edges.times[::-1] + 7),
        lambda: wc.shortest(table, cost=table[::-1] + 1),
        lambda: wc.log_count(None, log_weights=table, move_log_weights={"down": table[[1, 0]]}),
        lambda: wc.log_count_many(CUBE, move_log_weights={"down": table, "right": table[::-1]}),
    ):
        with pytest.raises(ValueError, match=r"order.*to_numpy"):
            call()
    assert wc.RoadNetwork(**edges[::-1]).tails.tolist() == [3, 2, 1]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize("kind", ["coo_array", "coo_matrix", "csr_array"])
def test_repeated_sparse_entries_add_up(dtype, kind):
    def repeated(value, times):
        entries = np.full(times, value, dtype), [1] * times, [0, times]
        return getattr(sparse, kind)(sparse.csr_array(entries, shape=(1, 2)))

    assert NET.flows([1], [3, 2], repeated(100, 4)).load.tolist() == [400, 0, 0]
    with pytest.raises(wc.GridError, match="256"):
        wc.count(repeated(64, 4))
    assert wc.log_count(None, log_weights=repeated(100, 4)) == pytest.approx(400)
