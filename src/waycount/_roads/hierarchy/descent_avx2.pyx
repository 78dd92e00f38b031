include "descent.pxi"
