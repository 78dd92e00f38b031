"""Rasters whose label may hand their values to another dataset, which GDAL would then open with any driver."""

import html
import mmap
import os
import re

from waycount._base.errors import GridError

# How each begins, by its driver.
_OPENINGS = {
    "ERS": rb"(?i)\s*DatasetHeader\s+Begin",
    "ISIS3": rb"(?i)\s*Object\s*=\s*IsisCube",
    "MRF": rb"<MRF_META",
    "NITF": rb"(NITF|NSIF)0\d\.\d\d",
    "PCIDSK": rb"PCIDSK  ",
    "PDS": rb"(CCSD\w+\s*(=\s*SFDU_LABEL)?\s*)?(PDS|ODL)_VERSION_ID",
    "PDS4": rb"(?s)\s*<.*Product_(Observational|Ancillary).*pds\.nasa\.gov/pds4/pds/v1",
}
# The word by which a label in text hands over. PDS4 has none.
_HANDING_WORDS = {"ERS": "translated", "ISIS3": "geotiff", "MRF": "cachedsource", "PDS": "(?<!un)compressed_file"}
_BINARY = ("NITF", "PCIDSK")
_BLOCK = 512  # bytes, both of PCIDSK and of GDAL's reading of a label


def driver_of_label(head: bytes) -> str | None:
    return next((driver for driver, opening in _OPENINGS.items() if re.match(opening, head)), None)


def require_own_values(path: str, driver: str, name: str) -> None:
    """NITF needs no check, since GDAL chooses the drivers for what it embeds."""
    if driver == "PCIDSK":
        _require_whole_pcidsk(path, name)
    if driver in _BINARY:
        return
    # A word may be spelt with entities, or broken over lines by a hyphen.
    words = re.sub(r"-\s+", "", html.unescape(_label_of(path, driver, name)).lower())
    if re.search(r"[/\\]vsi|[\"'>=\s][/\\]{2}\w", words):
        raise GridError(f"{name} names a file that is not local; expected its values beside it")
    if driver in _HANDING_WORDS and re.search(_HANDING_WORDS[driver], words):
        raise GridError(f"{name} takes its values from another dataset; expected that dataset itself, if it is local")


def named_in_label(path: str, head: bytes) -> list[str]:
    """The files beside it that its label names, or that the format finds by their stem."""
    driver = driver_of_label(head)
    if driver is None:
        return []
    folder, own = os.path.split(path)
    label = "" if driver in _BINARY else _text_of(path, driver).lower()
    by_stem = re.compile(rf"(?i){re.escape(os.path.splitext(own)[0])}(\.(idx|til|lrc|p[pjz][gp]|ptf))?")
    return [
        os.path.join(folder, each)
        for each in sorted(os.listdir(folder or "."))
        if each != own and (by_stem.fullmatch(each) or _has_word(label, each.lower()))
    ]


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![\w.]){re.escape(word)}(?![\w.])", text))


def _text_of(path: str, driver: str) -> str:
    """Up to its last line or the first zero byte, since the values may follow in the same file."""
    last = rb"\0|\n(END|End)\n|\r\n(END|End)\r\n" if driver in ("ISIS3", "PDS") else rb"\0"
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = re.search(last, data)
        if end is None or end[0] == b"\0":
            return data[: end.end() if end else len(data)].decode("utf-8", "replace")
        # GDAL reads a label in blocks, so it may see what follows that line.
        return data[: end.end() + _BLOCK].partition(b"\0")[0].decode("utf-8", "replace")


def _label_of(path: str, driver: str, name: str) -> str:
    text = _text_of(path, driver)
    if text.endswith("\0"):  # GDAL would read on, past what we have seen
        raise GridError(f"{name} is a damaged raster: its {driver} label has no end")
    return text


def _require_whole_pcidsk(path: str, name: str) -> None:
    """GDAL reads zeros for what is missing, and only in the plain layouts does the header tell."""
    with open(path, "rb") as file:
        header = file.read(_BLOCK)
    if header[360:368].strip() not in (b"BAND", b"PIXEL"):
        raise GridError(f"{name} keeps its values in tiles or in another dataset; convert it with gdal_translate")
    first, blocks = int(header[304:320]), int(header[320:336])
    if os.path.getsize(path) < (first - 1 + blocks) * _BLOCK:
        raise GridError(f"{name} is cut short: it ends before the values that its header promises")
