"""A file's bytes, within the limits, and its text."""

import contextlib
import gzip
import io
import json
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from waycount._base.errors import GridError, TooLargeError, printable
from waycount._base.memory import require_memory, size_text

LARGEST_TEXT = 4 * 10**9
CHUNK = 1 << 22
MAPPING = 'np.load(path, mmap_mode="r") maps it, and a count reads that in bands'
_NO_TEXT = {
    b"PK\x03\x04": "a zip archive, such as an Excel workbook or an .npz file",
    b"\xd0\xcf\x11\xe0": "an Excel 97 workbook",
    b"%PDF": "a PDF document",
    b"{\\rtf": "a rich-text document",
}
# What typing, pasting and other languages' keyboards put in place of the ASCII that a grid is made of.
_PLAIN_FORMS = {
    **{chr(0xFF01 + index): chr(0x21 + index) for index in range(94)},
    **dict.fromkeys(["\udca0", *"\xa0\u202f\u205f\u3000\x0b\x0c\x1a", *map(chr, range(0x2000, 0x200B))], " "),
    **dict.fromkeys("\ufeff\ufe0f\u2060\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e", ""),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    **dict(zip("\u2018\u2019\u201c\u201d\u201e\u2212", '\'\'"""-')),
}
_UNPLAIN = re.compile(f"[{''.join(_PLAIN_FORMS)}]")
_UNBROKEN_GAP = re.compile(r"[\xa0\udca0\u2009\u202f](?<=\d.)(?=\d{3}(?!\d))")
_PLAIN_GAP = re.compile(r"\d[ \t]++[-\d]")


@contextlib.contextmanager
def library_reading(problem: str, cause_of: Callable[[Exception], str] = str) -> Iterator[None]:
    """Drop a library's warnings, and make its errors ours. They share no class: each decoder fails in its own way."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        if isinstance(error, GridError | MemoryError | ImportError) or (isinstance(error, OSError) and error.filename):
            raise
        raise GridError(f"{problem}: {printable(cause_of(error)[:300])}") from None


def bytes_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return read_bytes(file, printable(path))


def read_bytes(file: IO[Any], name: str) -> bytes:
    """All of it, unpacked if it is gzip; the limits hold for what comes out."""
    try:
        data = _within_limits(file, name)
        return _within_limits(gzip.open(io.BytesIO(data)), name) if data.startswith(b"\x1f\x8b") else data
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise GridError(f"{name} is a gzip archive, damaged or cut short: {printable(str(error))}") from None
    except UnicodeError as error:
        raise GridError(f"{name} can't be decoded as it was opened ({error}); open it with 'rb'") from None


def _within_limits(file: Any, name: str) -> bytes:
    data = io.BytesIO()
    cheaper = f"saved with np.save as uint8, {MAPPING}"
    while chunk := file.read(CHUNK):
        data.write(chunk.encode("utf-8", "replace") if isinstance(chunk, str) else chunk)
        if data.tell() > LARGEST_TEXT:
            raise TooLargeError(f"{name} is over the limit of {size_text(LARGEST_TEXT)}; {cheaper}")
        require_memory(2 * data.tell(), f"reading {name}", cheaper)
    return data.getvalue()


def is_unknown_binary(head: bytes) -> bool:
    """Whether it is no text, nor packed, nor one of the documents that are often given by mistake."""
    if head.startswith((b"\x1f\x8b", *_NO_TEXT)):
        return False
    return "\0" in head.decode(json.detect_encoding(head), "replace")


def open_text(data: bytes, name: str, errors: str = "replace") -> io.TextIOWrapper:
    """UTF-16 and UTF-32 show in the first bytes, as in JSON. All else is UTF-8, whose digits are any encoding's."""
    for magic, kind in _NO_TEXT.items():
        if data.startswith(magic):
            raise GridError(f"{name} is {kind}; expected text, such as CSV")
    encoding = json.detect_encoding(data)
    if encoding.startswith("utf-16-") and len(data) > 2 and data.find(b"\0", 2) < 0:
        encoding = "utf-8"  # with no byte order mark, one zero byte is damage
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors)


def plain(text: str) -> str:
    """With ASCII spaces, digits and quotes. It is for cells and numbers, and would spoil a name."""
    if text.isascii() and not any(control in text for control in "\x0b\x0c\x1a"):
        return text
    return _UNPLAIN.sub(lambda found: _PLAIN_FORMS[found[0]], text)


def plain_text(data: bytes, name: str, *, has_thousands: bool = False) -> bytearray:
    """As UTF-8 with plain forms and line ends. A byte of another encoding stays as it is.

    With `has_thousands`, no-break spaces may group digits, where plain ones or tabs separate the numbers.
    """
    source = open_text(data, name, "surrogateescape")
    text = bytearray()
    try:
        while chunk := source.read(CHUNK):
            if has_thousands and not chunk.isascii():
                chunk += source.readline()
                if _UNBROKEN_GAP.search(chunk) and _PLAIN_GAP.search(chunk):
                    chunk = _UNBROKEN_GAP.sub("", chunk)
            text += plain(chunk).encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise GridError(f"{name} is a binary file, or damaged {source.encoding} text; expected text") from None
    if b"\0" in text[:4096]:
        expected = "text, such as CSV, an .npy file, a picture or, with waycount[raster], a raster"
        raise GridError(f"{name} is a binary file; expected {expected}")
    return text
