"""Says which function or class it is that the job looks into, and for what.

TorchScript calls inspect.getsource(blur), which opens filters.py. As a plain read, that would run
the test for any edit of the file. So the open is ignored, and the record names `blur`. A warning
that quotes a line of the file depends on nothing in it, and gets no record at all.
"""

import sys

from whittle_bookkeeping import before, quieten
from whittle_channel import IGNORE_ALL, caller, get_frame, ignoring, is_in_checkout, safely, send
from whittle_guard import wrap
from whittle_monitor import Monitor, file_of, identity, is_pytests, note_entered, note_taken
from whittle_names import qualified_name
from whittle_protocol import Record, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional

    Function = Callable[..., Any]

MODULES = sys.modules
PLAIN, METHOD, CODE = type(send), type(send.__get__(0)), type(send.__code__)
QUOTING = ("traceback", "warnings", "_py_warnings")
PASSING = ("linecache", "inspect", *QUOTING)
FRAME_INFO = ("getframeinfo", "getouterframes", "getinnerframes")
GIVE_WHOLE_FILE = "findsource"
GIVE_OWN_LINES = "getsourcelines"
HOOK_FRAMES = 3  # from caller() to the function that called a hooked one
of_class = type.__getattribute__


def code_of(subject: "Any") -> "Any":
    """None for what is no function."""
    function = subject.__func__ if type(subject) is METHOD else subject
    if type(function) is PLAIN:
        return function.__code__
    return function if type(function) is CODE else None


def note_definition(kind: str, subject: "Any") -> bool:
    """False unless it is a function or a class."""
    code = code_of(subject)
    if code is not None:
        note_entered(code, kind)
    elif issubclass(type(subject), type):
        file = file_of(MODULES.get(of_class(subject, "__module__")))
        if file is not None:
            send(kind, of_class(subject, "__qualname__"), file)
    return code is not None or issubclass(type(subject), type)


def is_new_in_scope(code: "Any", question: str) -> bool:
    """A runner and its plug-ins ask the same of each fixture several times in a test."""
    monitor, key = Monitor.current, (identity(code), question)
    if monitor is None or not monitor.per_scope:
        return True
    is_new = key not in monitor.examined
    monitor.examined[key] = code
    return is_new


def examine(*args: "Any") -> None:
    """Whoever asks for a function's signature depends on it as a caller does."""
    runner = Monitor.current and Monitor.current.runner
    for code in map(code_of, args[:2]):
        if code is None or code.co_filename[:1] == "<":
            continue
        asker = caller(HOOK_FRAMES).f_code
        if runner and is_pytests(asker):
            if is_new_in_scope(code, ""):
                runner.aside(Record.EXAMINED, qualified_name(code), code.co_filename)
            continue
        note_entered(code, Record.EXAMINED)
        if runner:
            runner.described(code, asker.co_filename)


def ask_kind(function: "Any", *_: "Any") -> None:
    """Whether it is a generator or a coroutine. pytest asks that many times for each fixture."""
    code = function.__code__ if type(function) is PLAIN else code_of(function)
    if code is not None and not is_pytests(caller(HOOK_FRAMES + 1).f_code):
        if code.co_filename[:1] != "<" and is_new_in_scope(code, Word.KIND):
            send(Record.EXAMINED, qualified_name(code) + Word.KIND, code.co_filename)


def note_docstring(subject: "Any") -> None:
    """A wrapper has the docstring of what it wraps, and a definition with none inherits one."""
    while type(subject) is PLAIN and "__wrapped__" in vars(subject):
        note_definition(Record.DOCUMENTED, subject)
        subject = vars(subject)["__wrapped__"]
    if not note_definition(Record.DOCUMENTED, subject) or subject.__doc__ is None:
        send(Record.NAME, Word.ANY_DOCSTRING)


def hook_inspect(module: "Any") -> None:
    # One inspect.stack() examines the file of every module.
    quieten(module, "getsourcefile")
    quieten(module, "getmodule")
    before(module, "_signature_from_function", examine)
    before(module, "_has_code_flag", ask_kind)
    before(module, "getdoc", lambda subject, *_: note_docstring(subject))
    hook_annotations(module)


def hook_annotations(module: "Any") -> None:
    before(module, "get_annotations", examine)
    before(module, "get_type_hints", examine)


def is_decorated_as_kernel(code: "Any", lines: "List[str]") -> bool:
    for line in lines[code.co_firstlineno - 1 :] if code is not None else ():
        if line.lstrip().startswith("def "):
            break
        if line.lstrip().startswith("@") and "jit" in line.partition("(")[0].rpartition(".")[2]:
            return True
    return False


def note_source(lines: "List[str]") -> bool:
    """False if the read counts for all of the file."""
    frame: "Any" = get_frame(1)
    module, functions, subject = "", set(), None
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module not in PASSING and not module.startswith("whittle_"):
            break
        if module in QUOTING:
            return True
        functions.add(frame.f_code.co_name)
        if frame.f_code.co_name == GIVE_WHOLE_FILE:
            subject = frame.f_locals.get("object")
        frame = frame.f_back
    code = code_of(subject)
    if not functions.isdisjoint(FRAME_INFO) or module.startswith("_pytest._code"):
        return True
    # These two have hooks below, which say what they run.
    if module.startswith("torch._dynamo") and TRANSLATING:
        return True
    if module.partition(".")[0] == "triton" and is_decorated_as_kernel(code, lines):
        return True
    if GIVE_OWN_LINES not in functions or Monitor.current is None:
        return False
    if code is not None:
        note_taken(code)
    return note_definition(Record.QUOTED, subject)


def hook_linecache(module: "Any") -> None:
    def getlines(real: "Function", filename: "Any", *args: "Any", **named: "Any") -> "Any":
        if type(filename) is not str or not filename.endswith(".py"):
            return real(filename, *args, **named)
        if len(module.cache.get(filename, ())) > 1:  # it will open nothing
            lines = real(filename, *args, **named)
        else:
            lines = ignoring(IGNORE_ALL, real, filename, *args, **named)
        # The cache would hide a real read that follows a forgiven one.
        if not safely(note_source, lines):
            send(Record.PATH, filename)
        return lines

    wrap(module, "getlines", getlines)
    quieten(module, "checkcache")


def hook_importlib(module: "Any") -> None:
    """No event shows `module.__dict__`, or what a library takes from a module it is told of."""

    def importing(real: "Function", *args: "Any", **named: "Any") -> "Any":
        found = real(*args, **named)
        file: "Optional[str]" = file_of(found)
        code = caller().f_code
        by_library = not is_in_checkout(code.co_filename) and not is_pytests(code)
        unseen = "__dict__" in code.co_names or (by_library and is_in_checkout(file or "<"))
        if file is not None and unseen and Monitor.current is not None:
            Monitor.current.note_sought(file, None, code)
        if file is not None and not is_pytests(code):
            send(Record.LOOKED_UP, Word.BY_NAME, file)
        return found

    wrap(module, "import_module", importing)


def hook_triton(module: "Any") -> None:
    """Triton parses a kernel and its helpers to compile them, and to look them up in its cache."""

    def parse(self: "Any") -> None:
        if hasattr(getattr(self, "fn", None), "__code__"):
            note_entered(self.fn.__code__)

    before(getattr(module, "JITFunction", None), "parse", parse)


def hook_dynamo(module: "Any") -> None:
    def translate(real: "Function", self: "Any", *args: "Any", **named: "Any") -> None:
        real(self, *args, **named)
        if hasattr(self, "f_code"):
            safely(note_taken, self.f_code)

    translator = getattr(module, "InstructionTranslatorBase", None)
    if translator is not None and Monitor.current is not None:
        TRANSLATING.append(translator)
    wrap(translator, "__init__", translate)


TRANSLATING: "List[Any]" = []
HOOKS: "Dict[str, Function]" = {
    "annotationlib": hook_annotations,
    "importlib": hook_importlib,
    "inspect": hook_inspect,
    "linecache": hook_linecache,
    # These open a compiled function's file, to name it in a message and in a cache of shapes.
    "torch._dynamo.funcname_cache": lambda module: quieten(module, "_add_file", IGNORE_ALL),
    "torch._dynamo.pgo": lambda module: quieten(module, "_hash_containing_file", IGNORE_ALL),
    "torch._dynamo.symbolic_convert": hook_dynamo,
    "triton.runtime.jit": hook_triton,
    "typing": hook_annotations,
}
