"""Getting a file's bytes, within the limits, as normalised UTF-8."""

import codecs
import os
import stat
from typing import IO, Any

from waycount._base.errors import GridError, TooLargeError
from waycount._base.memory import require_memory, size_text
from waycount._formats.text import normalize

LARGEST_TEXT = 4 * 10**9
CHUNK = 1 << 22
MAPPING = 'np.load(path, mmap_mode="r") maps it, and a count reads that in bands'
BINARY_KINDS = {
    b"PK\x03\x04": "a zip archive, such as an Excel workbook or an .npz file",
    b"\xd0\xcf\x11\xe0": "an Excel 97 workbook",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"%PDF": "a PDF document",
    b"\x89HDF": "an HDF5 file",
    b"{\\rtf": "a rich-text document",
}
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_chunk(file: IO[Any], size: int = CHUNK) -> bytes:
    try:
        chunk = file.read(size)
    except UnicodeError as error:
        raise GridError(f"the file can't be decoded as it was opened ({error}); open it with 'rb'") from None
    return chunk.encode("utf-8", "replace") if isinstance(chunk, str) else bytes(chunk or b"")


def read_head(file: IO[Any]) -> bytes:
    """Enough to tell the kind of file by. A pipe may give it in pieces."""
    head = b""
    while len(head) < 4096 and (more := read_chunk(file, 4096)):
        head += more
    return head


def size_on_disk(file: IO[Any]) -> int:
    try:
        status = os.fstat(file.fileno())
    except (AttributeError, OSError, ValueError):
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def check_size(size: int, name: str) -> None:
    cheaper = f"saved with np.save as uint8, {MAPPING}"
    if size > LARGEST_TEXT:
        raise TooLargeError(f"{name} is over the limit of {size_text(LARGEST_TEXT)}; {cheaper}")
    require_memory(2 * size, f"reading {name}", cheaper)


def _encoding_of(head: bytes, name: str) -> str | None:
    """None stands for UTF-8, and for the legacy encodings, whose digits are ASCII too."""
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    kind = next((kind for magic, kind in BINARY_KINDS.items() if head.startswith(magic)), None)
    if kind is None:
        if b"\0" not in head:
            return None
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 20:
            return "utf-16-be" if even > odd else "utf-16-le"
    raise GridError(f"{name} is {kind or 'a binary file'}; expected text, such as CSV, or an .npy file")


def read_bytes(file: IO[Any], head: bytes, name: str) -> bytes:
    check_size(size_on_disk(file), name)
    data = bytearray(head)
    while chunk := read_chunk(file):
        data += chunk
        check_size(len(data), name)
    return bytes(data)


def read_text(file: IO[Any], head: bytes, name: str) -> bytearray:
    encoding = _encoding_of(head, name)
    decoder = encoding and codecs.getincrementaldecoder(encoding)("replace")
    check_size(size_on_disk(file), name)
    text, chunk = bytearray(), head
    while chunk:
        text += decoder.decode(chunk).encode() if decoder else chunk
        check_size(len(text), name)
        chunk = read_chunk(file)
    if decoder:
        text += decoder.decode(b"", True).encode()
    if not text.isascii() or any(character in text for character in b"\r\x0b\x0c\x1a"):
        normalize(text)
    return text
