"""Which functions are entered, and which names are reached without a mention.

A callback at every call would slow the job severalfold. So the first entry of calc.add sends one
record and answers DISABLE, and sys.monitoring never reports that function again.

The source shows who mentions a name, but not what `getattr(calc, name)` takes. So the calls in a
function that mentions getattr or the like are watched too. A name that is a constant or a local
variable is recorded as that name of calc.py, and any other as all of its names.
"""

import atexit
import sys

import whittle_tracer
from whittle_bytecode import absolute_imports, is_argument, name_argument, names_loaded, names_taken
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
from whittle_names import is_in_function, note_module, qualified_name
from whittle_protocol import Record, Word
from whittle_slot import Slot
from whittle_tracer import Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, List, Optional, Set, Tuple, Union

    Judge = Callable[[CodeType, int, Any, Any], Any]

Module = type(sys)
MOST_NAMES = 24
REFLECTIVE = frozenset(("getattr", "hasattr", "vars", "dir", "globals", "locals", "__subclasses__"))
# The calls of a function that mentions both these names are watched as well.
PAIR = frozenset(("__import__", "__dict__"))
APPLYING = ("accumulate", "map", "partial", "reduce", "starmap")  # their first argument
METADATA = ("/importlib/metadata/__init__.py", "/importlib_metadata/__init__.py")
IMPORT = __import__
# Unlike id(), this raises no audit event.
identity = object.__hash__
STANDARD = getattr(sys, "stdlib_module_names", ())
MODULES = sys.modules
ANY_NAME = START + Record.NAME + "*"
Builtin, LISTS_SUBCLASSES = type(len), vars(type)["__subclasses__"]
name_of_class, get_frame = vars(type)["__name__"].__get__, sys._getframe
MONITORING: "Any" = getattr(sys, "monitoring", whittle_tracer)
DISABLE, MISSING = MONITORING.DISABLE, MONITORING.MISSING


def note_entered(code: "CodeType", kind: str = Record.PYTHON) -> None:
    if not code.co_filename.startswith("<"):
        send(kind, qualified_name(code), code.co_filename)


def note_taken(code: "CodeType") -> None:
    """A compiler has the code or its source, and can run it without entering it."""
    note_entered(code)
    if Monitor.current is not None and Monitor.current.runner is not None:
        Monitor.current.runner.taken(code)


def file_of(module: object) -> "Optional[str]":
    """None for the standard library's, and for what is no module."""
    if not issubclass(type(module), Module):
        return None
    file = Module.__getattribute__(module, "__dict__").get("__file__")
    return file if type(file) is str and file[:1] != "<" and not is_stdlib(file) else None


def is_own_class(kind: "Any") -> bool:
    file = file_of(MODULES.get(kind.__module__))
    return file is not None and is_in_checkout(file)


def is_standard(package: str) -> bool:
    """The project may have a module of the same name, so it must have been loaded."""
    return package in STANDARD and package in MODULES and file_of(MODULES[package]) is None


def frame_of(code: "CodeType") -> "Any":
    """The innermost that runs it on this thread, or None."""
    frame: "Any" = get_frame(1)
    while frame is not None and frame.f_code is not code:
        frame = frame.f_back
    return frame


def names_of_unfiled(code: "CodeType") -> "List[str]":
    """The records for code that exec or eval is running. A bare name is that of its globals."""
    frame = frame_of(code)
    file = frame and frame.f_globals.get("__file__")
    bare = names_loaded(code, "LOAD_GLOBAL", "LOAD_NAME") if type(file) is str else set()
    bare = bare if bare and file[:1] != "<" and not is_stdlib(file) else set()
    return [Record.NAME + name for name in names_taken(code, is_standard)] + [
        "%s%s\t%s" % (Record.LOOKED_UP, name, file) for name in bare
    ]


def reads_line_number(code: "CodeType") -> bool:
    """By an attribute such as f_lineno, or in the format of a log."""
    return is_in_checkout(code.co_filename) and any(
        type(word) is str and "lineno" in word for word in code.co_names + code.co_consts
    )


def is_pytests(code: "CodeType") -> bool:
    """unittest's loader looks into modules as pytest does."""
    file = code.co_filename
    return "/_pytest/" in file or "/pluggy/" in file or file.endswith("/unittest/loader.py")


def loads_entry_point(code: "CodeType") -> bool:
    return code.co_name == "load" and code.co_filename.endswith(METADATA)


def watched() -> bool:
    return Monitor.current is not None


def note_modules() -> None:
    for name, module in list(MODULES.items()):
        if module is not None and type(name) is str:
            send(Record.MODULE, name)


class Monitor:
    current: "Optional[Monitor]" = None

    def __init__(self, native: "Any") -> None:
        self.native = native
        # Each holds its code, so that the id in its key is not reused.
        self.sites: "Dict[Tuple[int, int], Tuple[Optional[str], Optional[str], CodeType]]" = {}
        self.sent: "Set[Tuple[str, Optional[str], bool]]" = set()  # in the present scope
        self.names_sought: "Dict[str, int]" = {}  # likewise, in each file
        self.examined: "Dict[Tuple[int, str], CodeType]" = {}  # likewise, with the question
        self.handing_on: "Optional[CodeType]" = None  # whose next call is given its globals
        self.clients: "Set[str]" = set()  # other projects' files that import this one
        self.opening_script = False
        self.per_scope = False  # the work is not everybody's, so what it finds must be found again
        self.runner: "Any" = None  # the Recorder of a process that tells its tests apart
        # By the identity of what is called. A built-in method has a new one each time.
        self.judges: "Dict[Union[int, str], Judge]" = {
            **dict.fromkeys(map(identity, (getattr, hasattr, vars, dir, locals)), self.reflects),
            identity(globals): self.takes_globals,
            identity(IMPORT): self.imports,
            identity(LISTS_SUBCLASSES): self.lists_family,
            "__subclasses__": self.lists_family,
        }
        self.slot: "Union[Slot, Tracer]" = (
            Tracer(native, self.entered, self.called)
            if MONITORING is whittle_tracer
            else Slot(self.entered, self.called)
        )
        atexit.register(safely, note_modules)
        Monitor.current = self

    def entered(self, code: "CodeType", offset: int, kind: str = Record.PYTHON) -> "Any":
        """`kind` may start with ALL_TESTS. It is "" if the caller notes the function itself."""
        try:
            file = code.co_filename
            if file.startswith("<frozen "):
                return DISABLE
            if self.opening_script and not is_stdlib(file):  # 3.10 has not frozen site.py
                self.opening_script = False
                ignore(0)
            names = code.co_names
            if not REFLECTIVE.isdisjoint(names) or PAIR.issubset(names):
                self.slot.watch(code, "CALL")
            if file.startswith("<"):
                for message in () if self.is_librarys_affair() else names_of_unfiled(code):
                    send(message)
            elif not is_stdlib(file):
                if code.co_name == "<module>":
                    note_module(code)
                    send(Record.IMPORTED, file)
                elif kind and is_in_function(code):
                    note_entered(code, kind)
                    if reads_line_number(code):
                        send(Record.TRAIT, Word.LINE_NUMBER)
                self.note_imports(code, kind[:-1])
        except RecursionError:
            # The job is about to overflow anyway. The function counts, and is seen again later.
            name = getattr(code, "co_qualname", None)
            kind = Record.UNWATCHED if name is None else Record.PYTHON + name + "\t"
            send_raw(START + ALL_TESTS + kind + code.co_filename, 0)
            return None
        except Exception:
            send_raw(GIVE_UP, 0)
        return DISABLE

    def note_imports(self, code: "CodeType", whose: str) -> None:
        """Another project's file that imports this one may use any name, unless its own are known.

        Those are in the code that is entered from here on, since an import binds a name only there.
        """
        file = code.co_filename
        for package in absolute_imports(code):
            if self.runner is not None and self.runner.is_client(code, package):
                self.clients.add(file)
            elif package not in STANDARD:
                send(whose + Record.IMPORTER, package, file)
        for name in names_taken(code, is_standard) if file in self.clients else ():
            send(ALL_TESTS + Record.NAME + name)

    def is_librarys_affair(self) -> bool:
        """While it is imported, a library may look over all modules, and means none of ours."""
        return self.runner is not None and bool(self.runner.in_library)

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

    def judge_call(self, code: "CodeType", offset: int, function: "Any", first: object) -> "Any":
        # An object that is made with globals(), as a lazy loader is, keeps them to store a name.
        if self.handing_on is code:
            self.handing_on = None
            if not issubclass(type(function), type) or not is_own_class(function):
                self.note_sought(code.co_filename, None, code)
        judge = self.judges.get(identity(function))
        if judge is None and type(function) is Builtin:
            judge = self.judges.get(function.__name__)
        return (judge or self.calls_other)(code, offset, function, first)

    def again(self) -> "Any":
        """The answer for a call that would tell the same next time."""
        return None if self.per_scope else DISABLE

    def reflects(self, code: "CodeType", offset: int, function: object, first: object) -> "Any":
        if first is not MISSING:
            return self.look_into(code, offset, first)
        if function is not globals and code.co_name != "<module>":
            return DISABLE
        self.note_sought(code.co_filename, None, code)
        return self.again()

    def takes_globals(self, code: "CodeType", offset: int, *call: object) -> "Any":
        if code.co_name != "<module>" or not is_argument(code, offset):
            return self.reflects(code, offset, *call)
        self.handing_on = code
        return DISABLE

    def imports(self, code: "CodeType", offset: int, function: object, name: object) -> "Any":
        """No event shows `__import__(name).__dict__`."""
        if "__dict__" not in code.co_names or type(name) is not str:
            return self.calls_other(code, offset, function, name)
        if name not in MODULES and is_in_checkout(code.co_filename):
            send(Record.NAME, "*")
        for module in MODULES.get(name), MODULES.get(name.partition(".")[0]):
            file = file_of(module)
            if file is not None:
                self.note_sought(file, None, code)
        return None

    def lists_family(self, code: "CodeType", offset: int, function: object, first: "Any") -> None:
        base = first if function is LISTS_SUBCLASSES else getattr(function, "__self__", None)
        if issubclass(type(base), type):
            send(Record.NAME, Word.SUBCLASSES)
            send(Record.NAME, Word.SUBCLASSES + name_of_class(base))
            if self.runner is not None:
                self.runner.firsts.listed(name_of_class(base))
            # The source does not show what lies between a library's class and the project's.
            if is_in_checkout(code.co_filename) and not is_own_class(base):
                send(Record.NAME, Word.SUBCLASSES + "*")

    def calls_other(self, code: "CodeType", offset: int, function: object, first: object) -> "Any":
        # As in reduce(getattr, ...). An entry point says by itself which names it takes.
        if first is getattr and not loads_entry_point(code):
            applies = (
                type(function) in (Builtin, type) and getattr(function, "__name__", "") in APPLYING
            )
            if (applies or is_in_checkout(code.co_filename)) and not self.is_librarys_affair():
                send(Record.NAME, "*")
            return self.again()
        return DISABLE if self.runner is None else self.runner.called(code, offset, function, first)

    def look_into(self, code: "CodeType", offset: int, subject: object) -> "Any":
        key = identity(code), offset
        if key not in self.sites:
            self.sites[key] = (*name_argument(code, offset), code)
        constant, variable, _ = self.sites[key]
        file = file_of(subject)
        if constant is not None and (constant != "__dict__" or is_stdlib(code.co_filename)):
            if file is not None:
                self.note_sought(file, constant, code)
            return DISABLE if file is None else self.again()
        if file is not None:
            self.note_sought(file, self.value_of(variable, code, file), code)
        return None

    def value_of(self, variable: "Optional[str]", code: "CodeType", file: str) -> "Optional[str]":
        """A walk over all of a module would take too long to follow name by name."""
        if (
            variable is None
            or self.names_sought.get(file, 0) > MOST_NAMES
            or not is_in_function(code)
        ):
            return None
        if is_pytests(code) and not code.co_filename.endswith("monkeypatch.py"):
            return None
        # f_locals would keep every variable of the frame alive, so the library reads the one.
        name = self.native and self.native.variable(frame_of(code), variable)
        return name if type(name) is str and name != "__dict__" else None

    def note_sought(self, file: str, name: "Optional[str]", caller: "CodeType") -> None:
        by_pytest = is_pytests(caller)
        if (file, name, by_pytest) in self.sent or file[:1] == "<" or is_stdlib(file):
            return
        means_ours = is_in_checkout(caller.co_filename) or caller.co_filename in self.clients
        if self.is_librarys_affair() and not means_ours:
            return
        self.sent.add((file, name, by_pytest))
        self.names_sought[file] = self.names_sought.get(file, 0) + 1
        message = (Record.REFLECTED, file) if name is None else (Record.LOOKED_UP, name, file)
        if self.runner is None:
            send(*message)
        elif by_pytest and name is None:
            self.runner.aside(*message)
        else:
            send(*message)
            self.runner.sought(file, name)
