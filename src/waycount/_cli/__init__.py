"""The `waycount` command."""

import importlib
import sys
import warnings

from waycount._base.errors import printable
from waycount._cli.parser import parse
from waycount._cli.standard_output import watching

BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def main(arguments: list[str] | None = None) -> int:
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        with watching(sys.stdout):
            options = parse(sys.argv[1:] if arguments is None else arguments)
            run = getattr(importlib.import_module(f"waycount._cli.{options.module}"), f"run_{options.command}")
            with warnings.catch_warnings(action="default", category=UserWarning):
                warnings.showwarning = _warn
                run(options)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, MemoryError, ImportError) as error:
        return _refuse(str(error) or "out of memory")
    finally:
        sys.set_int_max_str_digits(digits)
    return 0


def _warn(message: Warning | str, *origin: object, **more: object) -> None:
    if sys.stderr is not None:
        print(f"waycount: warning: {printable(' '.join(str(message).splitlines()))}", file=sys.stderr)


def _refuse(message: str) -> int:
    print(f"waycount: error: {printable(message)}", file=sys.stderr)
    return BAD_INPUT
