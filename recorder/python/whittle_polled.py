"""Keeps track of lists and the like, which report no writes, and holds no reference to them.

`ROWS = [[1]]` gives two rows of the library's table. The outer list's anchor is the module's
dictionary, and the inner one's is the outer list's row. See polled.h. The library's functions are:

    start_polling(dict, list, tuple, wrappers)
    fill_row(row, object, only_size)
    anchor(row, *anchor)     true if the object is found there
    polled_at(row)           None if it is not
    compare(group)           gives the node and both tokens of each object that changed; and the
                             same token twice for one that is lost

The low half of a token is the number of items.
"""

from functools import partial
from types import CellType

from whittle_kinds import WRAPPERS
from whittle_monitor import identity
from whittle_protocol import MOST_POLLED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterable, List, Optional, Tuple

    # The node of a watched dictionary, a row, or a weak reference. The other two are empty.
    Anchor = Tuple[int, int, Optional[Callable[[], Any]]]
    Group = Dict[int, int]  # that are compared together: the node of each row


class Polled:
    def __init__(self, native: "Any") -> None:
        self.native = native
        self.rows: "Dict[int, int]" = {}  # by node
        self.groups: "Dict[int, Group]" = {}  # likewise
        self.spare: "List[int]" = []
        if not native.start_polling(dict, list, tuple, (*WRAPPERS, partial, CellType)):
            raise MemoryError

    def at(self, node: int) -> "Any":
        return self.native.polled_at(self.rows[node]) if node in self.rows else None

    def has(self, value: "Any") -> bool:
        """Another object may have had its address."""
        return self.at(identity(value)) is value

    def add(self, value: "Any", group: "Group", only_size: bool = False) -> None:
        node = identity(value)
        self.remove(node)
        row = self.spare.pop() if self.spare else len(self.rows) + 1
        if row == MOST_POLLED:
            raise MemoryError
        self.rows[node], self.groups[node], group[row] = row, group, node
        self.native.fill_row(row, value, only_size)

    def anchor(self, node: int, anchors: "Iterable[Anchor]") -> bool:
        """At the first of these that has it; or else at the last, and then this is False."""
        return any(self.native.anchor(self.rows[node], *anchor) for anchor in anchors)

    def remove(self, node: int) -> None:
        if node in self.rows:
            self.spare.append(self.rows.pop(node))
            del self.groups.pop(node)[self.spare[-1]]
