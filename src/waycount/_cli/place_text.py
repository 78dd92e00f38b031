"""Places as the command's options spell them."""

from waycount._places.fields import read_fields
from waycount._places.lists import Accepted, Form, PlaceList


def typed_place(text: str, form: Form, option: str, accepted: Accepted) -> PlaceList:
    """One place, as numbers with commas between them."""
    listed = PlaceList(form, [text.strip("() ").split(",")], option, [option], demand=[1.0])
    return read_fields(listed, accepted)


def file_named_by(place: str) -> str | None:
    if place == "@":
        raise ValueError("found '@' alone; expected @FILE, with no space")
    return place[1:] if place.startswith("@") else None
