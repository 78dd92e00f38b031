# The cheapest few of many, in a heap with the dearest first. Of equal costs, the higher index is the dearer.

cdef inline bint is_dearer(double cost, i64 index, double other_cost, i64 other_index) noexcept nogil:
    return cost > other_cost or (cost == other_cost and index > other_index)


cdef inline void offer(double* costs, i64* indices, intp size, double cost, i64 index) noexcept nogil:
    cdef intp place = 0, child = 1
    if not is_dearer(costs[0], indices[0], cost, index):
        return
    while child < size:
        if child + 1 < size:
            child += is_dearer(costs[child + 1], indices[child + 1], costs[child], indices[child])
        if not is_dearer(costs[child], indices[child], cost, index):
            break
        costs[place], indices[place] = costs[child], indices[child]
        place, child = child, 2 * child + 1
    costs[place], indices[place] = cost, index


def keep_cheapest(
    double[:, ::1] kept_costs not None, i64[:, ::1] kept_indices not None, const i64[:] rows not None,
    const i64[:] indices not None, const double[:] costs not None, bint skips_own,
):
    """Offer each cost and index to the heap in its row."""
    cdef intp each, row
    with nogil:
        for each in range(costs.shape[0]):
            row = rows[each]
            if not (skips_own and row == indices[each]):
                offer(&kept_costs[row, 0], &kept_indices[row, 0], kept_costs.shape[1], costs[each], indices[each])
