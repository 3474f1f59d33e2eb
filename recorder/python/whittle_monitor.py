"""Which functions are entered, and which names are reached without a mention.

A callback at every call would slow the job severalfold. So the first entry of calc.add sends one
record and answers DISABLE, and sys.monitoring never reports that function again.

The source shows who mentions a name, but not what `getattr(calc, name)` takes. So the calls in a
function that mentions getattr or the like are watched too. A constant name is recorded as that
name, and a computed one as any name of calc.py.
"""

import atexit
import sys

from whittle_bytecode import absolute_imports, constant_name
from whittle_channel import (
    ALL_TESTS,
    GIVE_UP,
    START,
    ignore,
    is_in_checkout,
    is_stdlib,
    safely,
    send,
    send_raw,
)
from whittle_protocol import Record, Word
from whittle_slot import Slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Optional, Set, Tuple

Module = type(sys)
OPTIMIZED = 1  # a function's code has this flag; a class's or a module's does not
REFLECTIVE = frozenset(("getattr", "hasattr", "vars", "dir", "globals", "locals"))
# Unlike id(), this raises no audit event.
identity = object.__hash__
BUILTINS = frozenset(map(identity, (getattr, hasattr, vars, dir, globals, locals)))
STANDARD = getattr(sys, "stdlib_module_names", ())
MODULES = sys.modules
ANY_NAME = START + ALL_TESTS + Record.NAME + "*"
DISABLE = getattr(getattr(sys, "monitoring", None), "DISABLE", None)
MISSING = getattr(getattr(sys, "monitoring", None), "MISSING", None)


def note_entered(code: "CodeType", kind: str = Record.PYTHON) -> None:
    if not code.co_filename.startswith("<"):
        send(kind, getattr(code, "co_qualname", code.co_name), code.co_filename)


def note_compiled(code: "CodeType", by_torch: bool) -> None:
    """A compiler took the code. Any later test may run the result, and torch's says which do."""
    scoped = by_torch and Monitor.current is not None and Monitor.current.per_scope
    note_entered(code, Record.PYTHON if scoped else ALL_TESTS + Record.PYTHON)
    if scoped:
        send(Record.GRAPH, Word.MADE, Word.COMPILED)


def reads_line_number(code: "CodeType") -> bool:
    """By an attribute such as f_lineno, or in the format of a log."""
    return is_in_checkout(code.co_filename) and any(
        type(word) is str and "lineno" in word for word in code.co_names + code.co_consts
    )


def is_pytests(code: "CodeType") -> bool:
    return "/_pytest/" in code.co_filename or "/pluggy/" in code.co_filename


def watched() -> bool:
    return Monitor.current is not None


def note_modules() -> None:
    for name, module in list(MODULES.items()):
        if module is not None and type(name) is str:
            send(Record.MODULE, name)


class Monitor:
    current: "Optional[Monitor]" = None

    def __init__(self) -> None:
        # Each holds its code, so that the id in its key is not reused.
        self.sites: "Dict[Tuple[int, int], Tuple[Optional[str], CodeType]]" = {}
        self.reflected: "Set[Tuple[str, bool]]" = set()
        self.opening_script = False
        self.per_scope = False  # the work is not everybody's, so what it finds must be found again
        self.aside: "Callable[..., None]" = send  # takes what pytest itself looks into
        self.slot = Slot(self.entered, self.called)
        atexit.register(safely, note_modules)
        Monitor.current = self

    def entered(self, code: "CodeType", offset: int, kind: str = Record.PYTHON) -> "Any":
        """`kind` may start with ALL_TESTS. It is "" if the caller notes the function itself."""
        try:
            file = code.co_filename
            if file.startswith("<frozen "):
                return DISABLE
            if self.opening_script:
                self.opening_script = False
                ignore(0)
            if not REFLECTIVE.isdisjoint(code.co_names):
                self.slot.watch_calls(code)
            if file.startswith("<"):
                for name in code.co_names:
                    send(Record.NAME, name)
            elif not is_stdlib(file):
                if code.co_name == "<module>":
                    send(Record.IMPORTED, file)
                elif kind and code.co_flags & OPTIMIZED:
                    note_entered(code, kind)
                    if reads_line_number(code):
                        send(Record.TRAIT, Word.LINE_NUMBER)
                for package in absolute_imports(code):
                    if package not in STANDARD:
                        send(kind[:-1] + Record.IMPORTER, package, file)
        except RecursionError:
            # The job is about to overflow anyway. The function counts, and is seen again later.
            send_raw(
                START + ALL_TESTS + Record.PYTHON + code.co_qualname + "\t" + code.co_filename, 0
            )
            return None
        except Exception:
            send_raw(GIVE_UP, 0)
        return DISABLE

    def called(self, code: "CodeType", offset: int, function: object, first: object) -> "Any":
        try:
            return self.judge_call(code, offset, function, first)
        except RecursionError:
            if issubclass(type(first), Module):
                send_raw(ANY_NAME, 0)
            return None
        except Exception:
            send_raw(GIVE_UP, 0)
            return DISABLE

    def judge_call(self, code: "CodeType", offset: int, function: object, first: object) -> "Any":
        if identity(function) not in BUILTINS:
            # As in reduce(getattr, ...). An entry point says by itself which names it takes.
            if first is getattr and code.co_qualname != "EntryPoint.load":
                send(ALL_TESTS + Record.NAME, "*")
            return DISABLE
        if first is MISSING:
            if function is globals or code.co_name == "<module>":
                self.reflect(code.co_filename, code)
                return None if self.per_scope else DISABLE
            return DISABLE
        key = identity(code), offset
        if key not in self.sites:
            self.sites[key] = constant_name(code, offset), code
        name = self.sites[key][0]
        file = issubclass(type(first), Module) and Module.__getattribute__(first, "__dict__").get(
            "__file__"
        )
        if name is None or (name == "__dict__" and not is_stdlib(code.co_filename)):
            self.reflect(file, code)
            return None
        if type(file) is str and not is_stdlib(file):
            send(Record.NAME, name)
            return None if self.per_scope else DISABLE
        return DISABLE

    def reflect(self, file: object, caller: "CodeType") -> None:
        if type(file) is not str:
            return
        by_pytest = is_pytests(caller)
        if (file, by_pytest) not in self.reflected:
            self.reflected.add((file, by_pytest))
            if not file.startswith("<") and not is_stdlib(file):
                (self.aside if by_pytest else send)(Record.REFLECTED, file)
