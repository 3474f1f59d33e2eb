"""From Python 3.12 on: which functions are entered, and how names are reached without a mention."""

import sys

from whittle_channel import ignore, is_stdlib, tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, List, Optional, Set, Tuple

Module = type(sys)
OPTIMIZED = 1  # a function's code has this flag; a class's or a module's does not
REFLECTIVE = frozenset(("getattr", "hasattr", "vars", "dir", "globals", "locals"))
ONE_VALUE = ("LOAD_CONST", "LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME", "LOAD_SMALL_INT")
# These take a function's code only to describe it, or have a hook of their own.
ONLY_EXAMINE = ("/_pytest/", "/pluggy/", "/triton/", "/coverage/", "/typing_extensions.py")
EMPTY = (("BUILD_LIST", 0), ("BUILD_MAP", 0))


def note_entered(code: "CodeType", kind: str = "P") -> None:
    if not code.co_filename.startswith("<"):
        tell("%s%s\t%s" % (kind, getattr(code, "co_qualname", code.co_name), code.co_filename))


def local_of(frame: "Any", name: str) -> object:
    """Before 3.13 this fills the dictionary that locals() gives, which would keep objects alive."""
    code = frame.f_code
    if not {"locals", "vars", "exec", "eval"}.isdisjoint(code.co_names) or sys.gettrace():
        return None
    variables = frame.f_locals
    value = variables.get(name)
    if type(variables) is dict and code.co_flags & OPTIMIZED:
        variables.clear()
    return value


class Monitor:
    def __init__(self, monitoring: "Any", tool: int) -> None:
        import opcode

        self.monitoring, self.tool = monitoring, tool
        self.opname, self.import_name = opcode.opname, opcode.opmap["IMPORT_NAME"]
        self.builtins = {id(f) for f in (getattr, hasattr, vars, dir, globals, locals)}
        # Each holds its code, so that the id in its key is not reused.
        self.sites: "Dict[Tuple[int, int], Tuple[str, str, CodeType]]" = {}
        self.reflected: "Set[str]" = set()
        self.opening_script = False

    def before(self, code: "CodeType", offset: int, count: int) -> "List[Tuple[str, int]]":
        """The instructions before an offset, nearest first, each with its argument."""
        raw, found = code.co_code, []  # type: bytes, List[Tuple[str, int]]
        while offset > 0 and len(found) <= count:
            offset -= 2
            name = self.opname[raw[offset]]
            if name == "EXTENDED_ARG" and found:
                found[-1] = found[-1][0], found[-1][1] | raw[offset + 1] << 8
            elif name != "CACHE":
                found.append((name, raw[offset + 1]))
        return (found + [("", 0)] * count)[:count]

    def note_imports(self, code: "CodeType") -> None:
        opcodes = code.co_code[::2]
        at = opcodes.find(self.import_name)
        while at >= 0:
            (_, name), _, (load, level) = self.before(code, 2 * at + 2, 3)
            package = code.co_names[name].partition(".")[0]
            relative = code.co_consts[level] if load == "LOAD_CONST" else level
            if not relative and package not in sys.stdlib_module_names:
                tell("K%s\t%s" % (package, code.co_filename))
            at = opcodes.find(self.import_name, at + 1)

    def entered(self, code: "CodeType", offset: int) -> "Any":
        file = code.co_filename
        if file.startswith("<frozen "):
            return self.monitoring.DISABLE
        if self.opening_script:
            self.opening_script = False
            ignore(0)
        if not REFLECTIVE.isdisjoint(code.co_names):
            self.monitoring.set_local_events(self.tool, code, self.monitoring.events.CALL)
        if file.startswith("<"):
            for name in code.co_names:
                tell("N" + name)
        elif not is_stdlib(file):
            if code.co_name == "<module>":
                tell("I" + file)
            elif code.co_flags & OPTIMIZED:
                note_entered(code)
            self.note_imports(code)
        return self.monitoring.DISABLE

    def name_argument(self, code: "CodeType", offset: int) -> "Tuple[str, str]":
        """For `getattr(x, name)`: ("constant", the name), ("variable", its name) or ("", "")."""
        arguments = code.co_code[offset + 1]
        found: "List[Tuple[str, int]]" = []
        for load, index in self.before(code, offset, 3):
            paired = load.count("LOAD_FAST") == 2
            found += (
                [("LOAD_FAST", index & 15), ("LOAD_FAST", index >> 4)]
                if paired
                else [(load, index)]
            )
        if self.opname[code.co_code[offset]] != "CALL" or arguments not in (2, 3):
            return "", ""
        if arguments == 3:
            default = found.pop(0)
            if not default[0].startswith(ONE_VALUE) and default not in EMPTY:
                return "", ""
        (load, index), (previous, _) = found[:2]
        # After a jump, it would be only one of several possible names.
        if previous.startswith(("LOAD_", "CALL", "BINARY_")):
            if load == "LOAD_CONST":
                return "constant", str(code.co_consts[index])
            if load.startswith(("LOAD_FAST", "LOAD_DEREF")):
                return "variable", code._varname_from_oparg(index)  # type: ignore[attr-defined]
        return "", ""

    def reflect(self, file: object) -> None:
        if type(file) is str and file not in self.reflected:
            self.reflected.add(file)
            if not file.startswith("<") and not is_stdlib(file):
                tell("G" + file)

    def called(self, code: "CodeType", offset: int, function: object, first: object) -> "Any":
        if id(function) not in self.builtins:
            # As in reduce(getattr, ...). An entry point says by itself which names it takes.
            if first is getattr and code.co_qualname != "EntryPoint.load":
                tell("N*")
            return self.monitoring.DISABLE
        if first is self.monitoring.MISSING:
            if function is globals or code.co_name == "<module>":
                self.reflect(code.co_filename)
            return self.monitoring.DISABLE
        # Neither test runs any code of the object's own.
        module = issubclass(type(first), Module)
        site = self.sites.get((id(code), offset))
        if site is not None and not module:
            return None
        if site is None:
            site = self.sites[id(code), offset] = (*self.name_argument(code, offset), code)
        kind, name = site[0], site[1]
        file = module and Module.__getattribute__(first, "__dict__").get("__file__")
        if type(file) is str and file not in self.reflected and not is_stdlib(file):
            value = local_of(sys._getframe(1), name) if kind == "variable" else name
            if kind and type(value) is str and (value != "__dict__" or is_stdlib(code.co_filename)):
                tell("N" + value)
            else:
                self.reflect(file)
        return self.monitoring.DISABLE if kind == "constant" and name != "__dict__" else None


def audited(event: str, arguments: "Tuple[Any, ...]") -> None:
    if event == "object.__getattr__" and arguments[1] == "__code__":
        # Whoever takes a function's code, as numba does, can run it without entering it.
        file = sys._getframe(1).f_code.co_filename
        known = file.startswith("<frozen ") or any(part in file for part in ONLY_EXAMINE)
        if not known and not is_stdlib(file):
            note_entered(arguments[0].__code__)
    elif event == "pickle.find_class":
        for name in str(arguments[1]).split("."):
            tell("N" + name)


def note_modules() -> None:
    for name, module in list(sys.modules.items()):
        if module is not None and type(name) is str:
            tell("O" + name)


def monitor_functions() -> "Optional[Monitor]":
    monitoring: "Any" = getattr(sys, "monitoring", None)
    # 0, 1, 2 and 5 are set aside for debuggers, coverage.py, profilers and optimisers.
    free = [tool for tool in (4, 3) if monitoring is not None and monitoring.get_tool(tool) is None]
    if not free:
        return None
    import atexit

    monitor = Monitor(monitoring, free[0])
    atexit.register(note_modules)
    sys.addaudithook(audited)
    monitoring.use_tool_id(free[0], "whittle")
    monitoring.register_callback(free[0], monitoring.events.PY_START, monitor.entered)
    monitoring.register_callback(free[0], monitoring.events.CALL, monitor.called)
    monitoring.set_events(free[0], monitoring.events.PY_START)
    tell("m+")
    return monitor
