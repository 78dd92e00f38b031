# Making text plain, so that the readers need know only ASCII.

from waycount._base.types cimport intp, u32, u8
from waycount._base.watch cimport Watch, new_watch, spend


cdef inline int plain_form(u32 point) noexcept:
    """The ASCII character that stands for this one, 0 if it should vanish, or -1 to keep it."""
    if 0xff01 <= point <= 0xff5e:   # full-width forms
        return point - 0xfee0
    if point in (0xa0, 0x202f, 0x205f, 0x3000) or 0x2000 <= point <= 0x200a:
        return c" "
    if point in (0x85, 0x2028, 0x2029):
        return c"\n"
    if point in (0xfeff, 0x2060) or 0x200b <= point <= 0x200f or 0x202a <= point <= 0x202e:
        return 0
    if 0x2018 <= point <= 0x201e:   # curly quotes
        return c"'" if point < 0x201c else c'"'
    return c"-" if point == 0x2212 else -1


def normalize(bytearray text not None):
    """Rewrite UTF-8 in place, with plain spaces, digits, quotes and line ends. Other bytes stay."""
    cdef u8* data = text
    cdef intp size = len(text), read = 0, written = 0, length
    cdef Watch watch = new_watch()
    cdef int plain
    cdef u8 byte
    while read < size:
        byte, length = data[read], 1
        plain = byte
        if byte == c"\r":
            plain = c"\n"
            while read + length < size and data[read + length] == c"\r" and length < 2:
                length += 1
            length = length + 1 if read + length < size and data[read + length] == c"\n" else 1
        elif byte in (0x0b, 0x0c, 0x1a, 0xa0):  # the last is the no-break space of the legacy encodings
            plain = c" "
        elif byte >= 0xc2:
            length = 2 if byte < 0xe0 else 3 if byte < 0xf0 else 4
            if read + length > size or data[read + 1] & 0xc0 != 0x80 or data[read + length - 1] & 0xc0 != 0x80:
                plain, length = -1, 1
            elif length == 2:
                plain = plain_form((byte & 0x1f) << 6 | data[read + 1] & 0x3f)
            elif length == 3:
                plain = plain_form((byte & 0x0f) << 12 | (data[read + 1] & 0x3f) << 6 | data[read + 2] & 0x3f)
            else:
                plain = -1
        if plain > 0 or byte == 0:
            data[written] = <u8>plain
            written, read = written + 1, read + length
        elif plain == 0:
            read += length
        else:
            while length:
                data[written] = data[read]
                written, read, length = written + 1, read + 1, length - 1
        spend(&watch, 1)
    del text[written:]
