"""ESRI ASCII rasters and GeoTIFF."""

import gzip
import io
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._cli import main
from waycount._formats.esri import is_esri, read_esri
from waycount._formats.position import Position
from waycount._formats.rasters import read_raster
from waycount._formats.reading import read_sheet, side_files

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "ignore:Dataset has no geotransform", "ignore::PendingDeprecationWarning"
)

HEADER = "ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\nNODATA_value -1\n"
BODY = "1.5 -1 3\n4 5 0.25\n"
VALUES = np.array([[1.5, np.nan, 3], [4, 5, 0.25]])
TRANSFORM = (10, 0, 100, 0, -10, 220)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_tiff(data, name):
    return read_raster(data, "GTiff", name, is_picture=False)


def esri(text):
    assert is_esri(text.encode())
    return read_esri(bytearray(text.encode()), "a.asc")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY,
        HEADER.upper().replace(" ", "\t ") + "\n" + BODY.strip(),
        "".join(reversed(HEADER.splitlines(True))) + BODY,
        HEADER + "1.5 -1\n3 4\n5 .25\n",
        HEADER + BODY.replace("\n", " "),
        HEADER + BODY.replace(".", ","),
        HEADER.replace("corner 100", "center 105").replace("corner 200", "center 205") + BODY,
        HEADER.replace("cellsize 10", "dx 10\ndy 1e1") + BODY,
        (HEADER + BODY).replace("-1", "nan"),
        (HEADER + BODY).replace("-1", "null"),
        HEADER + BODY.replace("-1", "NA"),
        HEADER.replace("-1", "1e+20") + BODY.replace("-1", "1.00000002004e+20"),
        HEADER.replace("-1", "-9999.900390625") + BODY.replace("-1", "-9999.9"),
        HEADER.replace("NODATA_value -1\n", "") + BODY.replace("-1", "-9999"),
        HEADER.replace("-1", "-3.40282e+38") + BODY.replace("-1", "-3.4028234663852886e+38"),
    ],
)
def test_spellings_of_one_raster(text):
    values, position, *_ = esri(text)
    np.testing.assert_array_equal(values, VALUES)
    assert position == (TRANSFORM, None, None)


def test_oblong_cells_and_no_position():
    assert esri(HEADER.replace("cellsize 10", "dx 2\ndy 3") + BODY).position.transform == (2, 0, 100, 0, -3, 206)
    assert esri("ncols 3\nnrows 2\n" + BODY).position is None
    assert np.isnan(esri(HEADER + "nan 1 1\n1 1 1").values[0, 0])


def test_rows_longer_than_a_piece():
    values = np.random.default_rng(1).random((2, 9000))
    body = "\n".join(" ".join(map(repr, row)) for row in values.tolist())
    np.testing.assert_array_equal(esri(HEADER.replace("ncols 3", "ncols 9000") + body).values, values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "after 0; expected 6"),
        (HEADER + "1 2 3\n", "line 7.*after 3; expected 6, for nrows 2 and ncols 3"),
        (HEADER + BODY + "1 2 3\n", "line 9.*after 9"),
        (HEADER + "1 2\n3 4 5 6\n", "line 7: the row has 2 values; expected ncols, 3"),
        (HEADER + "1 2 3\n4 O 6\n", "line 8: cell 2 is 'O'"),
        (HEADER + "O 2 3\n4 5 6\n", "line 7: cell 1 is 'O'; expected a number"),
        (HEADER + "1 2 3\n4 1_0 6\n", "line 8: cell 2 is '1_0'"),
        (HEADER + "1,2,3\n4,5,6\n", "line 7: cell 1 is '1,2,3'"),
        (HEADER + "1.5 2 3\n4 5,000 6\n", "line 8: cell 2 is '5,000'"),
        (HEADER + "nrows 2\n" + BODY, "line 7: found a second nrows"),
        (HEADER + "xllcenter 2\n" + BODY, "both xllcorner and xllcenter"),
        (HEADER.replace("NODATA_value", "NODATA") + BODY, "line 6: found 'NODATA'"),
        (HEADER.replace("cellsize 10\n", "") + BODY, "neither cellsize nor dx"),
        (HEADER.replace("cellsize 10", "cellsize 0") + BODY, "line 5.*positive"),
        (HEADER.replace("100", "inf") + BODY, "line 3: xllcorner is 'inf'"),
        (HEADER.replace("nrows 2", "nrows 2.5") + BODY, "line 2.*whole number"),
        (HEADER.replace("nrows 2", "nrows 1e300") + BODY, "after 6"),
        ("# land\n" + HEADER + BODY, "line 1: found '# land'"),
    ],
)
def test_bad_esri(text, message):
    with pytest.raises(wc.GridError, match=f"^a.asc.*{message}"):
        esri(text)


@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_esri_through_the_public_readers(encode):
    costs = wc.read_costs(io.BytesIO(encode((HEADER + BODY).replace("\n", "\r\n"))))
    np.testing.assert_array_equal(costs, np.nan_to_num(VALUES, nan=np.inf))
    text = encode(HEADER + "0 -1 2\n1 0 0\n")
    assert wc.read_grid(io.BytesIO(text)).tolist() == [[0, 1, 2], [1, 0, 0]]
    assert wc.read_grid(io.BytesIO(text), walls=[2]).tolist() == [[0, 1, 1], [0, 0, 0]]


def geotiff(values, change=lambda dataset: None, **settings):
    rasterio = pytest.importorskip("rasterio")
    bands = values.reshape(-1, *values.shape[-2:])
    layout = dict(zip(("count", "height", "width"), bands.shape), dtype=bands.dtype, crs="EPSG:32633")
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", transform=rasterio.Affine(*TRANSFORM), **layout, **settings) as dataset:
            dataset.write(bands)
            change(dataset)
        return memory.read()


@pytest.mark.parametrize("settings", [{}, {"bigtiff": "yes"}, {"endianness": "big", "compress": "lzw", "tiled": True}])
def test_geotiff(settings):
    data = geotiff(np.nan_to_num(VALUES, nan=-1).astype("f4"), nodata=-1, **settings)
    values, position, *_ = read_tiff(data, "a.tif")
    np.testing.assert_array_equal(values, VALUES)
    assert position.transform == TRANSFORM
    assert "32633" in position.crs
    codes = geotiff(np.array([[0, 1, 2, 255]], "u1"), nodata=255, **settings)
    assert wc.read_grid(io.BytesIO(codes)).tolist() == [[0, 1, 2, 1]]


def test_scale_mask_and_alpha():
    def scale_and_mask(dataset):
        dataset.scales, dataset.offsets = [0.25], [-1]
        dataset.write_mask(~np.isnan(VALUES))

    stored = np.nan_to_num(VALUES * 4 + 4).astype("u1")
    np.testing.assert_array_equal(read_tiff(geotiff(stored, scale_and_mask), "a").values, VALUES)
    with_alpha = geotiff(np.stack([np.nan_to_num(VALUES), ~np.isnan(VALUES)]), alpha="yes")
    np.testing.assert_array_equal(read_tiff(with_alpha, "a").values, VALUES)


def test_bad_geotiff(capfd):
    whole = geotiff(np.ones((50, 50)))
    for data, message in [
        (whole[:-999], "damaged"),
        (whole[:6], "damaged"),
        (b"II+\0" + b"\xff" * 40, "damaged"),
        (geotiff(np.ones((3, 2, 2), "u1")), "3 bands"),
        (geotiff(np.ones((2, 2), "c8")), "complex"),
    ]:
        with pytest.raises(wc.GridError, match=message):
            wc.read_costs(io.BytesIO(data))
    assert capfd.readouterr().err == ""


def test_no_other_file_is_read(tmp_path):
    other = tmp_path / "other.tif"
    other.write_bytes(geotiff(VALUES))
    source = f"<SimpleSource><SourceFilename>{other}</SourceFilename></SimpleSource>"
    virtual = f'<VRTDataset rasterXSize="3" rasterYSize="2"><VRTRasterBand>{source}</VRTRasterBand></VRTDataset>'
    with pytest.raises(wc.GridError, match="damaged"):
        read_tiff(virtual.encode(), "a.tif")
    linked = geotiff(VALUES, lambda dataset: dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(other)))
    with pytest.raises(wc.GridError, match="another file"):
        read_tiff(linked, "a.tif")


def test_the_limit_holds_for_the_unpacked_size(monkeypatch):
    packed = geotiff(np.zeros((1000, 1000), "u1"), compress="deflate")
    tiled = geotiff(np.zeros((2, 2), "u1"), tiled=True, blockxsize=16, blockysize=16)
    for tag in (322, 323):  # the tile's sides
        tiled = tiled.replace(struct.pack("<HHIH", tag, 3, 1, 16), struct.pack("<HHIH", tag, 3, 1, 4096))
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1000000")
    for data in (packed, tiled, b"ncols 400\nnrows 400\n" + b"0 " * 160_000):
        with pytest.raises(wc.TooLargeError, match="coarser"):
            wc.read_costs(io.BytesIO(data))


def test_without_rasterio(monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(ImportError, match=r"waycount\[raster\]"):
        read_tiff(b"II*\0", "a.tif")


def test_a_value_near_no_data_is_a_value():
    assert esri("ncols 3\nnrows 1\nNA -9999.0001 1e-60").values[0, 1:].tolist() == [-9999.0001, 1e-60]


# Windows allows no '?' or ':' in a name.
@pytest.mark.parametrize("name", ["a b#1=!.tif", *(["a?x=.tif", "s3:a.tif", "zip:a.tif"] * (sys.platform != "win32"))])
def test_side_files_give_the_mask_and_the_scale(name):
    rasterio = pytest.importorskip("rasterio")
    Path("b.tif").write_bytes(geotiff(np.array([[1, 2, 3]], "f4")))
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open("b.tif", "r+") as dataset:
        dataset.write_mask(np.array([[255, 0, 255]], "u1"))
    Path("b.tif").rename(name)
    Path("b.tif.msk").rename(f"{name}.msk")
    assert read_sheet(name, costs=True).single
    band = '<PAMRasterBand band="1"><NoDataValue>9</NoDataValue><Scale>2</Scale></PAMRasterBand>'
    Path(f"{name}.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>", "utf-8")
    sheet = read_sheet(name, costs=True)
    assert (sheet.values.tolist(), sheet.single) == ([[2, np.inf, 6]], False)
    assert side_files(name) == [f"{name}.aux.xml", f"{name}.msk"]
    assert wc.read_costs(io.BytesIO(gzip.compress(Path(name).read_bytes()))).tolist() == [[1, 2, 3]]


@pytest.mark.parametrize("side", ["a.tif.msk", "A.TIF.MSK", "a.tif.ovr", "a.tif.ovr.ovr", "a.aux", "a.tif.aux.xml"])
def test_a_side_file_opens_no_other(side):
    for name in ("a.tif", "a.tif.ovr", "other.tif"):
        Path(name).write_bytes(geotiff(np.ones((2, 3), "u1")))
    other = Path("other.tif").absolute()
    band = f"<VRTRasterBand><SimpleSource><SourceFilename>{other}</SourceFilename></SimpleSource></VRTRasterBand>"
    virtual = f'<VRTDataset rasterXSize="3" rasterYSize="2">{band}</VRTDataset>'
    link = f'<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{other}</MDI></Metadata></PAMDataset>'
    assert wc.read_costs("a.tif").sum() == 6
    Path(side).write_text({"xml": link, "aux": f"EHFA_HEADER_TAG{virtual}"}.get(side[-3:], virtual), "utf-8")
    with pytest.raises(wc.GridError, match=r"bad side file|another file"):
        wc.read_costs("a.tif")


def test_a_path_is_never_one_of_gdals_own():
    rasterio = pytest.importorskip("rasterio")
    with rasterio.MemoryFile(geotiff(VALUES)) as memory, pytest.raises(wc.GridError, match="No such file"):
        read_tiff(memory.name, "a.tif")


@pytest.mark.parametrize(("name", "world"), [("a.tif", "a.tfw"), ("a.png", "a.pgw"), ("a.png", "a.wld")])
def test_a_picture_with_a_world_file(name, world):
    pytest.importorskip("rasterio")
    pillow = pytest.importorskip("PIL.Image")
    Path(world).write_text("10\n0\n0\n-10\n105\n215\n", "utf-8")
    Path("a.prj").write_text('LOCAL_CS["site"]', "utf-8")

    def read(pixels, palette=None, costs=False):
        picture = pillow.fromarray(np.array([pixels], "u1"))
        if palette:
            picture.putpalette(palette)
        picture.save(name)
        sheet = read_sheet(name, costs=costs)
        assert sheet.position == (TRANSFORM, 'LOCAL_CS["site"]', None)
        return sheet.values[0].tolist()

    colours = [0, 0, 0, 255, 255, 255, 0, 90, 0]
    assert read([0, 1, 2], colours) == read([0, 1, 2], colours, costs=True) == [0, 1, 2]
    assert read([255, 0]) == read([0, 1]) == read([[255, 255, 0], [0, 0, 99]]) == [0, 1]
    with pytest.raises(wc.GridError, match=r"may be a picture.*--walls"):
        read([0, 1], colours)


@pytest.mark.parametrize("name", ["a.asc", "a.asc.gz"])
def test_the_crs_of_esri_ascii_needs_no_rasterio(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    Path(name).write_bytes((gzip.compress if name.endswith("gz") else bytes)((HEADER + BODY).encode()))
    Path("a.PRJ").write_text('LOCAL_CS["site"]\n', "utf-8-sig")
    assert read_sheet(name, costs=True).position == (TRANSFORM, 'LOCAL_CS["site"]', None)
    assert side_files(name) == ["a.PRJ"]


@pytest.mark.parametrize("cells", ["1 1 1\n1 -1 1", "0 2.5 1\n0 0 0", "0 300 1\n0 0 0", "1 10 5\n0 0 0"])
def test_costs_are_not_taken_for_cell_codes(cells, capsys):
    Path("a.asc").write_text(HEADER + cells, "utf-8")
    assert main(["shortest", "a.asc"]) == 2
    assert all(word in error for error in [capsys.readouterr().err] for word in ("--as-costs", "--walls", "read_costs"))


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
def test_single_precision_keeps_its_ties(name, capsys):
    costs = np.array([[1, 0.1, 0.2], [0.3, 9, 1], [1, 1, 1]], "f4")
    costs[1, 2], costs[2, 0], costs[2, 1] = 0.4, 0.3, 0.1
    Path(name).write_bytes(geotiff(costs)) if name == "a.tif" else np.save(name, costs)
    np.testing.assert_array_equal(wc.read_costs(name), costs.astype("f8"), strict=True)
    assert wc.shortest(None, cost=wc.read_costs(name)).count == 1
    Path("open.txt").write_text("...\n" * 3, "utf-8")
    for words in ([name, "--as-costs"], ["open.txt", "--cost", name]):
        assert main(["shortest", *words, "--rules", "four-way", "--charge", "landing"]) == 0
        assert "count: 2\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("transform", "found"),
    [
        ((10, 0, 100.5, 0, -10, 220), None),
        ((10, 0, 110, 0, -10, 220), "its first corner is at (110, 220), not (100, 220)"),
        ((11, 0, 100, 0, -10, 220), "its cell sizes are (11, -10), not (10, -10)"),
        ((10, 1, 100, 1, -10, 220), "its rotation terms are (1, 1), not (0, 0)"),
    ],
)
def test_what_parts_two_rasters(transform, found):
    assert Position(transform).difference_from(Position(TRANSFORM, "any"), (2, 3)) == found


@pytest.mark.parametrize("code", [4326, 32633, 3035, 27700, 2193, 3857, 5070])
def test_a_crs_differs_in_meaning_not_in_spelling(code, capfd):
    crs = pytest.importorskip("rasterio").CRS.from_epsg
    here = Position(TRANSFORM, crs(code).to_wkt())
    assert here.difference_from(Position(TRANSFORM, crs(code).to_wkt(version="WKT1_ESRI")), (2, 3)) is None
    assert "zone 10N" in here.difference_from(Position(TRANSFORM, crs(32610).to_wkt()), (2, 3))
    assert "CRS" in here.difference_from(Position(TRANSFORM, "Projection UTM"), (2, 3))
    assert capfd.readouterr().err == ""
