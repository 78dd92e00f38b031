"""A .vrt reads local files, and no file makes us connect to anything."""

import os
import socket
import threading
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._formats.reading import side_files

rasterio = pytest.importorskip("rasterio")
pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore:Dataset has no geotransform")
VALUES = np.uint8([[1, 2], [3, 4]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    place = {"transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6), "crs": "EPSG:32610"}
    with rasterio.open("a.tif", "w", "GTiff", 2, 2, 1, dtype="uint8", **place) as file:
        file.write(VALUES, 1)


@pytest.fixture
def listener(monkeypatch):
    """Its URL, and the connections that it has had."""
    monkeypatch.setenv("no_proxy", "*")
    seen, is_over = [], threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(0.02)

        def listen():
            while not is_over.is_set():
                try:
                    connection, address = server.accept()
                except TimeoutError:
                    continue
                seen.append(address)
                connection.close()

        thread = threading.Thread(target=listen)
        thread.start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/a.tif", seen
        is_over.set()
        thread.join()


def source(name, tag="SimpleSource", more=""):
    return f'<{tag}><SourceFilename relativeToVRT="1">{name}</SourceFilename><SourceBand>1</SourceBand>{more}</{tag}>'


def virtual(inside, band="", columns=2, beside=""):
    band = f'<VRTRasterBand dataType="Byte" band="1" {band}>{inside}</VRTRasterBand>'
    return f'<VRTDataset rasterXSize="{columns}" rasterYSize="2">{band}{beside}</VRTDataset>'


def service(url):
    corners = (
        "<UpperLeftX>0</UpperLeftX><UpperLeftY>2</UpperLeftY><LowerRightX>2</LowerRightX><LowerRightY>0</LowerRightY>"
    )
    window = f"<DataWindow>{corners}<SizeX>2</SizeX><SizeY>2</SizeY></DataWindow><BandsCount>1</BandsCount>"
    return f'<GDAL_WMS><Service name="WMS"><ServerUrl>{url}</ServerUrl><Layers>a</Layers></Service>{window}</GDAL_WMS>'


def write(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding)
    return name


def test_a_nested_mosaic_from_another_folder():
    os.mkdir("tiles é")
    Path("tiles é/b & c.raw").write_bytes(bytes([5, 6, 7, 8]))
    write("tiles é/raw.vrt", virtual("<SourceFilename>b &amp; c.raw</SourceFilename>", 'subClass="VRTRawRasterBand"'))
    right = '<SrcRect xOff="0" yOff="0" xSize="2" ySize="2"/><DstRect xOff="2" yOff="0" xSize="2" ySize="2"/>'
    text = virtual("<NoDataValue>0</NoDataValue>" + source("../a.tif") + source("raw.vrt", more=right), columns=5)
    name = write("tiles é/all.vrt", f'<?xml version="1.0"?>\r\n<!-- mine -->\r\n{text}', "utf-8-sig")
    assert wc.read_costs(name).tolist() == [[1, 2, 5, 6, np.inf], [3, 4, 7, 8, np.inf]]
    assert sorted(map(os.path.basename, side_files(name))) == ["a.tif", "b & c.raw", "raw.vrt"]


@pytest.mark.parametrize("form", ["../private.raw", "{}/private.raw", "up/private.raw"])
def test_raw_values_from_outside_its_folder(form):
    os.mkdir("inner")
    Path("private.raw").write_bytes(bytes([5, 6, 7, 8]))
    if form.startswith("up"):
        if os.name == "nt":
            pytest.skip("links need a privilege on Windows")
        os.symlink("..", "inner/up")
    band = f"<SourceFilename>{form.format(os.getcwd())}</SourceFilename>"
    with pytest.raises(wc.GridError, match="its own folder or below it"):
        wc.read_costs(write("inner/a.vrt", virtual(band, 'subClass="VRTRawRasterBand"')))


def test_a_warp():
    from rasterio.shutil import copy
    from rasterio.vrt import WarpedVRT

    with rasterio.open("a.tif") as file, WarpedVRT(file, crs="EPSG:26910") as warped:
        copy(warped, "a.vrt", driver="VRT")
    assert wc.read_costs("a.vrt").tolist() == VALUES.tolist()


def test_a_mask_beside_it():
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open("a.tif", "r+") as file:
        file.write_mask(VALUES != 2)
    os.rename("a.tif.msk", "a.vrt.msk")
    assert wc.read_costs(write("a.vrt", virtual(source("a.tif")))).tolist() == [[1, np.inf], [3, 4]]


def test_its_own_source():
    with pytest.raises(wc.GridError, match="among its own sources"):
        wc.read_costs(write("a.vrt", virtual(source("a.vrt"))))
    assert list(map(os.path.basename, side_files("a.vrt"))) == ["a.vrt"]


def test_the_listener_hears_gdal_itself(listener):
    url, seen = listener
    with pytest.raises(rasterio.RasterioIOError), rasterio.open(write("a.xml", service(url))) as file:
        file.read()
    assert seen


@pytest.mark.parametrize(
    "form", ["{}", "/vsicurl/{}", "vrt://{}", "/vsizip//vsicurl/{}/a.tif", 'NETCDF:"{}":a', "wms.xml"]
)
@pytest.mark.parametrize("place", ["source", "lower case", "attribute", "nested", "mask", "overview", "raw", "warp"])
def test_a_source_that_is_not_local(form, place, listener):
    url, seen = listener
    remote, local = form.format(url), source("a.tif")
    write("wms.xml", service(url))
    write("inner.vrt", virtual(source(remote)))
    warp = f"<GDALWarpOptions><SourceDataset>{remote}</SourceDataset></GDALWarpOptions>"
    mask = f'<MaskBand><VRTRasterBand dataType="Byte">{source(remote)}</VRTRasterBand></MaskBand>'
    text = {
        "source": virtual(source(remote)),
        "lower case": virtual(source(remote).replace("SourceFilename", "sourcefilename")),
        "attribute": virtual(f"<SimpleSource SourceFilename='{remote}'/>"),
        "nested": virtual(source("inner.vrt")),
        "mask": virtual(local, beside=mask),
        "overview": virtual(local + source(remote, "Overview")),
        "raw": virtual(f"<SourceFilename>{remote}</SourceFilename>", 'subClass="VRTRawRasterBand"'),
        "warp": f'<VRTDataset rasterXSize="2" rasterYSize="2" subClass="VRTWarpedDataset">{warp}</VRTDataset>',
    }[place]
    if (place, form) == ("raw", "wms.xml"):
        assert wc.read_costs(write("a.vrt", text)).ravel().tolist() == list(b"<GDA")
    else:
        with pytest.raises(wc.GridError, match=r"local|in an attribute"):
            wc.read_costs(write("a.vrt", text))
    assert not seen


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("<SRS>{}</SRS>", "takes its CRS"),
        ('<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{}</MDI></Metadata>', "another file"),
        ("<RPCTransformer><DEMPath>{}</DEMPath></RPCTransformer>", "may not be local"),
    ],
)
def test_other_ways_to_name_a_url(part, message, listener):
    url, seen = listener
    with pytest.raises(wc.GridError, match=message):
        wc.read_costs(write("a.vrt", virtual(source("a.tif"), beside=part.format(url))))
    assert not seen


def test_a_service_as_a_file_as_a_side_file_and_as_bare_values(listener):
    url, seen = listener
    with pytest.raises(wc.GridError, match="describe a service"):
        wc.read_costs(write("a.xml", service(url)))
    write("b.hdr", "nrows 2\nncols 2\nnbits 8\n")
    for name in (write("b.bil", service(url)), write("b.vrt", virtual(source("b.bil")))):
        assert wc.read_costs(name).ravel().tolist() == list(b"<GDA")
    write("b.bil.msk", service(url))
    for name in ("b.bil", "b.vrt"):
        with pytest.raises(wc.GridError, match=r"b\.bil\.msk"):
            wc.read_costs(name)
    assert not seen


def labelled(driver, name, **options):
    pytest.importorskip("rasterio.shutil").copy("a.tif", name, driver=driver, **options)
    return Path(name)


def edited(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    return path


def ers():
    kind = 'DataSetType\t= Translated\n\tDataFile\t= "wms.xml"'
    return edited(labelled("ERS", "b.ers"), "DataSetType\t= ERStorage", kind)


def isis(spelling="GeoTIFF"):
    label = labelled("ISIS3", "b.lbl", DATA_LOCATION="GEOTIFF", GEOTIFF_AS_REGULAR_EXTERNAL="NO")
    return edited(edited(label, "b.tif", "wms.xml"), "GeoTIFF", spelling)


def mrf():
    source = "<MRF_META><CachedSource><Source>wms.xml</Source></CachedSource>"
    return edited(labelled("MRF", "b.mrf", COMPRESS="NONE"), "<MRF_META>", source)


def pds():
    packed = 'OBJECT = COMPRESSED_FILE\nFILE_NAME = "wms.xml"\nENCODING_TYPE = "JP2"\nEND_OBJECT = COMPRESSED_FILE\n'
    return write("b.lbl", f"PDS_VERSION_ID = PDS3\n{packed}END\n")


def pcidsk():
    data = bytearray(labelled("PCIDSK", "b.pix", INTERLEAVING="FILE").read_bytes())
    data[512 + 64 : 512 + 128] = b"wms.xml".ljust(64)
    data[512 + 250 : 512 + 290] = b"".join(b"%8d" % number for number in (0, 0, 2, 2, 1))
    Path("b.pix").write_bytes(data)
    return "b.pix"


@pytest.mark.parametrize("make", [ers, isis, lambda: isis("Geo-\n  TIFF"), mrf, pds, pcidsk])
def test_a_label_that_hands_over_to_another_dataset(make, listener):
    url, seen = listener
    write("wms.xml", service(url))
    name = make()
    for given in (name, write("a.vrt", virtual(source(name)))):
        with pytest.raises(wc.GridError, match="another dataset"):
            wc.read_costs(given)
    assert not seen


@pytest.mark.parametrize("prefix", ["/vsicurl/", "&#47;vsicurl_streaming/"])
def test_a_label_whose_plain_file_is_not_local(prefix, listener):
    url, seen = listener
    label = edited(labelled("MRF", "b.mrf", COMPRESS="NONE"), "<Raster>", f"<Raster><DataFile>{prefix}{url}</DataFile>")
    with pytest.raises(wc.GridError, match="not local"):
        wc.read_costs(label)
    assert not seen


def test_a_label_that_goes_on_after_a_zero_byte():
    with pytest.raises(wc.GridError, match="label has no end"):
        wc.read_costs(edited(isis(), "Format", "\0" * 600 + "Format"))


@pytest.mark.parametrize(("name", "overview"), [("b.r0", "b.r1"), ("b.ntf", "b.ntf.r1")])
def test_a_service_as_the_overview_of_a_nitf_file(name, overview, listener):
    url, seen = listener
    assert wc.read_costs(labelled("NITF", name)).tolist() == VALUES.tolist()
    write(overview, service(url))
    with pytest.raises(wc.GridError, match=overview):
        wc.read_costs(name)
    assert not seen
