"""`waycount info`."""

import argparse
import importlib.util
import platform

from waycount import __version__, backend, backends
from waycount._base.memory import memory_limit, size_text
from waycount._base.threads import usable_cores

OPTIONAL_MODULES = ("geopandas", "matplotlib", "osmium", "PIL", "rasterio", "yaml")
MODULE_PACKAGES = {"PIL": "pillow", "yaml": "pyyaml"}


def run_info(options: argparse.Namespace) -> None:
    extras = [MODULE_PACKAGES.get(name, name) for name in OPTIONAL_MODULES if importlib.util.find_spec(name)]
    facts = {
        "version": __version__,
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "backend": backend(),
        "backends": ", ".join(backends()),
        "cores": usable_cores(),
        "memory limit": size_text(memory_limit()),
        "optional packages": ", ".join(extras) or "none",
    }
    print("\n".join(f"{name}: {value}" for name, value in facts.items()))
