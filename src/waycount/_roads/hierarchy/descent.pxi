# The times from 16 seeds at once, one to a lane, by a sweep up a hierarchy and one down (PHAST; Delling et al. 2011).
#
#   up:    time[head] = min(time[head], time[node] + cost), from the lowest node that a seed reaches
#   down:  time[node] = min(time[node], time[head] + cost), from the highest node
#
# A lane has 32 bits, and stops at NEVER_IN_A_LANE. Costs are under 2**30, so no time can reach that
# without one before it lying in between; if any does, the sweep says so, and its times are not used.
# A wide sweep, whose lanes have 64 bits, then finds them.

from libc.math cimport INFINITY

from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport i32, i64, intp, u32, u64, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._roads.arc_kernels cimport NEVER, NEVER_IN_A_LANE, Arcs, view_arcs
from waycount._roads.hierarchy.triangles cimport Fan, Quad, Triangle
from waycount._routes.search cimport OUT_OF_REACH
from waycount._simd.vector cimport (
    VECTOR_BYTES, v_add32, v_and, v_any, v_equal32, v_fill64, v_load, v_min32, v_or, v_store, vec,
)

import numpy as np

cdef enum:
    LANES = 16
    MOST_VECTORS = 8
    BYTES_AHEAD = 1536          # how far ahead a plan's lists are fetched

ctypedef fused Lane:
    u32
    u64

cdef struct Times:
    vec parts[MOST_VECTORS]     # as many of them as hold the lanes


cdef inline int vectors() noexcept nogil:
    return LANES * 4 // VECTOR_BYTES


cdef inline vec each_lane(u64 number) noexcept nogil:
    return v_fill64(number << 32 | number)


cdef inline vec* reach(vec* times, u8* reached, intp node) noexcept nogil:
    cdef int v
    if not reached[node]:
        reached[node] = True
        for v in range(vectors()):
            times[node * vectors() + v] = each_lane(NEVER_IN_A_LANE)
    return times + node * vectors()


cdef inline vec large_bits(vec seen, vec time) noexcept nogil:
    """Bit 30 of a lane gets set by a time from 2**30 up, but not by NEVER_IN_A_LANE."""
    return v_or(seen, v_add32(time, each_lane(1)))


cdef int sweep_up(Arcs arcs, vec* times, u8* reached, intp nodes, vec* seen, Watch* watch) except -1 nogil:
    cdef Times here
    cdef vec* there
    cdef vec cost
    cdef intp node, arc
    cdef int v
    for node in range(nodes):
        if not reached[node]:
            continue
        for v in range(vectors()):
            here.parts[v] = times[node * vectors() + v]
            seen[0] = large_bits(seen[0], here.parts[v])
        for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
            there, cost = reach(times, reached, arcs.heads[arc]), each_lane(arcs.costs[arc])
            for v in range(vectors()):
                there[v] = v_min32(there[v], v_add32(here.parts[v], cost))
        spend(watch, 64)
    return 0


cdef int sweep_down(Arcs arcs, vec* times, const u8* reached, intp nodes, vec* seen, Watch* watch) except -1 nogil:
    cdef Times here
    cdef const vec* there
    cdef vec cost, large = seen[0]
    cdef intp node, arc
    cdef int v
    for node in range(nodes - 1, -1, -1):
        for v in range(vectors()):
            here.parts[v] = times[node * vectors() + v] if reached[node] else each_lane(NEVER_IN_A_LANE)
        for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
            there, cost = times + arcs.heads[arc] * vectors(), each_lane(arcs.costs[arc])
            for v in range(vectors()):
                here.parts[v] = v_min32(here.parts[v], v_add32(there[v], cost))
        for v in range(vectors()):
            times[node * vectors() + v], large = here.parts[v], large_bits(large, here.parts[v])
        if node & 4095 == 0:
            spend(watch, 16384)
    seen[0] = large
    return 0


def sweep(climbing, descending, near_ends, const i64[::1] seeds not None, u32[:, ::1] times not None):
    """Fill `times[node][lane]`, which is aligned to 64 bytes. Return whether the times fit."""
    cdef Arcs up = view_arcs(climbing), down = view_arcs(descending), ends = view_arcs(near_ends)
    cdef intp lane, arc, nodes = len(climbing.firsts) - 1
    cdef bytearray flags = bytearray(nodes + 1)
    cdef u8* reached = flags
    cdef vec* lanes = <vec*>&times[0, 0]
    cdef vec seen = v_fill64(0)
    cdef u32* first
    cdef Watch watch = new_watch()
    assert seeds.shape[0] <= times.shape[1] == LANES and times.shape[0] > nodes and <size_t>lanes % 64 == 0
    with nogil:
        for lane in range(seeds.shape[0]):
            for arc in range(ends.firsts[seeds[lane]], ends.firsts[seeds[lane] + 1]):
                first = <u32*>reach(lanes, reached, ends.heads[arc]) + lane
                first[0] = <u32>min(<i64>first[0], ends.costs[arc])
        sweep_up(up, lanes, reached, nodes, &seen, &watch)
        sweep_down(down, lanes, reached, nodes, &seen, &watch)
    return not v_any(v_and(seen, each_lane(1 << 30)))


cdef inline void lower_wide(u64* times, const u64* others, u64 cost) noexcept nogil:
    cdef u64 sums[LANES]    # apart from both, so that the compiler may use vectors
    cdef intp lane
    for lane in range(LANES):
        sums[lane] = min(times[lane], others[lane] + cost)
    for lane in range(LANES):
        times[lane] = sums[lane]


cdef inline u64* reach_wide(u64* times, u8* reached, intp node) noexcept nogil:
    cdef intp lane
    if not reached[node]:
        reached[node] = True
        for lane in range(LANES):
            times[node * LANES + lane] = NEVER
    return times + node * LANES


def sweep_wide(climbing, descending, near_ends, const i64[::1] seeds not None, u64[:, ::1] times not None):
    """As `sweep`, in lanes that every time fits."""
    cdef Arcs up = view_arcs(climbing), down = view_arcs(descending), ends = view_arcs(near_ends)
    cdef intp lane, arc, node, nodes = len(climbing.firsts) - 1
    cdef bytearray flags = bytearray(nodes + 1)
    cdef u8* reached = flags
    cdef u64* lanes = &times[0, 0]
    cdef u64* first
    cdef u64 here[LANES]
    cdef Watch watch = new_watch()
    assert seeds.shape[0] <= times.shape[1] == LANES and times.shape[0] > nodes
    with nogil:
        for lane in range(seeds.shape[0]):
            for arc in range(ends.firsts[seeds[lane]], ends.firsts[seeds[lane] + 1]):
                first = reach_wide(lanes, reached, ends.heads[arc]) + lane
                first[0] = min(first[0], <u64>ends.costs[arc])
        for node in range(nodes):
            if reached[node]:
                for arc in range(up.firsts[node], up.firsts[node + 1]):
                    lower_wide(reach_wide(lanes, reached, up.heads[arc]), lanes + node * LANES, up.costs[arc])
                spend(&watch, 128)
        for node in range(nodes - 1, -1, -1):
            first = reach_wide(lanes, reached, node)
            for lane in range(LANES):
                here[lane] = first[lane]
            for arc in range(down.firsts[node], down.firsts[node + 1]):
                lower_wide(here, lanes + down.heads[arc] * <intp>LANES, down.costs[arc])
            for lane in range(LANES):
                first[lane] = here[lane]
            if node & 4095 == 0:
                spend(&watch, 32768)


def write_seconds(
    const Lane[:, ::1] times not None, far_ends, const i64[::1] seeds not None, const i64[::1] sites not None,
    double per_unit, double[:, :] rows not None,
):
    """`rows[lane][i]` gets the least time between that lane's seed and site i, whose states are `far_ends[i]`."""
    cdef Arcs ends = view_arcs(far_ends)
    cdef intp index, lane, arc
    cdef Lane least[LANES]
    cdef Lane never = <Lane>(NEVER_IN_A_LANE if Lane is u32 else NEVER)
    assert rows.shape[0] == seeds.shape[0] <= LANES and rows.shape[1] == sites.shape[0]
    with nogil:
        for index in range(sites.shape[0]):
            for lane in range(LANES):
                least[lane] = never
            for arc in range(ends.firsts[index], ends.firsts[index + 1]):
                # Under an `if`, GCC no longer turns this loop into vector instructions.
                for lane in range(LANES if ends.costs[arc] < NEVER else 0):
                    least[lane] = min(least[lane], times[ends.heads[arc], lane] + <Lane>ends.costs[arc])
            for lane in range(seeds.shape[0]):
                if seeds[lane] == sites[index]:
                    rows[lane, index] = 0
                elif least[lane] == never:
                    rows[lane, index] = INFINITY
                else:
                    rows[lane, index] = least[lane] / per_unit


def write_columns(const Lane[:, ::1] times not None, const i32[::1] nodes not None, Lane[:, ::1] columns not None):
    """`columns[lane][i] = times[nodes[i]][lane]`."""
    cdef intp first, index, lane, count = nodes.shape[0]
    assert columns.shape[0] <= LANES and columns.shape[1] == count
    with nogil:
        for first in range(0, count, 64):
            for index in range(first + 64, min(first + 128, count)):
                wc_prefetch(<size_t>&times[nodes[index], 0])
            for lane in range(columns.shape[0]):
                for index in range(first, min(first + 64, count)):
                    columns[lane, index] = times[nodes[index], lane]


cdef inline i32 unless_lost(i32 head, bint is_lost) noexcept nogil:
    """Without a branch, which would keep its caller's loop out of vectors."""
    return head ^ ((head ^ <i32>OUT_OF_REACH) & -is_lost)


cdef inline void find_only_heads(
    const u32* times, const i32* ranks, Arcs arcs, intp node, const u32* here, i32* only
) noexcept nogil:
    """In each lane, the head of the node's one tight arc; else as in `Search.only_heads`."""
    cdef u32 own[LANES]
    cdef i32 heads[LANES]
    cdef i32 tight[LANES]
    cdef const u32* there
    cdef intp arc, lane
    cdef u32 cost
    cdef i32 head
    cdef int v
    for lane in range(LANES):
        own[lane], heads[lane], tight[lane] = here[lane] if here != NULL else NEVER_IN_A_LANE, 0, 0
    if here == NULL:
        for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
            there, cost = times + ranks[arcs.heads[arc]] * <intp>LANES, <u32>min(arcs.costs[arc], NEVER_IN_A_LANE)
            for v in range(vectors()):
                lane = v * VECTOR_BYTES // 4
                v_store(own + lane, v_min32(v_load(own + lane), v_add32(v_load(there + lane), each_lane(cost))))
    for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
        head, cost = arcs.heads[arc], <u32>min(arcs.costs[arc], NEVER_IN_A_LANE)
        there = times + ranks[head] * <intp>LANES
        for v in range(vectors()):
            lane = v * VECTOR_BYTES // 4
            count_tight(own + lane, there + lane, cost, head, heads + lane, tight + lane)
    for lane in range(LANES):
        only[lane] = unless_lost(heads[lane] | -(tight[lane] != -1), own[lane] == NEVER_IN_A_LANE)


cdef inline void count_tight(
    const u32* own, const u32* there, u32 cost, i32 head, i32* heads, i32* tight
) noexcept nogil:
    cdef vec equal = v_equal32(v_load(own), v_add32(v_load(there), each_lane(cost)))
    v_store(heads, v_or(v_load(heads), v_and(equal, each_lane(head))))
    v_store(tight, v_add32(v_load(tight), equal))


cdef inline void find_only_heads_wide(
    const u64* times, const i32* ranks, Arcs arcs, intp node, const u64* here, i32* only
) noexcept nogil:
    cdef u64 own[LANES]
    cdef i64 found[LANES]   # each tight arc adds its head and 2**32
    cdef const u64* there
    cdef intp arc, lane
    cdef u64 cost
    cdef i64 mark
    for lane in range(LANES):
        own[lane], found[lane] = here[lane] if here != NULL else <u64>NEVER, 0
    if here == NULL:
        for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
            lower_wide(own, times + ranks[arcs.heads[arc]] * <intp>LANES, arcs.costs[arc])
    for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
        there, cost = times + ranks[arcs.heads[arc]] * <intp>LANES, arcs.costs[arc]
        mark = arcs.heads[arc] + (<i64>1 << 32)
        for lane in range(LANES):
            found[lane] += mark & -<i64>(own[lane] == there[lane] + cost)
    for lane in range(LANES):
        only[lane] = unless_lost(<i32>(found[lane] | -<i64>(found[lane] >> 32 != 1)), own[lane] == <u64>NEVER)


def write_only_heads(
    const Lane[:, ::1] times not None, const i32[::1] ranks not None, back, far_ends, const i64[::1] seeds not None,
    i32[:, ::1] tables not None,
):
    """Fill each lane's table for `Search.only_heads`: the states by their arcs `back`, then the sites."""
    cdef Arcs arcs = view_arcs(back), ends = view_arcs(far_ends)
    cdef intp first, node, owner, lane, arc, count, states = ranks.shape[0], nodes = tables.shape[1]
    cdef const Lane* here
    cdef const Lane* lanes = &times[0, 0]
    cdef i32 block[64 * LANES]
    cdef i32* only
    assert tables.shape[0] == seeds.shape[0] <= LANES and nodes == states + len(far_ends.firsts) - 1
    with nogil:
        for first in range(0, nodes, 64):
            count = min(64, nodes - first)
            for node in range(first, first + count):
                if node + 16 < states:
                    wc_prefetch(<size_t>(lanes + ranks[node + 16] * <intp>LANES))
                    for arc in range(arcs.firsts[node + 16], arcs.firsts[node + 17]):
                        wc_prefetch(<size_t>(lanes + ranks[arcs.heads[arc]] * <intp>LANES))
                only = block + (node - first) * LANES
                here = lanes + ranks[node] * <intp>LANES if node < states else NULL
                owner = node if node < states else node - states
                if Lane is u32:
                    find_only_heads(lanes, &ranks[0], arcs if node < states else ends, owner, here, only)
                else:
                    find_only_heads_wide(lanes, &ranks[0], arcs if node < states else ends, owner, here, only)
            for lane in range(seeds.shape[0]):
                for node in range(count):
                    tables[lane, first + node] = block[node * LANES + lane]
        for lane in range(seeds.shape[0]):
            tables[lane, states + seeds[lane]] = -1


cdef inline void relax_triangles(u64* costs, const Triangle* triangles, intp first, intp end) noexcept nogil:
    cdef Triangle triangle
    cdef intp index
    for index in range(first, end):
        wc_prefetch(<size_t>(triangles + index) + BYTES_AHEAD)
        triangle = triangles[index]
        costs[triangle.arc] = min(costs[triangle.arc], costs[triangle.near] + costs[triangle.far])


cdef inline void relax_quads(u64* costs, const Quad* quads, intp first, intp end) noexcept nogil:
    cdef intp index, lane, step
    cdef u64* arcs
    cdef const u64* far
    cdef u64 near
    for index in range(first, end):
        wc_prefetch(<size_t>(quads + index) + BYTES_AHEAD)
        arcs, near, far = costs + quads[index].arc, costs[quads[index].near], costs + quads[index].far
        arcs[0] = min(arcs[0], near + far[0])
        for lane in range(1, 4):
            step = quads[index].steps[lane]
            arcs[step] = min(arcs[step], near + far[lane])


def relax(plan, const i64[::1] turn_costs not None):
    """Each arc's cost by its own turn or through lower nodes, and a spare one last; see triangles.pxd."""
    cdef const i32[:, ::1] triangle_rows = plan.triangles, quad_rows = plan.quads, fan_rows = plan.fans
    cdef const i32[::1] heads = plan.heads, slots = plan.slots, turns = plan.turns
    cdef const Fan* fans = <const Fan*>&fan_rows[0, 0]
    cdef i64[::1] arcs = np.empty(heads.shape[0] + 1, np.int64)
    cdef u64* costs = <u64*>&arcs[0]    # NEVER twice over fits only without a sign
    cdef i32[::1] arc_to = np.empty(len(plan.ranks), np.int32)
    cdef intp index, arc, far, end, triangles_done = 0, quads_done = 0, begun = 0, placed = 0, mapped = -1
    cdef Fan fan
    cdef u64 near
    cdef Watch watch = new_watch()
    assert turn_costs.shape[0] == turns.shape[0]
    with nogil:
        while begun < arcs.shape[0]:
            end = min(begun + 2048, arcs.shape[0])  # a stretch that stays in the cache for its turns
            for arc in range(begun, end):
                costs[arc] = NEVER
            while placed < slots.shape[0] and slots[placed] < end:
                costs[slots[placed]] = turn_costs[turns[placed]]
                placed += 1
            begun = end
        for index in range(fan_rows.shape[0]):
            fan = fans[index]
            spend(&watch, 4 + 2 * (fan.triangles_before - triangles_done) + 4 * (fan.quads_before - quads_done))
            relax_triangles(costs, <const Triangle*>&triangle_rows[0, 0], triangles_done, fan.triangles_before)
            relax_quads(costs, <const Quad*>&quad_rows[0, 0], quads_done, fan.quads_before)
            triangles_done, quads_done = fan.triangles_before, fan.quads_before
            spend(&watch, fan.end_far - fan.first_far)
            near = costs[fan.near]
            if fan.end_far - fan.first_far == fan.end_arc - fan.first_arc:  # so they have the same heads
                for far in range(fan.end_far - fan.first_far):
                    costs[fan.first_arc + far] = min(costs[fan.first_arc + far], near + costs[fan.first_far + far])
                continue
            if mapped != fan.first_arc:
                mapped = fan.first_arc
                for arc in range(fan.first_arc, fan.end_arc):
                    arc_to[heads[arc]] = <i32>arc
            for far in range(fan.first_far, fan.end_far):
                arc = arc_to[heads[far]]
                costs[arc] = min(costs[arc], near + costs[far])
    return np.asarray(arcs)
