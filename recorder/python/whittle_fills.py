"""Says under what circumstances a cache was filled, and takes a fill back.

`level()` reads the environment, and keeps what it found. It does not matter which test comes first,
unless one of them has patched the environment. Nor does it for `grid(size, scale)`, unless its key
leaves `scale` out and two tests give different ones. So a fill is known by its key and by its
circumstances: the arguments, and the patches and settings that are in force. Two fills are alike if
those are the same, or if they stored the same plain data.
"""

import sys
from gc import get_referrers

from whittle_kinds import describe, describe_key, name_of
from whittle_monitor import frame_of, identity
from whittle_protocol import CODE_IS_CACHED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, Iterable, List, Optional, Tuple

    from whittle_changes import Changes

    # A table, a key, and the library's token of what that held: an address, or 0 for nothing.
    Entry = Tuple[Any, Any, int]

MOST_CALLS = 4  # of one function in one test, whose circumstances are looked at
NOTHINGS = {id(value): value for value in (None, False)}
PATCHED = "patched"
# Before 3.12 a frame has ended by the time of its return, and a library's writes are found late.
SEES_CIRCUMSTANCES = sys.version_info >= (3, 12)


def take_back(entries: "Iterable[Entry]") -> None:
    for table, key, before in entries:
        value: "Any" = dict.get(table, key)
        # Python must hear of a write to a class.
        kinds = get_referrers(table) if "__module__" in table else ()
        kind: "Any" = next((each for each in kinds if issubclass(type(each), type)), None)
        if before in NOTHINGS or (before > 1 and type(value) in (dict, list)):
            value = NOTHINGS[before] if before in NOTHINGS else {} if type(value) is dict else []
            (type.__setattr__ if kind else dict.__setitem__)(kind or table, key, value)
        elif key in table:
            (type.__delattr__ if kind else dict.__delitem__)(kind or table, key)


def sketch(value: "Any") -> str:
    """A tensor's contents are rarely what a cached value is made from."""
    if name_of(type(value)) in ("Tensor", "Parameter", "ndarray"):
        return str(value.dtype)
    return describe(value) or name_of(type(value))


class Fills:
    """Those of the present test, by the identity of the code that made them."""

    def __init__(self, changes: "Changes") -> None:
        self.changes, self.scopes, self.native = changes, changes.scopes, changes.native
        self.around: "Dict[int, List[str]]" = {}
        self.values: "Dict[int, List[Optional[str]]]" = {}
        self.arguments: "Dict[Tuple[int, Optional[str]], str]" = {}  # also by the key

    def start(self) -> None:
        self.around, self.values, self.arguments = {}, {}, {}

    def patches(self) -> "List[str]":
        """A fixture's are told apart, since many tests may have the same."""
        return [
            "%s = %s" % (describe(key), sketch(value)) if by_hook else PATCHED
            for table, key, value, by_hook in self.native.patches()
            if not self.changes.is_note(table, key, value)
        ]

    def returned(self, code: "CodeType", given: "Any") -> None:
        """`given` is the result of a function under lru_cache, or else the write that it made."""
        owner, is_cached = identity(code), self.scopes.flags_of(code) & CODE_IS_CACHED
        values = self.values.setdefault(owner, [])
        if len(values) >= MOST_CALLS:
            values[-1] = None
            return
        values.append(describe(given if is_cached else given[2]))
        self.around.setdefault(owner, []).extend(self.patches() + self.changes.new_settings())
        if SEES_CIRCUMSTANCES and not is_cached:
            self.arguments[owner, describe_key(given[1])] = " ".join(self.sketch_arguments(code))

    def sketch_arguments(self, code: "CodeType") -> "Iterable[str]":
        frame = frame_of(code)
        for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
            try:
                yield "" if name in ("self", "cls") else sketch(self.native.variable(frame, name))
            except NameError:  # it was deleted
                continue

    def circumstances(self, code: "CodeType", key: "Optional[str]") -> "List[str]":
        arguments = None if key is None else self.arguments.get((identity(code), key))
        return [*sorted(set(self.around.get(identity(code), ()))), arguments or ""]

    def result(self, code: "CodeType") -> "Optional[str]":
        """Describes all that it stored, if that can be done."""
        values = self.values.get(identity(code), [None])
        return None if None in values else str(values)
