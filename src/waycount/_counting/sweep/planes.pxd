# Bit planes: each lane holds the answers of one probe for 32 cells of its row, one bit a step.

from libc.string cimport memcpy

from waycount._base.types cimport intp, u32, u64, u8
from waycount._counting.program cimport DEPTH, Kernel, Probe, Table
from waycount._counting.sweep.step cimport FED_WORD_BYTES, WORD, Run, lane_address
from waycount._rules.codes cimport STRAIGHT, WALL
from waycount._simd.lanes cimport Lanes, Mod32, lane_bytes
from waycount._simd.vector cimport (
    PREPARES_PLANES, VECTOR_BYTES, c_above, c_equal, c_load, c_max, c_zero, cells32, gate, v_and, v_any, v_fill64,
    v_gate32, v_gate64, v_load, v_or, v_pair32, v_prepare32, v_shl64, v_shr64, vec,
)

cdef enum:
    PAIR = 2 * DEPTH    # vectors in a word of the first two probes

cdef struct Planes:
    vec* own            # [word][wall, straight-only][DEPTH]: probes 0 and 1, which ask about the cell itself
    vec* others         # [probe - 2][word][DEPTH]
    intp probe_size


cdef inline Planes from_word(Planes planes, intp word) noexcept nogil:
    return Planes(planes.own + word * PAIR, planes.others + word * DEPTH, planes.probe_size)


cdef inline vec* other_probe(Planes planes, intp probe) noexcept nogil:
    return planes.others + (probe - 2) * planes.probe_size


cdef inline void put_bits(Lanes* kind, char* lane, u32 bits) noexcept nogil:
    cdef u64 wide = bits
    if Lanes is Mod32:
        memcpy(lane, &bits, 4)
    else:
        memcpy(lane, &wide, 8)


cdef inline void build_probe(
    Lanes* kind, Table* table, intp index, const u8* origin, intp pitch, intp first_row, intp rows, intp words,
    Planes planes,
) noexcept nogil:
    cdef intp row, word
    cdef Probe probe = table.probes[index]
    cdef const u8* cells
    cdef char* lane
    for row in range(first_row, rows):
        cells = origin + row * (pitch - table.skew) + probe.row * pitch + probe.column
        lane = lane_address(kind, other_probe(planes, index), VECTOR_BYTES, row)
        for word in range(words):
            put_bits(kind, lane + word * DEPTH * VECTOR_BYTES, c_equal(c_load(cells + word * WORD), probe.code))


cdef inline bint build_own_planes(
    Lanes* kind, const u8* origin, intp lane_stride, intp rows, intp words, Planes planes
) noexcept nogil:
    """False if a cell holds a code over 2."""
    cdef intp row, word, probe_bytes = DEPTH * VECTOR_BYTES, word_bytes = 2 * probe_bytes
    cdef cells32 codes, highest = c_zero()
    cdef const u8* cells
    cdef char* lane
    for row in range(rows):
        cells = origin + row * lane_stride
        lane = lane_address(kind, planes.own, VECTOR_BYTES, row)
        for word in range(words):
            codes = c_load(cells + word * WORD)
            highest = c_max(highest, codes)
            put_bits(kind, lane + word * word_bytes, c_equal(codes, WALL))
            put_bits(kind, lane + word * word_bytes + probe_bytes, c_equal(codes, STRAIGHT))
    return c_above(highest, STRAIGHT) == 0


cdef inline bint build_planes(
    Lanes* kind, Table* table, const u8* origin, intp pitch, intp rows, intp words, Planes planes
) noexcept nogil:
    """Row k begins at `origin + k * (pitch - skew)`."""
    cdef intp index
    for index in range(2, table.probe_count):
        build_probe(kind, table, index, origin, pitch, 0, rows, words, planes)
    return build_own_planes(kind, origin, pitch - table.skew, rows, words, planes)


cdef inline void shift_walls(Lanes* kind, Probe probe, vec* fed, intp words, vec* planes) noexcept nogil:
    """Fill one probe's planes from the cells' own. With `probe.row` 1, the strip's last row gets nonsense."""
    cdef int v, bits = <int>(probe.column + probe.row)
    cdef u64 low = <u32>0xffffffff >> bits
    cdef vec own = v_fill64(low << 32 | low), next_word = v_fill64(~(low << 32 | low))
    cdef vec walls[DEPTH]
    cdef vec later
    cdef const char* first = <char*>(fed + probe.row)
    cdef const char* last = <char*>fed - lane_bytes(kind) if probe.row else <char*>(fed + DEPTH - 1)
    cdef intp word
    for v in range(DEPTH):
        walls[v] = v_load(last if v == DEPTH - 1 else first + v * VECTOR_BYTES)
    for word in range(words):
        first, last = first + FED_WORD_BYTES, last + FED_WORD_BYTES
        for v in range(DEPTH):
            later = v_load(last if v == DEPTH - 1 else first + v * VECTOR_BYTES)
            planes[word * DEPTH + v] = walls[v] if bits == 0 else v_or(
                v_and(v_shr64(walls[v], bits), own), v_and(v_shl64(later, WORD - bits), next_word)
            )
            walls[v] = later


cdef inline void derive_probes(
    Lanes* kind, Table* table, const u8* origin, intp pitch, intp rows, intp words, Planes planes
) noexcept nogil:
    """Given the cells' own planes under a skew of 1. A wall in this row or the next is found by shifting their bits."""
    cdef intp index, first_row
    cdef Probe probe
    for index in range(2, table.probe_count):
        probe, first_row = table.probes[index], 0
        if probe.code == WALL and 0 <= probe.row <= 1 and probe.column >= 0:    # a step is short
            shift_walls(kind, probe, planes.own, words, other_probe(planes, index))
            first_row = rows - probe.row
        build_probe(kind, table, index, origin, pitch, first_row, rows, words, planes)


cdef inline bint has_straight_cells(Planes planes, intp words) noexcept nogil:
    cdef vec found = v_fill64(0)
    cdef intp word, v
    for word in range(words):
        for v in range(DEPTH):
            found = v_or(found, planes.own[word * PAIR + DEPTH + v])
    return v_any(found)


cdef inline void join_planes(
    Table* table, const Kernel* kernel, Planes planes, intp words, vec* masks, bint prepared
) noexcept nogil:
    """Make a kernel's masks from some words of planes. A mask without probes is closed everywhere."""
    cdef const intp* ends = table.mask_ends + kernel.first_mask
    cdef const intp* probes = table.mask_probes
    cdef intp mask, word, used, first, end = table.mask_ends[kernel.first_mask - 1] if kernel.first_mask else 0
    cdef intp probe, mask_size = kernel.masks * DEPTH
    cdef const vec* plane
    cdef Planes here
    cdef vec closed[DEPTH]
    cdef int v
    for mask in range(kernel.masks):
        first, end = end, ends[mask]
        for word in range(words):
            here = from_word(planes, word)
            for v in range(DEPTH):
                closed[v] = v_fill64(-<u64>(first == end))
            for used in range(first, end):
                probe = probes[used]
                plane = here.own + probe * DEPTH if probe < 2 else other_probe(here, probe)
                for v in range(DEPTH):
                    closed[v] = v_or(closed[v], plane[v])
            for v in range(DEPTH):
                masks[word * mask_size + mask * DEPTH + v] = v_prepare32(closed[v]) if prepared else closed[v]


cdef inline void spread_masks(Lanes* kind, Run* run, intp count) noexcept nogil:
    """Turn the first `count` masks into gates, for each step of the run."""
    cdef vec planes[DEPTH]
    cdef gate* gates
    cdef intp mask
    cdef int bit, v
    for mask in range(count):
        gates = run.gates + mask * DEPTH
        for v in range(DEPTH):
            planes[v] = run.masks[mask * DEPTH + v]
        for bit in range(run.first_bit, run.first_bit + run.steps):
            for v in range(DEPTH):
                gates[v] = v_gate32(planes[v], bit) if Lanes is Mod32 else v_gate64(planes[v], bit)
            gates += count * DEPTH


cdef inline void pair_planes(Lanes* kind, const vec* planes, intp words, vec* pairs) noexcept nogil:
    """Give the walls and the straight-only cells the form in which a kernel that only turns reads them."""
    cdef intp _
    cdef int v
    if Lanes is Mod32:
        for _ in range(words if PREPARES_PLANES else 0):
            for v in range(DEPTH):
                v_pair32(planes[v], planes[DEPTH + v], pairs + v, pairs + DEPTH + v)
            planes, pairs = planes + PAIR, pairs + PAIR
