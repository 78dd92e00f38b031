"""The manual is whole: its reference is current, and its links lead somewhere, on a package index too."""

import ast
import re
import runpy
from pathlib import Path

import pytest
from released_interface import public_interface

import waycount as wc

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LINK = re.compile(r"]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def prose(page):
    """Without blocks of code, and without the brackets in short code, which could look like links."""
    text = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    return re.sub(r"`[^`]*`", lambda code: re.sub(r"[][]", "", code[0]), text)


def anchors(page):
    """As GitHub makes them: it numbers a heading that comes again."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    return [f"{name}-{before}" if (before := names[:at].count(name)) else name for at, name in enumerate(names)]


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    assert page == runpy.run_path(ROOT / "scripts/write_reference.py")["reference"](), "run scripts/write_reference.py"
    for name in public_interface():
        owner, _, member = name.rpartition(".")
        inherited = owner and any(
            hasattr(base, member) for base in (tuple, wc.Routes, wc.GridMap) if base in getattr(wc, owner).__mro__[1:]
        )
        assert f"`{name}" in page or inherited or re.search(rf"### `{owner}`[^#]*\b{member}\b", page), name


def test_the_reference_has_the_losses():
    [exported] = re.findall(r"__all__ = (\[.*])", Path(wc.__file__).with_name("torch.py").read_text("utf-8"))
    listed = re.findall(r"### `waycount\.torch\.(\w+)`", (ROOT / "docs/reference.md").read_text("utf-8"))
    assert sorted(listed) == sorted(ast.literal_eval(exported))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in LINK.findall(prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_a_link_may_have_code_for_its_label(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("[`Rules`](rules.md#bans) and `then`, but not `calls[0](x)`", "utf-8")
    assert LINK.findall(prose(page)) == [("rules.md", "bans")]


def test_the_readme_names_every_page():
    assert {path for path, _ in LINK.findall(prose(PAGES[0]))} >= {f"docs/{page.name}" for page in PAGES[1:]}


@pytest.mark.parametrize("on_github", [False, True])
def test_the_index_has_no_relative_link(on_github):
    environment = {"GITHUB_SERVER_URL": "https://example.org", "GITHUB_REPOSITORY": "a/b", "GITHUB_SHA": "c"}
    rewrite = runpy.run_path(ROOT / "scripts/index_readme.py")["index_readme"]
    text = rewrite(prose(PAGES[0]), environment if on_github else {})
    assert not LINK.search(text)
    assert ("(https://example.org/a/b/raw/c/docs/connectivity.png)" in text) == on_github
