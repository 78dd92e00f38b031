"""Files, arrays and what is refused."""

import numpy as np
import pytest

import waycount as wc

rasterio, pyproj = pytest.importorskip("rasterio"), pytest.importorskip("pyproj")
UTM, ONES = (30, 0, 5e5, 0, -30, 41e5), np.ones((2, 3))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tiff(name, values=ONES, transform=UTM, crs="EPSG:32610"):
    place = {"transform": rasterio.Affine(*transform), "crs": crs, "dtype": values.dtype}
    with rasterio.open(name, "w", "GTiff", *values.shape[::-1], 1, **place) as file:
        file.write(values, 1)
    return name


@pytest.mark.parametrize("name", ["out.tif", "out.asc"])
@pytest.mark.parametrize(("transform", "crs"), [(UTM, 32610), ((0.5, 0, 10, 0, -0.5, 60), 4326)])
def test_what_is_saved_lies_in_the_same_place(name, transform, crs):
    land = wc.Landscape([[1, 2, np.nan], [1, 1, 1]], transform=transform, crs=crs)
    for values in (land.field((0, 0)), land.flows((0, 0), (1, 2))):
        land.save(name, values)
        with rasterio.open(name) as file:
            assert file.transform == land.transform
            assert np.array_equal(file.read(1, masked=True).filled(np.inf).astype("f4"), np.float32(values))
    land.save(name, [[1, 2, np.inf], [1, 1, 1]])
    again = wc.Landscape(name, crs=crs, transform=land.transform)
    assert again.field((0, 0)).cost == pytest.approx(land.field((0, 0)).cost)
    with pytest.raises(wc.GridError, match=r"values has the shape \(3, 2\)"):
        land.save(name, ONES.T)


def test_float32_ties():
    cost = np.float32([[1, 0.1, 0.7], [0.3, np.inf, 0.1], [0.3, 0.3, 1]])
    assert wc.Landscape(tiff("a.tif", cost), wc.FOUR_WAY).shortest((0, 0), (2, 2)).count == 2


def test_an_elevation_may_name_its_heights():
    land = wc.Landscape(tiff("a.tif"), elevation=tiff("b.tif", crs="EPSG:32610+5703"), crs=pyproj.CRS(32610))
    assert land.shortest((0, 0), (0, 1)).cost == pytest.approx(18 * np.exp(0.175))


def test_xarray():
    xarray = pytest.importorskip("xarray")
    axes = {"y": [41e5 - 15, 41e5 - 45], "x": [5e5 + 15, 5e5 + 45]}
    cost = xarray.DataArray([[1, 255], [1, 1]], axes, ("y", "x"), attrs={"_FillValue": 255})
    assert wc.Landscape(cost, transform=UTM).field((0, 0)).cost[:, 0].tolist() == [0, 30]
    assert wc.Landscape(elevation=cost, transform=UTM).field((0, 0)).cost[0, 1] == np.inf
    for wrong in (cost.T, cost[::-1]):
        with pytest.raises(wc.GridError, match="where the transform has"):
            wc.Landscape(wrong, transform=UTM)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wc.Landscape(), "needs cost or elevation"),
        (lambda: wc.Landscape(ONES), "cost does not say where it lies; pass transform="),
        (lambda: wc.Landscape(ONES, transform=(0, 0, 1, 0, -1, 0)), "length and a width above 0"),
        (lambda: wc.Landscape(ONES, transform=(np.nan, 0, 1, 0, -1, 0)), "finite numbers"),
        (lambda: wc.Landscape(ONES, transform=(30, 30)), "has 2 numbers"),
        (lambda: wc.Landscape(ONES, transform=30), "must be an Affine"),
        (lambda: wc.Landscape(ONES, transform=(5e5, 30, 0, 41e5, 0, -30)), "GDAL's order"),
        (lambda: wc.Landscape(ONES, transform=UTM, crs="nowhere"), "crs is 'nowhere'"),
        (lambda: wc.Landscape(ONES, transform=UTM, crs=4326), "off the globe"),
        (lambda: wc.Landscape(ONES, transform=UTM, crs=4978), "Geocentric"),
        (lambda: wc.Landscape(ONES, wc.Rules({"leap": wc.Move((0, 2))}), transform=UTM), "'leap'.*neighbouring"),
        (lambda: wc.Landscape(tiff("a.tif"), elevation=ONES.T), r"elevation has the shape \(3, 2\).*a\.tif"),
        (lambda: wc.Landscape(tiff("a.tif"), elevation=tiff("b.tif", crs="EPSG:32611")), r"b\.tif.*a\.tif.*11N"),
        (lambda: wc.Landscape(tiff("a.tif"), elevation=tiff("b.tif", ONES, (30, 0, 9, 0, -30, 9))), "first corner"),
        (lambda: wc.Landscape(tiff("a.tif"), crs=32611), "the crs given does not fit"),
        (lambda: wc.Landscape(tiff("a.tif"), transform=(10, *UTM[1:])), "the transform given.*cell sizes"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
