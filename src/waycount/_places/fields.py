"""The numbers in the fields of a table of places, as people and spreadsheets write them."""

import math
import numbers
import re
from decimal import Decimal
from typing import Any

import numpy as np

from waycount._base.errors import shown
from waycount._places.lists import COLUMNS, Accepted, Form, PlaceList, more_like_it

_DECIMAL = re.compile(r"(?i)([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*°?")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}( \d{3})+([.,]\d*)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
EXPECTED = {
    Form.CELLS: "a whole number in plain digits",
    Form.JUNCTIONS: "an id in plain digits",
    Form.DEGREES: "signed decimal degrees, such as -8.61",
    Form.COORDINATES: "a number with no marks for thousands, such as 500060.5",
}


def read_fields(listed: PlaceList, accepted: Accepted) -> PlaceList:
    """Turn rows of texts or numbers into the values that their form has."""
    rows, columns = listed.values, list(COLUMNS[listed.form])
    is_whole = listed.form in (Form.CELLS, Form.JUNCTIONS)
    if isinstance(rows, np.ndarray):
        if rows.dtype.kind in "iu" or (not is_whole and np.isfinite(rows).all()):
            return listed._replace(values=rows if is_whole else rows.astype(np.float64))
        rows = rows.astype(object) if rows.dtype == np.float64 else rows
    read = _whole_number if is_whole else _decimal
    values = [list(map(read, row)) for row in rows]
    bad = [index for index, row in enumerate(values) if None in row]
    if bad:
        at = values[bad[0]].index(None)
        raise accepted.error(
            f"{listed.where(bad[0])}: the {columns[at]} is {_described(rows[bad[0]][at])};"
            f" expected {EXPECTED[listed.form]}{more_like_it(bad)}"
        )
    if listed.form is Form.COORDINATES:
        _require_clear_commas(listed, accepted)
    return listed._replace(values=np.array(values, object if is_whole else np.float64).reshape(-1, len(columns)))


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


def _whole_number(field: Any) -> int | None:
    if isinstance(field, str):
        return whole_number_in(field.strip())
    if isinstance(field, float | np.floating):  # a large one has lost its last digits
        return int(field) if float(field).is_integer() and abs(np.spacing(field)) <= 1 else None
    return int(field) if isinstance(field, numbers.Integral) and not isinstance(field, bool) else None


def _decimal(field: Any) -> float | None:
    if isinstance(field, str):
        text = field.strip().replace("\N{MINUS SIGN}", "-")
        number = _DECIMAL.fullmatch(text.replace(" ", "") if _SPACED.fullmatch(text) else text)
        return float(number[1].replace(",", ".")) if number else None
    is_number = isinstance(field, numbers.Real | Decimal) and not isinstance(field, bool)
    return float(field) if is_number and math.isfinite(field) else None


def _described(field: Any) -> str:
    if field is None or (isinstance(field, float | np.floating) and math.isnan(field)):
        return "missing"
    return "empty" if isinstance(field, str) and not field.strip() else shown(field)


def _require_clear_commas(listed: PlaceList, accepted: Accepted) -> None:
    """Degrees have no thousands, but an x or a y may."""
    with_commas = [
        (index, field.strip())
        for index, row in enumerate(listed.values)
        for field in row
        if isinstance(field, str) and "," in field
    ]
    if with_commas and all(_MAY_BE_THOUSANDS.fullmatch(text) for _, text in with_commas):
        index, text = with_commas[0]
        advice = f"write {text.replace(',', '')} or {text.replace(',', '.')} to be clear"
        raise accepted.error(f"{listed.where(index)}: the comma in {shown(text)} may mark thousands; {advice}")
