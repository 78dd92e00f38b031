"""The temporary files of an import, whose failures are the disk's and not the input's."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from typing import Any

ADVICE = "TMPDIR chooses the folder for an import's temporary files"


@contextlib.contextmanager
def writing_scratch(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, path):
            raise
        raise OSError(error.errno, f"{error.strerror} ({ADVICE})", path) from None


@contextlib.contextmanager
def osmium_writer(osmium: Any, path: str, narrow_name: bytes, form: str) -> Iterator[Any]:
    opening = f"Open failed for '{narrow_name.decode(errors='replace')}"
    with writing_scratch(path), _system_errors((opening, "Write failed", "Close failed")):
        writer = osmium.SimpleWriter(osmium.io.File(narrow_name, form))
        try:
            yield writer
        except BaseException:
            with contextlib.suppress(Exception):  # it would hide the cause
                _close(writer)
            raise
        _close(writer)


def _close(writer: Any) -> None:
    try:
        writer.close()
    except Exception:
        import ctypes

        # Its destructor would close it again, and throw, which aborts the process. So it is never freed.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(writer))
        raise


@contextlib.contextmanager
def _system_errors(beginnings: tuple[str, ...]) -> Iterator[None]:
    """pyosmium gives them as a RuntimeError, with only the text of the cause."""
    try:
        yield
    except RuntimeError as error:
        if not str(error).startswith(beginnings):
            raise
        cause = str(error).rpartition(": ")[2]
        code = next((code for code in errno.errorcode if _wording(code) == cause), None)
        raise (OSError(code, os.strerror(code)) if code else OSError(errno.EIO, cause)) from None


def _wording(code: int) -> str:
    """On Windows, libosmium takes C's error codes for the system's, so that a full disk is "out of paper"."""
    if sys.platform == "win32":
        import ctypes

        return ctypes.FormatError(code)
    return os.strerror(code)
