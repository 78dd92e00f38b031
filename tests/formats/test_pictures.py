"""Pictures and ROS maps."""

import io
import sys
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._formats.pictures import is_picture
from waycount._formats.reading import read_sheet, side_files

Image = pytest.importorskip("PIL.Image")

WALLS = np.array([[0, 1, 0], [1, 1, 0]], np.uint8)


def saved(picture, kind="PNG", **settings):
    if not isinstance(picture, Image.Image):
        picture = Image.fromarray(np.asarray(picture, getattr(picture, "dtype", np.uint8)))
    if kind == "PPM" and picture.mode == "I;16":  # which Pillow 10 writes only from this mode
        picture = picture.convert("I")
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    file.seek(0)
    return file


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("PNG", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *(("TIFF", mode) for mode in ("1", "L", "P", "RGB", "RGBA", "CMYK")),
        *(("PPM", mode) for mode in ("1", "L", "RGB")),
        *((kind, "RGB") for kind in ("JPEG", "GIF", "BMP", "WEBP")),
    ],
)
def test_dark_pixels_are_walls(kind, mode):
    walls = WALLS.repeat(8, 0).repeat(8, 1)
    grid = wc.read_grid(saved(Image.fromarray(255 - 255 * walls).convert(mode), kind))
    np.testing.assert_array_equal(grid, walls, strict=True)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_mid_grey_and_levels(kind):
    for levels in (np.array([[0, 127, 128, 255]], "u1"), np.array([[300, 32767, 32768, 65535]], "u2")):
        assert wc.read_grid(saved(levels, kind)).tolist() == [[1, 1, 0, 0]]
        assert wc.read_grid(saved(levels, kind), walls=[int(levels[0, 2])]).tolist() == [[0, 0, 1, 0]]
        np.testing.assert_array_equal(wc.read_costs(saved(levels, kind)), levels)


@pytest.mark.parametrize("white", [9, 100, 1000])
def test_a_pgm_keeps_its_own_levels(white):
    text = f"P2\n# made by hand\n3 1\n{white}\n1 4 {white}\n".encode()
    assert wc.read_costs(io.BytesIO(text)).tolist() == [[1, 4, white]]
    assert wc.read_grid(io.BytesIO(text)).tolist() == [[1, 1, 0]]


def test_what_is_transparent_is_white():
    ink = [[[0, 0, 0, 0], [0, 0, 0, 100], [9, 9, 9, 255]]]
    assert wc.read_grid(saved(ink)).tolist() == [[0, 0, 1]]
    assert wc.read_costs(saved(ink)).tolist() == [[np.inf, 155, 9]]
    for dtype in ("u1", "u2"):
        assert wc.read_grid(saved(np.array([[0, 1]], dtype), transparency=0)).tolist() == [[0, 1]]


def test_a_palette_counts_by_its_colours():
    picture = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    picture.putpalette([255, 255, 0, 0, 0, 255, 0, 0, 0])
    assert wc.read_grid(saved(picture, transparency=2)).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_exif_rotation(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    np.testing.assert_array_equal(wc.read_grid(saved(255 - 255 * WALLS, kind, exif=exif)), np.rot90(WALLS, -1))


def test_the_unknown_grey_of_a_ros_map():
    for kind in ("PPM", "PNG"):
        assert wc.read_grid(saved([[254, 205, 0, 254]], kind)).tolist() == [[0, 1, 1, 0]]
    assert wc.read_grid(saved([[254, 205, 0]]), passable=[205, 254]).tolist() == [[0, 0, 1]]
    assert wc.read_grid(saved([[255, 230, 205, 150, 0]])).tolist() == [[0, 0, 0, 0, 1]]
    assert wc.read_grid(saved([[205, 0]])).tolist() == [[0, 1]]


def test_a_mask_of_0_and_1_is_not_read_in_silence():
    with pytest.raises(wc.GridError, match=r"every pixel is a wall.*walls="):
        wc.read_grid(saved(WALLS))
    np.testing.assert_array_equal(wc.read_grid(saved(WALLS), walls=[1]), WALLS)


def test_a_tiff_of_floats_is_a_raster():
    pytest.importorskip("rasterio")
    assert wc.read_grid(saved(WALLS.astype("f4"), "TIFF")).tolist() == WALLS.tolist()


@pytest.mark.parametrize("text", [b"P1,P2\n0,0\n", b"P1 P2 P3\n0 0 0\n", b"BM..\n....\n....\n....\n", b"P1\n0,1\n"])
def test_text_is_no_picture(text):
    assert not is_picture(text)


def test_bad_pictures():
    whole = saved(np.random.default_rng(1).integers(0, 255, (40, 40), "u1")).read()
    for data in (whole[:10], whole[:900], b"P5 3 3 255\nabc"):
        with pytest.raises(wc.GridError, match="damaged picture"):
            wc.read_grid(io.BytesIO(data))
    with pytest.raises(wc.GridError, match="several frames"):
        wc.read_grid(saved(WALLS, "TIFF", save_all=True, append_images=[Image.fromarray(WALLS)]))


@pytest.mark.parametrize("side", [1000, 10**6])
def test_the_limit_holds_before_decoding(monkeypatch, side):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1000000")
    with pytest.raises(wc.TooLargeError, match="crop it"):
        wc.read_grid(io.BytesIO(f"P5 {side} {side} 255\n".encode()))


def test_without_pillow(monkeypatch):
    file = saved(WALLS)
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    with pytest.raises(ImportError, match=r"waycount\[images\].*pip install pillow"):
        wc.read_grid(file)


@pytest.fixture
def ros_map(tmp_path, monkeypatch):
    yaml = pytest.importorskip("yaml")
    monkeypatch.chdir(tmp_path)

    def write(pixels=(254, 205, 0), name="site.yaml", **keys):
        Path("room.png").write_bytes(saved([pixels]).read())
        usual = {"image": "room.png", "resolution": "5e-1", "origin": [1, 2, 0], "negate": 0, "free_thresh": 0.25}
        Path(name).write_text(yaml.safe_dump({**usual, "occupied_thresh": 0.65, **keys}), "utf-8")

    return write


@pytest.mark.parametrize(
    ("pixels", "keys", "walls"),
    [
        ([254, 205, 150, 0], {}, [0, 0, 1, 1]),
        ([254, 205, 150, 0], {"free_thresh": 0.196, "image": "/on/the/robot/room.png"}, [0, 1, 1, 1]),
        ([254, 100, 50, 0], {"negate": True}, [1, 1, 0, 0]),
        ([[255, 255, 0], [255, 100, 255]], {}, [1, 0]),
        ([[255, 255], [255, 254], [150, 255]], {"mode": "scale"}, [0, 1, 1]),
        ([0, 24, 25, 100, 255], {"mode": "raw"}, [0, 0, 1, 1, 1]),
    ],
)
def test_a_ros_map_obeys_its_yaml(ros_map, pixels, keys, walls):
    ros_map(pixels, **keys)
    for name, other in (("site.yaml", "room.png"), ("room.png", "site.yaml")):
        sheet = read_sheet(name, costs=False)
        assert (sheet.values.tolist(), sheet.position) == ([walls], ((0.5, 0, 1, 0, -0.5, 2.5), None, None))
        assert side_files(name) == [other]


def test_a_turned_ros_map_by_value(ros_map):
    ros_map(origin=[1, 2, np.pi / 2])
    sheet = read_sheet("site.yaml", costs=False, walls=205)
    assert sheet.values.tolist() == [[0, 1, 0]]
    assert sheet.position.transform == pytest.approx((0, 0.5, 0.5, 0.5, 0, 2))


@pytest.mark.parametrize("ending", [b"\r", b"\r\n"])
def test_a_yaml_with_other_line_ends(ros_map, ending):
    ros_map(negate=1)
    Path("site.yaml").write_bytes(ending.join(Path("site.yaml").read_bytes().splitlines()))
    assert wc.read_grid("site.yaml").tolist() == wc.read_grid("room.png").tolist() == [[1, 1, 0]]


def test_which_yaml_counts(ros_map):
    ros_map(name="room.yaml", image="other_room.png")
    assert wc.read_grid("room.png").tolist() == [[0, 1, 1]]
    ros_map()
    ros_map(name="strict.yml", free_thresh=0.1)
    with pytest.raises(wc.GridError, match=r"site\.yaml and strict\.yml; give one"):
        wc.read_grid("room.png")
    with pytest.raises(wc.GridError, match="not an open file"):
        wc.read_grid(io.BytesIO(Path("site.yaml").read_bytes()))


@pytest.mark.parametrize(
    "keys", [{"mode": "x"}, {"free_thresh": 25}, {"origin": [1]}, {"resolution": None}, {"image": 3}, {"negate": "no"}]
)
def test_bad_ros_yaml(ros_map, keys):
    ros_map(**keys)
    with pytest.raises(wc.GridError, match=f"site.yaml: {next(iter(keys))} is .*; expected"):
        wc.read_grid("site.yaml")
