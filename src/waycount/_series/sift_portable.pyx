include "sieves/module.pxi"
