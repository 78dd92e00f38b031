include "sweep/module.pxi"
