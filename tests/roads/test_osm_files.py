"""Histories, editors' files and Overpass answers."""

import bz2
import gzip
import os
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from full_disk import FULL, with_room
from road_samples import osm_text, short_cut, takes_short_cut
from support import peak_memory, run_python

import waycount as wc

osmium = pytest.importorskip("osmium")
TEXT = osm_text(short_cut())
NODES = '<nd ref="12"/><nd ref="13"/><nd ref="14"/>'
STREET = '<tag k="highway" v="residential"/>'
BOLLARD = 'lat="50.001" lon="8.003"><tag k="barrier" v="bollard"/></node>'
OVERPASS = f"""<osm version="0.6"><note>Open &amp; free</note><meta osm_base="2020-01-01T00:00:00Z"/>
<way id="1"><bounds minlat="-1" minlon="-1" maxlat="1" maxlon="1"/>
<nd ref="1" lat="-0.0010000" lon="-0.05"/><nd ref="9007199254740993" lat="0" lon="-0.05"/><nd ref="3"/>{STREET}
<tag k="name" v="&quot;A&quot; &lt; B &amp; ä"/></way>
<relation id="1"><member type="way" ref="1" role=""><nd lat="0" lon="0"/><nd/></member></relation>
</osm>"""


def read(folder, text, form="osm"):
    path = folder / "map.osm"
    path.write_bytes({"gz": gzip.compress, "bz2": bz2.compress}.get(form, bytes)(text.encode()))
    if form.startswith("pbf"):
        with osmium.SimpleWriter(osmium.io.File(str(folder / "map.pbf"), form)) as writer:
            osmium.apply(str(path), writer)
        path = folder / "map.pbf"
    return wc.RoadNetwork.from_osm(path)


@pytest.mark.parametrize("form", ["osm", "pbf,history=true"])
@pytest.mark.parametrize("before", ["<node", "</osm>"])
@pytest.mark.parametrize(
    ("more", "is_open"),
    [
        (f'<way id="2" version="3">{NODES}{STREET}<tag k="oneway" v="-1"/></way>', False),
        (f'<way id="2" version="1">{NODES}{STREET}<tag k="oneway" v="-1"/></way>', True),
        (f'<way id="2" version="3">{NODES}<tag k="waterway" v="ditch"/></way>', False),
        (f'<way id="2" version="2">{NODES}</way>', True),
        ('<way id="2" version="3" visible="false"/>', False),
        ('<node id="13" version="3" visible="false"/>', False),
        (f'<node id="13" version="3" {BOLLARD}', False),
        (f'<node id="13" version="1" {BOLLARD}', True),
    ],
)
def test_only_the_newest_version_counts(tmp_path, form, before, more, is_open):
    text = TEXT.replace('id="2"', 'id="2" version="2"').replace('id="13"', 'id="13" version="2"')
    assert takes_short_cut(read(tmp_path, text.replace(before, more + before, 1), form)) == is_open


@pytest.mark.parametrize("form", ["osm", "gz", "bz2"])
@pytest.mark.parametrize("mark", ['action="delete"', "action='delete'", 'visible="false"'])
def test_deleted_ways(tmp_path, form, mark):
    network = read(tmp_path, TEXT.replace('id="2"', f'id="2" {mark}'), form)
    assert (takes_short_cut(network), network.report) == (False, {"way: deleted": 1})


def test_deleted_restrictions(tmp_path):
    text = osm_text(short_cut(), [({"restriction": "only_left_turn"}, [1], 12, [4])])
    assert not takes_short_cut(read(tmp_path, text))
    assert takes_short_cut(read(tmp_path, text.replace("<relation", '<relation action="delete"')))


@pytest.mark.parametrize("form", ["osm", "pbf,locations_on_ways=true"])
def test_coordinates_on_ways(tmp_path, form):
    text = OVERPASS if form == "osm" else OVERPASS[: OVERPASS.index("<relation")] + "</osm>"
    route = read(tmp_path, text, form).fastest(1, 2**53 + 1)[0]
    assert route.coordinates.tolist() == [[-0.001, -0.05], [0, -0.05]]


@pytest.mark.parametrize("form", ["osm", "pbf"])
def test_new_nodes_and_barriers(tmp_path, form):
    for node in (13, -13):
        ways = short_cut() | {2: ([12, node, 14], {})}
        network = read(tmp_path, osm_text(ways, node_tags={node: {"barrier": "block"}}), form)
        assert (takes_short_cut(network), network.report) == (False, {"node: closed to cars": 1})
        (tmp_path / "map.pbf").unlink(missing_ok=True)


@pytest.mark.filterwarnings("error::UserWarning")
def test_an_overpass_download_that_was_cut_short(tmp_path):
    with pytest.raises(ValueError, match=r"map\.osm was cut short.*Query timed out.*download it again"):
        read(tmp_path, TEXT.replace("</osm>", "<remark> runtime error: Query timed out </remark></osm>"))
    assert takes_short_cut(read(tmp_path, TEXT.replace("</osm>", "<remark>runtime remark: all is well</remark></osm>")))


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(TEXT.encode())[:-20],
        b"BZh9 nonsense",
        OVERPASS[:-3].encode(),
        b'<!DOCTYPE osm [<!ENTITY a "b">]>' + OVERPASS.encode(),
    ],
    ids=["gzip", "bzip2", "cut short", "entity"],
)
def test_damaged_files(tmp_path, data):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(ValueError, match="bad is no readable OpenStreetMap"):
        wc.RoadNetwork.from_osm(tmp_path / "bad")


def long_roads(ways, length):
    nodes = "".join(
        f'<node id="{n + 1}" lat="{n // length / 1e3}" lon="{n % length / 1e3}"/>' for n in range(ways * length)
    )
    refs = ("".join(f'<nd ref="{way * length + n + 1}"/>' for n in range(length)) for way in range(ways))
    roads = "".join(f'<way id="{way}">{listed}{STREET}</way>' for way, listed in enumerate(refs, 1))
    return f'<osm version="0.6">{nodes}{roads}</osm>'


@pytest.mark.parametrize(
    ("name", "text"),
    [("map.osm", TEXT), ("map.pbf", TEXT), ("map.osm", OVERPASS), ("map.osm", long_roads(1200, 100))],
    ids=["xml", "pbf", "dialect", "a failure before the last write"],
)
def test_no_room_for_temporary_files(tmp_path, name, text):
    if name == "map.pbf":
        read(tmp_path, text, "pbf")
    else:
        (tmp_path / name).write_text(text, "utf-8")
    (scratch := tmp_path / "scratch").mkdir()
    code = f"""{with_room(50, for_osmium=True)}
import gc, waycount as wc
try:
    wc.RoadNetwork.from_osm({name!r})
except OSError as error:
    print(error.errno == {FULL}, error)
gc.collect()
"""
    done = run_python(code, cwd=tmp_path, env={**os.environ, "TMPDIR": str(scratch)})
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("True") and repr(str(scratch))[1:-1] in done.stdout and name not in done.stdout
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("form", ["osm", "pbf"])
@pytest.mark.parametrize("shape", [(100, 200), (10_000, 2)])
def test_an_import_keeps_to_the_memory_limit(tmp_path, monkeypatch, form, shape):
    read(tmp_path, long_roads(*shape), form)

    def refused():
        with pytest.raises(wc.TooLargeError, match=f"import of .*map.{form}"):
            wc.RoadNetwork.from_osm(tmp_path / f"map.{form}")

    for limit in (3e5, 2e6, 5e6):
        monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", str(limit))
        assert peak_memory(refused) < limit + 3e6 * (form == "osm")  # XML is first searched in large chunks
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "3e7")
    assert len(wc.RoadNetwork.from_osm(tmp_path / f"map.{form}").tails) == 2 * shape[0]


def street_in(text):
    """The id and the point of each node, by a parser that shares nothing with the product."""
    return [
        (int(node.get("ref")), [float(node.get("lat")), float(node.get("lon"))])
        for way in ElementTree.fromstring(text).findall("way")
        if way.find("tag[@k='highway'][@v='residential']") is not None
        for node in way.findall("nd[@lat][@lon]")
    ]


def test_garbled_files_are_refused_or_read_as_they_stand(tmp_path):
    draw, opened = random.Random(1), 0
    for _ in range(100):
        place = draw.randrange(len(OVERPASS))
        text = OVERPASS[:place] + draw.choice('-.9e %,<"') + OVERPASS[place + 1 :]
        try:
            network = read(tmp_path, text)
        except ValueError:
            continue
        ids, points = zip(*street_in(text))
        (route,) = network.fastest(ids[0], ids[-1])
        assert (network.junctions.tolist(), len(network.tails)) == (sorted(ids), 2), text
        np.testing.assert_allclose(route.coordinates, points, rtol=0, atol=1e-7, err_msg=text)
        opened += 1
    assert 5 < opened < 95
