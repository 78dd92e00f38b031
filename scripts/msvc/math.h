#pragma once
#include_next <math.h>

double fma(double, double, double);
__declspec(selectany) int _fltused; /* Microsoft's start-up code defines it, and we link none */
