"""The examples in README.md and docs/ run as they are written.

`pycon` blocks are doctests. In `console` blocks, `$ cat NAME` makes the file that it shows, and
`$ waycount ...` must print what follows. A page that says `<!-- needs: MODULE ... -->` skips without them.
After `<!-- the rest needs: MODULE ... -->`, only the blocks that follow do.
"""

import ctypes
import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]


def run_console(block):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(command)
        if program == "cat":
            Path(*arguments).write_text(expected, "utf-8")
        else:
            done = subprocess.run([sys.executable, "-m", program, *arguments], capture_output=True, encoding="locale")
            assert done.stdout + done.stderr == expected, command


def cases():
    """Each page whole, and also up to where it needs more, so that its first part passes or fails without that."""
    for page in PAGES:
        text = page.read_text("utf-8")
        yield pytest.param(page, text, id=page.name)
        for mark in re.finditer(r"<!-- the rest needs: (.*?) -->", text):
            yield pytest.param(page, text[: mark.start()], id=f"{page.name} without {mark[1]}")


@pytest.mark.parametrize(("page", "text"), list(cases()))
def test_examples(page, text, tmp_path, monkeypatch):
    names = {}
    for module in " ".join(re.findall(r"<!-- (?:the rest )?needs: (.*?) -->", text)).split():
        pytest.importorskip(module)
        if module == "distributed" and sys.platform == "win32" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version"):
            pytest.skip("Dask waits for ever for Windows' clock to stand still, which Wine's never does")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    for kind, block in BLOCK.findall(text):
        if kind == "console":
            run_console(block)
        else:
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed == 0
            names = test.globs
