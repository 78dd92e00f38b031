"""A compiled rule table in C memory, the same for every instruction set."""

cimport cython
from libc.stdlib cimport calloc, free

from waycount._base.types cimport intp, u8


cdef void* zeroed(size_t count, size_t size) except NULL:
    cdef void* memory = calloc(count + 1, size)
    if memory == NULL:
        raise MemoryError
    return memory


@cython.final
cdef class Program:
    """Holds a `waycount._counting.recurrence.Recurrence`, which documents the fields."""

    def __cinit__(self, recurrence, turn=(False, False, False)):
        cdef Table* table = &self.table
        table.skew = recurrence.skew
        table.above, table.below, table.left, table.right = recurrence.halo
        table.run_steps, table.digit_bits = recurrence.run_steps, recurrence.digit_bits
        table.bound = recurrence.bound._asdict()
        table.any_rules, table.any_cells, table.plain_cells = [kernel._asdict() for kernel in recurrence.kernels]
        table.most_masks = max([2] + [kernel.masks for kernel in recurrence.kernels])
        table.may_wrap = recurrence.may_wrap
        table.transposed, table.flips_rows, table.flips_columns = turn
        table.is_boxed, table.goes_left = recurrence.is_boxed, recurrence.goes_left
        table.has_bans = max(recurrence.codes) > 2
        for code in recurrence.codes:
            table.defined[<u8>code] = True
        copy_masks(table, recurrence.probes, recurrence.masks)
        table.term_count = sum([len(channel.terms) for channel in recurrence.channels])
        self.terms = <ChannelTerm*>zeroed(table.term_count, sizeof(ChannelTerm))
        copy_channels(table, self.terms, recurrence.channels)

    def __dealloc__(self):
        free(self.terms)
        free(self.table.channels)
        free(self.table.probes)
        free(self.table.mask_probes)
        free(self.table.mask_ends)


cdef int copy_masks(Table* table, probes, masks) except -1:
    cdef intp index, used = 0
    table.probe_count = len(probes)
    table.probes = <Probe*>zeroed(len(probes), sizeof(Probe))
    for index, (row, column, code) in enumerate(probes):
        table.probes[index] = Probe(row, column, code)
    table.mask_probes = <intp*>zeroed(sum(map(len, masks)), sizeof(intp))
    table.mask_ends = <intp*>zeroed(len(masks), sizeof(intp))
    for index, mask in enumerate(masks):
        for probe in mask:
            table.mask_probes[used] = probe
            used += 1
        table.mask_ends[index] = used
    return 0


cdef int copy_channels(Table* table, ChannelTerm* term, channels) except -1:
    cdef intp index, source
    cdef Channel* channel
    table.states = len(channels) - 1
    table.channels = <Channel*>zeroed(len(channels), sizeof(Channel))
    table.ring_size = 2
    for index, given in enumerate(channels):
        channel = &table.channels[index]
        channel.rise, channel.delay = given.rise, given.delay
        channel.slot = table.slice_size
        table.slice_size += DEPTH + channel.rise
        table.line_count += channel.rise
        table.most_rise = max(table.most_rise, channel.rise)
        table.ring_size = max(table.ring_size, channel.delay + 1)
    table.inlet_slot = table.slice_size
    table.slice_size += DEPTH
    for index, given in enumerate(channels):
        channel = &table.channels[index]
        channel.terms = channel.plain_end = term
        for source, mask in given.terms:
            if source == table.states:
                term[0] = ChannelTerm(1, table.inlet_slot, mask * DEPTH)
            else:
                term[0] = ChannelTerm(table.channels[source].delay, table.channels[source].slot, mask * DEPTH)
                channel.plain_end = term + 1
            term += 1
        channel.full_end = term
    for index in reversed(range(table.states)):
        channel = &table.channels[index]
        if is_simple(channel):
            channel.alike = 1 + (channel[1].alike if channel[1].alike and are_alike(channel, channel + 1) else 0)
    return 0


cdef bint is_simple(const Channel* channel) noexcept:
    return 1 <= channel.plain_end - channel.terms <= 2 and channel.rise <= 1


cdef bint are_alike(const Channel* a, const Channel* b) noexcept:
    cdef intp last = a.plain_end - a.terms - 1
    return (
        a.rise == b.rise and b.plain_end - b.terms - 1 == last
        and a.terms[0].mask == b.terms[0].mask and a.terms[last].mask == b.terms[last].mask
    )
