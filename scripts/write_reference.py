"""Writes docs/reference.md from the installed package's docstrings: python scripts/write_reference.py"""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import waycount as wc
from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
SECTIONS = {
    "Counts": "count city_routes pipe_routes count_many count_table count_sparse",
    "Weights and gradients": "log_count log_table log_count_many share_many Shares best best_many Best",
    "Two series": "dtw dtw_matrix Warping",
    "Many series": "dtw_nearest dtw_search Neighbours dtw_barycenter",
    "Moves and rules": "Move Rules",
    "Sets of routes": "routes shortest Routes",
    "Many trips": "GridMap Landscape Field Flows Nearby Patches",
    "Walks and circuits": "Walks Circuit",
    "Roads": "RoadNetwork RoadRoutes RoadRoute Spots",
    "Files and pictures": "read_grid read_costs plot",
    "Back ends and errors": "backend backends GridError RulesError TooLargeError",
}
PRESETS = {name: value for name in wc.__all__ if isinstance(value := getattr(wc, name), wc.Rules)}
MADE_BY_USERS = (wc.Move, wc.Rules, wc.GridMap, wc.Landscape, wc.RoadNetwork)


def signature(function: Any) -> str:
    given = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    text = str(inspect.Signature(plain))
    for name, rules in PRESETS.items():
        text = text.replace(repr(rules), name)
    return text


def described(value: Any) -> str:
    """The docstring, with its `Args:` as a list."""
    text = (inspect.getdoc(value) or "").replace("Args:\n", "")
    return re.sub(r"^    ([\w, ]+): ", r"- `\1`: ", text, flags=re.MULTILINE)


def entry(name: str) -> Iterator[str]:
    value = getattr(wc, name)
    is_called = not inspect.isclass(value) or value in MADE_BY_USERS
    yield f"### `{name}`"
    if is_called:
        yield f"`{name}{signature(value)}`"
    yield described(value)
    for member, part in vars(value).items() if inspect.isclass(value) else ():
        if (
            not member.startswith("_")
            and not inspect.ismemberdescriptor(part)
            and member not in getattr(value, "_fields", ())
        ):
            bound = getattr(value, member)
            yield f"**`{name}.{member}{signature(bound) if callable(bound) else ''}`**"
            yield described(bound)


def torch_entries() -> Iterator[str]:
    """From the source, because importing the module needs PyTorch."""
    module = ast.parse(Path(wc.__file__).with_name("torch.py").read_text("utf-8"))
    yield from ("## PyTorch", ast.get_docstring(module) or "")
    for function in module.body:
        if isinstance(function, ast.FunctionDef) and not function.name.startswith("_"):
            for argument in (*function.args.args, *function.args.kwonlyargs):
                argument.annotation = None
            name, arguments = f"waycount.torch.{function.name}", ast.unparse(function.args)
            arguments = arguments.replace("TOP_LEFT", repr(TOP_LEFT)).replace("BOTTOM_RIGHT", repr(BOTTOM_RIGHT))
            yield from (f"### `{name}`", f"`{name}({arguments})`", ast.get_docstring(function) or "")


def reference() -> str:
    parts = [
        "# Reference",
        "This page lists every public name. `scripts/write_reference.py` writes it from the docstrings.",
    ]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *(part for name in names.split() for part in entry(name))]
        if title == "Two series":
            parts += torch_entries()
        if title == "Moves and rules":
            parts.append(f"The [presets](rules.md#presets) are {', '.join(f'`{name}`' for name in PRESETS)}.")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
