# The sweep. Shared pieces come from .pxd files; a file below may also call those included before it.

include "table.pxi"
include "shaped.pxi"    # which the build writes
include "tile.pxi"
include "carry.pxi"
include "results.pxi"
include "strip.pxi"
include "sweep.pxi"
include "join.pxi"
include "small.pxi"
include "batch.pxi"
include "direct.pxi"
