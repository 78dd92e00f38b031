"""The functions in docs/aligning.md and docs/counting.md, as they stand there, against textbook recurrences."""

import doctest
import itertools
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

PAGES = [Path(__file__).parents[2] / "docs" / name for name in ("counting.md", "aligning.md")]
log_sum = np.logaddexp.reduce


@pytest.fixture(scope="module")
def page():
    text, names = "\n".join(each.read_text("utf-8") for each in PAGES), {}
    for example in doctest.DocTestParser().get_examples(text):
        exec(example.source, names)
    return SimpleNamespace(**names)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def log_probabilities(rng, *shape):
    logits = 2 * rng.normal(size=shape)
    return logits - log_sum(logits, axis=-1, keepdims=True)


def ctc_cases(rng):
    """Every transcript of up to three of two labels, so some are empty, repeat a label or have too few frames."""
    for frames, length in itertools.product(range(7), range(4)):
        for labels in itertools.product([1, 2], repeat=length):
            yield log_probabilities(rng, frames, 4), list(labels)


def plain_ctc(log_probs, labels, combine):
    if len(log_probs) == 0:
        return -np.inf if labels else 0.0
    states = [0, *(state for label in labels for state in (label, 0))]
    alpha = [log_probs[0, state] if s < 2 else -np.inf for s, state in enumerate(states)]
    for frame in log_probs[1:]:
        before, alpha = alpha, []
        for s, state in enumerate(states):
            reach = 2 if s >= 2 and state != 0 and state != states[s - 2] else 1
            alpha.append(frame[state] + combine(before[max(0, s - reach) : s + 1]))
    return combine(alpha[-2:])


def test_ctc_loss_and_gradient(page, rng):
    for log_probs, labels in ctc_cases(rng):
        loss, gradient = page.ctc_loss(log_probs, labels)
        assert_allclose(loss, -plain_ctc(log_probs, labels, log_sum), atol=1e-9)
        expected = np.zeros(log_probs.shape)
        for frame, label in np.ndindex(log_probs.shape) if loss < np.inf else ():
            # The derivative is minus the probability of the alignments that give this frame this class.
            forced = log_probs.copy()
            forced[frame, np.arange(4) != label] = -np.inf
            expected[frame, label] = -np.exp(plain_ctc(forced, labels, log_sum) + loss)
        assert_allclose(gradient, expected, atol=1e-9)


def test_forced_alignment(page, rng):
    for log_probs, labels in ctc_cases(rng):
        classes, score = page.forced_alignment(log_probs, labels), plain_ctc(log_probs, labels, max)
        if score == -np.inf:
            assert len(classes) == 0
        else:
            assert len(classes) == len(log_probs)
            assert [label for label, _ in itertools.groupby(classes) if label] == labels
            assert_allclose(log_probs[np.arange(len(classes)), classes].sum(), score)


def test_rnnt_loss(page, rng):
    for frames, length in itertools.product(range(1, 7), range(6)):
        log_probs, labels = log_probabilities(rng, frames, length + 1, 3), rng.integers(1, 3, length)
        alpha = np.zeros((frames, length + 1))
        for t, u in list(np.ndindex(alpha.shape))[1:]:
            blank = alpha[t - 1, u] + log_probs[t - 1, u, 0] if t else -np.inf
            label = alpha[t, u - 1] + log_probs[t, u - 1, labels[u - 1]] if u else -np.inf
            alpha[t, u] = np.logaddexp(blank, label)
        assert_allclose(page.rnnt_loss(log_probs, labels), -alpha[-1, -1] - log_probs[-1, -1, 0])


def test_monotonic_alignment(page, rng):
    shapes = list(itertools.product(range(1, 10), range(1, 6)))
    scores = rng.normal(size=(len(shapes), 9, 5))
    for grid, (frames, tokens), durations in zip(scores, shapes, page.durations(scores, shapes), strict=True):
        if frames < tokens:
            assert len(durations) == 0
            continue
        row = [grid[0, 0]] + [-np.inf] * (tokens - 1)
        for frame in grid[1:frames]:
            row = [frame[token] + max(row[max(0, token - 1) : token + 1]) for token in range(tokens)]
        assert (len(durations), durations.sum(), durations.min() > 0) == (tokens, frames, True)
        assert_allclose(grid[np.arange(frames), np.repeat(np.arange(tokens), durations)].sum(), row[-1])


def gotoh(a, b, same, different, opening, extending, *, local):
    best, deleting, inserting = np.full((3, len(a) + 1, len(b) + 1), -np.inf)
    for i, j in np.ndindex(best.shape):
        if i:
            deleting[i, j] = max(best[i - 1, j] + opening, deleting[i - 1, j] + extending)
        if j:
            inserting[i, j] = max(best[i, j - 1] + opening, inserting[i, j - 1] + extending)
        pairing = best[i - 1, j - 1] + (same if a[i - 1] == b[j - 1] else different) if i and j else -np.inf
        best[i, j] = max(pairing, deleting[i, j], inserting[i, j], 0 if local or i == j == 0 else -np.inf)
    return best.max() if local else best[-1, -1]


@pytest.mark.parametrize("values", [(2, -2, -3, -0.5), (5, -9, -2, -1), (1, -1, -1, -1)])
def test_local_alignment(page, rng, values):
    scores = dict(zip(["same", "different", "opening", "extending"], values))
    for _ in range(40):
        a, b = ("".join(rng.choice(list("ACG"), rng.integers(13))) for _ in range(2))
        score, part_of_a, part_of_b = page.local_alignment(a, b, **scores)
        assert score == gotoh(a, b, **scores, local=True) == gotoh(part_of_a, part_of_b, **scores, local=False)
        assert part_of_a in a and part_of_b in b


@pytest.mark.parametrize(("a", "b"), [("AAA", "CC"), ("", "AC"), ("AC", ""), ("", "")])
def test_local_alignment_with_no_positive_score(page, a, b):
    assert page.local_alignment(a, b) == (0, "", "")


def test_affine_rules_count_adjacent_gaps_once(page):
    alignments = page.wc.routes(None, page.affine, move_log_weights=page.scoring("AC", "A"))
    weights = np.exp([2 - 3, -3 - 2, -3 - 0.5 - 3])  # A with A, C with A, and no pair
    assert alignments.count == 3
    assert_allclose(alignments.share(move="match")[1:, 1], weights[:2] / weights.sum())


def test_polymer(page, rng):
    for rows, columns in itertools.product([1, 2, 9], [1, 4, 21]):
        energy, bending = rng.normal(size=(rows, columns)), rng.uniform(0, 2)
        z = np.exp(-energy[0]) * (np.arange(columns) == columns // 2)
        for row in energy[1:]:
            padded = np.pad(z, 1)
            z = np.exp(-row) * (z + np.exp(-bending) * (padded[:-2] + padded[2:]))
        assert_allclose(page.free_energy(energy, bending), -np.log(z.sum()))
