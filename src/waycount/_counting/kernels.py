"""The sweep, as built for the back end in use."""

from typing import TYPE_CHECKING

from waycount._simd.dispatch import dispatched

if TYPE_CHECKING:
    from waycount._counting import sweep_portable as kernels
else:
    kernels = dispatched("waycount._counting.sweep")

__all__ = ["kernels"]
