# The pass along rows, for the register kernels. A front is here a column: the skew is 0.
#
# The lanes hold many grids, or else strips of one, side by side; each strip then runs LAG rows behind the one before,
# and takes that one's last column as its left. For a route, it keeps marks: the values along the edges of square tiles.

from libc.math cimport INFINITY, cbrt, isnan, sqrt
from libc.string cimport memcpy, memset

from waycount._base.carver cimport CACHE_LINE, Carver, carve
from waycount._base.types cimport i32, intp, u64
from waycount._base.watch cimport spend
from waycount._base.wide cimport bit_length
from waycount._simd.vector cimport DOUBLES, v_fill64, v_load, v_store
from waycount._weighing.sweep.arrays cimport read_arrays
from waycount._weighing.sweep.bands cimport Grid, cells_in_band
from waycount._weighing.sweep.basics cimport CHEAP_BYTES, LAG, MOST_LANES, ROW_LANES, Range, Span, fill, keep_apart
from waycount._weighing.sweep.cells cimport Box, Group, Lane, columns_of, cut_to, is_banded, moved
from waycount._weighing.sweep.choices cimport Choices, choose_in_one_row, choose_in_two_rows, order_steps
from waycount._weighing.sweep.distances cimport ABSOLUTES, CAREFUL_ROOT, SQUARES, Series
from waycount._weighing.sweep.gates cimport Gates, find_gates, lay_out_gates, place_gates
from waycount._weighing.sweep.layers cimport LONGEST_WINDOW, Layers, Window, raw_at
from waycount._weighing.sweep.registers cimport (
    ABSOLUTE, ALL_THREE, DIAGONAL, UNFUSED, WEIGHTED, Registers, fusing_matters, one_row, two_even_rows, two_rows,
    two_rows_of_gaps,
)
from waycount._weighing.sweep.series_rows cimport (
    Descent, RowPoints, descent_of, lay_out_rows_of_series, read_rows_of_series, stage_down,
)
from waycount._weighing.sweep.tolls cimport choose_with_tolls

cdef enum:
    ROW_OVERHEAD = 8    # in columns
    GATE_OVERHEAD = 12  # of a row of strips in a band, likewise
    FRONT_OVERHEAD = 16     # of a front, in columns of one feature
    CELLS_FOR_CHOICES = 2048        # times the square of the lanes
    NARROWEST_WALLED_STRIP = 24     # columns; under it, the fronts read walls sooner
    LARGEST_FOR_WAYS = 1 << 19  # cells

cdef struct Rows:
    Layers* layers
    const Series* series
    Group group
    Window window
    RowPoints staged
    double* own_weights     # the window's, which may instead show those that were read ahead
    intp row_ahead      # the first that those are for
    Registers registers
    Gates gates         # of strips in a band
    Range common        # the columns that every lane has in the rows in hand
    bint in_strips, traces
    bint alike          # all lanes have one shape
    bint shares_down    # all have one series down the rows
    bint from_corner    # the only seeds are at (0, 0), and can come in by a diagonal move
    intp tile_bits, tiles_across
    Range steady        # the rows that every lane has
    Span spans[2 * MOST_LANES]
    Span hull[LONGEST_WINDOW]
    Descent descents[MOST_LANES]
    double* edges       # [row & 3][left, corner][1 + lane]: what each strip hands on
    double* row_marks   # [tile row][column][lane]: the values above each tile
    double* column_marks    # [row][tile column][left, and if weighted corner][lane]: and those to its left
    double* tile
    i32* trail
    bint notes_ways     # in place of marks; see ways.pxd
    u64* ways           # [row][64 columns][bit of the way][lane]
    bint notes_choices  # likewise, for arrays
    Choices choices


cdef inline int row_shape(Rows* rows) noexcept nogil:
    """The kernel that fits the question, or 0. The ends must each lie in one row of the sweep."""
    cdef const Group* group = &rows.group
    cdef const Layers* layers = rows.layers
    cdef const Series* series = rows.series
    cdef intp move, layer
    cdef int shape = 0
    cdef bint by_rows = group.plan.down_rows != 0
    if group.adds or layers.may_overflow or series.metric == CAREFUL_ROOT:
        return 0
    if by_rows:
        if group.start.top != group.start.bottom or group.goal.top != group.goal.bottom:
            return 0
    elif group.start.left != group.start.right or group.goal.left != group.goal.right:
        return 0
    for move in range(3):
        layer = group.plan.common_layers[move]
        shape |= (layer >= 0) << move | WEIGHTED * (layer > 0)
        rows.registers.scales[move] = 1
        rows.registers.offsets[move] = -INFINITY if layer < 0 else 0
        if layer > 0 and series.features == 0:
            if isnan(layers.bonuses[layer]):
                return 0
            rows.registers.offsets[move] = layers.bonuses[layer]
        elif layer > 0:
            if series.factors[layer] == 0:
                return 0
            rows.registers.scales[move] = series.factors[layer]
            rows.registers.offsets[move] = series.offsets[layer]
    return shape if shape & (shape - 1) else 0


cdef inline bint band_suits_strips(const Rows* rows, const Grid* grid, intp count) noexcept nogil:
    """Strips cross the whole grid, and fronts only the band. Up to `count` grids could share the fronts."""
    cdef double down = grid.rows, across = grid.columns, in_strips, on_fronts
    cdef double features = rows.series.features
    cdef double slowness = 1.2 + 0.225 * DOUBLES    # as measured: the time of a cell on a front, in cells along rows
    if features == 0:
        return False
    if rows.registers.shape & WEIGHTED:
        slowness += (DOUBLES - 2) / (4 * features)
    if rows.group.plan.down_rows == 0:
        down, across = across, down
    in_strips = (down + 2 * LAG * ROW_LANES) * (across / <double>ROW_LANES + ROW_OVERHEAD + GATE_OVERHEAD)
    on_fronts = cells_in_band(&rows.group.band, grid) * slowness / ROW_LANES
    return in_strips < on_fronts + (down + across) * FRONT_OVERHEAD / (count * sqrt(features))


cdef inline intp grids_for_rows(Rows* rows, const Grid* grids, intp count) noexcept nogil:
    """How many to take at once: a group, or one in strips, or 0 to leave them to the fronts."""
    cdef const Group* group = &rows.group
    cdef double down, across, in_strips = 0, longest = 0, widest = 0
    cdef intp index
    rows.registers.shape = row_shape(rows)
    count = min(count, ROW_LANES)
    if rows.registers.shape == 0:
        return 0
    for index in range(count):
        down = grids[index].rows
        across = grids[index].columns
        if group.plan.down_rows == 0:
            down, across = across, down
        longest, widest = max(longest, down), max(widest, across)
        in_strips += (down + 2 * LAG * ROW_LANES) * (across / <double>ROW_LANES + ROW_OVERHEAD)
    if rows.layers.codes.data != NULL and widest < NARROWEST_WALLED_STRIP * ROW_LANES:
        return 0
    if not is_banded(group):    # long rows side by side would leave the cache
        rows.in_strips = in_strips < longest * (widest + ROW_OVERHEAD) * (1 + (widest * ROW_LANES > 1 << 15))
    elif 3 * count < ROW_LANES or (rows.traces and longest * widest > 1 << 22):     # marks cover the whole grid
        rows.in_strips = band_suits_strips(rows, grids, count)
        if not rows.in_strips:
            return 0
    else:
        rows.in_strips = False
    # A route, and the cost of one pair, must not depend on whether the band left them to the fronts.
    if (rows.traces or (rows.in_strips and is_banded(group))) and fusing_matters(&rows.registers):
        rows.registers.shape |= UNFUSED
    return 1 if rows.in_strips else count


cdef inline void cut_into_strips(Group* group) noexcept nogil:
    cdef Lane whole = group.members[0]
    cdef Lane* lane
    cdef intp index, top, left, width = (whole.columns - 1) // ROW_LANES + 1
    group.grid_count = (whole.columns - 1) // width + 1
    group.columns = width
    for index in range(group.grid_count):
        lane = &group.members[index]
        top = -LAG * index
        left = width * index
        lane[0] = whole
        lane.top += top * group.plan.down_rows + left * group.plan.right_rows
        lane.left += top * group.plan.down_columns + left * group.plan.right_columns
        lane.rows = whole.rows - top
        lane.columns = min(width, whole.columns - left)
        lane.whole = moved(whole.whole, top, left)
        lane.seeds = cut_to(moved(whole.seeds, top, left), lane)
        lane.results = cut_to(moved(whole.results, top, left), lane)
        group.rows = lane.rows


cdef inline intp words_across(const Group* group) noexcept nogil:
    return (group.columns + 63) >> 6


cdef inline intp marks_per_cell(const Rows* rows) noexcept nogil:
    return 2 if rows.registers.shape & WEIGHTED else 1


cdef inline double* column_mark(const Rows* rows, intp row, intp column) noexcept nogil:
    cdef intp tile = row * rows.tiles_across + (column >> rows.tile_bits)
    return rows.column_marks + tile * marks_per_cell(rows) * ROW_LANES


cdef inline bint suits_ways(const Rows* rows) noexcept nogil:
    cdef const Group* group = &rows.group
    cdef const Box* seeds
    cdef intp index
    if not rows.traces or rows.in_strips or rows.series.features == 0 or rows.registers.shape != ALL_THREE:
        return False
    for index in range(group.grid_count):
        seeds = &group.members[index].seeds
        if seeds.top or seeds.bottom or seeds.left or seeds.right:
            return False
    return (
        group.plan.term_count == 3 and group.terms[0].rise == group.terms[0].run
        and <double>group.rows * group.columns <= LARGEST_FOR_WAYS
    )


cdef inline bint suits_choices(const Rows* rows) noexcept nogil:
    """Choices cost less with more lanes, and tiles less with more cells."""
    return (
        rows.traces and not rows.in_strips and rows.series.features == 0
        and <double>rows.group.rows * rows.group.columns <= CELLS_FOR_CHOICES * ROW_LANES * ROW_LANES
    )


cdef inline double lay_out_rows(Rows* rows, char* memory) noexcept nogil:
    """Without memory, it only measures. The staged series come first, where the next group may find them."""
    cdef const Group* group = &rows.group
    cdef const Series* series = rows.series
    cdef Window* window = &rows.window
    cdef Carver carver = Carver(memory, 0)
    cdef double column = ROW_LANES * sizeof(double), cells = <double>group.rows * group.columns * ROW_LANES
    cdef double side, steps = group.rows + group.columns * (ROW_LANES if rows.in_strips else 1)
    window.pitch = 2 * ROW_LANES
    window.size = LONGEST_WINDOW
    rows.tile_bits = 40
    if series.features:
        lay_out_rows_of_series(group, series, &rows.staged, &carver)
    window.raw = rows.own_weights = <double*>carve(&carver, 2 * column * (LONGEST_WINDOW + 1))
    rows.registers.chains, rows.edges = <double*>carve(&carver, 4 * column), <double*>carve(&carver, 16 * column)
    rows.registers.above = <double*>carve(&carver, column * (group.columns + 2)) + ROW_LANES
    rows.notes_choices = suits_choices(rows)
    if rows.in_strips and is_banded(group):
        lay_out_gates(group, &rows.gates, &carver)
    rows.notes_ways = suits_ways(rows)
    if rows.notes_ways:
        rows.staged.ahead = NULL    # that pass takes one row at a time
        rows.ways = <u64*>carve(&carver, 2 * column * group.rows * words_across(group))
        rows.trail = <i32*>carve(&carver, ROW_LANES * steps * sizeof(i32))
    elif rows.notes_choices:
        order_steps(group, &rows.choices)
        rows.choices.words = words_across(group)
        rows.choices.bits = <u64*>carve(&carver, 2 * column * (group.rows + 1) * rows.choices.words)
        rows.trail = <i32*>carve(&carver, ROW_LANES * steps * sizeof(i32))
    elif rows.traces:
        # Small tiles take more marks, and large ones more work again.
        side = sqrt(3 * cells / steps / (1 if rows.in_strips else ROW_LANES))
        side = max(16, side, min(cbrt(cells), 8 * cells / <double>CHEAP_BYTES))
        rows.tile_bits = bit_length(<intp>(1.4 * side)) - 1
        rows.tiles_across = (group.columns >> rows.tile_bits) + 1
        rows.row_marks = <double*>carve(&carver, column * group.columns * (((group.rows - 1) >> rows.tile_bits) + 1))
        rows.column_marks = <double*>carve(&carver, column * group.rows * rows.tiles_across * marks_per_cell(rows))
        side = <intp>1 << rows.tile_bits
        cells = (min(side, group.rows) + 2) * (min(side, group.columns) + 1)
        rows.tile = <double*>carve(&carver, cells * marks_per_cell(rows) * sizeof(double))
        rows.trail = <i32*>carve(&carver, steps * sizeof(i32))
    return carver.used + CACHE_LINE


cdef inline Range span_of(const Group* group, const Lane* lane, intp row) noexcept nogil:
    cdef Range columns
    if not lane.seeds.top <= row < lane.rows:
        return Range(0, 0)
    columns = columns_of(group, lane, row)
    columns = Range(max(columns.first, 0), min(columns.end, lane.columns))
    return columns if columns.first < columns.end else Range(0, 0)


cdef inline Range find_spans(Rows* rows, intp row, intp height, bint alike) noexcept nogil:
    """Return the columns that any lane has in these rows."""
    cdef const Group* group = &rows.group
    cdef Range columns, hull = Range(group.columns, 0), common = Range(0, group.columns)
    cdef intp step, index
    for step in range(height):
        for index in range(1 if alike else ROW_LANES):
            columns = span_of(group, &group.members[index * (index < group.grid_count)], row + step)
            if alike:
                v_store(&rows.spans[step * ROW_LANES], v_fill64(columns.first | columns.end << 32))
                v_store(&rows.spans[step * ROW_LANES + DOUBLES], v_fill64(columns.first | columns.end << 32))
            else:
                rows.spans[step * ROW_LANES + index] = Span(<i32>columns.first, <i32>columns.end)
            common = Range(max(common.first, columns.first), min(common.end, columns.end))
            if columns.end:
                hull = Range(min(hull.first, columns.first), max(hull.end, columns.end))
    rows.common = common
    return hull if hull.end else Range(0, 0)


cdef inline bint lies_in(const Box* box, intp first_row, intp last_row) noexcept nogil:
    return first_row <= box.top <= last_row and box.left <= box.right


cdef inline bint needs_one_row(const Rows* rows, intp row) noexcept nogil:
    """Whether this row or the next has ends that two rows at once can't take."""
    cdef const Group* group = &rows.group
    cdef intp index, weighted = rows.registers.shape & WEIGHTED != 0
    for index in range(group.grid_count):
        if lies_in(&group.members[index].results, row, row + weighted):
            return True
        if lies_in(&group.members[index].seeds, row, row + 1) and not rows.from_corner:
            return True
    return row + 1 == group.rows


cdef inline void collect_row(Group* group, intp row, Range columns, const double* values, intp pitch) noexcept nogil:
    cdef intp index, column
    cdef Lane* lane
    for index in range(group.grid_count):
        lane = &group.members[index]
        if lane.results.top == row:
            for column in range(max(columns.first, lane.results.left), min(columns.end, lane.results.right + 1)):
                if values[column * pitch + index] >= lane.total:
                    lane.total = values[column * pitch + index]
                    lane.best_front = column
                    lane.best_row = row


cdef inline void row_with_ends(Rows* rows, intp row, Range columns) noexcept nogil:
    cdef Group* group = &rows.group
    cdef const Window* window = &rows.window
    cdef double* weights = raw_at(window, 0, 0)
    cdef double* ends = weights + ROW_LANES
    cdef intp index, column
    cdef Lane* lane
    for column in range(columns.first, columns.end):
        fill(ends + column * window.pitch, ROW_LANES, -INFINITY)
    for index in range(group.grid_count):
        lane = &group.members[index]
        if lane.seeds.top == row:
            for column in range(max(columns.first, lane.seeds.left), min(columns.end, lane.seeds.right + 1)):
                ends[column * window.pitch + index] = 0
    if rows.notes_choices and rows.registers.shape & WEIGHTED:
        choose_with_tolls(&rows.registers, &rows.choices, weights, row, columns, 1)
    elif rows.notes_choices:
        choose_in_one_row(&rows.registers, &rows.choices, weights, row, columns)
    else:
        one_row(&rows.registers, weights, columns)
    collect_row(group, row, columns, ends, window.pitch)


cdef inline double* edge_at(const Rows* rows, intp row, intp part) noexcept nogil:
    return rows.edges + ((row & 3) * 2 + part) * 2 * ROW_LANES


cdef inline void begin_chains(const Rows* rows, intp row, intp first_column) noexcept nogil:
    cdef double* chains = rows.registers.chains
    cdef const double* corners = rows.registers.above + (first_column - 1) * ROW_LANES
    cdef intp index, half, own
    cdef bint weighted = rows.registers.shape & WEIGHTED
    if rows.in_strips:
        for index in range(4):
            own = row + index // 2 - LAG
            half = index % 2 * DOUBLES
            corners = edge_at(rows, own, 1) if weighted else edge_at(rows, own - 1, 0)
            v_store(chains + 2 * index * DOUBLES, v_load(edge_at(rows, own, 0) + half))
            v_store(chains + (2 * index + 1) * DOUBLES, v_load(corners + half))
        return
    fill(chains, 8 * DOUBLES, -INFINITY)
    if not weighted:
        for half in range(2):
            v_store(chains + (2 * half + 1) * DOUBLES, v_load(corners + half * DOUBLES))


cdef inline void copy_chains(const Rows* rows, intp step, intp part, double* out) noexcept nogil:
    cdef intp half
    for half in range(2):
        v_store(out + half * DOUBLES, v_load(rows.registers.chains + (4 * step + 2 * half + part) * DOUBLES))


cdef inline void mark_column(const Rows* rows, intp row, intp height, intp column) noexcept nogil:
    cdef intp step
    for step in range(height):
        copy_chains(rows, step, 0, column_mark(rows, row + step, column))
        if rows.registers.shape & WEIGHTED:
            copy_chains(rows, step, 1, column_mark(rows, row + step, column) + ROW_LANES)


cdef inline int cross_rows(Rows* rows, intp row, intp height, Range hull, bint fused) except -1 nogil:
    cdef Group* group = &rows.group
    cdef const Series* series = rows.series
    cdef Window* window = &rows.window
    cdef intp past_word, tile = <intp>1 << rows.tile_bits
    cdef Range part = Range(hull.first, hull.first)
    group.wanted = Range(row, row + height)
    group.spans = &rows.spans[0] - row * ROW_LANES
    window.fronts.end = hull.end if fused else hull.first
    if rows.traces and rows.in_strips and hull.first == 0:
        mark_column(rows, row, height, 0)
    while part.end < hull.end:
        if part.end == window.fronts.end:
            past_word = part.end & 63 if rows.notes_choices else 0
            window.fronts = Range(part.end, min(hull.end, part.end - past_word + LONGEST_WINDOW))
            group.hull = &rows.hull[0] - part.end
            group.ragged = rows.common.first > part.end or rows.common.end < window.fronts.end
            if row == rows.row_ahead:
                window.raw = rows.staged.ahead + part.end * window.pitch
            elif series.features:
                window.raw = rows.own_weights
                read_rows_of_series(group, series, &rows.staged, window, rows.common)
            else:
                read_arrays(group, rows.layers, window)
        part = Range(part.end, min(window.fronts.end, (part.end | (tile - 1)) + 1))
        if fused:
            two_rows_of_gaps(&rows.registers, part, rows.common)
        elif height == 2 and rows.notes_choices and rows.registers.shape & WEIGHTED:
            choose_with_tolls(&rows.registers, &rows.choices, raw_at(window, 0, 0), row, part, 2)
        elif height == 2 and rows.notes_choices:
            choose_in_two_rows(&rows.registers, &rows.choices, raw_at(window, 0, 0), row, part)
        elif height == 2:
            two_rows(&rows.registers, raw_at(window, 0, 0), part)
        else:
            row_with_ends(rows, row, part)
        if rows.traces and part.end & (tile - 1) == 0:
            mark_column(rows, row, height, part.end)
    if series.features and rows.staged.ahead != NULL and row != rows.row_ahead:
        rows.row_ahead = row + 2
    return 0


cdef inline int cross_gates_body(Rows* rows, intp row, intp height, bint fused) except -1 nogil:
    cdef const intp* edges = rows.gates.edges
    cdef intp index
    place_gates(&rows.group, &rows.gates, row, rows.spans)
    for index in range(0, 6, 2):
        if edges[index] < edges[index + 2]:
            rows.common = Range(edges[index], edges[index + 1])
            cross_rows(rows, row, height, Range(edges[index], edges[index + 2]), fused)
    return 0


cdef inline int cross_gates(Rows* rows, intp row, intp height, bint fused) except -1 nogil:
    body = cross_gates_body
    keep_apart(&body)
    return body(rows, row, height, fused)


cdef inline void begin_rows(Rows* rows) noexcept nogil:
    cdef Group* group = &rows.group
    cdef const Series* series = rows.series
    cdef const RowPoints* staged = &rows.staged
    cdef Window* window = &rows.window
    cdef intp index
    cdef Lane* lane
    rows.alike = group.band.table.grid_stride == 0 and not rows.in_strips
    rows.steady, rows.row_ahead = Range(0, group.rows), -1
    rows.shares_down = series.features > 0 and not rows.in_strips
    rows.from_corner = rows.registers.shape & (WEIGHTED | DIAGONAL) == DIAGONAL
    for index in range(ROW_LANES):
        lane = &group.members[index * (index < group.grid_count)]
        rows.steady = Range(max(rows.steady.first, lane.seeds.top), min(rows.steady.end, lane.rows))
        rows.alike &= (
            lane.grid.rows == group.members[0].grid.rows and lane.grid.columns == group.members[0].grid.columns
        )
        rows.descents[index] = descent_of(group, series, lane)
        rows.shares_down &= (
            rows.descents[index].origin == rows.descents[0].origin and lane.rows == group.members[0].rows
        )
        rows.from_corner &= lane.seeds.right <= 0 and (lane.seeds.right < 0 or lane.seeds.top == 0)
    if series.features == 0:
        for index in range(min(group.columns, LONGEST_WINDOW)):
            window.origins[index], rows.hull[index] = index * window.pitch, Span(0, <i32>group.rows)
    fill(rows.registers.above - ROW_LANES, (group.columns + 2) * ROW_LANES, -INFINITY)
    if rows.notes_choices and rows.registers.shape & WEIGHTED:
        memset(rows.choices.bits, 0, group.rows * rows.choices.words * 2 * ROW_LANES * sizeof(u64))
    fill(rows.edges, 16 * ROW_LANES, -INFINITY)
    rows.registers.is_absolute = series.metric == ABSOLUTES
    rows.registers.down = staged.down
    rows.registers.across = staged.across
    rows.registers.spans = rows.spans


cdef inline intp cross_evenly(const Rows* rows, intp row, Range* live, int shape) except -1 nogil:
    """Go on while one series meets several of one length, without the cares of `pass_rows`. Return the next row."""
    cdef const Group* group = &rows.group
    cdef Descent down = rows.descents[0]
    cdef Range upper, lower
    cdef intp extra = shape & WEIGHTED != 0
    while row < rows.steady.end - 2:
        upper, lower = span_of(group, group.members, row), span_of(group, group.members, row + 1)
        if not (live.first <= upper.first <= lower.first < upper.end <= lower.end and live.end <= lower.end + extra):
            break
        two_even_rows(
            &rows.registers, down.origin[row * down.step], down.origin[(row + 1) * down.step], upper, lower, shape
        )
        row += 2
        live[0] = Range(upper.first, lower.end + extra)
        spend(group.watch, 4 * (lower.end - upper.first))
    return row


cdef inline int pass_rows(Rows* rows) except -1 nogil:
    cdef Group* group = &rows.group
    cdef const Series* series = rows.series
    cdef const RowPoints* staged = &rows.staged
    cdef intp step, height, row = 0, in_tile = (<intp>1 << rows.tile_bits) - 1, features = series.features
    cdef Range hull = Range(0, 0), live = Range(0, 0)   # `above` holds no routes outside the live columns
    cdef double* above = rows.registers.above
    cdef bint calm, spans_hold = False, weighted = rows.registers.shape & WEIGHTED != 0, banded = is_banded(group)
    cdef bint fuses = features == 1 and series.metric in (SQUARES, ABSOLUTES) and rows.registers.shape >= ALL_THREE
    cdef bint gated = banded and rows.in_strips
    begin_rows(rows)
    if gated:
        find_gates(group, &rows.gates)
    while row < group.rows:
        if row and fuses and rows.alike and rows.shares_down and not rows.traces:
            if rows.registers.is_absolute and weighted:
                row = cross_evenly(rows, row, &live, WEIGHTED | ABSOLUTE)
            elif rows.registers.is_absolute:
                row = cross_evenly(rows, row, &live, ALL_THREE | ABSOLUTE)
            elif weighted:
                row = cross_evenly(rows, row, &live, WEIGHTED)
            else:
                row = cross_evenly(rows, row, &live, ALL_THREE)
        calm = rows.steady.first < row < rows.steady.end - 2
        height = 2 if (row + 1) & in_tile and (calm or not needs_one_row(rows, row)) else 1
        # Distances outside a lane's grid are harmless: no route comes back from there.
        if gated or (features and not banded):
            hull = rows.common = Range(0, group.columns)
        elif not (spans_hold and calm):
            if rows.alike:
                hull = find_spans(rows, row, height, True)
            else:
                hull = find_spans(rows, row, height, False)
        spans_hold = calm and height == 2 and not banded
        if features == 1 and rows.shares_down:
            stage_down(staged, rows.descents, row, 1, True)
        elif features and row != rows.row_ahead:
            stage_down(staged, rows.descents, row, features, rows.shares_down)
        if rows.traces and row & in_tile == 0 and not rows.notes_choices:
            memcpy(
                rows.row_marks + ((row >> rows.tile_bits) * group.columns + live.first) * ROW_LANES,
                above + live.first * ROW_LANES,
                (min(live.end, group.columns) - live.first) * ROW_LANES * sizeof(double),
            )
        begin_chains(rows, row, hull.first)
        if row == hull.first == 0 and rows.from_corner:
            for step in range(group.grid_count):
                if group.members[step].seeds.right == 0:
                    rows.registers.chains[step + DOUBLES * (1 + step // DOUBLES)] = 0
        if gated:
            cross_gates(rows, row, height, fuses and height == 2)
        elif fuses and height == 2 and not rows.traces:
            two_rows_of_gaps(&rows.registers, hull, rows.common)
        else:
            cross_rows(rows, row, height, hull, fuses and height == 2)
        if height == 2 and not calm:
            collect_row(group, row + 1, hull, above, ROW_LANES)
        if rows.in_strips:
            for step in range(height):
                copy_chains(rows, step, 0, edge_at(rows, row + step, 0) + 1)
                copy_chains(rows, step, 1, edge_at(rows, row + step, 1) + 1)
        for step in range(live.first, min(live.end, hull.first)):
            fill(above + step * ROW_LANES, ROW_LANES, -INFINITY)
        for step in range(hull.end, live.end):
            fill(above + step * ROW_LANES, ROW_LANES, -INFINITY)
        if weighted:
            copy_chains(rows, height - 1, 1, above + hull.end * ROW_LANES)
        row += height
        live = Range(hull.first, hull.end + weighted)
        spend(group.watch, 32 + 4 * (hull.end - hull.first))
    return 0
