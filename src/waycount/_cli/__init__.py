"""The `waycount` command."""

import importlib
import sys
import warnings

from waycount._base.errors import printable
from waycount._cli.parser import parse
from waycount._cli.standard_output import watching

BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


def main(arguments: list[str] | None = None) -> int:
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        # Recorded too, since a library may turn its own warnings back on as it is imported.
        with watching(sys.stdout), warnings.catch_warnings(record=True, action="ignore"):
            options = parse(sys.argv[1:] if arguments is None else arguments)
            module = importlib.import_module(f"waycount._cli.{options.module}")
            run = getattr(module, f"run_{options.command}")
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


def _refuse(message: str) -> int:
    print(f"waycount: error: {printable(message)}", file=sys.stderr)
    return BAD_INPUT
