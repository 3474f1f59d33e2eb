"""From Python 3.12 on: which functions are entered, and how names are reached without a mention."""

import sys

from whittle_channel import is_stdlib, tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, List, Optional, Set, Tuple

Module = type(sys)
OPTIMIZED = 1  # a function's code has this flag; a class's or a module's does not
REFLECTIVE = frozenset(("getattr", "hasattr", "vars", "dir", "globals", "locals"))
ONE_VALUE = ("LOAD_CONST", "LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME", "LOAD_SMALL_INT")


def note_entered(code: "CodeType") -> None:
    tell("P%s\t%s" % (getattr(code, "co_qualname", code.co_name), code.co_filename))


class Monitor:
    def __init__(self, monitoring: "Any", tool: int) -> None:
        import opcode

        self.monitoring, self.tool = monitoring, tool
        self.opname, self.import_name = opcode.opname, opcode.opmap["IMPORT_NAME"]
        self.builtins = {id(f) for f in (getattr, hasattr, vars, dir, globals, locals)}
        self.computed: "Dict[Tuple[int, int], CodeType]" = {}  # calls that take any name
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
            tell("q0")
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

    def literal_name(self, code: "CodeType", offset: int) -> "Optional[str]":
        """The name in `getattr(x, "name")`, with or without a simple default."""
        arguments = code.co_code[offset + 1]
        found = self.before(code, offset, 3)
        if self.opname[code.co_code[offset]] != "CALL" or arguments not in (2, 3):
            return None
        if arguments == 3:
            default = found.pop(0)
            if default[0] not in ONE_VALUE and default not in (("BUILD_LIST", 0), ("BUILD_MAP", 0)):
                return None
        # After a jump, the constant would be only one of several possible names.
        if found[0][0] != "LOAD_CONST" or not found[1][0].startswith(("LOAD_", "CALL", "BINARY_")):
            return None
        return str(code.co_consts[found[0][1]])

    def reflect(self, file: object) -> None:
        if type(file) is str and file not in self.reflected:
            self.reflected.add(file)
            if not file.startswith("<") and not is_stdlib(file):
                tell("G" + file)

    def called(self, code: "CodeType", offset: int, function: object, first: object) -> "Any":
        if id(function) not in self.builtins:
            return self.monitoring.DISABLE
        if first is self.monitoring.MISSING:
            if function is globals or code.co_name == "<module>":
                self.reflect(code.co_filename)
            return self.monitoring.DISABLE
        # Neither test runs any code of the object's own.
        module = issubclass(type(first), Module)
        if (id(code), offset) not in self.computed:
            name = self.literal_name(code, offset)
            if name is not None and (name != "__dict__" or is_stdlib(code.co_filename)):
                if module:
                    tell("N" + name)
                return self.monitoring.DISABLE
            self.computed[id(code), offset] = code
        if module:
            self.reflect(Module.__getattribute__(first, "__dict__").get("__file__"))  # type: ignore[arg-type]
        return None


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
    monitoring.use_tool_id(free[0], "whittle")
    monitoring.register_callback(free[0], monitoring.events.PY_START, monitor.entered)
    monitoring.register_callback(free[0], monitoring.events.CALL, monitor.called)
    monitoring.set_events(free[0], monitoring.events.PY_START)
    tell("m+")
    return monitor
