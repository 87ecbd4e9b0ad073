"""A YAML loader that runs no code, cannot be made to expand without bound, and reads numbers as people mean them."""

import re
from typing import Any

import yaml

MAX_DEPTH = 32
MAX_VALUES = 50_000  # with aliases expanded
_CHARACTERS_A_VALUE = 32  # a long text counts as several


class BoundedLoader(yaml.SafeLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._values = self._depth = self._deepest = 0
        self._anchored: dict[str, tuple[int, int]] = {}  # the values and the levels that each anchor stands for

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        if self.check_event(yaml.AliasEvent):
            if event.anchor in self.anchors and event.anchor not in self._anchored:
                raise yaml.MarkedYAMLError(problem=f"*{event.anchor} holds itself", problem_mark=event.start_mark)
            self._count(event, *self._anchored.get(event.anchor, (0, 0)))
            return super().compose_node(parent, index)
        values, deepest, self._deepest = self._values, self._deepest, 0
        self._count(event, 1 + len(getattr(event, "value", "")) // _CHARACTERS_A_VALUE, 1)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            self._anchored[event.anchor] = (self._values - values, self._deepest - self._depth)
        self._deepest = max(deepest, self._deepest)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """PyYAML keeps the last of two equal keys, which hides an editing mistake."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"duplicate key {key.value:.60}", problem_mark=key.start_mark)
            seen.add(key.value)
        return node

    def _count(self, event: Any, values: int, levels: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, self._depth + levels)
        if self._values > MAX_VALUES:
            raise yaml.MarkedYAMLError(problem=f"more than {MAX_VALUES} values", problem_mark=event.start_mark)
        if self._deepest > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nested more than {MAX_DEPTH} deep", problem_mark=event.start_mark)


def _integer(loader: BoundedLoader, node: yaml.ScalarNode) -> int | str:
    """YAML 1.1 reads 045 as 37, and 1:30 as 90."""
    text = loader.construct_scalar(node)
    if re.fullmatch(r"[-+]?\d{1,30}", text):
        return int(text)
    return text if ":" in text or len(text) > 30 else loader.construct_yaml_int(node)


BoundedLoader.add_constructor("tag:yaml.org,2002:int", _integer)
BoundedLoader.add_multi_constructor(
    "tag:yaml.org,2002:opencv-", lambda loader, _, node: loader.construct_mapping(node, deep=True)
)
