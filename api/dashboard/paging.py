"""Numbered pages of a list that is in memory."""

from collections.abc import Sequence


class Leaf[Item]:
    def __init__(self, items: Sequence[Item], number: int, size: int = 100) -> None:
        self.total, self.last = len(items), max(-(-len(items) // size), 1)
        self.number = min(max(number, 1), self.last)
        self.start = (self.number - 1) * size
        self.items = items[self.start : self.start + size]
