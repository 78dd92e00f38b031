# What one token means.

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY
from libc.string cimport memchr

from waycount._base.types cimport i64, intp, u8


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


cdef int code_of(const u8* at, const u8* end) noexcept:
    """The cell code that a token spells, or -1. Numbers are read exactly: 1.0000000000000000001 is none."""
    cdef i64 digits = 0, zeros = 0, power = 0, exponent = 0
    cdef bint negative, any_digit = False, in_fraction = False
    if at == end:
        return -1
    if end - at == 1 and at[0] in b".#*":
        return at[0] != c"."
    if at[0] > c"9":
        return 1 if spells(at, end, "true") else 0 if spells(at, end, "false") else -1
    negative = at[0] == c"-"
    at += at[0] in b"+-"
    while at < end and at[0] not in b"eE":
        if at[0] in b".," and not in_fraction:
            in_fraction = True
        elif not is_digit(at[0]):
            return -1
        else:
            any_digit, power, zeros = True, power - in_fraction, zeros + 1
            if at[0] != c"0":
                while zeros and digits <= 255:
                    digits, zeros = digits * 10, zeros - 1
                if digits > 255 or negative:
                    return -1
                digits += at[0] - c"0"
        at += 1
    if at < end:
        negative = at + 1 < end and at[1] == c"-"
        at += 1 + (at + 1 < end and at[1] in b"+-")
        if not 0 < end - at <= 6:
            return -1
        while at < end and is_digit(at[0]):
            exponent, at = exponent * 10 + at[0] - c"0", at + 1
        power += -exponent if negative else exponent
    power += zeros
    if at < end or not any_digit or (digits and not 0 <= power <= 2):
        return -1
    digits *= 100 if power == 2 else 10 if power == 1 else 1
    return <int>digits if digits <= 255 else -1


cdef bint is_no_data(const u8* at, const u8* end) noexcept:
    """As NumPy, R, Excel, JSON and Python spell it."""
    at += at[0] in b"+-#" and end - at == 4
    return (
        spells(at, end, "nan") or spells(at, end, "na") or spells(at, end, "n/a")
        or spells(at, end, "null") or spells(at, end, "none")
    )


cdef bint read_float(const u8* at, const u8* end, double* number) except -1:
    cdef char copy[LONGEST_NUMBER + 1]
    cdef intp index
    if not 0 < end - at <= LONGEST_NUMBER or memchr(at, 0, end - at) != NULL:
        return False
    if not is_digit((end - 1)[0]) and is_no_data(at, end):
        number[0] = INFINITY
        return True
    for index in range(end - at):
        copy[index] = c"." if at[index] == c"," else <char>at[index]
    copy[end - at] = 0
    try:
        number[0] = PyOS_string_to_double(copy, NULL, NULL)
    except ValueError:
        return False
    return True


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
