"""The few things that are read from bytecode, on the versions where that was tested."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import FrozenSet, List, Optional, Tuple

TESTED = sys.implementation.name == "cpython" and (3, 12) <= sys.version_info[:2] <= (3, 15)
if TESTED:
    from opcode import opmap, opname

    RETURNS = (opmap["RETURN_VALUE"], opmap.get("RETURN_CONST"))

IMPORT_FLAGS = 2 if sys.version_info >= (3, 15) else 0  # bits below the index of an import's name
ONE_VALUE = ("CONST", "FAST", "GLOBAL", "DEREF", "NAME", "SMALL_INT", "COMMON_CONSTANT")
LOADS = frozenset("LOAD_" + kind + end for kind in ONE_VALUE for end in ("", "_BORROW", "_CHECK"))
DESCRIPTIONS = frozenset(
    "co_" + name for name in "argcount filename firstlineno flags name qualname varnames".split()
)
EMPTY = (("BUILD_LIST", 0), ("BUILD_MAP", 0))


def before(raw: bytes, offset: int, count: int) -> "List[Tuple[str, int]]":
    """The instructions before an offset, nearest first, each with its argument."""
    found: "List[Tuple[str, int]]" = []
    shift = 0
    while offset > 0 and len(found) <= count:
        offset -= 2
        name = opname[raw[offset]]
        if name == "EXTENDED_ARG" and found:
            shift += 8
            found[-1] = found[-1][0], found[-1][1] | raw[offset + 1] << shift
        elif name != "CACHE":
            found.append((name, raw[offset + 1]))
            shift = 0
    return (found + [("", 0)] * count)[:count]


def absolute_imports(code: "CodeType") -> "List[str]":
    """The first name of each."""
    raw, packages = code.co_code, []
    opcodes = raw[::2]
    at = opcodes.find(opmap["IMPORT_NAME"])
    while at >= 0:
        (_, name), _, (load, level) = before(raw, 2 * at + 2, 3)
        if load == "LOAD_CONST":
            level = code.co_consts[level]
        if not level or load not in ("LOAD_CONST", "LOAD_SMALL_INT"):
            packages.append(code.co_names[name >> IMPORT_FLAGS].partition(".")[0])
        at = opcodes.find(opmap["IMPORT_NAME"], at + 1)
    return packages


def constant_name(code: "CodeType", offset: int) -> "Optional[str]":
    """For a call such as `getattr(x, "name")`, the name."""
    raw = code.co_code
    found = before(raw, offset, 3)
    if opname[raw[offset]] != "CALL" or raw[offset + 1] not in (2, 3):
        return None
    if raw[offset + 1] == 3:
        default = found.pop(0)
        if default[0] not in LOADS and default not in EMPTY:
            return None
    (load, index), (previous, _) = found[:2]
    # After a jump, it would be only one of several possible names.
    if load == "LOAD_CONST" and previous.startswith(("LOAD_", "CALL", "BINARY_")):
        return str(code.co_consts[index])
    return None


def loads_attribute(code: "CodeType", names: "FrozenSet[str]") -> bool:
    if names.isdisjoint(code.co_names):
        return False
    raw = code.co_code
    return any(
        code.co_names[before(raw, offset + 2, 1)[0][1] >> 1] in names
        for offset in range(0, len(raw), 2)
        if raw[offset] == opmap["LOAD_ATTR"]
    )


def only_describes(code: "CodeType", offset: int) -> bool:
    """True if what it loads is asked for its name or the like, or only put in a set."""
    raw = code.co_code
    offset += 2
    while opname[raw[offset]] == "CACHE":
        offset += 2
    if opname[raw[offset]] == "LOAD_ATTR":
        return code.co_names[raw[offset + 1] >> 1] in DESCRIPTIONS
    return opname[raw[offset]] == "CALL" and code.co_names[1:] == ("add", "__code__")


def returns_value(code: "CodeType") -> bool:
    """True if some path ends with other than a plain None."""
    raw = code.co_code
    for offset in range(0, len(raw), 2):
        if raw[offset] in RETURNS:
            (name, index), (load, loaded) = before(raw, offset + 2, 2)
            if name == "RETURN_CONST":
                load, loaded = "LOAD_CONST", index
            if load == "LOAD_COMMON_CONSTANT":  # it may be None
                continue
            if load != "LOAD_CONST" or code.co_consts[loaded] is not None:
                return True
    return False


def is_understood() -> bool:
    """A build of a tested version may still differ, so the reading is tried once."""
    if not TESTED:
        return False
    code = compile("from .a import b\nimport c.d\ngetattr(c, 'e', None)", "<probe>", "exec")
    call = 2 * code.co_code[::2].index(opmap["CALL"])
    return absolute_imports(code) == ["c"] and constant_name(code, call) == "e"
