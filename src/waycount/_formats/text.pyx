"""The loops over the body of a grid."""

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY, NAN
from libc.string cimport memchr

from waycount._base.types cimport intp, u8
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

cdef enum:
    NO_CELL = 255       # in a table of characters
    LONGEST_NUMBER = 400


class Misfit(Exception):
    """(problem, position, end of the token, cells so far in the row, cells expected)."""


cdef inline bint is_digit(u8 character) noexcept:
    return c"0" <= character <= c"9"


cdef bint spells(const u8* at, const u8* end, const char* word) noexcept:
    while at < end and word[0] and (at[0] | 0x20) == word[0]:
        at += 1
        word += 1
    return at == end and word[0] == 0


cdef int code_of(const u8* at, const u8* end) except -2:
    """The cell code that a token spells, or -1."""
    cdef double number
    if end - at == 1 and at[0] in b".#*":
        return at[0] != c"."
    if at < end and at[0] > c"9":
        if spells(at, end, "true"):
            return 1
        return 0 if spells(at, end, "false") else -1
    if end - at == 3 and is_digit(at[0]) and at[1] in b".," and at[2] == c"0":
        return at[0] - c"0"
    if read_float(at, end, c"," if memchr(at, c",", end - at) else c".", 0, &number) < 0:
        return -1
    return <int>number if 0 <= number <= 255 and number == <int>number else -1


cdef bint is_no_data(const u8* at, const u8* end) noexcept:
    """As NumPy, R, Excel, JSON and Python spell it."""
    if at[0] in b"+-#" and end - at == 4:
        at += 1
    return (
        spells(at, end, "nan") or spells(at, end, "na") or spells(at, end, "n/a")
        or spells(at, end, "null") or spells(at, end, "none")
    )


cdef int read_float(const u8* at, const u8* end, u8 decimal, u8 grouping, double* number) except -2:
    """Return how many marks the number has, or -1 if it is none."""
    cdef char copy[LONGEST_NUMBER + 1]
    cdef intp size = 0, digits = 0, groups = 0, points = 0, figures = 0
    cdef double whole = 0, scale = 1
    if not 0 < end - at <= LONGEST_NUMBER or memchr(at, 0, end - at) != NULL:
        return -1
    if not is_digit((end - 1)[0]) and is_no_data(at, end):
        number[0] = INFINITY
        return 0
    while at < end:
        if at[0] == grouping:
            if points or not (digits == 3 if groups else 0 < digits <= 3 and (at - digits)[0] != c"0"):
                return -1
            groups += 1
            digits = 0
        elif at[0] != decimal and (at[0] == c"." or (groups and not is_digit(at[0]))):
            return -1
        else:
            copy[size] = c"." if at[0] == decimal else <char>at[0]
            size += 1
            points += at[0] == decimal or (at[0] | 0x20) == c"e"
            if is_digit(at[0]):
                figures += 1
                whole = 10 * whole + (at[0] - c"0")
                if points:
                    scale *= 10
                else:
                    digits += 1
        at += 1
    copy[size] = 0
    points = memchr(copy, c".", size) != NULL
    if 0 < figures == size - points <= 15:  # so many are exact, and the one division rounds correctly
        number[0] = whole / scale
    else:
        try:
            number[0] = PyOS_string_to_double(copy, NULL, NULL)
        except ValueError:
            return -1
    return -1 if groups and digits != 3 else groups + points


def is_cell(bytes token not None):
    cdef const u8* at = token
    return code_of(at, at + len(token)) >= 0


cdef inline const u8* past_spaces(const u8* at, const u8* end, u8 delimiter) noexcept:
    while at < end and (at[0] == c" " or (at[0] == c"\t" and delimiter != c"\t")):
        at += 1
    return at


cdef bint copy_cells(const u8* at, const u8* end, u8* plain, u8 delimiter, intp margin, intp first) noexcept:
    """Write a line's cells over spaces, each where it stood. Return False unless its quotes only wrap whole fields."""
    cdef bint is_quoted = False, is_fresh = True, has_cells = False
    cdef intp index, field = 0
    while end > at and (end - 1)[0] in b" \t,;|" and ((end - 1)[0] != delimiter or delimiter == c" "):
        end -= 1
    for index in range(end - at):
        if at[index] == c'"':
            if is_quoted:
                if at + index + 1 < end and at[index + 1] != delimiter:
                    return False
            elif not is_fresh:
                return False
            is_quoted = not is_quoted
            is_fresh = False
        elif at[index] == delimiter and not is_quoted and not (is_fresh and delimiter == c" "):
            plain[index] = 0x1F if field >= first else c" "
            field += 1
            is_fresh = True
        elif at[index] != c" ":
            if field < margin or at[index] == c"'" or at[index] < c" ":
                return False
            plain[index] = at[index] if field >= first else c" "
            is_fresh = False
            has_cells |= field >= max(first, 1) and at[index] not in b",;|"
    return (has_cells or at == end) and not is_quoted


def plain_copy(const u8[::1] text not None, u8 delimiter, intp margin, intp first, cells_of):
    """Each line from its `first` field on, unquoted, with 0x1F between cells. `cells_of(start, end)` does hard ones."""
    cdef bytearray copy = bytearray(b" ") * (len(text) + 1)
    cdef const u8* found
    cdef intp end, start = 0
    cdef Watch watch = new_watch()
    while start < len(text):
        found = <const u8*>memchr(&text[start], c"\n", len(text) - start)
        end = len(text) if found == NULL else found - &text[0]
        if not delimiter or not copy_cells(&text[start], &text[0] + end, <u8*>copy + start, delimiter, margin, first):
            copy[start:end] = cells_of(start, end).ljust(end - start)
        spend(&watch, 2 + end - start)
        copy[end] = c"\n"
        start = end + 1
    return copy


def read_body(const u8[::1] text not None, u8 delimiter, bytes marks not None, const u8[::1] table not None):
    """With a `delimiter` of 0 each character is a cell, whose code is in `table`.

    With no `marks`, return the rectangle of cell codes. Else they are the decimal mark and perhaps one that groups
    thousands, an empty cell is NaN, and rows may differ. Return the numbers, each row's length and start, and where
    the first number with a mark begins, or -1.
    """
    cdef bint floats = len(marks) > 0, blank = delimiter == 0 or delimiter == c" "
    cdef u8 decimal, grouping
    decimal, grouping = marks.ljust(2, b"\0")
    array = np.empty(len(text) + 2, np.float64 if floats else np.uint8)
    rows = []  # each one's length and start
    cdef u8* codes = <u8*><size_t>array.ctypes.data
    cdef double* numbers = <double*>codes
    cdef const u8* origin = &text[0] if len(text) else codes
    cdef const u8* stop = origin + len(text)
    cdef const u8* following = origin
    cdef const u8* line
    cdef const u8* end
    cdef const u8* at
    cdef const u8* token
    cdef intp first, size, count = 0, columns = 0, first_mark = -1
    cdef int code = 0
    cdef Watch watch = new_watch()
    while following < stop:
        line = following
        first = count
        end = <const u8*>memchr(line, c"\n", stop - line)
        if end == NULL:
            end = stop
        following = end + 1
        while end > line and (end - 1)[0] in b" \t,;|\x1f" and (blank or not floats or (end - 1)[0] != delimiter):
            end -= 1
        at = past_spaces(line, end, delimiter)
        while at < end or (floats and not blank and at > line and (at - 1)[0] == delimiter):
            # Most cells of a large grid are one digit.
            while not floats and at + 2 < end and is_digit(at[0]) and at[1] == delimiter != 0 and is_digit(at[2]):
                codes[count] = at[0] - c"0"
                count += 1
                at += 2
            token = at
            if delimiter == 0:
                code = -1 if table[at[0]] == NO_CELL else table[at[0]]
                size = 1
                at += 1
            else:
                while at < end and at[0] != delimiter and at[0] not in b" \t":
                    at += 1
                size = at - token
                at = past_spaces(at, end, delimiter)
            if at < end and at[0] != delimiter and delimiter not in b"\0 \t":
                size = end - token
                code = -1
            elif delimiter and floats:
                numbers[count] = NAN
                code = read_float(token, token + size, decimal, grouping, numbers + count) if size else 0
                if code > 0 and first_mark < 0:
                    first_mark = token - origin
            elif delimiter:
                code = token[0] - c"0" if size == 1 and is_digit(token[0]) else code_of(token, token + size)
            elif floats:
                numbers[count] = code
            if code < 0:
                if not size:
                    problem = "empty"
                elif delimiter:
                    problem = "cell"
                else:
                    problem = "character"
                raise Misfit(problem, token - origin, token + size - origin, count - first, columns)
            if not floats:
                codes[count] = <u8>code
            count += 1
            spend(&watch, 2 + size)
            if at == end:
                break
            if delimiter and at[0] == delimiter:
                at = past_spaces(at + 1, end, delimiter)
        if not columns:
            columns = count - first
        if count > first and floats:
            rows += count - first, line - origin
        elif count > first and count - first != columns:
            raise Misfit("ragged", line - origin, line - origin, count - first, columns)
        spend(&watch, 2 + count - first)
    array.resize(count, refcheck=False)
    if not floats:
        return array.reshape(-1, columns or 1)
    lengths, starts = np.array(rows, np.intp).reshape(-1, 2).T
    return array, lengths, starts, first_mark
