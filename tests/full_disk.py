"""A disk that fills, for a process of its own. Windows can't limit a file's size, so there we fail the writes."""

import _pyio
import builtins
import errno
import io
import os
import stat
import sys
import tempfile
from pathlib import Path

FULL = errno.EBADF if sys.platform == "win32" else errno.EFBIG


def with_room(size, for_osmium=False):
    """Code after which a file that grows past `size` bytes fails with the error `FULL`."""
    folder = os.path.dirname(__file__)
    return f"import sys; sys.path.append({folder!r}); __import__('full_disk').leave_room({size}, {for_osmium})\n"


def leave_room(size, for_osmium):
    sys.dont_write_bytecode = True
    if sys.platform == "win32":
        limit_python(size)
        if for_osmium:
            limit_osmium()
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def limit_python(size):
    write = _pyio.FileIO.write

    def limited(file, data):
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            return write(file, data)
        if (room := size - status.st_size) <= 0:
            raise OSError(FULL, os.strerror(FULL))
        return write(file, bytes(data)[:room])

    _pyio.FileIO.write = limited
    builtins.open = io.open = _pyio.open
    unbuffered = isinstance(sys.stdout.buffer, io.RawIOBase)
    stream = _pyio.open(1, "wb", 0 if unbuffered else -1, closefd=False)
    sys.stdout = _pyio.TextIOWrapper(stream, sys.stdout.encoding, write_through=unbuffered)


def limit_osmium():
    """Its writer is in C++, so its file is reopened for reading only."""
    import osmium

    start = osmium.SimpleWriter

    def failing(file):
        writer = start(file)
        (path,) = Path(tempfile.gettempdir()).glob("*/*.opl")
        descriptor = next(each for each in range(100) if is_open_as(each, path))
        with path.open("rb") as readable:
            os.dup2(readable.fileno(), descriptor)
        return writer

    osmium.SimpleWriter = failing


def is_open_as(descriptor, path):
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError:
        return False
