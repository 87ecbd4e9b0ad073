"""The bag reader, under the name that programs have imported it by."""

from lanestack_core.bags import BagFile, is_bag

__all__ = ["BagFile", "is_bag"]
