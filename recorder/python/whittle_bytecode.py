"""The few things that are read from bytecode, on the versions where that was tested."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Callable, Iterator, List, Optional, Set, Tuple

TESTED = sys.implementation.name == "cpython" and (3, 10) <= sys.version_info[:2] <= (3, 15)
if TESTED:
    from opcode import opmap, opname

    RETURNS = (opmap["RETURN_VALUE"], opmap.get("RETURN_CONST"))

# The bits below the index of a name, in an instruction's argument.
NAME_FLAGS = {
    "LOAD_ATTR": int(sys.version_info >= (3, 12)),
    "LOAD_GLOBAL": int(sys.version_info >= (3, 11)),
}
# Before 3.12, the load of a method has an instruction of its own.
ALIKE = {"LOAD_ATTR": ("LOAD_METHOD",)} if sys.version_info < (3, 12) else {}
CALLS = ("CALL", "CALL_FUNCTION", "CALL_METHOD")  # with no keywords
FILLERS = ("CACHE", "PRECALL")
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
        elif name not in FILLERS:
            found.append((name, raw[offset + 1]))
            shift = 0
    return (found + [("", 0)] * count)[:count]


def places_of(code: "CodeType", kind: str) -> "Iterator[int]":
    """The offset after each instruction of that kind."""
    opcodes = code.co_code[::2]
    at = opcodes.find(opmap[kind])
    while at >= 0:
        yield 2 * at + 2
        at = opcodes.find(opmap[kind], at + 1)


def imports_of(code: "CodeType") -> "List[Tuple[int, str]]":
    """The place of each, and its first name, which is "" for a relative one."""
    raw, found = code.co_code, []
    for place in places_of(code, "IMPORT_NAME"):
        (_, name), _, (load, level) = before(raw, place, 3)
        if load == "LOAD_CONST":
            level = code.co_consts[level]
        is_absolute = not level or load not in ("LOAD_CONST", "LOAD_SMALL_INT")
        package = code.co_names[name >> IMPORT_FLAGS].partition(".")[0]
        found.append((place, package if is_absolute else ""))
    return found


def absolute_imports(code: "CodeType") -> "List[str]":
    """The first name of each."""
    return [package for _, package in imports_of(code) if package]


def name_argument(code: "CodeType", offset: int) -> "Tuple[Optional[str], Optional[str]]":
    """For a call such as `getattr(x, "name")`, the name; or else the local variable that has it."""
    raw = code.co_code
    found = before(raw, offset, 3)
    if opname[raw[offset]] not in CALLS or raw[offset + 1] not in (2, 3):
        return None, None
    if raw[offset + 1] == 3:
        default = found.pop(0)
        if default[0] not in LOADS and default not in EMPTY:
            return None, None
    (load, index), (previous, _) = found[:2]
    # After a jump, it would be only one of several possible names.
    if not previous.startswith(("LOAD_", "CALL", "BINARY_", "PUSH_NULL")):
        return None, None
    if load == "LOAD_CONST":
        return str(code.co_consts[index]), None
    if load.count("LOAD_FAST") == 2:  # two variables in one instruction
        index &= 15
    is_local = load.startswith("LOAD_FAST") and index < len(code.co_varnames)
    return None, code.co_varnames[index] if is_local else None


def names_loaded(code: "CodeType", *kinds: str) -> "Set[str]":
    """By instructions of these kinds, each of which must have the index of a name."""
    raw, names = code.co_code, set()
    for kind in sum((ALIKE.get(each, ()) for each in kinds), kinds):
        shift = NAME_FLAGS.get(kind, 0)
        for place in places_of(code, kind):
            names.add(code.co_names[before(raw, place, 1)[0][1] >> shift])
    return names


def names_taken(code: "CodeType", is_foreign: "Callable[[str], bool]") -> "Set[str]":
    """The attributes that it loads, and the names that it imports unless from a foreign package."""
    raw, names, imports = code.co_code, names_loaded(code, "LOAD_ATTR"), imports_of(code)
    for place in places_of(code, "IMPORT_FROM"):
        if not is_foreign(max(each for each in imports if each[0] < place)[1]):
            names.add(code.co_names[before(raw, place, 1)[0][1]])
    return names


def after(raw: bytes, offset: int) -> int:
    """The offset of the next instruction."""
    offset += 2
    while opname[raw[offset]] in FILLERS:
        offset += 2
    return offset


def is_argument(code: "CodeType", offset: int) -> bool:
    """True if what a call gives goes straight into the next call."""
    raw = code.co_code
    offset = after(raw, offset)
    while opname[raw[offset]] in LOADS or opname[raw[offset]] in ("KW_NAMES", "EXTENDED_ARG"):
        offset = after(raw, offset)
    return opname[raw[offset]] in (*CALLS, "CALL_KW", "CALL_FUNCTION_KW")


def drops_result(code: "CodeType", offset: int) -> bool:
    """True for a call that is a statement, and so is there for its effect."""
    raw = code.co_code
    return opname[raw[after(raw, offset)]] == "POP_TOP"


def only_describes(code: "CodeType", offset: int) -> bool:
    """True if what it loads is asked for its name or the like, or only put in a set."""
    raw = code.co_code
    offset = after(raw, offset)
    if opname[raw[offset]] == "LOAD_ATTR":
        return code.co_names[raw[offset + 1] >> NAME_FLAGS["LOAD_ATTR"]] in DESCRIPTIONS
    return opname[raw[offset]] in CALLS and code.co_names[1:] == ("add", "__code__")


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
    call = 2 * [opname[each] in CALLS for each in code.co_code[::2]].index(True)
    return absolute_imports(code) == ["c"] and name_argument(code, call)[0] == "e"
