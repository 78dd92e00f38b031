"""Build the extensions in place for another system, with the modules, macros and flags that setup.py gives them.

setuptools drives MSVC only on Windows, so windows.sh and macos.sh name their compiler and linker to this instead.
"""

import argparse
import hashlib
import os
import runpy
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension


def compiled(module: Extension, compiler: list[str], platform: str, msvc: bool) -> Path:
    """The module's object file, which is kept for as long as its command, its C and the headers are the same."""
    (source,) = module.sources
    command = [
        *compiler,
        "-DNDEBUG",  # setuptools adds it
        *(f"-D{name}" if value is None else f"-D{name}={value}" for name, value in module.define_macros),
        *(f"-I{folder}" for folder in module.include_dirs),
        *module.extra_compile_args,
        *shlex.split(os.environ.get("CFLAGS", "")),
        "-c",
        source,
    ]
    inputs = [Path(source), *sorted(Path("src").rglob("*.h")), *sorted(Path("scripts/msvc").glob("*.h"))]
    digest = hashlib.sha256(b"".join([shlex.join(command).encode(), *map(Path.read_bytes, inputs)])).hexdigest()
    piece = Path("build", platform, f"{module.name}.obj")
    stamp = piece.with_suffix(".sha256")
    if not (piece.exists() and stamp.exists()) or stamp.read_bytes() != digest.encode():
        piece.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        print(f"compiling {module.name}", flush=True)
        subprocess.run([*command, f"/Fo{piece}" if msvc else f"-o{piece}"], check=True)
        stamp.write_bytes(digest.encode())
    return piece


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform", help="as sysconfig names it, such as win-amd64")
    parser.add_argument("--compiler", nargs=argparse.REMAINDER, required=True, help="a command; it comes last")
    parser.add_argument("--linker", type=shlex.split, required=True, help="a command, as one argument")
    options = parser.parse_args()
    os.environ["_PYTHON_HOST_PLATFORM"] = options.platform
    msvc = options.platform.startswith("win")
    settings = runpy.run_path("setup.py")

    def build(module: Extension) -> None:
        settings["add_flags"](module, msvc)
        piece = compiled(module, options.compiler, options.platform, msvc)
        target = Path("src", *module.name.split("."))
        output = [f"/out:{target}.pyd", f"/implib:{piece}.lib"] if msvc else ["-o", f"{target}.so"]
        subprocess.run([*options.linker, piece, *output], check=True)

    settings["write_c"](modules := settings["extensions"]())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = [pool.submit(build, module) for module in modules]
    if failures := [f"{module.name}: {error}" for module, done in zip(modules, builds) if (error := done.exception())]:
        raise SystemExit("\n".join(failures))
    print(f"{len(modules)} modules are linked for {options.platform}")


if __name__ == "__main__":
    main()
