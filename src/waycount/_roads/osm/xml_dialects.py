"""What editors and Overpass add to the XML, and libosmium would overlook or refuse."""

import contextlib
import importlib
import re
from typing import Any
from xml.parsers import expat

from waycount._roads.osm.scratch import writing_scratch

OPENERS = {"osm": "io", "osm.gz": "gzip", "osm.bz2": "bz2"}  # imported late, as a Python may lack them
CHUNK = 1 << 20
OVERLAP = 1024
_SIGNS = [re.compile(sign) for sign in (rb"action\s*=\s*[\"']delete", rb"<remark", rb"</member")]
_ESCAPES = {ord(character): f"&#{ord(character)};" for character in '&<"\t\n\r'}


def _opened(path: str, kind: str) -> Any:
    return importlib.import_module(OPENERS[kind]).open(path, "rb")


def is_dialect(path: str, kind: str) -> bool:
    with _opened(path, kind) as file:
        text = b""
        while chunk := file.read(CHUNK):
            text = text[-OVERLAP:] + chunk
            if any(sign.search(text) for sign in _SIGNS):
                return True
    return False


def declared_bounds(path: str, kind: str) -> list[list[float]]:
    """South, west, north and east of each download in the file. pyosmium gives only the first."""
    boxes: list[list[float]] = []
    in_header = True

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal in_header
        in_header &= name not in ("node", "way", "relation", "changeset")
        if in_header and name == "bounds":
            with contextlib.suppress(KeyError):  # half a box bounds nothing
                boxes.append([float(attributes[key]) for key in ("minlat", "minlon", "maxlat", "maxlon")])

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with _opened(path, kind) as file:
        while in_header and (chunk := file.read(OVERLAP)):
            try:
                parser.Parse(chunk)
            except expat.ExpatError as error:
                raise ValueError(str(error)) from None
    return boxes


def write_plain(path: str, kind: str, target: str) -> str:
    """Write the file again as plain OpenStreetMap XML. Returns its remarks."""
    parents: list[str] = []
    remarks: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if attributes.get("action") == "delete":
            attributes["visible"] = "false"
        if "member" not in parents[:3]:  # a member's own shape
            listed = "".join(f' {key}="{value.translate(_ESCAPES)}"' for key, value in attributes.items())
            plain.write(f"<{name}{listed}>")
        parents.append(name)

    def end(name: str) -> None:
        parents.pop()
        if "member" not in parents[:3]:
            plain.write(f"</{name}>\n")

    def text(characters: str) -> None:
        if parents[-1] == "remark":
            remarks.append(characters)

    def refuse_entity(*_: object) -> None:
        raise ValueError("XML entities are not supported")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.EntityDeclHandler = refuse_entity
    with _opened(path, kind) as file, writing_scratch(target), open(target, "w", encoding="utf-8") as plain:
        try:
            parser.ParseFile(file)
        except (expat.ExpatError, LookupError) as error:
            raise ValueError(str(error)) from None
    return " ".join("".join(remarks).split())
