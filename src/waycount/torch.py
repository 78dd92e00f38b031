"""Differentiable losses for PyTorch. The work is done on the CPU in float64, and there is no second derivative."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, End
from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._base.threads import thread_count
from waycount._rules.presets import CITY, DELANNOY
from waycount._rules.rules import Rules
from waycount._series.losses import paired_costs
from waycount._series.options import ByMove, Metric, checked_options
from waycount._weighing.batches import log_count_many, share_many
from waycount._weighing.driver import Floats

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "torch", "waycount.torch")

__all__ = ["log_count", "soft_dtw"]

# From whether gradients are wanted: a number for each of the batch, and then its gradient by each input.
Compute = Callable[[bool], tuple[Floats, Sequence[Floats] | None]]
Function = TypeVar("Function", bound=Callable[..., Any])


class _Loss(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """The gradients are outputs too, so that autograd comes back here if anything is differentiated through them."""

    @staticmethod
    def forward(ctx: Any, compute: Compute, wanted: bool, *inputs: "torch.Tensor") -> tuple["torch.Tensor | None", ...]:
        values, gradients = compute(wanted)
        floats = [each.dtype for each in inputs if each.is_floating_point()] or [torch.get_default_dtype()]
        # In half precision a loss would overflow, and a small gradient would be lost before it is scaled.
        dtype = functools.reduce(torch.promote_types, floats, torch.float32)
        slopes = [
            torch.from_numpy(each).to(given.device, torch.promote_types(given.dtype, torch.float32))
            if given.requires_grad
            else None
            for each, given in zip(gradients or (), inputs)
        ]
        ctx.save_for_backward(*slopes)
        ctx.set_materialize_grads(False)
        ctx.shapes = [each.shape for each in inputs]
        return torch.from_numpy(values).to(device=inputs[0].device if inputs else None, dtype=dtype), *slopes

    @staticmethod
    def backward(
        ctx: Any, upstream: "torch.Tensor | None", *by_slopes: "torch.Tensor | None"
    ) -> tuple["torch.Tensor | None", ...]:
        if any(each is not None for each in by_slopes):
            raise RuntimeError(
                "the losses of waycount.torch have no second derivative; detach their gradient, or leave them out of"
                " a gradient penalty"
            )

        def chained(slopes: "torch.Tensor | None", shape: Any) -> "torch.Tensor | None":
            if slopes is None or upstream is None:
                return None
            return (upstream.to(slopes).view(-1, *[1] * (slopes.ndim - 1)) * slopes).sum_to_size(shape)

        return None, None, *map(chained, ctx.saved_tensors, ctx.shapes)


def _loss(compute: Compute, inputs: Sequence["torch.Tensor"]) -> "torch.Tensor":
    apply: Callable[..., tuple[torch.Tensor, ...]] = _Loss.apply
    return apply(compute, torch.is_grad_enabled() and any(each.requires_grad for each in inputs), *inputs)[0]


def _uncompiled(function: Function) -> Function:
    """Have `torch.compile` call it as it is. Tracing would turn its NumPy into PyTorch, which no kernel can read."""
    disable: Callable[[Function], Function] = torch.compiler.disable
    return disable(function)


def _array(given: Any) -> Any:
    """A tensor of float32 or float64 on the CPU is read in place."""
    if not isinstance(given, torch.Tensor):
        return given
    is_short = given.is_floating_point() and given.element_size() < 4
    return (given.float() if is_short else given).numpy(force=True)


@_uncompiled
def log_count(
    log_weights: "torch.Tensor | None",
    rules: Rules = CITY,
    *,
    move_log_weights: Mapping[str, Any] | None = None,
    shapes: Any = None,
    start: End = TOP_LEFT,
    goal: End = BOTTOM_RIGHT,
    band: Any = None,
    threads: int = 1,
) -> "torch.Tensor":
    """Return `waycount.log_count_many` as a tensor, with gradients by `log_weights` and by each move's weights."""
    moves = move_log_weights if isinstance(move_log_weights, Mapping) else {}
    tensors = {name: each for name, each in [(None, log_weights), *moves.items()] if isinstance(each, torch.Tensor)}
    options = {
        "move_log_weights": {name: _array(each) for name, each in moves.items()} if moves else move_log_weights,
        "shapes": _array(shapes),
        "start": start,
        "goal": goal,
        "band": _array(band),
        "threads": threads,
    }

    def compute(with_gradients: bool) -> tuple[Floats, list[Floats] | None]:
        if not with_gradients:
            return log_count_many(_array(log_weights), rules, **options), None
        found = share_many(_array(log_weights), rules, **options)
        return found.log_counts, [found.shares if name is None else found.move_shares[name] for name in tensors]

    return _loss(compute, list(tensors.values()))


@_uncompiled
def soft_dtw(
    x: "torch.Tensor",
    y: "torch.Tensor",
    rules: Rules = DELANNOY,
    *,
    gamma: float = 1.0,
    shapes: Any = None,
    band: Any = None,
    metric: Metric = "sqeuclidean",
    factors: ByMove = None,
    penalties: ByMove = None,
    subsequence: bool = False,
    threads: int = 1,
) -> "torch.Tensor":
    """Return `waycount.dtw(x[i], y[i]).cost` for each pair, with gradients by both, and without a table of distances.

    `x` and `y` have the shape (pairs, times, features). `shapes` holds each pair's two lengths; what lies beyond is
    never read, and its gradient is 0.
    """
    for name, each in (("x", x), ("y", y)):
        if not isinstance(each, torch.Tensor):
            raise TypeError(f"{name} must be a tensor of shape (pairs, times, features), not {shown(each)}")
    options = checked_options(rules, gamma, metric, factors, penalties, subsequence)
    arguments = _array(x), _array(y), _array(shapes), options, _array(band), thread_count(threads)
    return _loss(lambda with_gradients: paired_costs(*arguments, with_gradient=with_gradients), [x, y])
