"""XML that users give, read within limits."""

from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_XML_BYTES, MAX_XML_DEPTH, MAX_XML_ITEMS

_PIECE_BYTES = 2**20


class _BoundedBuilder(ElementTree.TreeBuilder):
    items = depth = 0

    def doctype(self, *_: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without bound")

    def start(self, tag: str, attributes: dict[Any, Any], /) -> ElementTree.Element:
        self.items, self.depth = self.items + 1 + len(attributes), self.depth + 1
        if self.depth > MAX_XML_DEPTH:
            raise ValueError(f"it is nested deeper than the limit of {MAX_XML_DEPTH}")
        if self.items > MAX_XML_ITEMS:
            raise ValueError(f"it has more elements and attributes than the limit of {MAX_XML_ITEMS:,}")
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> ElementTree.Element:
        self.depth -= 1
        return super().end(tag)


def read_xml(path: str | PathLike[str], expected: str) -> ElementTree.Element:
    """The root. `expected` completes "is not ..." in an error."""
    parser = ElementTree.XMLParser(target=_BoundedBuilder())
    try:
        if Path(path).stat().st_size > MAX_XML_BYTES:
            raise InputError(path, f"is larger than {MAX_XML_BYTES >> 20} MiB")
        with Path(path).open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                parser.feed(piece)
        root: ElementTree.Element = parser.close()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(path, f"is not {expected}: {error}") from error
    return root
