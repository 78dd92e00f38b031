"""The losses for PyTorch. scripts/check_torch.sh installs it and runs these."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given
from reference.series import METRICS
from series_samples import random_options
from support import UNDER_WINE, common_rules, on_every_backend, random_rules, seeds

import waycount as wc

torch = pytest.importorskip("torch")
losses = pytest.importorskip("waycount.torch")

SHAPES = [(4, 5), (2, 3), (4, 1)]


def tensors(*shapes, dtype=torch.float64):
    rng = np.random.default_rng(1)
    return [torch.tensor(rng.normal(size=shape), dtype=dtype, requires_grad=True) for shape in shapes]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shapes": torch.tensor(SHAPES)},
        {"band": 1},
        {"start": "top", "goal": "bottom"},
        {"goal": "any", "threads": 2},
    ],
)
@pytest.mark.parametrize("shape", [(3, 4, 5), (4, 5), (3, 1, 1), (5,), ()])
def test_log_count(options, shape):
    def loss(cells, diagonal):
        return losses.log_count(cells, wc.DELANNOY, move_log_weights={"down": -0.5, "diagonal": diagonal}, **options)

    inputs = tensors((3, 4, 5), shape)
    cells, diagonal = (each.detach().numpy() for each in inputs)
    plain = options | {"shapes": SHAPES if "shapes" in options else None}
    expected = reference.log_count_many(
        cells, wc.DELANNOY, move_log_weights={"down": -0.5, "diagonal": diagonal}, **plain
    )
    np.testing.assert_allclose(loss(*inputs).detach(), expected)
    assert torch.autograd.gradcheck(loss, inputs, fast_mode=True)


def test_log_count_of_moves_alone():
    def loss(right, down):
        return losses.log_count(None, move_log_weights={"right": right, "down": down})

    assert torch.autograd.gradcheck(loss, tensors((2, 3, 1), (4,)))


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": metric, "gamma": gamma} for metric in METRICS for gamma in (0, 0.7)),
        {"shapes": SHAPES},
        {"shapes": SHAPES, "gamma": 0},
        {"band": torch.tensor([(0, 1), (0, 2), (2, 3), (3, 4)])},
        {"subsequence": True, "band": 1, "threads": 2},
        {"rules": wc.CITY, "factors": {"right": 2, "down": 0}, "penalties": {"down": -1}},
    ],
)
def test_soft_dtw(options):
    assert torch.autograd.gradcheck(lambda x, y: losses.soft_dtw(x, y, **options), tensors((3, 4, 2), (3, 5, 2)))


@given(random_rules(), seeds)
def test_each_pair_is_as_alone(rules, seed):
    rng = np.random.default_rng(seed)
    rules, count, shape = (
        common_rules(rng) if rng.random() < 0.5 else rules,
        rng.integers(1, 19),
        rng.integers(1, 40, 2),
    )
    shapes, features = rng.integers(1, shape + 1, (count, 2)), rng.choice([2, 5])
    if (shapes == 1).all(axis=1).any():  # alone, one time of several features on both sides is refused
        features = 1
    options = random_options(rules, shape, rng) | {"gamma": rng.choice([0, 0.5, 0.5]), "band": rng.choice([None, 0, 3])}
    x, y = (rng.normal(size=(count, times, features)) for times in shape)
    x[0] *= rng.choice([1, 1e20])  # too steep to be soft, beside pairs that are
    x[np.arange(shape[0]) >= shapes[:, :1]] = y[np.arange(shape[1]) >= shapes[:, 1:]] = math.nan

    def call():
        inputs = [torch.tensor(each, requires_grad=True) for each in (x, y)]
        costs = losses.soft_dtw(*inputs, rules, shapes=shapes, **options)
        return costs.detach(), torch.autograd.grad(costs.sum(), inputs)

    for _, (costs, gradients) in on_every_backend(call):
        for index, lengths in enumerate(shapes):
            alone = wc.dtw(x[index, : lengths[0]], y[index, : lengths[1]], rules, **options)
            np.testing.assert_allclose(costs[index], alone.cost, atol=1e-10)
            for found, expected, length in zip(gradients, alone.gradient(), lengths):
                np.testing.assert_allclose(found[index, :length], expected, atol=1e-9)
                assert not found[index, length:].any()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_mask_closes_its_cell(dtype):
    weights = torch.tensor([[[0, -1e12], [0.5, 0]]], dtype=dtype, requires_grad=True)
    loss = losses.log_count(weights)
    assert loss.item() == 0.5
    assert torch.autograd.grad(loss, weights)[0].tolist() == [[[1, 0], [1, 1]]]


def test_padded_weights_are_never_read():
    padded = torch.full((1, 4, 5), math.nan, dtype=torch.float64)
    padded[0, :2, :3] = 0
    losses.log_count(padded.requires_grad_(), shapes=[(2, 3)]).backward()
    np.testing.assert_allclose(padded.grad[0], np.pad([[1, 2 / 3, 1 / 3], [1 / 3, 2 / 3, 1]], [(0, 2), (0, 2)]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("name", "shapes"), [("log_count", [(2, 4, 5)]), ("soft_dtw", [(2, 4), (2, 5)])])
def test_short_floats_and_no_grad(dtype, name, shapes):
    loss, short = getattr(losses, name), tensors(*shapes, dtype=dtype)
    wide = [each.detach().double().requires_grad_() for each in short]
    found, expected = loss(*short), loss(*wide)
    torch.testing.assert_close(found, expected.float())
    for ours, theirs in zip(torch.autograd.grad(found.sum(), short), torch.autograd.grad(expected.sum(), wide)):
        torch.testing.assert_close(ours, theirs.to(dtype))
    with torch.no_grad():
        assert not loss(*short).requires_grad
        torch.testing.assert_close(loss(*short), found)


BOTH_LOSSES = pytest.mark.parametrize(
    "loss",
    [
        lambda x: losses.log_count(x),
        lambda x: losses.log_count(None, move_log_weights={"down": x}),
        lambda x: losses.soft_dtw(x, x.detach().flip(1)),
    ],
    ids=["cells", "moves", "series"],
)


@BOTH_LOSSES
@pytest.mark.skipif(UNDER_WINE, reason="under Wine, PyTorch crashes on any exception in a backward pass")
def test_a_second_derivative_is_refused(loss):
    (x,) = tensors((2, 3, 4))
    total = loss(x).sum()
    (slopes,) = torch.autograd.grad(total, x, create_graph=True)
    torch.testing.assert_close(torch.autograd.grad(total + slopes.detach().sum(), x, retain_graph=True)[0], slopes)
    with pytest.raises(RuntimeError, match="second derivative"):
        (total + slopes.square().sum()).backward()
    with pytest.raises(RuntimeError, match="second derivative"):
        torch.autograd.functional.hessian(lambda x: loss(x).sum(), x)


@BOTH_LOSSES
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:The .grad attribute")
def test_inside_a_compiled_model(loss):
    def model(x):
        return loss(2 * x).square().sum()

    (x,) = tensors((2, 3, 4))
    found, expected = torch.compile(model, backend="aot_eager")(x), model(x)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, x), torch.autograd.grad(expected, x))


def test_half_precision_loses_neither_a_large_loss_nor_a_scaled_gradient():
    x = torch.full((1, 1, 1), 300.0, dtype=torch.half)
    assert losses.soft_dtw(x, 0 * x).item() == 90000
    weights = torch.tensor([[[0, -20], [0, 0]]], dtype=torch.half, requires_grad=True)
    (30000 * losses.log_count(weights)).backward()
    assert weights.grad[0, 0, 1].item() == pytest.approx(30000 * math.exp(-20), rel=1e-3)


def test_tied_warpings_have_the_gradient_of_the_diagonal(backend):
    x, y = torch.zeros(20, 3, requires_grad=True), torch.ones(20, 3)
    losses.soft_dtw(x, y, gamma=0, factors={"right": 0.5, "down": 0.5}).sum().backward()
    assert (x.grad == -2).all()


def test_a_fixed_target_and_an_empty_batch():
    (x,), y = tensors((2, 4)), torch.arange(6).reshape(2, 3)
    assert torch.autograd.gradcheck(lambda x: losses.soft_dtw(x, y), [x])
    assert losses.soft_dtw(x[:0], y[:0]).shape == losses.log_count(x[:0, None]).shape == (0,)
    losses.soft_dtw(x[:0], y[:0]).sum().backward()
    assert not x.grad.any()


def test_bad_input():
    x = torch.ones(2, 3, 2)
    with pytest.raises(TypeError, match="y must be a tensor"):
        losses.soft_dtw(x, x.numpy())
    with pytest.raises(ValueError, match="the same number of pairs"):
        losses.soft_dtw(x, x[:1])
    with pytest.raises(ValueError, match="x has 2 features, and y has 3"):
        losses.soft_dtw(x, x.mT)
    x[1, 2] = math.nan
    with pytest.raises(ValueError, match=r"x\[1\] at time 2, feature 0 is nan"):
        losses.soft_dtw(x, x)
