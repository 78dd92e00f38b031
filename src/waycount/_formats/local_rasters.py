"""Letting GDAL open local rasters, and nothing that they name elsewhere."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from waycount._base.errors import GridError, printable, shown
from waycount._formats.files import bytes_of
from waycount._formats.labelled_rasters import driver_of_label, require_own_values
from waycount._formats.position import files_beside

# These hold their values, or keep them in plain files. GDAL's other drivers, and any that it gains, may describe
# a service or hand a name in the file to every driver.
LOCAL_DRIVERS = """
    AAIGrid ACE2 ADRG AIG BAG BLX BMP BSB BT BYN CTable2 CTG DOQ1 DOQ2 DTED EHdr ELAS ENVI FIT GenBin GIF GPKG
    GRASSASCIIGrid GRIB GS7BG GSAG GSBG GSC GTiff GTX GXF HDF4 HDF4Image HDF5 HDF5Image HF2 HFA ILWIS IRIS ISCE ISG
    JDEM JP2OpenJPEG JPEG KEA KRO LAN LCP Leveller LOSLAS MBTiles netCDF NGSGEOID NOAA_B NSIDCbin NTv2 NWT_GRC NWT_GRD
    PAux PCRaster PNG PNM RIK RMF ROI_PAC RRASTER RST S102 S104 S111 SAGA SGI SIGDEM SNODAS SRP SRTMHGT Terragen TGA
    USGSDEM VICAR WEBP XYZ Zarr ZMap
"""
SETTINGS = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",  # in case a header gives a URL for its plain file
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    "GDAL_VRT_RAWRASTERBAND_ALLOWED_SOURCE": "ALL",  # our copy lies elsewhere, so `_require_below` checks this
}
MOST_NESTED = 16
_VIRTUAL = re.compile(rb"(?s)(\xef\xbb\xbf)?\s*(<[?!].*?>\s*)?<VRTDataset")
_SOURCES = ("sourcefilename", "sourcedataset")
_KINDS = ("vrtsourcedrasterband", "vrtderivedrasterband", "vrtrawrasterband", "vrtwarpeddataset", "vrtwarpedrasterband")
# Each has its own way to name a file.
_UNCHECKED = ("arraysource", "group", "geoloctransformer", "rpctransformer", "verticalshiftgrids")
_REMOTE = re.compile(r"\s*(\w+://|[/\\]vsi|[/\\]{2})")


def for_gdal(path: str) -> str:
    """GDAL takes some relative paths, and all that begin with /vsi, for URLs and archives."""
    return re.sub("^/vsi", "/./vsi", str(Path(path).absolute()))


def is_virtual(head: bytes) -> bool:
    return bool(_VIRTUAL.match(head))


def head_of(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(4096)


def _parsed(path: str) -> ElementTree.Element:
    return ElementTree.fromstring(bytes_of(path).decode("utf-8-sig").strip())


def _sources_in(root: ElementTree.Element, path: str) -> Iterator[tuple[ElementTree.Element, str, bool]]:
    """Each element that names a file, that file, and whether it holds bare values. GDAL ignores the case of tags."""
    for parent in root.iter():
        is_raw = _attributes(parent).get("subclass", "").lower() == "vrtrawrasterband"
        for element in parent:
            if element.tag.lower() in _SOURCES:
                flag = _attributes(element).get("relativetovrt", "1" if is_raw else "0")
                folder = os.path.dirname(os.path.realpath(path)) if flag != "0" else ""
                yield element, os.path.join(folder, (element.text or "").strip()), is_raw


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {key.lower(): value for key, value in reversed(element.attrib.items())}


def virtual_sources(path: str) -> list[str]:
    """The local files that a .vrt names itself. Any other file has none."""
    if not is_virtual(head_of(path)):
        return []
    try:
        sources = list(_sources_in(_parsed(path), path))
    except (ElementTree.ParseError, UnicodeError):  # reading it will say so
        return []
    return [source for element, source, _ in sources if _is_local(element, source)]


def _is_local(element: ElementTree.Element, source: str) -> bool:
    return not _REMOTE.match(element.text or "") and (os.path.isfile(source) or os.path.isdir(source))


def _require_plain(root: ElementTree.Element, name: str) -> None:
    """GDAL takes an attribute for an element of the same name, and the reverse."""
    for element in root.iter():
        for key, value in [(element.tag, element.text or ""), *element.items()]:
            word = key.lower()
            if word.endswith(("srs", "projection")) and _REMOTE.match(value):
                raise GridError(f"{name} takes its CRS from {shown(value)}; expected the CRS itself")
            if word in _UNCHECKED or (word == "subclass" and value.lower() not in _KINDS):
                part = shown(value if word == "subclass" else key)
                raise GridError(f"{name} has {part}, whose sources may not be local; convert it with gdal_translate")
        if _attributes(element).keys() & _SOURCES:
            raise GridError(f"{name} names a source in an attribute; expected a SourceFilename element")


class LocalOpener(contextlib.ExitStack):
    """It keeps the checked copies of virtual rasters until it is closed."""

    def __init__(self, rasterio: Any) -> None:
        super().__init__()
        self._rasterio = rasterio
        self._checked: dict[str, tuple[str, str]] = {}

    def checked(self, path: str, name: str, driver: str | None = None, depth: int = 0) -> tuple[str, str]:
        """The name and the driver with which GDAL may open `path`. With no `driver`, any local one may."""
        if path not in self._checked:
            self._check_sides(path)
            target, head, drivers = path, head_of(path), [driver] if driver else LOCAL_DRIVERS.split()
            if head.startswith(b"PK\x03\x04"):  # GDAL would use side files in it that we have not seen
                raise GridError(f"{name} is a zip archive; unpack it")
            if driver is None and is_virtual(head):
                target, drivers = self._copy_of(path, name, depth), ["VRT"]
            elif driver is None and (labelled := driver_of_label(head)):
                require_own_values(path, labelled, name)
                drivers = [labelled]
            elif path.lower().endswith(".hgt.gz"):  # as SRTM tiles are often served; the name gives the position
                tile = self._rasterio.MemoryFile(bytes_of(path), filename=os.path.basename(path)[:-3])
                target = self.enter_context(tile).name
            with self._rasterio.io.DatasetReader(target, driver=drivers) as dataset:
                if dataset.tags(ns="OVERVIEWS"):  # GDAL would open it while looking for a mask
                    raise GridError(f"{name} names another file for its overviews; expected a raster that stands alone")
                _require_whole(dataset, path, name)
                self._checked[path] = target, dataset.driver
        return self._checked[path]

    def _check_sides(self, path: str) -> None:
        """GDAL opens masks and overviews with any driver, so each must first pass with ours, as must its own."""
        if path.lower().endswith(".adf"):  # ArcInfo's go by the folder
            self._check_sides(os.path.dirname(path))
        if driver_of_label(head_of(path)) == "NITF":  # its overviews go by number
            for side in files_beside(path, r"\.r[1-9]", by_stem=path.lower().endswith(".r0")):
                self.checked(side, printable(os.path.basename(side)), "NITF")
        for side in files_beside(path, r"\.(msk|ovr)", by_stem=False) + files_beside(path, r"\.aux"):
            head = head_of(side)
            if head.upper().startswith(b"EHFA") or not side.lower().endswith(".aux"):
                kind = "HFA" if head.startswith(b"EHFA_HEADER_TAG\0") else "GTiff"
                self.checked(side, printable(os.path.basename(side)), kind)

    def _copy_of(self, path: str, name: str, depth: int) -> str:
        """GDAL sees only this copy of a .vrt, in which each source has a full path and the driver that it passed."""
        if depth > MOST_NESTED:
            raise GridError(f"{name} is among its own sources, or nested over {MOST_NESTED} deep")
        root = _parsed(path)
        _require_plain(root, name)
        for element, source, is_raw in list(_sources_in(root, path)):
            if not _is_local(element, source):
                raise GridError(f"{name} has the source {shown(element.text or '')}, which is no local file")
            target = for_gdal(source)
            if is_raw:
                _require_below(source, path, name)
            else:
                target, driver = self.checked(target, printable(source), depth=depth + 1)
                if "?" in target:
                    raise GridError(f"{name} has the source {shown(source)}; expected a path with no '?'")
                target = f"vrt://{target}?if={driver}"
            element.clear()
            element.text = target
            element.set("relativeToVRT", "0")
        text = ElementTree.tostring(root, "unicode").encode()
        copy = self.enter_context(self._rasterio.MemoryFile(text, filename="it.vrt"))
        for mask in files_beside(path, r"\.msk", by_stem=False):
            folder = copy.name.split("/")[-2]
            self.enter_context(self._rasterio.MemoryFile(bytes_of(mask), dirname=folder, filename="it.vrt.msk"))
        return str(copy.name)


def _require_below(source: str, path: str, name: str) -> None:
    """Any file will do as bare values, so a .vrt from elsewhere could otherwise put a private one into a result."""
    folder = Path(os.path.dirname(source)).resolve()
    if not folder.is_relative_to(Path(path).resolve().parent):
        raise GridError(f"{name} has the raw source {shown(source)}; expected a file in its own folder or below it")


def _require_whole(dataset: Any, path: str, name: str) -> None:
    """GDAL fills a short ENVI file with zeros."""
    if dataset.driver != "ENVI" or dataset.tags(ns="ENVI").get("file_compression") == "1":
        return
    needed = int(dataset.tags(ns="ENVI").get("header_offset", 0))
    needed += dataset.count * dataset.height * dataset.width * np.dtype(dataset.dtypes[0]).itemsize
    if os.path.getsize(path) < needed:
        raise GridError(f"{name} is cut short: it has {os.path.getsize(path):,} bytes, and its header says {needed:,}")
