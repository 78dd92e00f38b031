"""Keeping a command's outputs off the other files that it uses, by whatever names they go."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Mapping
from typing import IO, Any

from waycount._base.atomic import naming
from waycount._base.errors import shown

Source = str | IO[Any] | None  # a path, or an open stream


def is_same_file(path: str, other: Source) -> bool:
    """Only regular files count, since writing to a device or a pipe destroys nothing."""
    first, second = _status(path), _status(other)
    if first is None or second is None or not stat.S_ISREG(first.st_mode):
        return False
    if not first.st_ino:  # some network drives number no files
        return isinstance(other, str) and os.path.realpath(path).casefold() == os.path.realpath(other).casefold()
    return os.path.samestat(first, second)


def refuse_overwriting(outputs: Mapping[str, str], inputs: Iterable[Source]) -> None:
    """`outputs` has the path that each option names."""
    taken = list(inputs)
    printed = _status(sys.stdout)
    if printed and printed.st_size:  # as after '>>'
        taken.append(sys.stdout)
    with contextlib.ExitStack() as placeholders:
        for number, (option, path) in enumerate(outputs.items(), 1):
            if any(is_same_file(path, other) for other in taken):
                raise ValueError(f"{option} {shown(path)} would overwrite another of this command's files")
            taken.append(path)
            # Only the file system knows whether two new names, such as a.png and A.png, will be one file.
            if number < len(outputs) and not os.path.exists(path):
                real = os.path.realpath(path)
                with naming(path, real), open(real, "xb"):
                    placeholders.callback(os.remove, real)


def _status(source: Source) -> os.stat_result | None:
    if source is None:
        return None
    try:
        return os.stat(source if isinstance(source, str) else source.fileno())
    except (OSError, ValueError):
        return None
