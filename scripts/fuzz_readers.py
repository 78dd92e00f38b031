"""The atheris harness: any bytes are read or refused with a clean message. Run it through fuzz.sh."""

import io
import sys
import tempfile
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["waycount"]):
    import waycount as wc
    from waycount._formats.reading import read_array
    from waycount._formats.rule_files import read_rules

from test_read_grid import GRID, TEXTS, saved

RULE_FILE = Path(tempfile.mkdtemp()) / "rules.json"


def check(data: bytes) -> None:
    """The first byte chooses the reader and its options."""
    choice, content = data[0] % 8 if data else 0, data[1:]
    try:
        if choice == 7:
            RULE_FILE.write_bytes(content)
            rules = read_rules(str(RULE_FILE))
            assert wc.Rules.from_dict(rules.to_dict()) == rules
        else:
            grid = read_array(io.BytesIO(content), (None, True, False)[choice % 3], floats=choice == 6)
            assert grid.ndim == 2 and grid.size and (choice == 6 or grid.dtype == np.uint8)
    except (wc.GridError, wc.RulesError) as error:
        assert str(error).isprintable()


def write_seeds(corpus: Path) -> None:
    seeds = [b"\0" + text.encode() for text in TEXTS.values()]
    seeds += [b"\0" + saved(np.save, np.array(GRID, dtype)) for dtype in ("u1", "?", ">f4")]
    seeds += [
        b"\0type octile\nheight 1\nwidth 2\nmap\n.@\n",
        b"\0" + "0\t1\r\n".encode("utf-16"),
        b"\x061.5;inf\n2,5;1\n",
    ]
    seeds.append(b'\7{"moves": {"a": {"step": [0, 1], "then": ["a"], "length": 2}}, "bans": {"3": [["*", "a"]]}}')
    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
