# What one token means.

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY
from libc.string cimport memchr

from waycount._base.types cimport intp, u8


cdef inline bint is_digit(u8 character) noexcept:
    return c"0" <= character <= c"9"


cdef inline bint is_space(u8 character) noexcept:
    return character == c" " or character == c"\t"


cdef inline bint is_quote(u8 character) noexcept:
    return character == c'"' or character == c"'"


cdef bint spells(const u8* at, const u8* end, const char* word) noexcept:
    while at < end and word[0] and (at[0] | 0x20) == word[0]:
        at, word = at + 1, word + 1
    return at == end and word[0] == 0


cdef int code_of(const u8* at, const u8* end) except -2:
    """The cell code that a token spells, or -1."""
    cdef double number
    if end - at == 1 and at[0] in b".#*":
        return at[0] != c"."
    if at < end and at[0] > c"9":
        return 1 if spells(at, end, "true") else 0 if spells(at, end, "false") else -1
    if end - at == 3 and is_digit(at[0]) and at[1] in b".," and at[2] == c"0":
        return at[0] - c"0"
    if read_float(at, end, c"," if memchr(at, c",", end - at) else c".", 0, &number) < 0:
        return -1
    return <int>number if 0 <= number <= 255 and number == <int>number else -1


cdef bint is_no_data(const u8* at, const u8* end) noexcept:
    """As NumPy, R, Excel, JSON and Python spell it."""
    at += at[0] in b"+-#" and end - at == 4
    return (
        spells(at, end, "nan") or spells(at, end, "na") or spells(at, end, "n/a")
        or spells(at, end, "null") or spells(at, end, "none")
    )


cdef int read_float(const u8* at, const u8* end, u8 decimal, u8 grouping, double* number) except -2:
    """Return how many marks the number has, or -1 if it is none."""
    cdef char copy[LONGEST_NUMBER + 1]
    cdef intp size = 0, digits = 0, groups = 0, points = 0
    if not 0 < end - at <= LONGEST_NUMBER or memchr(at, 0, end - at) != NULL:
        return -1
    if not is_digit((end - 1)[0]) and is_no_data(at, end):
        number[0] = INFINITY
        return 0
    while at < end:
        if at[0] == grouping:
            if points or not (digits == 3 if groups else 0 < digits <= 3 and (at - digits)[0] != c"0"):
                return -1
            groups, digits = groups + 1, 0
        elif at[0] != decimal and (at[0] == c"." or (groups and not is_digit(at[0]))):
            return -1
        else:
            copy[size], size = c"." if at[0] == decimal else <char>at[0], size + 1
            points += at[0] == decimal or (at[0] | 0x20) == c"e"
            digits += is_digit(at[0]) and not points
        at += 1
    copy[size] = 0
    try:
        number[0] = PyOS_string_to_double(copy, NULL, NULL)
    except ValueError:
        return -1
    return -1 if groups and digits != 3 else groups + (memchr(copy, c".", size) != NULL)


def is_cell(bytes token not None):
    cdef const u8* at = token
    return code_of(at, at + len(token)) >= 0


cdef bint is_comment(const u8* at, const u8* end) noexcept:
    """A comment is '# ' and a word. With a cell after it, it may be a garbled row that begins with a wall."""
    cdef intp index
    if end - at < 5 or at[1] != c" ":
        return False
    for index in range(2, 5):
        if not (c"a" <= (at[index] | 0x20) <= c"z" or at[index] > 127):
            return False
    for index in range(5, end - at):
        if at[index] in b"#.*012" and at[index - 1] in b" \t,;|":
            if index + 1 == end - at or at[index + 1] in b" \t,;|":
                return False
    return True
