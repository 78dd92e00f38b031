"""Gzip, unpacked as it is read, so that the limits on size hold for what comes out."""

import gzip
import zlib
from typing import IO, Any

from waycount._base.errors import GridError, printable
from waycount._formats.files import read_chunk

MAGIC = b"\x1f\x8b"


class _Rejoined:
    """A file with its head put back, since a pipe can't seek."""

    def __init__(self, file: IO[Any], head: bytes) -> None:
        self._file, self._head = file, head

    def read(self, size: int) -> bytes:
        piece, self._head = self._head[:size], self._head[size:]
        return piece + read_chunk(self._file, size - len(piece)) if len(piece) < size else piece


class Unpacked:
    def __init__(self, file: IO[Any], head: bytes, name: str) -> None:
        rejoined: Any = _Rejoined(file, head)
        self._stream, self._name = gzip.GzipFile(fileobj=rejoined, mode="rb"), name

    def read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise GridError(f"{self._name} is a gzip archive, damaged or cut short: {printable(str(error))}") from None
