"""Standard output: no failure to write it is passed over, and it gets colour only where that shows."""

import contextlib
import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from typing import TextIO

ENABLE_ESCAPE_CODES = 0x0001 | 0x0004  # in a Windows console's mode: processed output, virtual terminal processing


class StandardOutput:
    """`print` ignores a closed stream, and argparse a failed write. So a failure is kept, and `flush` raises it."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._failure: OSError | None = None

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, text: str) -> int:
        try:
            if self._stream is None:
                raise OSError(errno.EBADF, os.strerror(errno.EBADF))
            return self._stream.write(text)
        except OSError as error:
            raise self._failed(error) from None

    def flush(self) -> None:
        if self._failure is not None:
            raise self._failure
        try:
            if self._stream is not None:
                self._stream.flush()
        except OSError as error:
            raise self._failed(error) from None

    def fileno(self) -> int:
        return -1 if self._stream is None else self._stream.fileno()

    def _failed(self, error: OSError) -> OSError:
        if self._stream is not None:
            if sys.platform == "win32" and error.errno == errno.EINVAL and _is_pipe(self._stream):
                error = OSError(errno.EPIPE, os.strerror(errno.EPIPE))  # Windows has no such code of its own
            # Keep Python from trying again, and complaining, at exit.
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        self._failure = OSError(error.errno, error.strerror, "standard output")
        return self._failure


def _is_pipe(stream: TextIO) -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False


@contextlib.contextmanager
def colouring(stream: TextIO) -> Iterator[bool]:
    """Whether the stream shows colour. A Windows console does so only when asked, and is then put back as it was."""
    if not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        yield False
    elif sys.platform == "win32":
        import ctypes
        import msvcrt

        system = ctypes.windll.kernel32
        mode = ctypes.c_ulong()
        console = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        enabled = system.GetConsoleMode(console, ctypes.byref(mode)) and system.SetConsoleMode(
            console, mode.value | ENABLE_ESCAPE_CODES
        )
        try:
            yield bool(enabled)
            stream.flush()
        finally:
            if enabled:
                system.SetConsoleMode(console, mode)
    else:
        yield True


@contextlib.contextmanager
def watching(stream: TextIO | None) -> Iterator[None]:
    if stream is not None and isinstance(getattr(stream, "buffer", None), io.RawIOBase):
        # Under 'python -u' there is no buffer, and only a buffer notices a write that was cut short.
        stream = open(stream.fileno(), "w", 1, stream.encoding, stream.errors, closefd=False)  # noqa: SIM115
    with contextlib.redirect_stdout(StandardOutput(stream)) as output:
        try:
            yield
        finally:
            output.flush()
