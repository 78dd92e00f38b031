"""Patches, held to the reference and to the other forms of a raster."""

import pickle

import numpy as np
import pytest
import reference
from hypothesis import given
from support import seeds

import waycount as wc

LABELS = np.array([[7, 7, 0, 0], [0, -1, 0, 300], [4, 0, 0, 300]])
TRANSFORM = (30, 0, 5e5, 0, -30, 41e5)


@given(seeds)
def test_against_the_reference(seed):
    draw = np.random.default_rng(seed)
    labels = draw.choice([0, 0, 0, 2, 5, 9], (4, 4))
    labels[0, 0], labels[-1, -1] = 2, 9
    cost = np.where((labels == 0) & (draw.random((4, 4)) < 0.2), np.inf, draw.integers(1, 3, (4, 4)))
    found, expected = (m.GridMap(None, wc.EIGHT_WAY, cost=cost) for m in (wc, reference))
    ours, theirs = found.patches(labels), expected.patches(labels)
    assert ours.ids.tolist() == theirs.ids.tolist()
    for along in (None, labels):
        np.testing.assert_allclose(found.matrix(ours, along=along), expected.matrix(theirs, along=along), 1e-6)
    np.testing.assert_allclose(found.flows(ours[1:], ours).load, expected.flows(theirs[1:], theirs).load)
    assert found.field(ours).nearest.tolist() == expected.field(theirs).nearest.tolist()
    np.testing.assert_allclose(
        found.shortest(ours[0], ours[-1]).share(), expected.shortest(theirs[0], theirs[-1]).share()
    )


def test_indexing_and_pickling():
    site = wc.GridMap(np.zeros((3, 4)))
    patches = pickle.loads(pickle.dumps(site.patches(LABELS)))
    costs = site.matrix(patches)
    assert (patches.ids.tolist(), costs.tolist()) == ([4, 7, 300], [[0, 2, 3], [2, 0, 3], [3, 3, 0]])
    for index in ([2, 0, 2], slice(1, None), [True, False, True], []):
        assert site.matrix(patches[index], patches).tolist() == costs[index].tolist()
    assert site.matrix([*patches, (0, 3)], patches).tolist() == [*costs.tolist(), [5, 2, 1]]
    assert len(site.patches(0 * LABELS)) == 0


@pytest.mark.parametrize("ending", ["tif", "asc", "npy", "csv"])
def test_files(tmp_path, ending):
    pytest.importorskip("rasterio")
    land, path = wc.Landscape(np.ones((3, 4)), transform=TRANSFORM, crs=32610), tmp_path / f"labels.{ending}"
    if ending == "npy":
        np.save(path, LABELS)
    elif ending == "csv":
        np.savetxt(path, LABELS, "%d", ",")
    else:
        land.save(path, np.ma.masked_less(LABELS, 1))
    for site in (land, wc.GridMap(np.zeros((3, 4)))):
        assert site.patches(path).ids.tolist() == [4, 7, 300]
        assert site.matrix(site.patches(path)).tolist() == site.matrix(site.patches(LABELS)).tolist()


def test_patches_must_lie_where_the_map_does(tmp_path):
    pytest.importorskip("rasterio")
    land, shifted = (wc.Landscape(np.ones((3, 4)), transform=(30, 0, x, 0, -30, 0), crs=32610) for x in (5e5, 6e5))
    shifted.save(tmp_path / "labels.tif", LABELS)
    with pytest.raises(wc.GridError, match=r"labels.tif\) does not fit the landscape"):
        land.patches(tmp_path / "labels.tif")
    with pytest.raises(wc.GridError, match="origins does not fit the landscape"):
        land.matrix(shifted.patches(LABELS))
    with pytest.raises(wc.GridError, match=r"origins has patches of a grid of the shape \(3, 4\)"):
        wc.GridMap(np.zeros((4, 3))).matrix(land.patches(LABELS))


def test_bad_labels():
    site = wc.GridMap(np.isin(LABELS, [7, 300]))
    with pytest.raises(wc.GridError, match=r"origins\[1\], the patch 7, has no open cell.*\(1 more like it\)"):
        site.matrix(site.patches(LABELS))
    with pytest.raises(wc.GridError, match=r"labels has 3.5 at row 0, column 0.*\(1 more like it\)"):
        site.patches(LABELS / 2)
    with pytest.raises(wc.GridError, match=r"labels has the shape \(4, 3\)"):
        site.patches(LABELS.T)
    with pytest.raises(TypeError, match="astype"):
        site.patches(LABELS > 0)


def test_demand_is_matched_by_id():
    pandas = pytest.importorskip("pandas")
    site = wc.GridMap(np.zeros((3, 4)))
    patches, people = site.patches(LABELS), pandas.Series({300: 1, 4: 2, 7: 3})
    found, expected = (site.flows(patches, (0, 3), demand, nearest=True).load for demand in (people, [2, 3, 1]))
    assert found.tolist() == expected.tolist()
