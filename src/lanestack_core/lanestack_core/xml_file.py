"""XML that users give, read within limits."""

from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_XML_BYTES, MAX_XML_DEPTH, MAX_XML_ITEMS

_PIECE_BYTES = 2**20


class _BoundedBuilder(ElementTree.TreeBuilder):
    depth = 0

    def doctype(self, *_: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without bound")

    def start(self, tag: str, attributes: dict[Any, Any], /) -> ElementTree.Element:
        self.depth += 1
        if self.depth > MAX_XML_DEPTH:
            raise ValueError(f"it is nested deeper than the limit of {MAX_XML_DEPTH}")
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> ElementTree.Element:
        self.depth -= 1
        return super().end(tag)


def read_xml(path: str | PathLike[str], expected: str) -> ElementTree.Element:
    """The root. `expected` completes "is not ..." in an error."""
    parser = ElementTree.XMLParser(target=_BoundedBuilder())
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_XML_BYTES + 1)
        if len(data) > MAX_XML_BYTES:
            raise InputError(path, f"is larger than {MAX_XML_BYTES >> 20} MiB")
        if data.count(b"<") - data.count(b"</") + data.count(b"=") > MAX_XML_ITEMS:
            raise ValueError(f"it has more elements and attributes than the limit of {MAX_XML_ITEMS:,}")
        for offset in range(0, len(data), _PIECE_BYTES):  # expat goes on to the end of a piece after our errors
            parser.feed(data[offset : offset + _PIECE_BYTES])
        root: ElementTree.Element = parser.close()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(path, f"is not {expected}: {error}") from error
    return root
