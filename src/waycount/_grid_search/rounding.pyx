"""Floats as the decimals that were typed, and those as whole numbers of one power of ten.

A float keeps 12 significant digits, or 7 if it was a float32, and a whole number keeps all that its type is sure of.
Both passes go over a flat array, which holds the floats at first and the integers in the end.
"""

from libc.math cimport INFINITY, fabs, pow
from libc.stdint cimport INT64_MAX
from libc.string cimport memcpy

from waycount._base.types cimport i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._rules.codes cimport WALL

cdef enum:
    WIDEST = 220            # exponent; sizes are held to 1e-200 .. 1e200
    FEWEST_UNITS = 100000   # that have six digits

cdef double NEGLIGIBLE = 1e-9   # of the typical cost, as people write for "free"; as in units.py
cdef double all_powers[2 * WIDEST + 1]
cdef double* powers = all_powers + WIDEST
cdef i64 whole_powers[19]
all_powers = [float(f"1e{exponent}") for exponent in range(-WIDEST, WIDEST + 1)]
whole_powers = [int("1" + "0" * zeros) for zeros in range(19)]

cdef struct Decimal:
    i64 digits
    int exponent


cdef inline Decimal rounded(double size, int digits) noexcept nogil:
    cdef i64 bits
    memcpy(&bits, &size, 8)
    cdef int exponent = <int>((bits >> 52) - 1023) * 78913 >> 18    # times log10(2), rounded down
    exponent += (size >= powers[exponent + 1]) - (digits - 1)
    # From 2**52 a double has no fraction, so adding it rounds, and halves go to even.
    return Decimal(<i64>(size * powers[-exponent] + 4503599627370496.0) - (<i64>1 << 52), exponent)


cdef inline Decimal decimal_of(double size, bint is_single) noexcept nogil:
    cdef Decimal short
    if size <= (16777216 if is_single else 1e15) and <i64>size == size:
        return Decimal(<i64>size, 0)
    size = min(max(size, 1e-200), 1e200)
    if not is_single:
        return rounded(size, 12)
    short = rounded(size, 6)    # near 0.001, for one, a float32 is too coarse for the seventh digit
    return short if <float>(short.digits * powers[short.exponent]) == size else rounded(size, 7)


def typed(double size, bint is_single):
    """The digits and the exponent of a finite number that is not negative."""
    cdef Decimal found = decimal_of(size, is_single)
    while found.digits and found.exponent and found.digits % 10 == 0:
        found = Decimal(found.digits // 10, found.exponent + 1)
    return found.digits, found.exponent


def survey(double[::1] values not None, u8[::1] cells not None, bint is_single):
    """Make each inf or NaN a wall, and the value under each wall 0.

    Return the least value, the largest size, the sum of the sizes, and the highest power of ten, at most 0, that
    all are multiples of.
    """
    cdef double value, least = INFINITY, largest = 0, total = 0
    cdef Watch watch = new_watch()
    cdef Decimal found
    cdef int finest = 0
    cdef intp index
    assert values.shape[0] == cells.shape[0]
    with nogil:
        for index in range(values.shape[0]):
            value = values[index]
            spend(&watch, 2)
            if cells[index] == WALL or not value < INFINITY:
                cells[index], values[index] = WALL, 0
                continue
            least, largest, total = min(least, value), max(largest, fabs(value)), total + fabs(value)
            found = decimal_of(fabs(value), is_single)
            if found.exponent < finest and found.digits % whole_powers[min(finest - found.exponent, 18)]:
                while found.digits % 10 == 0:
                    found = Decimal(found.digits // 10, found.exponent + 1)
                finest = found.exponent
    return least, largest, total, finest


def to_units(double[::1] values not None, const u8[::1] cells not None, bint is_single, int exponent, double largest):
    """Overwrite the values with their number of units of `10**exponent`, which must fit. Only 0 becomes 0.

    Return the least and the most; and the index and the value of the largest that lost its sixth digit, unless it is
    negligible beside the typical value. That is the median of all but the zeros and the largest, which may stand for
    walls and cover most of a map.
    """
    cdef Watch watch = new_watch()
    cdef Decimal found
    cdef double value, coarse_value = 0, near
    cdef i64 units, divisor, least = INT64_MAX, most = -least
    cdef intp index, coarse = 0, nonzero = 0, lesser = 0, far = 0
    assert values.shape[0] == cells.shape[0]
    with nogil:
        for index in range(values.shape[0]):
            spend(&watch, 2)
            if cells[index] == WALL:
                continue
            value = values[index]
            found = decimal_of(fabs(value), is_single)
            nonzero, lesser = nonzero + (value != 0), lesser + (0 < fabs(value) < largest)
            if found.exponent >= exponent:
                units = found.digits * whole_powers[min(found.exponent - exponent, 18)]
            else:
                divisor = whole_powers[min(exponent - found.exponent, 18)]
                units = (found.digits + divisor // 2) // divisor
                if units < FEWEST_UNITS and units * divisor != found.digits:
                    if fabs(value) > fabs(coarse_value):
                        coarse, coarse_value = index, value
                    units = max(units, 1)
            units = -units if value < 0 else units
            least, most = min(least, units), max(most, units)
            memcpy(&values[index], &units, 8)
        if coarse_value:
            # Even a negligible value takes a whole unit, which must not show in the typical one's six digits.
            near = max(fabs(coarse_value) / pow(10, exponent) / NEGLIGIBLE, FEWEST_UNITS - 1)
            for index in range(values.shape[0]):
                spend(&watch, 1)
                memcpy(&units, &values[index], 8)
                far += fabs(<double>units) > near
    is_lost = coarse_value != 0 and 2 * (far - (nonzero - lesser)) <= lesser
    return least, most, (coarse, coarse_value) if is_lost else None
