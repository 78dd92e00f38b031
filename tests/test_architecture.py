"""The public names are those of the manual, and imports run one way."""

import ast
import graphlib
from pathlib import Path

import waycount as wc

PACKAGE = Path(wc.__file__).parent
# A module may import from its own layer and those before it.
LAYERS = [
    "_errors _arguments _memory _progress _threads _atomic _extras _kernels _backend",
    "_rules _presets _automaton _bounds _recurrence _grids",
    "_sweep _counting _batch _sparse",
    "_routes _board _all_routes _shortest",
    "_roads",
    "_formats _drawing",
    "_cli __main__",
]
LAYER_OF = {name: index for index, layer in enumerate(LAYERS) for name in layer.split()}


def imports():
    found = {}
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        statements = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)]
        modules = {node.module.removeprefix("waycount.") for node in statements if node.module.startswith("waycount.")}
        found[".".join(path.relative_to(PACKAGE).with_suffix("").parts)] = modules
    return found


def test_imports_run_one_way():
    graph = imports()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 40
    for module, imported in graph.items():
        assert all(LAYER_OF[each.partition(".")[0]] <= LAYER_OF[module.partition(".")[0]] for each in imported), module


def test_public_names():
    assert [name for name in dir(wc) if not name.startswith("_")] == sorted(wc.__all__)
    assert all(getattr(wc, name).__doc__ for name in wc.__all__)
