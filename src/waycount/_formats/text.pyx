"""Reading the body of a grid from text, in one pass. The caller decides where it lies and how it is written."""

cimport cython
from libc.math cimport NAN
from libc.string cimport memchr

from waycount._base.types cimport intp, u8
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

cdef enum:
    NO_CELL = 255       # in a table of characters
    LONGEST_NUMBER = 400


class Misfit(Exception):
    """(problem, position, end of the token, cells so far in the row, cells expected)."""


include "tokens.pxi"


@cython.final
cdef class Rows:
    """Gathers cells from `text[start:end]` into a rectangle. Use it for one of the `read_` methods, once."""

    cdef bytearray text
    cdef const u8* origin
    cdef const u8* at
    cdef const u8* end
    cdef object array
    cdef u8* codes
    cdef double* floats
    cdef intp count, row_start, columns
    cdef bint with_gaps
    cdef Watch watch
    cdef u8 decimal, grouping
    cdef readonly intp first_mark   # where the first number with a point or a comma begins, or -1

    def __cinit__(self, bytearray text not None, intp start, intp end, bytes marks not None):
        """`marks` holds the decimal mark, and perhaps one that groups thousands. With none, the cells are codes."""
        assert 0 <= start <= end <= len(text)
        cdef bint floats = len(marks) > 0
        self.decimal, self.grouping = marks.ljust(2, b"\0")
        self.first_mark = -1
        self.text, self.origin, self.watch = text, text, new_watch()
        self.at, self.end = self.origin + start, self.origin + end
        self.array = np.empty(end - start + 1, np.float64 if floats else np.uint8)
        cdef size_t address = self.array.ctypes.data
        if floats:
            self.floats = <double*>address
        else:
            self.codes = <u8*>address

    cdef int refuse(self, problem, const u8* at, const u8* end) except -1:
        raise Misfit(problem, at - self.origin, end - self.origin, self.count - self.row_start, self.columns)

    cdef inline int add_token(self, const u8* at, const u8* end) except -1:
        cdef int code
        if self.floats != NULL:
            code = read_float(at, end, self.decimal, self.grouping, self.floats + self.count)
            if code > 0 and self.first_mark < 0:
                self.first_mark = at - self.origin
        else:
            code = at[0] - c"0" if end - at == 1 and is_digit(at[0]) else code_of(at, end)
            self.codes[self.count] = <u8>code
        if code < 0:
            self.refuse("cell" if at < end else "empty", at, end)
        self.count += 1
        return spend(&self.watch, 2 + end - at)

    cdef inline int add_characters(self, const u8* at, const u8* end, const u8* table) except -1:
        while at < end:
            if table[at[0]] == NO_CELL:
                self.refuse("character", at, at + 1)
            if self.floats != NULL:
                self.floats[self.count] = table[at[0]]
            else:
                self.codes[self.count] = table[at[0]]
            self.count, at = self.count + 1, at + 1
            spend(&self.watch, 1)
        return 0

    cdef inline int end_row(self, const u8* at) except -1:
        if self.row_start == 0 and self.count:
            self.columns = self.count
        elif self.count - self.row_start != self.columns or not self.columns:
            self.refuse("ragged", at, at)
        self.row_start = self.count
        return 0

    cdef object finish(self):
        self.array.resize(self.count, refcheck=False)
        return self.array.reshape(-1, self.columns) if self.count else self.array.reshape(0, 0)

    cdef inline const u8* take_line(self, const u8** first) except NULL:
        """Move on by a line, and return its end, less trailing separators and the quotes around a whole row."""
        cdef const u8* at = self.at
        cdef const u8* end = at
        while end < self.end and end[0] != c"\n" and end < at + 16:
            end += 1
        if end == at + 16:
            end = <const u8*>memchr(end, c"\n", self.end - end)
            end = self.end if end == NULL else end
        self.at = end + (end < self.end)
        spend(&self.watch, 2)
        while end > at and (end - 1)[0] in b" \t,;|":
            end -= 1
        if end - at > 1 and is_quote(at[0]) and memchr(at + 1, at[0], end - at - 1) == end - 1:
            at, end = at + 1, end - 1
        first[0] = at
        return end

    def read_characters(self, bytes table not None):
        """One character a cell; `table` gives each one's code."""
        cdef const u8* at
        cdef const u8* end
        assert len(table) == 256
        while self.at < self.end:
            while self.at < self.end and is_space(self.at[0]):
                self.at += 1
            end = self.take_line(&at)
            if at < end:
                self.add_characters(at, end, table)
                self.end_row(at)
        return self.finish()

    def read_fields(self, u8 delimiter, intp margin, bint labelled):
        """Each row has `margin` empty fields, a label if `labelled`, and its cells."""
        cdef const u8* at
        cdef const u8* end
        cdef const u8* first
        while self.at < self.end:
            end = self.take_line(&first)
            at = first
            while at < end and (is_space(at[0]) or at[0] == delimiter or at[0] == c'"'):
                at += 1
            if at < end and not (at[0] == c"#" and is_comment(at, end)):
                self.read_line(first, end, delimiter, margin, labelled)
                self.end_row(first)
        return self.finish()

    def read_with_gaps(self, u8 delimiter, intp margin, bint labelled):
        """As `read_fields`, but an empty field is NaN and rows may differ: (numbers, rows' lengths, rows' starts)."""
        cdef const u8* at
        cdef const u8* end
        cdef const u8* first
        cdef const u8* line
        cdef intp rows = 0, trailing
        assert self.floats != NULL
        places = np.empty((2, self.text.count(b"\n", self.at - self.origin, self.end - self.origin) + 1), np.intp)
        cdef intp* lengths = <intp*><size_t>places.ctypes.data
        cdef intp* starts = lengths + <intp>places.shape[1]
        self.with_gaps = True
        while self.at < self.end:
            line = self.at
            end = self.take_line(&first)
            if first == end:
                first, end = line, line + 2 * (first > line)    # "" is one empty field
            at, trailing = end, 0
            while delimiter != c" " and at < self.at:
                trailing, at = trailing + (at[0] == delimiter), at + 1
            at = first
            while at < end and is_space(at[0]):
                at += 1
            if (at == end and not trailing) or (at < end and at[0] == c"#" and is_comment(at, end)):
                continue
            self.read_line(first, end, delimiter, margin, labelled)
            if first == end:
                trailing += 1 - margin - labelled
            elif (end - 1)[0] == delimiter != c" ":     # inside the quotes around a whole row
                trailing += 1
            for _ in range(trailing):
                self.add_gap()
            if self.count == self.row_start and labelled and first < end:
                self.refuse("ragged", first, first)
            if self.count > self.row_start:
                lengths[rows], starts[rows] = self.count - self.row_start, line - self.origin
                rows, self.row_start = rows + 1, self.count
        self.array.resize(self.count, refcheck=False)
        return self.array, places[0, :rows], places[1, :rows]

    cdef inline void add_gap(self) noexcept:
        self.floats[self.count] = NAN
        self.count += 1

    cdef inline int read_line(self, const u8* at, const u8* end, u8 delimiter, intp margin, bint labelled) except -1:
        cdef const u8* token
        cdef const u8* token_end
        cdef intp field = 0, empties = 0
        while at < end:
            while at < end and is_space(at[0]) and (at[0] != delimiter or delimiter == c" "):
                at += 1
            token = at
            token_end = <const u8*>memchr(at + 1, at[0], end - at - 1) if at < end and is_quote(at[0]) else NULL
            while token_end != NULL and token_end + 2 < end and token_end[1] == at[0]:     # a doubled quote
                token_end = <const u8*>memchr(token_end + 2, at[0], end - token_end - 2)
            if token_end != NULL:
                token, at = token + 1, token_end + 1
                while token < token_end and is_space(token[0]):
                    token += 1
            else:
                # Only a label may hold spaces.
                while at < end and at[0] != delimiter and (not is_space(at[0]) or (labelled and field == margin)):
                    at += 1
                token_end = at
            while token < token_end and is_space((token_end - 1)[0]):
                token_end -= 1
            if field < margin and token < token_end:
                self.refuse("margin", token, token_end)
            if field >= margin + labelled and token == token_end:
                if self.with_gaps:
                    self.add_gap()
                else:
                    empties += 1    # harmless at the end of the row
            elif field >= margin + labelled:
                self.add_token(token, token if empties else token_end)
            field, token_end = field + 1, at
            while at < end and is_space(at[0]) and (at[0] != delimiter or delimiter == c" "):
                at += 1
            if at < end and at[0] == delimiter:
                at += 1
            elif at < end and (at == token_end or not is_space(delimiter)):
                self.count -= self.count > self.row_start
                self.refuse("cell", token, min(end, at + 8))
        return 0
