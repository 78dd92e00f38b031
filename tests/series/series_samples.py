"""Random warping problems, and a recurrence in NumPy for the common shapes."""

import math

import numpy as np
from reference.grids import spans_of
from reference.series import METRICS
from support import random_table


def random_options(rules, shape, rng):
    """Every keyword but gamma."""

    def some(values):
        return {name: float(rng.choice(values)) for name in rules.moves if rng.random() < 0.6}

    bands = [None, int(rng.choice([0, 1, 2, 3, 5, 9, 40])), random_table(*shape, rng)]
    return {
        "band": bands[rng.choice(3, p=[0.5, 0.3, 0.2])],
        "metric": str(rng.choice(METRICS, p=[0.55, 0.15, 0.15, 0.15])),
        "factors": some([0, 0.5, 1, 2, 2, 3.7]) if rng.random() < 0.35 else None,
        "penalties": some([-1.5, -0.1, 0, 0.3, 2]) if rng.random() < 0.3 else None,
        "subsequence": bool(rng.random() < 0.3),
    }


def random_series(lengths, rng):
    features = [(), (), (), (1,), (2,), (3,), (13,)][rng.integers(7)]
    if set(lengths) == {1}:  # one time of several features is refused, as it looks like a series lying across
        features = (1,) * len(features)
    return [rng.normal(size=(length, *features)) for length in lengths]


def distances(x, y, metric):
    a, b = x.reshape(len(x), 1, -1), y.reshape(1, len(y), -1)
    if metric == "cosine":
        return 1 - (a * b).sum(2) / np.linalg.norm(a, axis=2) / np.linalg.norm(b, axis=2)
    return ((a - b) ** 2).sum(2) if metric == "sqeuclidean" else np.linalg.norm(a - b, 1 + (metric == "euclidean"), 2)


def inside(band, shape, largest):
    spans = spans_of(band, largest if np.ndim(band) else shape)[: shape[0]]
    edges, columns = np.array([(span.start, span.stop) for span in spans]), np.arange(shape[1])
    return (edges[:, :1] <= columns) & (columns < edges[:, 1:])


def recurrence(pairs, rules, gamma=0, band=None, metric="sqeuclidean", factors=None, penalties=None, subsequence=False):
    """The cost of each pair, one antidiagonal at a time. `rules` holds unit steps and nothing else."""
    shapes = [(len(x), len(y)) for x, y in pairs]
    rows, columns = map(max, zip(*shapes))
    prices, walls = np.zeros((rows, columns, len(pairs))), np.full((rows, columns, len(pairs)), math.inf)
    for index, ((x, y), shape) in enumerate(zip(pairs, shapes)):
        prices[: len(x), : len(y), index] = distances(x, y, metric)
        walls[: len(x), : len(y), index][inside(band, shape, (rows, columns))] = 0
    costs = np.full((rows + 1, columns + 1, len(pairs)), math.inf)

    def least(choices):
        return -gamma * np.logaddexp.reduce(np.divide(choices, -gamma)) if gamma else np.min(choices, axis=0)

    for front in range(rows + columns - 1):
        i = np.arange(max(0, front - columns + 1), min(rows, front + 1))
        j, here = front - i, prices[i, front - i]
        choices = [np.where(((i == 0) & (subsequence or front == 0))[:, None], here, math.inf)]
        for name, move in rules.moves.items():
            paid = (factors or {}).get(name, 1) * here + (penalties or {}).get(name, 0)
            choices.append(costs[i - move.step[0], j - move.step[1]] + paid)
        costs[i, j] = least(choices) + walls[i, j]
    return np.array(
        [least(costs[n - 1, 0 if subsequence else m - 1 : m, index]) for index, (n, m) in enumerate(shapes)]
    )


def cost_along(path, x, y, rules, band=None, metric="sqeuclidean", factors=None, penalties=None, subsequence=False):
    """It fails unless the path is a warping under such rules."""
    shape, names = (len(x), len(y)), {move.step: name for name, move in rules.moves.items()}
    assert path[[0, -1], 0].tolist() == [0, len(x) - 1]
    assert subsequence or path[[0, -1], 1].tolist() == [0, len(y) - 1]
    assert path.min() >= 0 and inside(band, shape, shape)[tuple(path.T)].all()
    moves = [None, *(names[tuple(step)] for step in np.diff(path, axis=0).tolist())]
    prices = zip(moves, distances(x, y, metric)[tuple(path.T)])
    return sum((factors or {}).get(name, 1) * price + (penalties or {}).get(name, 0) for name, price in prices)
