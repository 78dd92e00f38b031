"""The examples in README.md and docs/ run as they are written.

`pycon` blocks are doctests. In `console` blocks, `$ cat NAME` makes the file that it shows, and
`$ waycount ...` must print what follows. A page that says `<!-- needs: MODULE ... -->` skips without them.
"""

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
            done = subprocess.run([sys.executable, "-m", program, *arguments], capture_output=True, text=True)
            assert done.stdout + done.stderr == expected, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    text, names = page.read_text("utf-8"), {}
    for module in " ".join(re.findall(r"<!-- needs: (.*?) -->", text)).split():
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    for kind, block in BLOCK.findall(text):
        if kind == "console":
            run_console(block)
        else:
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed == 0
            names = test.globs
