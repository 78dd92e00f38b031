# The ways to combine routes, any of which `sum_onward` in graph.pxd applies to a whole graph.
#
# A way is a struct that holds a number for each node, and a function that makes a node's number from those of its
# successors. The function returns the work that it did, for the watch.

from libc.math cimport INFINITY
from libc.string cimport memset

from waycount._base.scaled cimport Scaled, discounted, in_units_of, plus, scaled, sum_of, zero
from waycount._base.types cimport i32, i64, intp, u64

cdef struct Node:
    intp place          # the cell or road edge that it lies on; -1 for none
    bint is_end
    intp count          # of arcs, which the three arrays describe
    const i64* successors
    const i32* moves
    const double* excesses      # NULL if all are 0

cdef struct RoughCounts:    # of the routes, in a ring
    Scaled* ring
    intp last_slot

cdef struct RouteWeights:   # the sum over the routes of exp(-theta * excess)
    Scaled* routes
    double theta
    Scaled* terms           # room for one node's arcs

cdef struct MeanExcesses:   # over the routes, under weights that are already summed
    double* means           # 0 at first
    RouteWeights weights

cdef struct LongCounts:     # of the routes, in 64-bit limbs
    u64* limbs
    const Scaled* rough     # the same counts, which say how many limbs each needs
    i64* offsets            # of each node's limbs, 0 at first; NULL if they lie in a ring, `width` to a slot
    intp used, last_slot, width

cdef struct LeastSums:      # over the cheapest routes, of the amounts on their places
    double* sums
    const double* amounts

ctypedef fused Numbers:
    RoughCounts
    RouteWeights
    MeanExcesses
    LongCounts
    LeastSums


cdef inline intp combine(Numbers* numbers, intp number, const Node* node) noexcept nogil:
    if Numbers is RoughCounts:
        return add_rough_counts(numbers, number, node)
    elif Numbers is RouteWeights:
        return add_weights(numbers, number, node)
    elif Numbers is MeanExcesses:
        return average_excesses(numbers, number, node)
    elif Numbers is LongCounts:
        return add_long_counts(numbers, number, node)
    else:
        return take_least_sum(numbers, number, node)


cdef inline intp add_rough_counts(RoughCounts* counts, intp number, const Node* node) noexcept nogil:
    cdef Scaled total = Scaled(1, 0) if node.is_end else zero()
    cdef intp arc
    for arc in range(node.count):
        total = plus(total, counts.ring[node.successors[arc] & counts.last_slot])
    counts.ring[number & counts.last_slot] = total
    return 8 * node.count


cdef inline Scaled weigh_arcs(RouteWeights* weights, const Node* node) noexcept nogil:
    """Fill in each arc's term, and return their sum, whose value is not brought back under 2."""
    cdef intp arc
    for arc in range(node.count):
        weights.terms[arc] = weights.routes[node.successors[arc]]
        if weights.theta:
            weights.terms[arc] = discounted(weights.terms[arc], weights.theta * node.excesses[arc])
    return sum_of(weights.terms, node.count)


cdef inline intp add_weights(RouteWeights* weights, intp number, const Node* node) noexcept nogil:
    cdef Scaled total
    if node.count:
        total = weigh_arcs(weights, node)
        weights.routes[number] = scaled(total.value, total.exponent)
    else:
        weights.routes[number] = Scaled(1, 0) if node.is_end else zero()
    return 2 * node.count


cdef inline intp average_excesses(MeanExcesses* excesses, intp number, const Node* node) noexcept nogil:
    if node.excesses == NULL:
        return 0
    cdef Scaled total = weigh_arcs(&excesses.weights, node)
    cdef double chance
    cdef intp arc
    for arc in range(node.count):
        chance = in_units_of(excesses.weights.terms[arc], total.exponent) / total.value
        excesses.means[number] += chance * (node.excesses[arc] + excesses.means[node.successors[arc]])
    return 8 * node.count


cdef inline intp limbs_for(Scaled count) noexcept nogil:
    # One bit more than the float shows, in case it was rounded down across a power of two.
    return (count.exponent + 1) // 64 + 1 if count.value else 0


cdef inline u64* limbs_at(const LongCounts* counts, intp number) noexcept nogil:
    if counts.offsets != NULL:
        return counts.limbs + counts.offsets[number]
    return counts.limbs + (number & counts.last_slot) * counts.width


cdef inline void add_limbs(u64* total, intp size, const u64* term, intp term_size) noexcept nogil:
    cdef u64 limb, carry = 0
    cdef intp index
    for index in range(term_size):
        limb = term[index] + carry
        total[index] += limb
        carry = (limb < carry) | (total[index] < limb)
    for index in range(term_size, size):
        total[index] += carry
        carry = total[index] < carry


cdef inline intp add_long_counts(LongCounts* counts, intp number, const Node* node) noexcept nogil:
    cdef intp arc, successor, size = limbs_for(counts.rough[number])
    if counts.offsets != NULL:
        counts.offsets[number] = counts.used
        counts.used += size
    cdef u64* total = limbs_at(counts, number)
    memset(total, 0, size * sizeof(u64))
    total[0] = node.is_end
    for arc in range(node.count):
        successor = node.successors[arc]
        add_limbs(total, size, limbs_at(counts, successor), limbs_for(counts.rough[successor]))
    return (4 + size) * node.count


cdef inline bint is_tight(const Node* node, intp arc) noexcept nogil:
    return node.excesses == NULL or node.excesses[arc] == 0


cdef inline intp take_least_sum(LeastSums* least, intp number, const Node* node) noexcept nogil:
    cdef double total = 0 if node.is_end else INFINITY
    cdef intp arc
    for arc in range(node.count):
        if is_tight(node, arc):
            total = min(total, least.sums[node.successors[arc]])
    if node.place >= 0:
        total += least.amounts[node.place]
    least.sums[number] = total
    return 0
