"""The step patterns of docs/warping.md, as they stand there, against recurrences and dtw-python."""

import doctest
import itertools
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import waycount as wc

PAGE = Path(__file__).parent.parent / "docs" / "warping.md"
# For each step back from a cell, what is paid on the way: (rows back, columns back, factor).
RECURRENCES = {
    "symmetric1": {(1, 1): [(0, 0, 1)], (0, 1): [(0, 0, 1)], (1, 0): [(0, 0, 1)]},
    "symmetric2": {(1, 1): [(0, 0, 2)], (0, 1): [(0, 0, 1)], (1, 0): [(0, 0, 1)]},
    "asymmetric": {(1, 0): [(0, 0, 1)], (1, 1): [(0, 0, 1)], (1, 2): [(0, 0, 1)]},
    "symmetricP1": {(1, 2): [(0, 1, 2), (0, 0, 1)], (1, 1): [(0, 0, 2)], (2, 1): [(1, 0, 2), (0, 0, 1)]},
    "symmetricP2": {
        (2, 3): [(1, 2, 2), (0, 1, 2), (0, 0, 1)],
        (1, 1): [(0, 0, 2)],
        (3, 2): [(2, 1, 2), (1, 0, 2), (0, 0, 1)],
    },
}


@pytest.fixture(scope="module")
def page():
    text, names = PAGE.read_text("utf-8").split("<!-- the rest needs")[0], {}
    for example in doctest.DocTestParser().get_examples(text):
        exec(example.source, names)
    return SimpleNamespace(**names)


def pairs():
    """Some lengths are too unequal for the slope limits. Two features leave no ties, as one would."""
    rng = np.random.default_rng(7)
    for rows, columns in [*itertools.product(range(1, 9), repeat=2), (40, 53), (47, 35), (19, 37)][1:]:
        yield rng.normal(size=(rows, 2)), rng.normal(size=(columns, 2))


def plain(x, y, terms, gamma=0):
    """The cost, and with no gamma the path."""
    distances = np.linalg.norm(x[:, None] - y, axis=2)
    table = {(0, 0): (distances[0, 0], [[0, 0]])}
    for i, j in np.ndindex(distances.shape):
        ways = []
        for (down, right), cells in terms.items():
            if before := table.get((i - down, j - right)):
                paid = sum(factor * distances[i - a, j - b] for a, b, factor in cells)
                ways.append((before[0] + paid, before[1] + [[i - a, j - b] for a, b, _ in cells]))
        if ways:
            cost, path = min(ways)
            table[i, j] = -gamma * np.logaddexp.reduce([-each / gamma for each, _ in ways]) if gamma else cost, path
    return table.get((len(x) - 1, len(y) - 1), (np.inf, []))


@pytest.mark.parametrize("name", RECURRENCES)
def test_against_the_recurrence(page, name):
    assert page.patterns.keys() == RECURRENCES.keys()
    for x, y in pairs():
        hard, soft = (wc.dtw(x, y, metric="euclidean", gamma=gamma, **page.patterns[name]) for gamma in (0, 0.7))
        cost, path = plain(x, y, RECURRENCES[name])
        assert_allclose([hard.cost, soft.cost], [cost, plain(x, y, RECURRENCES[name], 0.7)[0]])
        assert hard.path.tolist() == soft.path.tolist() == path


@pytest.mark.parametrize("name", RECURRENCES)
def test_against_dtw_python(page, name):
    peer = pytest.importorskip("dtw")
    for x, y in pairs():
        ours = wc.dtw(x, y, metric="euclidean", **page.patterns[name])
        if ours.cost == np.inf:
            with pytest.raises(ValueError, match="No warping path"):
                peer.dtw(x, y, step_pattern=name)
        else:
            theirs = peer.dtw(x, y, step_pattern=name)
            assert_allclose(ours.cost, theirs.distance)
            assert ours.path.T.tolist() == [theirs.index1.tolist(), theirs.index2.tolist()]


def test_one_time_each(page):
    """`pairs` leaves this out: as the page says, the slope limits need a move."""
    assert [wc.dtw([1], [3], **page.patterns[name]).cost for name in RECURRENCES] == [4, 4, 4, np.inf, np.inf]
