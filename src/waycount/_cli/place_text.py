"""Places as the command's options and files spell them."""

import re
from decimal import Decimal


def whole_number_in(text: str) -> int | None:
    """3, or 3.0 and 3,00 as a spreadsheet shows it, but not 3.000, which may be three thousand."""
    if re.fullmatch(r"[1-9]\d{0,2}( \d{3})+", text):
        text = text.replace(" ", "")
    plain = re.fullmatch(r"([-+]?\d{1,19})(?:[.,](?!000$)0*)?", text)
    if plain:
        return int(plain[1])
    if re.fullmatch(r"(?i)[-+]?\d(\.\d{1,30})?e\+?\d{1,2}", text):
        number = Decimal(text)
        # A spreadsheet drops the last digits of a long number, and a float those past 2**53.
        if int(number.as_tuple().exponent) <= 0 and number == int(number) and abs(number) < 2**53:
            return int(number)
    return None


def file_named_by(place: str) -> str | None:
    if place == "@":
        raise ValueError("found '@' alone; expected @FILE, with no space")
    return place[1:] if place.startswith("@") else None
