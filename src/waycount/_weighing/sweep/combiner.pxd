# How routes combine: the numbers of the latest fronts, which sums and maxima keep alike.
#
# A sum is value * 2**exponent, in two arrays. The value is never 0: an exponent under DEAD / 2 means zero.
# A maximum is a plain log weight, in one array.

from waycount._base.types cimport intp
from waycount._weighing.sweep.basics cimport fill
from waycount._weighing.sweep.cells cimport Group

cdef struct Input:      # a term as one front sees it
    const double* values
    const double* penalties     # 0, or what closes
    double* parts               # of the sum, if they are kept

cdef struct Ring:       # the numbers of the latest fronts: [slot][node][value, exponent]
    double* numbers
    intp pitch
    intp base, mask     # a front's slot is (front - base) & mask

cdef struct Combiner:
    intp parts                  # of a number: 2 for sums, 1 for maxima
    double no_routes            # as a sum's exponent, or as a maximum
    intp before, after, pitch   # elements of padding round a front, and of a whole array
    Ring ring
    double* factors             # [layer][value, exponent]
    double* ones                # a sum of 1: these values, and then `zeros` as the exponents
    double* zeros
    double* inlet               # penalties that are 0 on the seeds
    Input* inputs
    double* stack               # each node's parts and their sum, and then the results; NULL if they aren't kept
    bint overflowed


cdef inline double* numbers_of(const Group* group, const Combiner* combiner, intp front, intp node) noexcept nogil:
    cdef intp slot = (front - combiner.ring.base) & combiner.ring.mask
    cdef intp array = (slot * group.plan.node_count + node) * combiner.parts
    return combiner.ring.numbers + array * combiner.ring.pitch + combiner.before


cdef inline void seal(const Combiner* combiner, double* numbers, intp size) noexcept nogil:
    """Pad a front with no routes on either side."""
    if combiner.parts == 2:
        fill(numbers - combiner.before, combiner.before, 1)
        fill(numbers + size, combiner.after, 1)
        numbers += combiner.ring.pitch
    fill(numbers - combiner.before, combiner.before, combiner.no_routes)
    fill(numbers + size, combiner.after, combiner.no_routes)


cdef inline void close_front(const Combiner* combiner, double* numbers, intp size) noexcept nogil:
    fill(numbers, size, 1)
    fill(numbers + (combiner.parts - 1) * combiner.ring.pitch, size, combiner.no_routes)
