"""Lines of prose below a grid, past a blank line."""

from waycount._formats import drawings, headings
from waycount._formats.dialect import UNSEPARATED, Dialect
from waycount._formats.document import Document, Line

LONGEST_FOOTER = 10_000


def footer_of(text: bytearray) -> list[Line]:
    """The lines at the end that may be a footer, judged before the grid is known."""
    prose: list[Line] = []
    count = 0  # of the lines of prose that have a blank line above them
    end = len(text)
    while start := text.rfind(b"\n", max(0, len(text) - LONGEST_FOOTER), end) + 1:
        line = Line(start, end, bytes(text[start:end]))
        if not line.text.strip(b' \t,;|"'):
            count = len(prose)
        elif headings.is_remark(line):
            prose.append(line)
        else:
            break
        end = start - 1
    return prose[:count][::-1]


def check_footer(document: Document, rows: list[Line], dialect: Dialect, columns: int) -> None:
    for line in document.footer:
        if dialect.delimiter == UNSEPARATED:
            text = line.text.strip().decode("utf-8", "replace")
            may_be_row = len(text) == columns or text[0] == "#" or drawings.is_row(document, line, rows)
        else:
            # A label may have any words, and its cells may be empty.
            may_be_row = dialect.labelled or (dialect.delimiter != b" " and len(dialect.fields(line)) == columns > 1)
        if may_be_row or headings.is_garbled_row(line, dialect, columns):
            raise document.error(line.start, "this may be a row, or a remark below the grid; mend it, or remove it")
