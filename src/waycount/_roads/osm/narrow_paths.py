"""Names by which libosmium can open a file. It takes bytes, which Windows reads in the system's code page."""

import errno
import os
import shutil
import sys

from waycount._roads.osm.scratch import ADVICE, writing_scratch


def readable_name(path: str, folder: str) -> bytes:
    """A file that has no such name is copied to the temporary folder."""
    name = _narrow(path)
    if name is not None:
        return name
    name = scratch_name(folder, "input")
    copy = os.path.join(folder, "input")
    with open(path, "rb") as source, writing_scratch(copy), open(copy, "wb") as target:
        shutil.copyfileobj(source, target)
    return name


def scratch_name(folder: str, file: str) -> bytes:
    name = _narrow(folder)
    if name is None:
        raise OSError(errno.EILSEQ, f"osmium can't open a path with letters outside the code page ({ADVICE})", folder)
    return os.path.join(name, file.encode())


def _narrow(path: str) -> bytes | None:
    if sys.platform == "win32" and not path.isascii():
        import ctypes

        # Most disks give each file a second name, in ASCII.
        short = ctypes.create_unicode_buffer(1 << 15)
        found = ctypes.windll.kernel32.GetShortPathNameW(path, short, len(short))
        try:
            return (short.value if found else path).encode("mbcs")
        except UnicodeEncodeError:
            return None
    return os.fsencode(path)
