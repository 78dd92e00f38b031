"""A landscape is drawn in its map coordinates."""

import pickle

import numpy as np
import pytest

import waycount as wc

figures = pytest.importorskip("matplotlib.figure")


@pytest.mark.parametrize(
    ("transform", "limits", "goal"),
    [
        ((10, 0, 500, 0, -30, 900), (500, 540, 810, 900), [535, 825]),
        ((10, 0, 500, 0, 30, 900), (500, 540, 900, 990), [535, 975]),
        ((8, 6, 500, 6, -8, 900), (500, 550, 876, 924), [543, 901]),
    ],
)
def test_map_coordinates(transform, limits, goal):
    land = wc.Landscape(np.ones((3, 4)), transform=transform)
    flows = pickle.loads(pickle.dumps(land.flows((0, 0), (2, 3))))
    for result in (land.shortest((0, 0), (2, 3)), land.field((2, 3)), flows):
        ax = wc.plot(result, figures.Figure().subplots())
        assert (*ax.get_xlim(), *ax.get_ylim()) == pytest.approx(limits)
        assert ax.lines[-1].get_xydata()[0] == pytest.approx(goal)
        left, right, bottom, top = ax.images[-1].get_extent()
        last_cell = (right + (left - right) / 8, bottom + (top - bottom) / 6)
        assert (ax.images[-1].get_transform() - ax.transData).transform(last_cell) == pytest.approx(goal)


def test_a_route_over_the_date_line_is_not_drawn_across_the_world():
    pytest.importorskip("pyproj")
    world = wc.Landscape(np.ones((18, 36)), transform=(10, 0, -180, 0, -10, 90), crs=4326)
    ax = wc.plot(world.shortest((8, 1), (8, 34)), figures.Figure().subplots())
    np.testing.assert_allclose(ax.lines[0].get_xdata(), [-165, -175, np.nan, 175, 165])
