from waycount._base.types cimport intp, u8

cdef enum:
    # Vectors that a strip holds side by side: enough to hide latency, few enough for 16 registers.
    # The kernels spell out all four, because compilers keep arrays of vectors in memory.
    DEPTH = 4

cdef struct Kernel:
    int shape           # in shapes.py; -1 for the table kernel
    intp first_mask, masks

cdef struct Bound:      # as in bounds.py
    double per_row, per_column, extra, runs, moves

cdef struct Probe:      # asks whether the cell at this offset holds this code
    intp row, column
    u8 code

cdef struct ChannelTerm:       # one summand: a channel's value of `delay` steps ago, where `mask` is open
    intp delay, slot
    intp mask           # times DEPTH

cdef struct Channel:    # the counts that leave each cell in one state
    intp rise, delay, slot
    intp alike          # channels from this one on that differ only in their sources; 0 unless it `is_simple`
    ChannelTerm* terms
    ChannelTerm* plain_end     # the start's term, if any, lies between the two ends
    ChannelTerm* full_end

cdef struct Table:
    Channel* channels   # the states, then the total
    Probe* probes
    intp* mask_probes   # mask m is closed where any probe in [mask_ends[m - 1], mask_ends[m]) says yes
    intp* mask_ends
    intp states, term_count, probe_count, most_masks, line_count
    intp inlet_slot, slice_size, ring_size
    intp skew, most_rise, above, below, left, right
    intp run_steps
    int digit_bits
    Bound bound
    Kernel any_rules, any_cells, plain_cells    # the last is for where no cell is straight-only
    bint is_boxed, goes_left, has_bans, may_wrap
    bint transposed, flips_rows, flips_columns  # the turn that makes the caller's rules forward
    u8 defined[256]


cdef class Program:
    cdef Table table
    cdef ChannelTerm* terms
