"""The names of an import's file and temporary folder, and what an import leaves behind."""

import os
import tempfile

import pytest
from road_samples import osm_text, short_cut, takes_short_cut

import waycount as wc
from waycount._roads.osm import extract, narrow_paths

osmium = pytest.importorskip("osmium")


@pytest.fixture(params=["xml", "dialect", "pbf"])
def data(request, tmp_path):
    text = osm_text(short_cut())
    if request.param != "pbf":
        return text.replace(
            "</osm>", "<remark>fine</remark></osm>" if request.param == "dialect" else "</osm>"
        ).encode()
    with osmium.SimpleWriter(str(tmp_path / "made.pbf")) as writer:
        osmium.apply(osmium.io.FileBuffer(text.encode(), "osm"), writer)
    return (tmp_path / "made.pbf").read_bytes()


def imported(data, folder, monkeypatch, name="map"):
    (folder / "temporary").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "temporary"))
    (folder / name).write_bytes(data)
    try:
        return wc.RoadNetwork.from_osm(folder / name)
    finally:
        assert not list((folder / "temporary").iterdir())


@pytest.mark.parametrize("name", ["Zürich", "東京 Łódź"])
def test_any_letters(data, tmp_path, monkeypatch, name):
    assert takes_short_cut(imported(data, tmp_path / name, monkeypatch, name))


def test_a_disk_without_short_names(data, tmp_path, monkeypatch):
    """There, Windows has no name in bytes for a path with letters outside its code page."""
    monkeypatch.setattr(narrow_paths, "_narrow", lambda path: None if "東京" in path else os.fsencode(path))
    assert takes_short_cut(imported(data, tmp_path, monkeypatch, "東京"))
    with pytest.raises(OSError, match="TMPDIR chooses"):
        imported(data, tmp_path / "東京都", monkeypatch)


def test_ctrl_c_while_a_listing_is_half_read(data, tmp_path, monkeypatch):
    listings = []

    def interrupted(lines, *_):
        listings.append(lines)
        next(iter(lines))
        raise KeyboardInterrupt

    monkeypatch.setattr(extract, "newest", interrupted)
    monkeypatch.setattr(extract, "_simple_roads", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        imported(data, tmp_path, monkeypatch)
    assert listings[0].gi_frame.f_locals["file"].closed  # only Windows would show this by keeping the folder
