"""Writing files whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

Path = str | os.PathLike[str]


class Sink(NamedTuple):
    """A file without its descriptor. Given one, NumPy and Pillow write to it themselves, and miss some failures."""

    write: Callable[[Any], int]
    writelines: Callable[[Iterable[bytes]], None]
    seek: Callable[[int], int]


def require_writable(path: Path) -> None:
    """Fail as opening an existing file would. Renaming over it asks only its folder."""
    if os.path.isfile(path):
        os.close(os.open(path, os.O_WRONLY))


@contextlib.contextmanager
def naming(path: Path, draft: str | None = None) -> Iterator[None]:
    """Put `path` in the system's errors, which name no file for a write, and otherwise its `draft`."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, draft):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


class Drafts:
    """Files that belong together: none takes its place until all are safely on disk."""

    def __init__(self) -> None:
        self._paths: dict[str, Path] = {}

    def __enter__(self) -> "Drafts":
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            if failure is None:
                for draft, path in self._paths.items():
                    with naming(path, draft):
                        os.replace(draft, os.path.realpath(path))
        finally:
            for draft in self._paths:
                with contextlib.suppress(OSError):
                    os.remove(draft)

    @contextlib.contextmanager
    def of(self, path: Path) -> Iterator[Sink]:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must not be replaced
            with naming(path), open(path, "wb") as file:
                yield Sink(file.write, file.writelines, file.seek)
            return
        require_writable(path)
        draft = os.path.join(os.path.dirname(os.path.realpath(path)), f".waycount-{secrets.token_hex(8)}.tmp")
        self._paths[draft] = path
        with naming(path, draft):
            with open(draft, "xb") as file:
                yield Sink(file.write, file.writelines, file.seek)
                file.flush()
                os.fsync(file.fileno())
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, draft)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Sink]:
    """Yield a new file that takes the place of `path` only once it is safely on disk."""
    with Drafts() as drafts, drafts.of(path) as file:
        yield file
