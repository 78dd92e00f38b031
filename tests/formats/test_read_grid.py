"""Grid files as people save them."""

import codecs
import gzip
import io
import json
import sys

import damage
import numpy as np
import pytest

import waycount as wc

GRID = [[0, 0, 2, 0], [0, 1, 0, 0], [2, 0, 0, 1], [0, 0, 0, 0], [1, 0, 0, 0]]


def lines(separator, cell=str, before="", after=""):
    return "".join(before.format(n) + separator.join(map(cell, row)) + after + "\n" for n, row in enumerate(GRID))


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def read(content, **options):
    return wc.read_grid(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


TEXTS = {
    "spaces": lines("  ", before=" ", after=" "),
    "tabs": lines("\t", after="\t"),
    "commas": lines(", ", after=","),
    "semicolons": "sep=;\n" + lines(";") + ";;;\n",
    "digits": lines(""),
    "quoted digits": lines("", before='"', after='",'),
    "symbols": lines("", ".#2".__getitem__),
    "spaced symbols": lines(" ", ".*2".__getitem__),
    "size line": "5 4\n" + lines(" "),
    "size over digits": "5 4\n" + lines(""),
    "size in a sheet": "5,4,,\n" + lines(","),
    "blank lines": "\n\n" + lines(" ", after="\n"),
    "quotes": lines(",", '"{}"'.format),
    "quoted rows": lines(",", before='"', after='"'),
    "empty columns": lines(",", before=",,", after=',"",'),
    "title": "Plan 3 (draft), 2026\n=======\n\n" + lines(" "),
    "title in a sheet": "Harbour,,,\n,,,\n" + lines(","),
    "title over digits": "Level 2\n5 4\n" + lines(""),
    "title in brackets": "[draft 2]\n(for review)\n" + lines(" "),
    "no-break spaces": lines("\u00a0"),
    "full-width": lines("\uff0c", lambda cell: chr(0xFF10 + cell)),
    "booleans": lines(",", ["FALSE", "True", "2"].__getitem__),
    "decimal commas": lines(";", "{},00".format),
    "decimal commas between tabs": lines("\t", "{},0".format),
    "column names": "a,b,c,d\n" + lines(","),
    "title and names": 'Survey, spring\n"Col 1";"Col 2";"Col 3";"Col 4"\n' + lines(";"),
    "pandas": ",0,1,2,3\n" + lines(",", before="{},"),
    "pandas with tabs": "\t0\t1\t2\t3\n" + lines("\t", before="{}\t"),
    "pandas without index": "0,1,2,3\n" + lines(","),
    "pandas without names": lines(",", before="{},"),
    "printed frame": "   col0 col1 col2 col3\n" + lines("    ", before="{}  "),
    "dated": "2026-01-31 08:00\n" + lines(" "),
    "named index": "row,a,b,c,d\n" + lines(",", before="{},"),
    "text labels": "street,a,b,c,d\n" + lines(",", before="High Street {},"),
    "r": '"","V1","V2","V3","V4"\n' + lines(",", before='"1{}",'),
    "r table": '"V1" "V2" "V3" "V4"\n' + lines(" ", before='"1{}" '),
    "pandas slice": ",5,6,7,8\n" + lines(",", before="1{},"),
    "size in a comment": saved(np.savetxt, GRID, fmt="%d", header="5 4").decode(),
    "markdown": "| a | b | c | d |\n|---|---|---|---|\n" + lines(" | ", before="| ", after=" |"),
    "fence": "```csv\n" + lines(",") + "```\n",
    "savetxt": saved(np.savetxt, GRID, header="4 columns", footer="the end").decode(),
    "json": json.dumps(GRID, indent=2),
    "json key": json.dumps({"grid": GRID}),
    "json lines": lines(", ", before="[", after="]"),
    "json strings": json.dumps(lines("").split()),
    "python": "grid = [  # rows\n" + lines(", ", before="  (", after="),") + "]\n",
    "printed": str(np.array(GRID, float)),
    "repr": repr(np.array(GRID, np.uint8)),
}
SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "doubled returns": lambda text: text.replace("\n", "\r\r\n").encode(),
    "old mac": lambda text: text.replace("\n", "\r").rstrip().encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-32": lambda text: text.encode("utf-32"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_kinds(kind):
    for encode in SAVED_AS.values():
        grid = read(encode(TEXTS[kind]))
        assert (grid.tolist(), grid.dtype) == (GRID, np.uint8)
    assert wc.read_grid(io.StringIO(TEXTS[kind])).tolist() == GRID


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Stra\u00dfen\u00a0plan", "cp1252"),
        ("\u5730\u56f3", "shift_jis"),
        ("\uc9c0\ub3c4", "cp949"),
        ("Map", "utf-16-be"),
    ],
)
def test_legacy_encodings(title, encoding):
    assert read(f"{title}\n{lines(' ')}".encode(encoding)).tolist() == GRID


@pytest.mark.parametrize(
    ("text", "grid"),
    [
        ("0", [[0]]),
        ("0 2 1", [[0, 2, 1]]),
        ("1\n0\n2", [[1], [0], [2]]),
        ("1.0\n0.0", [[1], [0]]),
        ("10\n00", [[1, 0], [0, 0]]),
        ("2\n00\n01", [[0, 0], [0, 1]]),
        ("1,2\n0,0\n0,0", [[1, 2], [0, 0], [0, 0]]),
        ("0,1,2,3\n0,0,0,1", [[0, 0, 0, 1]]),
        ("0,0\n1,0\n2,0\n3,0", [[0], [0], [0], [0]]),
        ("3 2\n0,0\n1,0\n2,0", [[0, 0], [1, 0], [2, 0]]),
        ("3 2\n0 1 0\n0 0 2", [[0, 1, 0], [0, 0, 2]]),
        ("2 1\n0 0", [[2, 1], [0, 0]]),
        ("name,a,b\nR&amp;D | lab\t2,0,1\nvale,2,0", [[0, 1], [2, 0]]),
        ("Plan\n0010", [[0, 0, 1, 0]]),
        ("{{0, 1}, {0, 0}};", [[0, 1], [0, 0]]),
        ("[['#', '.'], ['S', '.']]", [[1, 0], [0, 0]]),
        ("[[0], [1]] # two rows", [[0], [1]]),
        ('name,a,b\n"The ""Ridge"", north",0,1\nvale,2,0', [[0, 1], [2, 0]]),
        ("  ab cd\n0  2  0\n1  0  0", [[2, 0], [0, 0]]),
        (",0,1\n0,2,0\n1,0,0", [[2, 0], [0, 0]]),
        ("255 2.55e2 -0 1200e-2", [[255, 255, 0, 12]]),
        ("# . #\n. . .", [[1, 0, 1], [0, 0, 0]]),
        ("[[ True False]]", [[1, 0]]),
        ("type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n", [[0, 0, 0, 1], [1, 1, 1, 0]]),
    ],
)
def test_small_and_tricky(text, grid):
    assert read(text).tolist() == grid


def test_wide_pandas_table():
    text = "," + ",".join(map(str, range(300))) + "\n" + "".join(f"{row}" + ",0" * 300 + "\n" for row in range(300))
    assert read(text).shape == (300, 300)


def test_header_settles_two_readings():
    text = "2 2\n0 1\n0 0\n"
    assert (read(text, header=True).shape, read(text, header=False).shape) == ((2, 2), (3, 2))
    with pytest.raises(wc.GridError, match=r"line 1.*--header"):
        read(text)
    with pytest.raises(wc.GridError, match="expected the size"):
        read("0 0 0\n", header=True)
    assert read("0,1,2\n0,0,0\n", header=True).shape == (1, 3)
    assert read("0,1,2,3\n0,0,0,0\n", header=False).shape == (2, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("[]", "empty"),
        ("just words\n", "line 1.*no row"),
        ("word\n" * 2000 + "0", "line 1001: still no row"),
        (("ab," * 20_000 + "\n") * 50, "line 2: still no row"),
        ("0 0 0\n\n0 0\n", "line 3: the row has 2 cells; expected 3"),
        ("0,0,0\r\n0,,0\r\n", "line 2: cell 2 is empty"),
        ("0\t\t0\n0\t\t0\n", "line 1: cell 2 is empty"),
        (",0,0\n0,0,0\n", "line 1: cell 1 is empty"),
        ("0 0 0\n0 256 0\n", "line 2: cell 2 is '256'"),
        ("0 0 0\n0 0.5 0\n", "line 2: cell 2 is '0.5'"),
        ("0 0 1.000000000001\n", "line 1: cell 3"),
        ("0 0 0\n0 -1 0\n", "'-1'"),
        ("0 0 0\n0 \x1b[2J 0\n", r"\\x1b\[2J"),
        ("a,b,c\nNaN,0,0\n0,0,0\n", "line 2: cell 1 is 'NaN'"),
        ("a,b,c\n0,0,\n0,0,\n", "line 1: 3 columns are named"),
        ("0,0,0\n#DIV/0!,0,0\n", "line 2"),
        ("3 3\n0 0 0\n0 0 0\n", "3 x 3, but 2 x 3"),
        ("3 3\n0 0 0\n0 x 0\n0 0 0\n", "line 3"),
        ("0,1,2,3\n0,0,0,4\n", "--header"),
        ("0,4\n1,0\n2,0\n3,0\n", "first column"),
        ("0 0\n0 0\nTotal 4\n", "line 3"),
        ("[[0, 0],\n [0]]", r"row 1 is \[0\]; expected 2 cells"),
        ("[[0, 0], [0, 0]", "never closed"),
        ("\n[[0,,0]]", "line 2: found ',0"),
        ("[[0, null]]", "row 0, column 1"),
        ("[0, 0]", "list of rows"),
        ("[[0], 0]", "list of rows"),
        ("[[0]] [[0]]", "no deeper lists"),
        ("[[0]]\nmore", "line 2.*nothing after"),
        ('["0O0"]', "'O'.*--walls"),
        ("0 0\n0 ?\n", "line 2.*--walls"),
        ("wall floor\n", "^(?!.*empty).*--walls"),
        ("[" * 100_000, "nested too deep"),
        ('{"a": 1}', "JSON object"),
        (str(np.zeros((99, 99), int)), r"'\.\.\.'"),
        ("type octile\nheight 2\nwidth 2\nmap\n..\n", "2 x 2, but 1 x 2"),
        ("SXXX\n....\n....\n", "line 1.*--walls"),
        ("-1,-1\n-1,412\n", "line 1.*--passable"),
        (saved(np.savetxt, [[0.5, 0.25], [0, 0]]).decode(), "line 1: cell 1"),
        (",,1\n,,\n1,,\n", "empty"),
        ("1,,\n,,\n,,1\n", "empty"),
        (",,\n,1,\n,,\n", "only walls.*empty"),
        ("\t1\t\n\t\t\n\t1\t\n\t1\t\n", "only walls.*empty"),
        ("PK\x03\x04", "Excel"),
        ("\0" * 50, "binary"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_errors(text, message):
    with pytest.raises(wc.GridError, match=message) as raised:
        read(text)
    assert str(raised.value).isprintable()


@pytest.mark.parametrize("separator", [" ", ",", ";", "\t", ""])
@pytest.mark.parametrize("typo", ["O", "l", "x", "?", "oo", "NaN", "null", "#N/A", "#DIV/0!", "wall", "-1", "\u3147"])
@pytest.mark.parametrize("columns", [2, 3, 6])
def test_a_typo_in_the_first_row_is_never_a_title(separator, typo, columns):
    for place in range(columns):
        first = ["0"] * place + [typo] + ["0"] * (columns - place - 1)
        with pytest.raises(wc.GridError, match="line 1"):
            read("\n".join(separator.join(row) for row in [first] + [["0"] * columns] * 3))


@pytest.mark.parametrize("text", ['a b c\n"7" 0 1 0\n"8" 2 0 0\n', "?,a,b,c\n7,0,1,0\n8,2,0,0\n"])
def test_header_settles_doubtful_labels(text):
    with pytest.raises(wc.GridError, match=r"line 1.*first column.*--header"):
        read(text)
    assert read(text, header=True).tolist() == [[0, 1, 0], [2, 0, 0]]
    assert read(text, header=False).tolist() == [[7, 0, 1, 0], [8, 2, 0, 0]]


@pytest.mark.parametrize("spoil", damage.DAMAGES)
@pytest.mark.parametrize("kind", TEXTS)
def test_damaged_text_is_refused_or_right(kind, spoil):
    damage.assert_refused_or_right(lambda text: read(text).tolist(), TEXTS[kind], spoil, GRID)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_npy(tmp_path, dtype, order):
    data = saved(np.save, np.array(GRID, dtype, order=order))
    (tmp_path / "GRID.NPY").write_bytes(data)
    grid = wc.read_grid(tmp_path / "GRID.NPY")
    assert grid.tolist() == read(data).tolist() == GRID
    assert (grid.dtype, isinstance(grid, np.memmap)) == (np.uint8, False)
    assert wc.count(grid) == wc.count(GRID)


class Explosive:
    def __reduce__(self):
        return sys.exit, ("unpickled",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (saved(np.save, np.array([[Explosive()]])), "never unpickled"),
        (saved(np.save, np.zeros((2, 2)))[:-1], "cut short"),
        (saved(np.save, np.zeros((2, 2)))[:20], "damaged"),
        (saved(np.save, np.zeros(2)), "2 dimensions"),
        (saved(np.save, np.int8([[0, -1]])), "-1 at row 0, column 1"),
        (saved(np.save, [[0, 256]]), "256 at row 0, column 1"),
    ],
    ids=["objects", "short", "header", "flat", "negative", "large"],
)
def test_bad_npy(data, message):
    with pytest.raises(wc.GridError, match=message):
        read(data)


def test_size_limits(tmp_path, monkeypatch):
    (tmp_path / "grid").write_text("0 " * 10_000, "utf-8")
    monkeypatch.setattr("waycount._formats.files.LARGEST_TEXT", 10_000)
    for source in (tmp_path / "grid", io.StringIO("0 " * 10_000)):
        with pytest.raises(wc.TooLargeError, match="over the limit"):
            wc.read_grid(source)


@pytest.mark.parametrize(
    ("text", "without", "within"),
    [
        ("0,1,2\n0,0,0\n", [[0, 0, 0]], [[0, 1, 2], [0, 0, 0]]),
        ("0,1\nTrue,False", [[1, 0]], [[0, 1], [1, 0]]),
        ("0,1,2,3\n0,0,0,4\n", [[0, 0, 0, 4]], [[0, 1, 2, 3], [0, 0, 0, 4]]),
        ("0,0\n1,0\n2,0\n", [[0], [0], [0]], [[0, 0], [1, 0], [2, 0]]),
        ("2 3\n0 0\n0 0\n0 1\n", [[0, 0], [0, 0], [0, 1]], [[2, 3], [0, 0], [0, 0], [0, 1]]),
        ("Maze\n#..#\n", [[1, 0, 0, 1]], [[0, 0, 0, 0], [1, 0, 0, 1]]),
    ],
)
def test_two_readings_are_an_error_until_header_chooses(text, without, within):
    with pytest.raises(wc.GridError, match=r"line 1.*header="):
        read(text)
    assert (read(text, header=True).tolist(), read(text, header=False).tolist()) == (without, within)


def test_gzip_holds_other_formats_and_may_be_damaged():
    packed = gzip.compress(saved(np.save, GRID))
    assert read(packed).tolist() == GRID
    for damaged in (packed[:-9], packed[:12] + b"\xff" * 40, packed + b"more"):
        with pytest.raises(wc.GridError, match="gzip archive, damaged"):
            read(damaged)


@pytest.mark.parametrize("content", [b"0 " * 10**6, saved(np.save, np.zeros((2000, 1000), "u1"))], ids=["text", "npy"])
def test_limits_hold_after_unpacking(content, monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1000000")
    with pytest.raises(wc.TooLargeError):
        read(gzip.compress(content))
