"""The rasters that GDAL reads besides GeoTIFF."""

import gzip
import io
import os
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._cli import main
from waycount._formats.reading import side_files

rasterio = pytest.importorskip("rasterio")
copy = pytest.importorskip("rasterio.shutil").copy
pytest.importorskip("pyproj")
pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

UTM = (30, 0, 500_000, 0, -30, 4_100_000)
VALUES = np.int16([[1, 2, 2, 7], [3, -9999, 5, 7], [3, 4, 4, 6]])
COSTS = np.where(VALUES < 0, np.inf, VALUES)
NAMED = {"a.vrt": "VRT", "a.bil": "EHdr", "a.img": "HFA", "a.grd": "RRASTER", "a.sdat": "SAGA", "a.dat": "ENVI"}
LABELLED = {"a.ers": "ERS", "a.cub": "ISIS3", "a.mrf": "MRF", "a.ntf": "NITF", "a.pix": "PCIDSK"}
OTHERS = {
    "a.nc": "netCDF",
    "a.gpkg": "GPKG",
    "a.rst": "RST",
    "surfer.grd": "GSBG",
    "text.grd": "GSAG",
    "a.mpr": "ILWIS",
}
NEED_SIDE_FILE = ("GSBG", "GSAG", "NITF", "PCIDSK")  # for their CRS or their no-data


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, driver, values=VALUES, transform=UTM, crs="EPSG:32610", nodata=-9999):
    bands = values.reshape(-1, *values.shape[-2:])
    layout = dict(zip(("count", "height", "width"), bands.shape), dtype=bands.dtype, nodata=nodata)
    with rasterio.open("source.tif", "w", "GTiff", transform=rasterio.Affine(*transform), crs=crs, **layout) as file:
        file.write(bands)
    with rasterio.Env(GDAL_PAM_ENABLED=driver in NEED_SIDE_FILE):  # as other programs write them
        copy("source.tif", name, driver=driver, **({"COMPRESS": "DEFLATE"} if driver == "MRF" else {}))
    return name


@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize(("name", "driver"), (NAMED | LABELLED | OTHERS).items())
def test_every_call_reads_it(name, driver, dtype, capfd):
    written(name, driver, VALUES.astype(dtype))
    np.testing.assert_array_equal(wc.read_costs(name), COSTS, strict=True)
    assert np.array_equal(wc.read_grid(name, walls=7), (VALUES == 7) | (VALUES < 0))
    land, expected = wc.Landscape(name), wc.Landscape("source.tif").field((0, 0)).cost
    assert tuple(land.transform)[:6] == pytest.approx(UTM)
    np.testing.assert_allclose(land.field((0, 0)).cost, expected, 1e-3)
    assert land.patches(name).ids.tolist() == list(range(1, 8))
    assert main(["field", name, "--as-costs", "--to", "0,0", "--out", "out.npy"]) == 0
    np.testing.assert_array_equal(np.load("out.npy"), land.field((0, 0)).cost)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("name", "driver"), (NAMED | LABELLED).items())
def test_no_output_overwrites_one_of_its_files(name, driver, capsys):
    with rasterio.open(written(name, driver)) as dataset:
        others = set(map(os.path.basename, dataset.files)) - {name}
    assert others <= set(map(os.path.basename, side_files(name)))
    for other in others:
        assert main(["field", name, "--as-costs", "--to", "0,0", "--out", other]) == 2
        assert "would overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "driver"), [each for each in NAMED.items() if each[1] != "SAGA"])
def test_several_bands(name, driver):
    with pytest.raises(wc.GridError, match=f"^{name} has 3 bands; expected one"):
        wc.Landscape(written(name, driver, np.stack([VALUES] * 3)))


def test_several_variables():
    with pytest.raises(wc.GridError, match=r"a\.nc holds 2 rasters; expected one"):
        wc.read_costs(written("a.nc", "netCDF", np.stack([VALUES] * 2)))


@pytest.mark.parametrize(("name", "driver"), NAMED.items())
def test_cut_short(name, driver):
    written(name, driver, np.ones((200, 30), "i2"))
    path = Path(name.replace(".grd", ".gri"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(wc.GridError, match=f"^{name} is (a damaged raster|cut short)"):
        wc.read_costs(name)


@pytest.mark.parametrize(
    ("name", "lost", "given", "message"),
    [
        ("a.bil", "a.hdr", "a.bil", r"its \.hdr beside it"),
        ("a.sdat", "a.sgrd", "a.sdat", r"its \.sgrd"),
        ("a.grd", "a.gri", "a.grd", r"a\.grd .*\.gri"),
        ("a.vrt", "source.tif", "a.vrt", r"'source\.tif', which is no local file"),
        ("a.sdat", "source.tif", "a.sgrd", r"expected the \.sdat"),
        ("a.grd", "source.tif", "a.gri", r"expected the \.grd"),
        ("a.bil", "source.tif", "a.hdr", r"expected the \.bil"),
    ],
)
def test_a_part_is_missing_or_given_for_the_whole(name, lost, given, message):
    written(name, NAMED[name])
    os.remove(lost)
    with pytest.raises(wc.GridError, match=message):
        wc.read_costs(given)


def test_srtm():
    heights = np.add.outer(np.arange(1201), np.arange(1201)).astype(">i2")
    heights[5, 6] = -32768
    Path("N46E007.hgt").write_bytes(heights.tobytes())
    Path("n46e007.HGT").write_bytes(heights.tobytes())
    Path("N46E007.hgt.gz").write_bytes(gzip.compress(heights.tobytes(), 1))
    for name in ("N46E007.hgt", "n46e007.HGT", "N46E007.hgt.gz"):
        np.testing.assert_array_equal(wc.read_costs(name), np.where(heights < 0, np.inf, heights))
    land = wc.Landscape(elevation="N46E007.hgt")
    assert (land.crs.to_epsg(), land.transform @ (0.5, 0.5)) == (4326, pytest.approx((7, 47)))
    os.rename("N46E007.hgt", "alps.hgt")
    with pytest.raises(wc.GridError, match="under its own name"):
        wc.read_costs("alps.hgt")


@pytest.mark.parametrize("data", [b"1 2\n3 4\n", b"\x1f\x8b345678", b"\xff\xd8\xff45678"])
@pytest.mark.parametrize("name", ["a.bil", "a.dat"])
def test_bare_values_that_look_like_something_else(name, data):
    Path(name).write_bytes(data)
    Path("a.hdr").write_bytes(b"NROWS 2\r\nNCOLS 4\r\nNBITS 8\r\n")
    assert wc.read_costs(name).ravel().tolist() == list(data)


def test_text_beside_another_rasters_header_is_text():
    written("a.bil", "EHdr")
    Path("a.csv").write_text("1,2,3,4,5,6,7,8\n" * 2, "utf-8")
    assert wc.read_costs("a.csv").shape == (2, 8)


def test_other_rasters_in_text():
    Path("a.txt").write_text("north: 20\nsouth: 0\neast: 20\nwest: 0\nrows: 2\ncols: 2\nnull: -1\n1 2\n-1 4\n", "utf-8")
    Path("a.xyz").write_text("5 15 1\n15 15 2\n5 5 3\n15 5 4\n", "utf-8")
    assert wc.read_costs("a.txt").tolist() == [[1, 2], [np.inf, 4]]
    assert wc.read_costs("a.xyz").tolist() == [[1, 2], [3, 4]]
    assert wc.Landscape("a.txt").transform == wc.Landscape("a.xyz").transform == rasterio.Affine(10, 0, 0, 0, -10, 20)


def test_usgs_dem():
    """Newer versions of GDAL read it but can't write it. Each block holds a column, from south to north."""

    def reals(*numbers):
        return "".join(f"{number:24.15E}" for number in numbers).replace("E", "D")

    def integers(*numbers):
        return "".join(f"{number:6}" for number in numbers)

    west, east, south, north = 500_010, 500_100, 4_099_950, 4_100_010
    header = " " * 144 + integers(1, 1, 1, 10) + reals(*[0] * 15) + integers(2, 2, 4)
    header += reals(west, south, west, north, east, north, east, south, 1, 7, 0) + integers(0)
    header += "".join(f"{spacing:12.6E}" for spacing in (30, 30, 1)) + integers(1, 4)
    columns = [
        integers(1, index + 1, 3, 1) + reals(west + 30 * index, south, 0, 1, 7) + integers(*column)
        for index, column in enumerate(np.where(VALUES < 0, -32767, VALUES)[::-1].T)
    ]
    Path("a.dem").write_text("".join(block.ljust(1024) for block in [header, *columns]), "utf-8")
    assert wc.read_costs("a.dem").tolist() == COSTS.tolist()


def test_surfer_7():
    """Newer versions of GDAL fail in writing it."""
    blank = 1.70141e38
    grid = struct.pack("<2i8d", 3, 4, 500_015, 4_099_925, 30, 30, 1, 7, 0, blank)
    data = np.where(VALUES < 0, blank, VALUES)[::-1].astype("<f8").tobytes()
    sections = {b"DSRB": struct.pack("<i", 1), b"GRID": grid, b"DATA": data}
    Path("a.grd").write_bytes(b"".join(tag + struct.pack("<i", len(part)) + part for tag, part in sections.items()))
    assert wc.read_costs("a.grd").tolist() == COSTS.tolist()
    assert tuple(wc.Landscape("a.grd").transform)[:6] == UTM


def test_an_arcinfo_grid():
    """GDAL has never written these. This one is a single tile of floats."""

    def with_header(body):
        return struct.pack(">2i16xi72x", 0x270A, -1004, (100 + len(body)) // 2) + body

    tile = np.full((4, 256), -np.finfo("f4").max, ">f4")
    tile[:3, :4] = np.where(VALUES < 0, tile[0, 0], VALUES)
    parts = {
        "hdr.adf": struct.pack(">8s8x2i232x2d16x5i", b"GRID1.2", 2, 0, 30, 30, 1, 1, 256, 1, 4),
        "dblbnd.adf": struct.pack(">4d", 500_000, 4_099_910, 500_120, 4_100_000),
        "sta.adf": struct.pack(">4d", 1, 7, 4, 2),
        "w001001.adf": with_header(struct.pack(">H", tile.nbytes // 2) + tile.tobytes()),
        "w001001x.adf": with_header(struct.pack(">2i", 50, tile.nbytes // 2)),
    }
    os.mkdir("cover")
    for name, data in parts.items():
        Path("cover", name).write_bytes(data)
    for name in ("cover", "cover/hdr.adf", "cover/w001001.adf"):
        assert wc.read_costs(name).tolist() == COSTS.tolist()


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_planetary_label(is_wrapped):
    """The Moon's elevation models wrap theirs in an object that says the file is not compressed."""
    image = "LINES = 3\nLINE_SAMPLES = 4\nSAMPLE_TYPE = LSB_INTEGER\nSAMPLE_BITS = 16\nMISSING_CONSTANT = -9999\n"
    body = f'RECORD_BYTES = 8\n^IMAGE = "MOON.IMG"\nOBJECT = IMAGE\n{image}END_OBJECT = IMAGE\n'
    if is_wrapped:
        body = f'OBJECT = UNCOMPRESSED_FILE\nFILE_NAME = "MOON.IMG"\n{body}END_OBJECT = UNCOMPRESSED_FILE\n'
    Path("a.lbl").write_bytes(f"PDS_VERSION_ID = PDS3\n{body}END\n".replace("\n", "\r\n").encode())
    Path("MOON.IMG").write_bytes(VALUES.astype("<i2").tobytes())
    assert wc.read_costs("a.lbl").tolist() == COSTS.tolist()
    assert list(map(os.path.basename, side_files("a.lbl"))) == ["MOON.IMG"]


@pytest.mark.parametrize(
    ("name", "driver", "options", "parts"),
    [
        ("a.pix", "PCIDSK", {"INTERLEAVING": "PIXEL"}, []),
        ("a.lbl", "ISIS3", {"DATA_LOCATION": "EXTERNAL"}, ["a.cub"]),
        ("a.xml", "PDS4", {}, ["a.img"]),
        ("a.xml", "PDS4", {"IMAGE_FORMAT": "GEOTIFF"}, ["a.tif"]),
        ("a.mrf", "MRF", {"COMPRESS": "NONE"}, ["a.idx", "a.til"]),
    ],
)
def test_other_layouts_under_a_label(name, driver, options, parts):
    written("b.img", "HFA")
    copy("source.tif", name, driver=driver, **options)
    assert wc.read_costs(name).tolist() == COSTS.tolist()
    assert set(parts) <= set(map(os.path.basename, side_files(name)))


@pytest.mark.parametrize(("name", "driver"), [*LABELLED.items(), ("a.xml", "PDS4")])
def test_the_values_under_a_label_are_cut_short(name, driver):
    written(name, driver, np.random.default_rng(0).integers(1, 999, (300, 300), "i2"))
    path = Path({"ERS": "a", "MRF": "a.pzp", "PDS4": "a.img"}.get(driver, name))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(wc.GridError, match=f"^{name} is (a damaged raster|cut short)"):
        wc.read_costs(name)


def test_jpeg_2000():
    written("a.img", "HFA")
    copy("source.tif", "a.jp2", driver="JP2OpenJPEG", REVERSIBLE="YES", QUALITY=100)
    assert wc.read_costs("a.jp2").tolist() == COSTS.tolist()


def test_a_damaged_table_is_not_taken_for_points():
    Path("a.csv").write_bytes(b"1 1 1\n2 1 2\n1 2 3\n2 2 4\x005\n")
    with pytest.raises(wc.GridError, match="binary file"):
        wc.read_costs("a.csv")


def test_comments_of_zmap_and_a_drawing_like_them():
    assert wc.read_costs(written("a.zmap", "ZMap", VALUES.astype("f4"))).tolist() == COSTS.tolist()
    assert wc.read_grid(io.StringIO(("! " * 40 + ".\n") * 3), walls="!").sum() == 120


def test_a_folder():
    np.testing.assert_array_equal(wc.read_costs(written("a.zarr", "Zarr")), COSTS)
    assert os.path.join("a.zarr", ".zgroup") in side_files("a.zarr")


def test_open_files():
    assert np.array_equal(wc.read_costs(io.BytesIO(Path(written("a.img", "HFA")).read_bytes())), COSTS)
    with open(written("a.vrt", "VRT"), "rb") as file, pytest.raises(wc.GridError, match="expected its path"):
        wc.read_costs(file)


def test_without_rasterio(monkeypatch):
    names = written("a.bil", "EHdr"), written("b.img", "HFA")
    monkeypatch.setitem(sys.modules, "rasterio", None)
    for name in names:
        with pytest.raises((ImportError, wc.GridError), match=r"waycount\[raster\]"):
            wc.read_costs(name)
