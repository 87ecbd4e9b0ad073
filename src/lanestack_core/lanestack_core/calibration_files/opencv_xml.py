"""OpenCV's storage in XML, as the keys and values that its YAML would give."""

from typing import Any
from xml.parsers import expat

from lanestack_core.yaml_loader import MAX_DEPTH, MAX_VALUES

_ROOT = "opencv_storage"


def parse(text: str) -> dict[str, Any]:
    """A document type is refused, since only it can declare entities that expand or that name other files."""
    opened: list[tuple[list[str], dict[str, Any]]] = [([], {})]  # the text and the children of each open element
    parser, elements = expat.ParserCreate("utf-8"), 0

    def refuse(cause: str) -> None:
        raise ValueError(f"line {parser.CurrentLineNumber}: {cause}")

    def start(name: str, _: object) -> None:
        nonlocal elements
        elements += 1
        if len(opened) == 1 and name != _ROOT:
            refuse(f"expected <{_ROOT}>, found <{name:.60}>")
        if len(opened) > MAX_DEPTH or elements > MAX_VALUES:
            refuse(f"nested more than {MAX_DEPTH} deep, or more than {MAX_VALUES} values")
        opened.append(([], {}))

    def end(name: str) -> None:
        pieces, children = opened.pop()
        value, siblings = children.get("_", children) or "".join(pieces).strip().strip('"'), opened[-1][1]
        if name == "_":  # an item of a list
            siblings.setdefault(name, []).append(value)
        elif name in siblings:
            refuse(f"duplicate key {name:.60}")
        else:
            siblings[name] = value

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda piece: opened[-1][0].append(piece)
    parser.StartDoctypeDeclHandler = lambda *_: refuse("a DOCTYPE is not allowed")
    try:
        parser.Parse(text.lstrip().encode(errors="replace"), True)
    except expat.ExpatError as error:
        raise ValueError(f"line {error.lineno}: {expat.ErrorString(error.code)}") from error
    root = opened[0][1][_ROOT]
    return root if isinstance(root, dict) else {}
