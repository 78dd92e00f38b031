"""The sweep, as built for the back end in use."""

from typing import TYPE_CHECKING

from waycount._simd.dispatch import dispatched

if TYPE_CHECKING:
    from waycount._counting import sweep_portable as kernels
    from waycount._counting import sweep_portable as narrow_kernels
else:
    kernels = dispatched("waycount._counting.sweep")
    narrow_kernels = dispatched("waycount._counting.sweep", narrow=True)

__all__ = ["kernels", "narrow_kernels"]
