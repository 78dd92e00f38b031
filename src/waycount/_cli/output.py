"""What the commands share in reporting."""

import contextlib
import io
import json
import math
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from waycount._base.atomic import replacing, require_writable
from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._base.progress import Bar
from waycount._cli.frames import frame_of, import_geopandas, save_frame
from waycount._cli.overwriting import Source, refuse_overwriting

if TYPE_CHECKING:
    from waycount import Circuit, Field, Flows, Routes

BAR_DELAY = 0.5  # seconds; shorter work shows no bar
# A name with no ending, such as /dev/stdout, promises no format.
FLAG_ENDINGS = {"--geojson": (".geojson", ".json", ".gpkg"), "--save": (".wcnet",)}


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Bar | None]:
    with contextlib.closing(Bar(label, BAR_DELAY)) as bar:
        yield bar if sys.stderr is not None and sys.stderr.isatty() else None


def print_json(facts: dict[str, Any]) -> None:
    """JSON has no infinity, so that becomes null."""
    print(json.dumps({name: None if value in (math.inf, -math.inf) else value for name, value in facts.items()}))


def check_outputs(outputs: dict[str, str | None], inputs: list[Source]) -> None:
    """Refuse, before any long work, to write where that would fail or destroy a file that the command uses."""
    named = {option: path for option, path in outputs.items() if path is not None}
    for option, path in named.items():
        real = os.path.realpath(path)
        if os.path.isdir(real) or not os.path.isdir(os.path.dirname(real)):
            raise ValueError(f"{option} {shown(path)} is no file in an existing folder")
    refuse_overwriting(named, inputs)
    for option, path in named.items():
        require_writable(path)
        if option in FLAG_ENDINGS and ending_of(path):
            require_ending(option, path, FLAG_ENDINGS[option], "that can be written")
    picture = outputs.get("--plot")
    if picture is not None:
        import logging

        logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it logs warnings about its caches and fonts
        canvas = import_extra("matplotlib.backend_bases", "plot", "--plot").FigureCanvasBase
        if _picture_format(picture) not in canvas.get_supported_filetypes().keys() - {"pgf"}:
            raise ValueError(f"--plot {shown(picture)} has an unknown ending; expected .png, .svg, .pdf or the like")


def require_ending(option: str, path: str, endings: tuple[str, ...], purpose: str) -> None:
    if ending_of(path) not in endings:
        *others, last = endings
        expected = f"{', '.join(others)} or {last}" if others else last
        raise ValueError(f"{option} {shown(path)} has no ending {purpose}; expected {expected}")
    if ending_of(path) == ".gpkg":
        import_geopandas()


def save_features(features: Iterable[dict[str, Any]], path: str, layer: str) -> None:
    if ending_of(path) == ".gpkg":
        save_frame(frame_of(features), path, layer, as_geopackage=True)
    else:
        _save_geojson(features, path)


def _save_geojson(features: Iterable[dict[str, Any]], path: str) -> None:
    """A feature at a time, since a matrix may have millions."""
    with replacing(path) as file:
        file.write(b'{"type": "FeatureCollection", "features": [')
        for index, feature in enumerate(features):
            separator = ",\n" if index else "\n"
            file.write(f"{separator}{json.dumps(feature, allow_nan=False)}".encode())
        file.write(b"\n]}\n")


def ending_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _picture_format(path: str) -> str:
    return ending_of(path)[1:] or "png"


def save_picture(result: "Routes[Any] | Field | Flows | Circuit", path: str) -> None:
    from matplotlib.figure import Figure

    from waycount._drawing.plot import plot

    figure = Figure((7.5, 6.5), layout="compressed")
    plot(result, figure.subplots())
    picture = io.BytesIO()
    figure.savefig(picture, format=_picture_format(path), dpi=130, bbox_inches="tight")
    with replacing(path) as file:
        file.write(picture.getbuffer())
