"""Numbers and references in a map's XML, with errors that name the element."""

import math
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element


class MapError(Exception):
    def __init__(self, element: Element, cause: str) -> None:
        super().__init__(f"{element.tag} {element.get('id', '')}".strip() + f": {cause}")


def number(owner: Element, name: str, text: str | None, low: float = -1e8, high: float = 1e8) -> float:
    if text is None:
        raise MapError(owner, f"has no {name}")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise MapError(owner, f"{name} must be a number from {low:g} to {high:g}, found {text!r:.40}")
    return value


def identifier(owner: Element, name: str, text: str | None) -> int:
    try:
        if text is not None and abs(value := int(text)) < 2**63:
            return value
    except ValueError:
        pass
    raise MapError(owner, f"{name} must be a whole number of 64 bits, found {text!r:.40}")


def by_id(elements: Iterable[Element]) -> dict[int, Element]:
    found: dict[int, Element] = {}
    for element in elements:
        if found.setdefault(identifier(element, "id", element.get("id")), element) is not element:
            raise MapError(element, "its id is used twice")
    return found


def referred(owner: Element, reference: Element, kind: str, known: Mapping[int, object]) -> int:
    """The id in a reference's `ref`, which must be one of the known."""
    id = identifier(owner, f"the ref of <{reference.tag}>", reference.get("ref"))
    if id not in known:
        raise MapError(owner, f"refers to {kind} {id}, which is not in the file")
    return id
