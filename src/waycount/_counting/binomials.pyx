"""Right/down routes around a list of walls, by the first wall that a route would meet.

    reaching[i] = free(start, point i) - sum over earlier points j of reaching[j] * free(point j, point i)

where `free` is a binomial. The modulus need not be prime: a factorial is kept as the powers of
the primes that it shares with the modulus, and the rest, which has an inverse.
"""

from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport i64, intp, u64, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._base.wide cimport mulmod

cdef enum:
    MOST_PRIMES = 16    # the product of the first 16 is over 2**63
    LOOKAHEAD = 12

cdef struct Factorials:
    u64 modulus
    u64* units          # n!, without the shared primes
    u64* inverses
    u8* powers          # [n][prime], modulo 256: a binomial holds a prime fewer than 64 times
    u64 primes[MOST_PRIMES]
    u64 raised[MOST_PRIMES][64]
    intp prime_count


cdef inline u64 unit_part(Factorials* table, u64 number, u8* powers) noexcept nogil:
    cdef intp index
    for index in range(table.prime_count):
        while number % table.primes[index] == 0:
            number //= table.primes[index]
            powers[index] += 1
    return number if number < table.modulus else number % table.modulus


cdef int fill_units(Factorials* table, intp largest, Watch* watch) except -1 nogil:
    cdef intp number, index, count = table.prime_count
    cdef u64 unit
    table.units[0] = 1 % table.modulus
    for number in range(1, largest + 1):
        for index in range(count):
            table.powers[number * count + index] = table.powers[(number - 1) * count + index]
        unit = unit_part(table, number, table.powers + number * count)
        table.units[number] = mulmod(table.units[number - 1], unit, table.modulus)
        spend(watch, 4)
    return 0


cdef int fill_inverses(Factorials* table, intp largest, Watch* watch) except -1 nogil:
    cdef u8 unused[MOST_PRIMES]
    cdef intp number
    for number in range(largest, 0, -1):
        table.inverses[number - 1] = mulmod(table.inverses[number], unit_part(table, number, unused), table.modulus)
        spend(watch, 4)
    return 0


cdef inline u64 free_routes(Factorials* table, i64 rows, i64 columns) noexcept nogil:
    cdef u64 modulus = table.modulus
    cdef u64 count = mulmod(table.inverses[rows], table.inverses[columns], modulus)
    cdef intp index, primes = table.prime_count
    cdef u8* powers = table.powers
    cdef u8 power
    for index in range(primes):
        power = powers[(rows + columns) * primes + index] - powers[rows * primes + index]
        power -= powers[columns * primes + index]
        count = mulmod(count, table.raised[index][power], modulus)
    return mulmod(count, table.units[rows + columns], modulus)


cdef int reach_all(Factorials* table, const i64* points, intp count, u64* reaching, Watch* watch) except -1 nogil:
    cdef intp point, earlier
    cdef i64 rows, columns
    cdef u64 total, modulus = table.modulus
    for point in range(count):
        total = 0
        for earlier in range(point):
            if earlier + LOOKAHEAD < point:
                rows = points[2 * point] - points[2 * (earlier + LOOKAHEAD)]
                columns = max(0, points[2 * point + 1] - points[2 * (earlier + LOOKAHEAD) + 1])
                wc_prefetch(<size_t>&table.units[rows + columns])
                wc_prefetch(<size_t>&table.inverses[rows])
                wc_prefetch(<size_t>&table.inverses[columns])
            rows, columns = points[2 * point] - points[2 * earlier], points[2 * point + 1] - points[2 * earlier + 1]
            if columns >= 0:
                total += mulmod(reaching[earlier], free_routes(table, rows, columns), modulus)
                total = min(total, total - modulus)
        total = free_routes(table, points[2 * point], points[2 * point + 1]) + modulus - total
        reaching[point] = min(total, total - modulus)
        spend(watch, 8 * point)
    return 0


def shared_primes(u64 modulus, u64 largest):
    """List the primes up to `largest` that divide `modulus`."""
    cdef Watch watch = new_watch()
    cdef u64 divisor = 2
    primes = []
    while divisor <= largest and divisor <= modulus // divisor:
        if modulus % divisor == 0:
            primes.append(divisor)
            while modulus % divisor == 0:
                modulus //= divisor
        divisor += 1
        spend(&watch, 4)
    return primes + [modulus] * (1 < modulus <= largest)


def count_around(const i64[:, ::1] points, u64 modulus, list primes):
    """Count the routes to the last of the sorted `points` that avoid the others."""
    import numpy as np

    cdef Watch watch = new_watch()
    cdef Factorials table
    cdef intp index, power, count = points.shape[0]
    cdef i64 rows = points[count - 1, 0], columns = points[count - 1, 1], longer = max(rows, columns)
    cdef u64[::1] units = np.empty(rows + columns + 1, np.uint64)
    cdef u64[::1] inverses = np.empty(longer + 1, np.uint64)
    cdef u64[::1] reaching = np.empty(count, np.uint64)
    cdef u8[::1] powers = np.zeros((rows + columns + 1) * len(primes) + 1, np.uint8)
    table.modulus, table.prime_count = modulus, len(primes)
    table.units, table.inverses, table.powers = &units[0], &inverses[0], &powers[0]
    for index, prime in enumerate(primes):
        table.primes[index] = prime
        for power in range(64):
            table.raised[index][power] = pow(prime, power, modulus)
    with nogil:
        fill_units(&table, rows + columns, &watch)
    inverses[longer] = pow(<object>units[longer], -1, <object>modulus)
    with nogil:
        fill_inverses(&table, longer, &watch)
        reach_all(&table, &points[0, 0], count, &reaching[0], &watch)
    return reaching[count - 1]
