"""The compiled loops read what the csv module and `float` read."""

import io
import random

import pytest

import waycount as wc
from waycount._formats import dialect

FIELDS = [
    *"0102" * 6,
    '"1"',
    '"0"',
    "",
    '""',
    " 1",
    '"1" ',
    "'1'",
    '"1,5"',
    "2.5",
    '" "',
    '"',
    'a"b',
    '"a""b"',
    "\t",
    ";",
]


def outcome(read, text):
    try:
        return read(io.StringIO(text)).tolist()
    except wc.GridError as error:
        return str(error).partition(" is ")[0]  # the line and the cell


def tables(delimiter, count):
    draw = random.Random(delimiter)
    for _ in range(count):
        margin, is_labelled, width = draw.choice([0, 0, 1]), draw.random() < 0.6, draw.randint(1, 3)
        rows = [[""] * is_labelled + ["left", "middle", "right"][:width]] * (is_labelled or draw.random() < 0.3)
        for row in range(draw.randint(1, 7)):
            label = draw.choice(["r{}"] * 5 + ['"r{}"', '"r, {}"', "r'{}", "r {}"]).format(row)
            cells = draw.choices(FIELDS if draw.random() < 0.3 else ["0", "1", '"2"'], k=width - (draw.random() < 0.03))
            rows.append([label] * is_labelled + cells)
        ending = draw.choice(["\n"] * 5 + ["\n\n", " \n", delimiter + "\n"])
        yield ending.join(delimiter.join([""] * margin + row) for row in rows) + draw.choice([ending, ""])


@pytest.mark.parametrize("read", [wc.read_grid, wc.read_costs])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", " ", " | ", ", "])
def test_labels_and_quotes(monkeypatch, read, delimiter):
    texts, compiled = list(tables(delimiter, 150)), dialect.plain_copy
    found = [outcome(read, text) for text in texts]
    assert sum(isinstance(each, list) for each in found) > 20
    # With no delimiter, every line is left to csv.
    monkeypatch.setattr(dialect, "plain_copy", lambda text, _, *rest: compiled(text, 0, *rest))
    for text, expected in zip(texts, found):
        assert outcome(read, text) == expected, text


def test_decimals_of_every_length_are_rounded_correctly():
    draw = random.Random(1)
    texts = [
        "{}.{}".format(*("".join(draw.choices("0123456789", k=size)) for size in (before, after)))
        for before in range(19)
        for after in range(not before, 19)
        for _ in range(10)
    ]
    assert wc.read_costs(io.StringIO(" ".join(texts))).tolist() == [list(map(float, texts))]
