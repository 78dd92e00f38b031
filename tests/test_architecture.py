"""The public names are those of the manual, and imports run one way."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

import waycount as wc

PACKAGE = Path(__file__).parents[1] / "src" / "waycount"
# A folder may import from itself and those before it.
FOLDERS = """
    _base _simd _rules _grids _counting _sparse _formats _places _routes _weighing _series _walks _grid_search _roads
    _landscapes _drawing
"""
LAYERS = [*FOLDERS.split(), "__init__", "torch", "_cli", "__main__"]
CYTHON_IMPORT = re.compile(r"^ *(?:from \S+ c?import (?:\([^)]*\)|.*)|c?import .*)$", re.MULTILINE)


def imported_by(text, module, *, cython):
    """Every dotted name under `waycount` that the text may import, without that first part."""
    if cython:
        text = "\n".join(line.strip().replace("cimport ", "import ") for line in CYTHON_IMPORT.findall(text))
    names = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = ["waycount", *module.split(".")][: -node.level] if node.level else []
            names |= {".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names}
    return {name.partition(".")[2] for name in names if name.partition(".")[0] == "waycount"}


def import_graph():
    """A module's source, declarations and stub count as one."""
    graph = {}
    for path in PACKAGE.rglob("*"):
        if path.suffix in (".py", ".pyi", ".pyx", ".pxd", ".pxi"):
            module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
            found = imported_by(path.read_text("utf-8"), module, cython=path.suffix not in (".py", ".pyi"))
            graph.setdefault(module, set()).update(found)

    def module_of(name):
        while name and name not in graph and f"{name}.__init__" not in graph:
            name = name.rpartition(".")[0]
        return name if name in graph else f"{name}.__init__".lstrip(".")

    return {module: set(map(module_of, names)) - {module} for module, names in graph.items()}


@pytest.mark.parametrize(
    ("text", "cython", "expected"),
    [
        ("import os, waycount._cli.parser as p", False, "_cli.parser"),
        ("def f():\n    from waycount import _roads", False, "_roads"),
        ("from .._roads import network", False, "_roads.network"),
        ("from waycount._roads.router cimport (\n    Router,\n)\ncdef int x", True, "_roads.router.Router"),
        ("cimport waycount._roads.router", True, "_roads.router"),
    ],
)
def test_every_spelling_of_an_import_is_seen(text, cython, expected):
    assert imported_by(text, "_base.errors", cython=cython) == {expected}


@pytest.mark.skipif(not PACKAGE.exists(), reason="needs the source")
def test_imports_run_one_way():
    graph = import_graph()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 100
    for module, imported in graph.items():
        layer = LAYERS.index(module.partition(".")[0])
        assert [each for each in imported if LAYERS.index(each.partition(".")[0]) > layer] == [], module


def test_public_names():
    assert [name for name in dir(wc) if not name.startswith("_") and name != "torch"] == sorted(wc.__all__)
    assert all(getattr(wc, name).__doc__ for name in wc.__all__)
