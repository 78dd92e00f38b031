# Which windows of a long series may be near a query.
#
# The bounds are first taken for a vector of windows at once, which are normalised roughly, by running sums. Those
# begin afresh in each stretch, and are of differences from its first value. A feature whose deviation they may have
# wrong by more than ROUGHNESS adds nothing to them. A window that is left is normalised from its own points.

cdef enum:
    SHORTEST_STRETCH = 512  # windows
    TERMS_PER_TEST = 8

cdef double ROUGHNESS = 1e-6

cdef struct Term:       # of the rough bound: one feature at one time
    intp place, feature     # where the stretch's first window has its gap, and its scale
    double low, high        # of the query's envelope
    double value, floor_low, floor_high


cdef inline vec inverse_root(vec x) noexcept nogil:
    """To a relative 1e-10, by Newton's steps from a guess at the bits. A root and a division take far longer."""
    cdef vec root = v_add64(v_fill64(0x5FE6EB50C7B537AAULL), v_xor(v_shr64(x, 1), v_fill64(0xFFFFFFFFFFFFFFFFULL)))
    x = v_fmul(x, v_ffill(-0.5))
    for _ in range(3):
        root = v_fmul(root, v_fma(v_fmul(x, root), root, v_ffill(1.5)))
    return root


cdef inline void standardize(double* values, intp count) noexcept nogil:
    """To mean 0 and deviation 1, at any size and offset. There must be room for a vector after them."""
    cdef vec unit, origin, value, total = v_ffill(0)
    cdef intp index, vectors = vectors_for(count)
    cdef double squares
    cdef int exponent
    pad(values, count, values[0])
    for index in range(vectors):
        total = v_fmax(total, paid(v_ffill(0), v_load(values + index * DOUBLES), True))
    frexp(min(sum_of_lanes(total), 1e300), &exponent)
    unit = v_ffill(ldexp(1, -max(exponent, -1000)))
    origin, total = v_fmul(v_ffill(values[0]), unit), v_ffill(0)
    for index in range(vectors):
        value = v_fsub(v_fmul(v_load(values + index * DOUBLES), unit), origin)
        v_store(values + index * DOUBLES, value)
        total = v_fadd(total, value)
    pad(values, count, sum_of_lanes(total) / count)
    origin, total = v_ffill(values[count]), v_ffill(0)
    for index in range(vectors):
        total = paid(total, v_fsub(v_load(values + index * DOUBLES), origin), False)
    squares = sum_of_lanes(total)
    unit = v_ffill(sqrt(count / squares) if squares else 0)
    for index in range(vectors):
        v_store(values + index * DOUBLES, v_fmul(v_fsub(v_load(values + index * DOUBLES), origin), unit))


@cython.final
cdef class WindowSieve:
    """One thread's bounds for a query. Its `query` is normalised just as the windows are."""

    cdef readonly object query
    cdef intp times, features, stretch
    cdef bint normalizes
    cdef Envelope envelope, of_window
    cdef Watch watch
    cdef double[::1] memory, column
    cdef double[:, ::1] gaps        # [feature][DOUBLES + time], after zeros
    cdef double[:, :, ::1] around   # [low, high][feature][time]: the envelope of the gaps
    cdef bint has_around            # it is made only for a stretch that needs it
    cdef intp stretch_times
    cdef double[:, ::1] sums        # [of gaps, of squares][time]: of all before it
    cdef double[:, :, ::1] scales   # [feature][scale, shift, mask of trust][window]
    cdef Term* terms
    cdef intp term_count
    cdef object term_memory, on_poll

    def __cinit__(self, const double[:, ::1] query not None, intp radius, bint normalizes, on_poll):
        self.times, self.features, self.normalizes = query.shape[0], query.shape[1], normalizes
        self.stretch = DOUBLES * vectors_for(max(SHORTEST_STRETCH, 4 * self.times))
        self.column = aligned_zeros((self.times + DOUBLES,))
        self.gaps = aligned_zeros((self.features, self.stretch + DOUBLES * (vectors_for(3 * self.times) + 3)))
        self.around = aligned_zeros((2, self.features, self.gaps.shape[1]))
        self.sums = aligned_zeros((2, self.gaps.shape[1]))
        scales = aligned_zeros((self.features, 3, self.stretch + DOUBLES))
        scales[:, 0], scales.view(np.int64)[:, 2] = 1, -1
        self.scales = scales
        self.watch, self.on_poll = new_watch(), on_poll
        self.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll
        self.query = np.empty((self.times, self.features))
        cdef double[:, ::1] points = self.query
        self.copy_window(&query[0, 0], &points[0, 0])
        cdef intp size = envelope_size(self.times, self.features)
        self.memory, radius = aligned_zeros((2 * size,)), min(radius, self.times - 1)
        self.envelope = new_envelope(&self.memory[0], size, self.features, radius, False)
        self.of_window = new_envelope(&self.memory[size], size, self.features, radius, False)
        surround(&self.envelope, &points[0, 0], self.times, self.times, self.times)
        lay_floor(&self.envelope, self.times, self.times)
        self.list_terms()

    cdef int list_terms(self) except -1:
        """The ends come first. Near times tell much the same, so the rest go by their reversed bits."""
        cdef intp time, feature, point
        cdef Term* term
        cdef Ranges floor = self.envelope.floor
        self.term_count = TERMS_PER_TEST * ((self.times * self.features - 1) // TERMS_PER_TEST + 1)
        self.term_memory = np.zeros(self.term_count * sizeof(Term) // sizeof(double))
        cdef double[::1] memory = self.term_memory
        self.terms = term = <Term*>&memory[0]
        inner = np.arange(1, self.times - 1)
        inner = inner[np.lexsort([inner >> bit & 1 for bit in reversed(range(int(self.times).bit_length()))])]
        for time in [*{0, self.times - 1}, *inner.tolist()]:
            for feature in range(self.features):
                point = time * self.features + feature
                term.place, term.feature = feature * self.gaps.shape[1] + time, 3 * feature * self.scales.shape[2]
                term.low, term.high = self.envelope.of_x.low[point], self.envelope.of_x.high[point]
                term.floor_low, term.floor_high = floor.low[point], floor.high[point]
                term.value = self.envelope.x[point]
                if time == 0 or time == self.times - 1:
                    term.low = term.high = term.floor_low = term.floor_high = term.value
                term += 1
        while term < self.terms + self.term_count:
            term.low, term.high = -INFINITY, INFINITY
            term += 1
        return 0

    cdef void copy_window(self, const double* points, double* out) noexcept nogil:
        cdef double* column = &self.column[0]
        cdef intp feature, time, features = self.features, times = self.times
        for feature in range(features):
            for time in range(times):
                column[time] = points[time * features + feature]
            if self.normalizes:
                standardize(column, times)
            for time in range(times):
                out[time * features + feature] = column[time]

    cdef bint read_stretch(self, const double* points, intp windows) noexcept nogil:
        """Return whether it has a NaN, which is read as no gap."""
        cdef intp feature, time, missing = 0, features = self.features, times = windows + self.times - 1
        cdef double origin, gap
        cdef double* gaps
        self.stretch_times, self.has_around = times, False
        for feature in range(features):
            gaps, origin = &self.gaps[feature, DOUBLES], 0
            if self.normalizes:
                for time in range(times):
                    origin = points[time * features + feature]
                    if origin == origin:
                        break
            for time in range(times):
                gap = points[time * features + feature] - origin
                gaps[time] = gap if gap == gap else 0
                missing += gap != gap
            if self.normalizes:
                self.find_scales(feature, windows)
        return missing != 0

    cdef void find_scales(self, intp feature, intp windows) noexcept nogil:
        cdef const double* gaps = &self.gaps[feature, 0]
        cdef double* sums = &self.sums[0, 0]
        cdef double* squares = &self.sums[1, 0]
        cdef double* scales = &self.scales[feature, 0, 0]
        cdef intp vector, at, lane, times = self.times, length = windows + times, pitch = self.scales.shape[2]
        cdef vec gap, part, part_squared, mean, variance, trusted, scale, total = v_ffill(0), total_squared = total
        cdef vec share = v_ffill(1.0 / times)
        # Rounding moves a variance by less than ROUGHNESS times this part of the sum of all squares so far.
        cdef vec doubt = v_ffill(1e-15 * length * (1 + sqrt(<double>length / times)) / times / ROUGHNESS)
        for vector in range(vectors_for(length)):
            at, part, part_squared = vector * DOUBLES, v_ffill(0), v_ffill(0)
            for lane in range(DOUBLES):
                gap = v_load(gaps + at + lane)
                part, part_squared = v_fadd(part, gap), v_fma(gap, gap, part_squared)
            total, total_squared = v_fadd(total, part), v_fadd(total_squared, part_squared)
            v_store(sums + at, total)
            v_store(squares + at, total_squared)
        for vector in range(vectors_for(windows)):
            at = vector * DOUBLES
            total_squared = v_load(squares + at + times)
            mean = v_fmul(v_fsub(v_load(sums + at + times), v_load(sums + at)), share)
            variance = v_fsub(v_fmul(v_fsub(total_squared, v_load(squares + at)), share), v_fmul(mean, mean))
            trusted = v_fless(v_fma(total_squared, doubt, v_ffill(1e-280)), variance)
            scale = inverse_root(variance)
            v_store(scales + at, scale)
            v_store(scales + pitch + at, v_fsub(v_ffill(0), v_fmul(mean, scale)))
            v_store(scales + 2 * pitch + at, trusted)

    cdef void surround_stretch(self) noexcept nogil:
        cdef intp feature, times = self.stretch_times, radius = self.envelope.radius
        cdef Ranges around
        for feature in range(self.features):
            around = Ranges(&self.around[0, feature, 0], &self.around[1, feature, 0])
            memcpy(around.low + radius, &self.gaps[feature, DOUBLES], times * sizeof(double))
            memcpy(around.high + radius, &self.gaps[feature, DOUBLES], times * sizeof(double))
            spread(around, radius, radius + times, times, 2 * radius + 1, 1)
        self.has_around = True

    cdef inline bint may_match(self, intp first, double limit, double* bounds, bint several) noexcept nogil:
        """Whether any of a vector of the stretch's windows may, with one feature or several. It writes their bounds."""
        if not self.add_terms(first, limit, bounds, several, False):
            return False
        if not self.has_around:
            self.surround_stretch()
        return self.add_terms(first, limit, bounds, several, True)

    cdef inline bint add_terms(
        self, intp first, double limit, double* bounds, bint several, bint by_rows
    ) noexcept nogil:
        cdef const double* gaps = &self.gaps[0, DOUBLES + first]
        cdef const double* lows = &self.around[0, 0, first]
        cdef const double* highs = &self.around[1, 0, first]
        cdef const double* scales = &self.scales[0, 0, first]
        cdef const double* own
        cdef const Term* term = self.terms
        cdef intp pitch = self.scales.shape[2]
        cdef vec gap, scale, shift, low, high, part, total = v_load(bounds) if by_rows else v_ffill(0)
        while term < self.terms + self.term_count:
            part = v_ffill(0)
            for _ in range(TERMS_PER_TEST):
                own = scales + term.feature if several else scales
                scale, shift = v_load(own), v_load(own + pitch)
                if by_rows:
                    low = v_fmin(v_fma(v_load(lows + term.place), scale, shift), v_ffill(term.floor_low))
                    high = v_fmax(v_fma(v_load(highs + term.place), scale, shift), v_ffill(term.floor_high))
                    gap = beyond(v_ffill(term.value), low, high)
                else:
                    gap = beyond(v_fma(v_load(gaps + term.place), scale, shift), v_ffill(term.low), v_ffill(term.high))
                part = paid(part, v_and(gap, v_load(own + 2 * pitch)), False)
                term += 1
            total = v_fadd(total, part)
            if not v_any(v_xor(v_fless(v_ffill(limit), total), v_fill64(0xFFFFFFFFFFFFFFFFULL))):
                return False
        v_store(bounds, total)
        return True

    cdef intp past_missing(self, const double* points) noexcept nogil:
        """How many windows from this one on hold its last NaN."""
        cdef intp index
        for index in range(self.times * self.features - 1, -1, -1):
            if points[index] != points[index]:
                return index // self.features + 1
        return 0

    def sift(
        self, const double[:, ::1] series not None, intp first, double limit, i64[::1] starts not None,
        double[:, ::1] windows not None,
    ):
        """From the `first` on, list the windows that may cost no more than `limit`, and copy them end to end.

        It stops when `starts` is full. Return how many are listed, and the first window that is yet to be seen.
        """
        cdef intp base, size, vector, window, count = 0, end = series.shape[0] - self.times + 1
        cdef intp numbers = self.times * self.features
        cdef double bounds[8]
        cdef double* copy
        cdef double fine_limit = with_margin(limit, 2 * numbers), rough_limit = fine_limit
        cdef bint has_missing, is_open
        if self.normalizes:     # a warping passes each point of the rough window at most `times` times
            rough_limit = (sqrt(fine_limit) + 4 * ROUGHNESS * sqrt(<double>self.times * numbers)) ** 2
        with nogil:
            while first < end and count < starts.shape[0]:
                base, size = first, min(self.stretch, end - first)
                has_missing = self.read_stretch(&series[base, 0], size)
                for vector in range(vectors_for(size)):
                    spend(&self.watch, self.term_count)
                    if self.features == 1:
                        is_open = self.may_match(vector * DOUBLES, rough_limit, bounds, False)
                    else:
                        is_open = self.may_match(vector * DOUBLES, rough_limit, bounds, True)
                    if not is_open:
                        continue
                    for window in range(base + vector * DOUBLES, base + min(size, (vector + 1) * DOUBLES)):
                        if window < first or bounds[(window - base) % DOUBLES] > rough_limit:
                            continue
                        if has_missing:
                            first = window + self.past_missing(&series[window, 0])
                            if window < first:
                                continue
                        copy = &windows[count * self.times, 0]
                        self.copy_window(&series[window, 0], copy)
                        if fine_bound(&self.envelope, &self.of_window, copy, self.times, 0, fine_limit) <= fine_limit:
                            starts[count] = window
                            count += 1
                            if count == starts.shape[0]:
                                size = window + 1 - base
                                break
                    if count == starts.shape[0]:
                        break
                first = max(first, base + size)
        return count, first
