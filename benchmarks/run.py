"""Measure the installed waycount, and print the tables of docs/performance.md. Run it on an idle Linux machine."""

import argparse
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import access
import geometry
import limits
import neighbours
import pruning
import ratios
import rivals
import sizes
import walks

from waycount._base.threads import usable_cores

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
TABLES = {
    "ratios": ratios.table,
    "sizes": sizes.table,
    "rivals": rivals.table,
    "pruning": pruning.table,
    "neighbours": neighbours.table,
    "limits": limits.table,
    "access": access.table,
    "geometry": geometry.table,
    "walks": walks.table,
}


def machine() -> str:
    facts = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8")))
    cpu = facts.get("model name", platform.machine()) + f" (family {facts.get('cpu family', 'unknown')})"
    compiler = subprocess.run(["cc", "--version"], capture_output=True, text=True, check=True).stdout.splitlines()[0]
    versions = f"Python {platform.python_version()}, NumPy {version('numpy')}, SciPy {version('scipy')}"
    return f"Measured on {usable_cores()} cores of an {cpu}, with {compiler}, {versions}."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES)
    parser.add_argument("--osm", type=Path, help="an OpenStreetMap file, for the figures on real roads")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/performance.md")
    options, missed = parser.parse_args(), False
    for name in [options.only] if options.only else TABLES:
        lines = [machine(), ""]
        print(*lines, sep="\n")
        for line in sizes.table(options.write) if name == "sizes" else TABLES[name](options.osm):
            print(line, flush=True)
            lines.append(line)
            missed |= "missed" in line
        if options.write:
            before, mark, rest = PAGE.read_text().partition(f"<!-- {name} -->\n")
            PAGE.write_text(before + mark + "\n".join(lines) + "\n" + rest[rest.index("<!-- end -->") :])
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
