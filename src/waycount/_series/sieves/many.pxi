# Which of many series may be near another.
#
# A sketch of a series is its two ends, and the means of the segments between them. A mean is no further from a range
# than its points are on average, so sketches give coarse bounds. That of the columns is taken for a vector of series
# at once. The series that pass get that of the rows, and then the fine bound.

cdef enum:
    SEGMENT = 4     # times; a power of two, so that no mean overflows


cdef inline intp segments_in(intp times) noexcept nogil:
    return max(0, times - 2) // SEGMENT


cdef inline void sketch(const double* points, intp times, intp features, double* out, intp step) noexcept nogil:
    cdef intp feature, segment, time
    cdef double mean
    for feature in range(features):
        out[feature * step] = points[feature]
        out[(features + feature) * step] = points[(times - 1) * features + feature]
        for segment in range(segments_in(times)):
            mean = 0
            for time in range(SEGMENT):
                mean += points[(1 + segment * SEGMENT + time) * features + feature] * (1.0 / SEGMENT)
            out[((2 + segment) * features + feature) * step] = mean


cdef inline void sketch_ranges(Ranges ranges, intp times, intp features, double* lows, double* highs) noexcept nogil:
    """Each segment's is a little wider than its times', for the rounding of a mean that lies near an end.

    A mean of far larger points may be off by more, but those pay so much that the limit's margin covers it.
    """
    cdef intp feature, segment, time, place
    cdef double low, high
    for segment in range(segments_in(times)):
        for feature in range(features):
            place = (1 + segment * SEGMENT) * features + feature
            low, high = ranges.low[place], ranges.high[place]
            for time in range(1, SEGMENT):
                low = min(low, ranges.low[place + time * features])
                high = max(high, ranges.high[place + time * features])
            lows[segment * features + feature] = low - 1e-13 * fabs(low)
            highs[segment * features + feature] = high + 1e-13 * fabs(high)


@cython.final
cdef class Sketches:
    """Of the ys, which lie end to end, for xs of these lengths. Threads may share them."""

    cdef const double[:, ::1] points
    cdef const i64[::1] firsts
    cdef double[:, :, ::1] numbers  # [vector][place in the sketch][lane]
    cdef double[::1] segments       # of each series
    cdef double[:, :, ::1] envelopes    # [series][low, high][segment and feature]
    cdef intp count, shortest, longest, radius

    def __cinit__(self, points, firsts, intp radius, intp shortest_x, intp longest_x):
        cdef intp index, times, features = points.shape[1]
        cdef const double* own
        cdef Watch watch = new_watch()
        lengths = np.diff(firsts)
        self.points, self.firsts, self.radius = points, firsts, radius
        self.count, self.shortest, self.longest = len(lengths), lengths.min(), lengths.max()
        self.numbers = aligned_zeros((vectors_for(self.count), (2 + segments_in(self.longest)) * features, DOUBLES))
        self.segments = np.zeros(self.count + DOUBLES)
        self.envelopes = np.zeros((self.count, 2, segments_in(longest_x) * features + DOUBLES))
        cdef double[::1] memory = aligned_zeros((envelope_size(max(self.longest, longest_x), features),))
        cdef Envelope envelope = new_envelope(&memory[0], memory.shape[0], features, radius, False)
        with nogil:
            for index in range(self.count):
                own, times = &self.points[self.firsts[index], 0], self.firsts[index + 1] - self.firsts[index]
                self.segments[index] = segments_in(times)
                sketch(own, times, features, &self.numbers[index // DOUBLES, 0, index % DOUBLES], DOUBLES)
                surround(&envelope, own, times, shortest_x, longest_x)
                sketch_ranges(
                    envelope.of_x, longest_x, features, &self.envelopes[index, 0, 0], &self.envelopes[index, 1, 0]
                )
                spend(&watch, (times + longest_x) * features)


@cython.final
cdef class SeriesSieve:
    """One thread's bounds from up to `rows` of the xs at a time to all the ys: `likeliest`, and then `survivors`."""

    cdef const double[:, ::1] points
    cdef const i64[::1] firsts
    cdef Sketches ys
    cdef Envelope envelope, of_y
    cdef Watch watch
    cdef double[::1] memory
    cdef double[:, ::1] bounds      # [row][y]
    cdef double[:, ::1] own         # [the x's sketch, and the lows and highs of its envelope or floor][place]
    cdef bint skips_own
    cdef object on_poll

    def __cinit__(self, points, firsts, Sketches ys not None, bint absolute, bint skips_own, rows, on_poll):
        cdef intp features = points.shape[1], longest = max(ys.longest, np.diff(firsts).max())
        self.points, self.firsts, self.ys, self.skips_own = points, firsts, ys, skips_own
        cdef intp size = envelope_size(longest, features)
        self.memory = aligned_zeros((2 * size,))
        self.envelope = new_envelope(&self.memory[0], size, features, ys.radius, absolute)
        self.of_y = new_envelope(&self.memory[size], size, features, ys.radius, absolute)
        self.bounds = np.empty((rows, vectors_for(ys.count) * DOUBLES))
        self.own = np.zeros((3, (2 + segments_in(longest)) * features + DOUBLES))
        self.watch, self.on_poll = new_watch(), on_poll
        self.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll

    cdef void take_up(self, intp x) noexcept nogil:
        cdef intp first = self.firsts[x]
        surround(&self.envelope, &self.points[first, 0], self.firsts[x + 1] - first, self.ys.shortest, self.ys.longest)

    cdef void sketch_envelope(self) noexcept nogil:
        cdef const Envelope* envelope = &self.envelope
        cdef intp place, features = envelope.features
        sketch(envelope.x, envelope.times, features, &self.own[0, 0], 1)
        sketch_ranges(envelope.of_x, self.ys.longest, features, &self.own[1, 2 * features], &self.own[2, 2 * features])
        for place in range((2 + segments_in(envelope.times)) * features, (2 + segments_in(self.ys.longest)) * features):
            self.own[0, place] = self.own[1, place] / 2 + self.own[2, place] / 2

    cdef void sketch_floor(self) noexcept nogil:
        cdef const Envelope* envelope = &self.envelope
        cdef Ranges floor = envelope.floor
        cdef intp features = envelope.features, end = (2 + segments_in(envelope.times)) * features
        lay_floor(envelope, self.ys.shortest, self.ys.longest)
        sketch(envelope.x, envelope.times, features, &self.own[0, 0], 1)
        sketch_ranges(floor, envelope.times, features, &self.own[1, 2 * features], &self.own[2, 2 * features])
        pad(&self.own[1, 0], end, -INFINITY)
        pad(&self.own[2, 0], end, INFINITY)

    cdef inline double coarse_rows(self, intp y) noexcept nogil:
        cdef intp vector, at, features = self.envelope.features
        cdef vec low, high, total = v_ffill(0)
        for vector in range(vectors_for(segments_in(self.envelope.times) * features)):
            at = vector * DOUBLES
            low = v_fmin(v_load(&self.ys.envelopes[y, 0, at]), v_load(&self.own[1, 2 * features + at]))
            high = v_fmax(v_load(&self.ys.envelopes[y, 1, at]), v_load(&self.own[2, 2 * features + at]))
            total = paid(total, beyond(v_load(&self.own[0, 2 * features + at]), low, high), self.envelope.absolute)
        return <double>SEGMENT * sum_of_lanes(total)

    cdef inline vec coarse_bounds(self, intp vector, bint absolute, intp features, vec* guesses) noexcept nogil:
        """A guess also counts a little of the distance without warping, which ranks the series better."""
        cdef const double* numbers = &self.ys.numbers[vector, 0, 0]
        cdef const double* own = &self.own[0, 0]
        cdef const double* low = &self.own[1, 0]
        cdef const double* high = &self.own[2, 0]
        cdef vec mean, exists, segments = v_load(&self.ys.segments[vector * DOUBLES])
        cdef vec ends = v_ffill(0), inner = ends, straight = ends
        cdef intp place, segment, shared = segments_in(self.ys.shortest)
        cdef bint has_two_ends = self.envelope.times > 1 or self.ys.shortest > 1
        for place in range((1 + has_two_ends) * features):
            ends = paid(ends, v_fsub(v_load(numbers + place * DOUBLES), v_ffill(own[place])), absolute)
        for place in range(2 * features, (2 + shared) * features):
            mean = v_load(numbers + place * DOUBLES)
            inner = paid(inner, beyond(mean, v_ffill(low[place]), v_ffill(high[place])), absolute)
            straight = paid(straight, v_fsub(mean, v_ffill(own[place])), absolute)
        for segment in range(shared, segments_in(self.ys.longest)):
            exists = v_fless(v_ffill(segment), segments)
            for place in range((2 + segment) * features, (3 + segment) * features):
                mean = v_load(numbers + place * DOUBLES)
                inner = paid(inner, v_and(exists, beyond(mean, v_ffill(low[place]), v_ffill(high[place]))), absolute)
        inner = v_fma(inner, v_ffill(SEGMENT), ends)
        guesses[0] = v_fma(straight, v_ffill(0.1 * SEGMENT), inner)
        return inner

    def likeliest(self, const i64[::1] xs not None, intp count):
        """For each x, that many ys to try first; or -1 where every guess has overflowed."""
        chosen = np.full((xs.shape[0], count), -1, np.int64)
        cdef i64[:, ::1] indices = chosen
        cdef double[:, ::1] kept = np.full((xs.shape[0], count), INFINITY)
        cdef double lanes[8]
        cdef vec bounds, guesses
        cdef intp row, vector, y, features = self.envelope.features
        with nogil:
            for row in range(xs.shape[0]):
                self.take_up(xs[row])
                self.sketch_envelope()
                for vector in range(self.ys.numbers.shape[0]):
                    if self.envelope.absolute:
                        bounds = self.coarse_bounds(vector, True, features, &guesses)
                    else:
                        bounds = self.coarse_bounds(vector, False, features, &guesses)
                    v_store(&self.bounds[row, vector * DOUBLES], bounds)
                    if v_any(v_fless(guesses, v_ffill(kept[row, 0]))):
                        v_store(lanes, guesses)
                        for y in range(vector * DOUBLES, min((vector + 1) * DOUBLES, self.ys.count)):
                            if not (self.skips_own and y == xs[row]):
                                offer(&kept[row, 0], &indices[row, 0], count, lanes[y % DOUBLES], y)
                for y in range(count):
                    if indices[row, y] >= 0:
                        self.bounds[row, indices[row, y]] = -1      # it is not to be listed again
                spend(&self.watch, self.ys.numbers.shape[0] * self.ys.numbers.shape[1])
        return chosen

    def survivors(self, const i64[::1] xs not None, const double[::1] limits not None, intp step):
        """Of every `step`-th of the other ys, those that may cost no more than the x's limit: xs, ys and bounds."""
        pairs = np.empty((2, xs.shape[0] * self.ys.count), np.int64)
        bounds = np.empty(pairs.shape[1])
        cdef i64[:, ::1] found = pairs
        cdef double[::1] found_bounds = bounds
        cdef const i64* firsts = &self.ys.firsts[0]
        cdef const double* coarse
        cdef const double* points
        cdef intp row, y, each, listed, passed, times, terms, count = 0
        cdef double bound, limit
        with nogil:
            for row in range(xs.shape[0]):
                self.take_up(xs[row])
                self.sketch_floor()
                terms = (self.envelope.times + self.ys.longest) * self.envelope.features
                limit, coarse = with_margin(limits[row], terms), &self.bounds[row, 0]
                listed, y = count, 0
                while y < self.ys.count:
                    found[1, listed] = y
                    listed += coarse[y] <= limit
                    y += step
                passed = count
                for each in range(count, listed):
                    found[1, passed] = y = found[1, each]
                    passed += coarse[y] + self.coarse_rows(y) <= limit
                for each in range(count, passed):
                    y = found[1, each]
                    if coarse[y] < 0 or (self.skips_own and y == xs[row]):
                        continue
                    points, times = &self.ys.points[firsts[y], 0], firsts[y + 1] - firsts[y]
                    bound = fine_bound(&self.envelope, &self.of_y, points, times, self.coarse_rows(y), limit)
                    if bound <= limit:
                        found[0, count], found[1, count] = xs[row], y
                        found_bounds[count] = bound
                        count += 1
                    spend(&self.watch, terms)
        return pairs[0, :count], pairs[1, :count], bounds[:count]


def widened(const double[::1] limits not None, intp terms):
    """A bound above its own of these proves a cost above its limit."""
    result = np.empty(limits.shape[0])
    cdef double[::1] out = result
    cdef intp index
    for index in range(limits.shape[0]):
        out[index] = with_margin(limits[index], terms)
    return result
