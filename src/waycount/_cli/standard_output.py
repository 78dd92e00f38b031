"""Standard output, with no failure to write it passed over."""

import contextlib
import errno
import io
import os
from collections.abc import Iterator
from typing import TextIO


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
            # Keep Python from trying again, and complaining, at exit.
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        self._failure = OSError(error.errno, error.strerror, "standard output")
        return self._failure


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
