"""Tells the reads that are only bookkeeping from the real ones, library by library.

Say a test raises a warning, and linecache opens calc.py to print the line. As a plain read, that
would run the test for any edit of the file. So the function that reads is wrapped, and tells the
library to ignore this thread's opens until it returns.

A hook that finds no such function does nothing, and then the reads count.
"""

import sys

from whittle_channel import (
    ALL_TESTS,
    IGNORE_ALL,
    ignoring,
    is_in_checkout,
    is_stdlib,
    safely,
    send,
)
from whittle_guard import wrap
from whittle_monitor import (
    Monitor,
    is_pytests,
    note_compiled,
    note_entered,
    watched,
)
from whittle_protocol import IGNORE_LOOKS, MODULES_ONLY_EXIST, READS_SETTINGS, Command, Record, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterator, List

    Function = Callable[..., Any]

PASSING = ("linecache", "inspect", "traceback", "warnings", "_py_warnings", "whittle_")
MODULES, get_frame = sys.modules, sys._getframe
METHOD = type(send.__get__(0))
PLUG_INS: "List[Function]" = []  # each is given a new config of pytest's
FRAME_INFO = ("getframeinfo", "getouterframes", "getinnerframes")


def quieten(owner: "Any", name: str, bits: int = IGNORE_LOOKS) -> None:
    wrap(owner, name, lambda *call, **named: ignoring(bits, *call, **named))


def before(owner: "Any", name: str, note: "Function") -> None:
    """`note` gets the positional arguments first, and cannot fail the call."""

    def around(real: "Function", *args: "Any", **named: "Any") -> "Any":
        safely(note, *args)
        return real(*args, **named)

    wrap(owner, name, around)


def hook_metadata(module: "Any") -> None:
    """importlib.metadata lists each folder on the path, to find installed distributions."""
    quieten(getattr(module, "FastPath", None), "children")
    before(
        getattr(module, "FastPath", None),
        "children",
        lambda self: send(Record.MODULE_SOUGHT, "%s/.dist-info" % (self.root or ".")),
    )

    def load(self: "Any") -> None:
        for name in str(self.value).partition(":")[2].partition("[")[0].split("."):
            send(Record.NAME, name.strip())

    before(getattr(module, "EntryPoint", None), "load", load)


def caller() -> "Any":
    """The nearest frame that is neither ours nor the standard library's."""
    frame: "Any" = get_frame(1)
    while frame.f_back is not None and (
        frame.f_code.co_filename[:1] == "<" or is_stdlib(frame.f_code.co_filename)
    ):
        frame = frame.f_back
    return frame


def note_examined(code: "Any") -> None:
    if Monitor.current is None or not is_pytests(caller().f_code):
        note_entered(code, Record.EXAMINED)
    elif not code.co_filename.startswith("<"):
        Monitor.current.aside(Record.EXAMINED, code.co_qualname, code.co_filename)


def examine(*args: "Any") -> None:
    """Whoever asks for a function's signature or kind depends on it as a caller does."""
    for subject in args[:2]:
        function = subject.__func__ if type(subject) is METHOD else subject
        if type(function) is type(examine):
            note_examined(function.__code__)


def hook_inspect(module: "Any") -> None:
    # One inspect.stack() examines the file of every module.
    quieten(module, "getsourcefile")
    quieten(module, "getmodule")
    before(module, "_signature_from_function", examine)
    before(module, "_has_code_flag", examine)
    hook_annotations(module)


def hook_annotations(module: "Any") -> None:
    before(module, "get_annotations", examine)
    before(module, "get_type_hints", examine)


def is_decorated_as_kernel(function: "Any", lines: "List[str]") -> bool:
    code = getattr(function, "__code__", None)
    for line in lines[code.co_firstlineno - 1 :] if code is not None else ():
        if line.lstrip().startswith("def "):
            break
        if line.lstrip().startswith("@") and "jit" in line.partition("(")[0].rpartition(".")[2]:
            return True
    return False


def is_bookkeeping(lines: "List[str]") -> bool:
    """True if the source is wanted only for a traceback, a warning, pytest or Triton."""
    frame: "Any" = get_frame(1)
    quoting, subject, module = False, None, ""
    while frame is not None:
        module, function = str(frame.f_globals.get("__name__")), frame.f_code.co_name
        if module not in PASSING and not module.startswith(PASSING[-1]):
            break
        quoting = quoting or module in PASSING[2:5] or function in FRAME_INFO
        if function == "findsource":
            subject = frame.f_locals.get("object")
        frame = frame.f_back
    if module.startswith("torch._dynamo"):  # it runs what it reads, without entering it
        return False
    if module.partition(".")[0] == "triton" and is_decorated_as_kernel(subject, lines):
        return True
    return quoting or module.startswith("_pytest._code")


def hook_linecache(module: "Any") -> None:
    def getlines(real: "Function", filename: "Any", *args: "Any", **named: "Any") -> "Any":
        if type(filename) is not str or not filename.endswith(".py"):
            return real(filename, *args, **named)
        lines = ignoring(IGNORE_ALL, real, filename, *args, **named)
        # The cache would hide a real read that follows a forgiven one.
        if not safely(is_bookkeeping, lines):
            send(Record.PATH, filename)
        return lines

    wrap(module, "getlines", getlines)
    quieten(module, "checkcache")


def hook_pytest_folders(module: "Any") -> None:
    """pytest lists every folder above its arguments, but collects only at or below them."""
    directory = getattr(module, "Dir" if module.__name__ == "_pytest.main" else "Package", None)
    if directory is None or not hasattr(module.nodes, "Directory"):
        return

    def collect(real: "Function", self: "Any") -> "Iterator[Any]":
        if any(folder in self.session._initialpaths for folder in (self.path, *self.path.parents)):
            return iter(real(self))
        return iter(ignoring(IGNORE_LOOKS, lambda: list(real(self))))

    wrap(directory, "collect", collect)


def hook_pytest_rewriter(module: "Any") -> None:
    """It imports test modules and plug-ins by itself."""

    def importing(real: "Function", path: "Any", *args: "Any", **named: "Any") -> "Any":
        send(Record.IMPORTED, str(path))
        if not watched():
            send(Record.UNWATCHED, str(path))
        return ignoring(IGNORE_ALL, real, path, *args, **named)

    wrap(module, "_read_pyc", importing)
    wrap(module, "_rewrite_test", importing)

    def executing(real: "Function", self: "Any", plug_in: "Any") -> None:
        real(self, plug_in)
        if plug_in.__name__ in HOOKS:
            HOOKS[plug_in.__name__](plug_in)

    wrap(getattr(module, "AssertionRewritingHook", None), "exec_module", executing)


def hook_pytest_config(module: "Any") -> None:
    """While no test or fixture runs, a look at a Python file only asks whether it exists."""

    def configure(real: "Function", *args: "Any", **named: "Any") -> "Any":
        config = real(*args, **named)
        # Without the hook below, nothing would say when a test runs.
        runner = MODULES.get("_pytest.runner")
        if hasattr(getattr(runner, "call_and_report", None), "__wrapped__"):
            send(Command.BEGIN_COLLECTING)
        for plug_in in PLUG_INS:
            plug_in(config)
        return config

    wrap(module, "get_config", configure)
    before(
        getattr(module, "Config", None),
        "_ensure_unconfigure",
        lambda *_: send(Command.END_COLLECTING),
    )


def hook_settings(module: "Any") -> None:
    """pytest, coverage.py and tox read pyproject.toml for their own tables."""
    for name in ("determine_setup", "read_coverage_config", "discover_source"):
        quieten(module, name, READS_SETTINGS)


def hook_pytest_runner(module: "Any") -> None:
    def run(real: "Function", *args: "Any", **named: "Any") -> "Any":
        send(Command.END_COLLECTING)
        try:
            report = real(*args, **named)
        finally:
            send(Command.BEGIN_COLLECTING)
        if report.skipped and not hasattr(report, "wasxfail"):
            send(ALL_TESTS + Record.TRAIT, Word.TEST_SKIPPED)
        elif report.when == "call":
            send(ALL_TESTS + Record.TRAIT, Word.TEST_RAN)
        return report

    def collect(real: "Function", *args: "Any", **named: "Any") -> "Any":
        report = real(*args, **named)
        if report.skipped:
            send(ALL_TESTS + Record.TRAIT, Word.TEST_SKIPPED)
        return report

    wrap(module, "call_and_report", run)
    wrap(module, "collect_one_node", collect)


def hook_unittest(module: "Any") -> None:
    before(
        module.TestResult, "addSkip", lambda *_: send(ALL_TESTS + Record.TRAIT, Word.TEST_SKIPPED)
    )
    before(
        module.TestResult, "addSuccess", lambda *_: send(ALL_TESTS + Record.TRAIT, Word.TEST_RAN)
    )


def hook_traceback(module: "Any") -> None:
    """Other projects' code takes tracebacks all the time, and only keeps them for an error."""

    def taken(*args: "Any") -> None:
        if is_in_checkout(caller().f_code.co_filename):
            send(Record.TRAIT, Word.LINE_NUMBER)

    before(module.StackSummary, "format", taken)


def hook_pytest_log(module: "Any") -> None:
    """Each line of caplog.text says where it was logged."""
    before(module, "_remove_ansi_escape_sequences", lambda *_: send(Record.TRAIT, Word.LINE_NUMBER))


def hook_pytest_failures(module: "Any") -> None:
    """To print a traceback, pytest asks whether each frame's file exists."""
    quieten(getattr(module, "Node", None), "_repr_failure_py", MODULES_ONLY_EXIST)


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
            safely(note_compiled, self.f_code, True)

    wrap(getattr(module, "InstructionTranslatorBase", None), "__init__", translate)


HOOKS: "Dict[str, Function]" = {
    "annotationlib": hook_annotations,
    "coverage.config": hook_settings,
    "importlib.metadata": hook_metadata,
    "importlib_metadata": hook_metadata,
    "inspect": hook_inspect,
    "linecache": hook_linecache,
    "_pytest.assertion.rewrite": hook_pytest_rewriter,
    "_pytest.config": hook_pytest_config,
    "_pytest.config.findpaths": hook_settings,
    "_pytest.logging": hook_pytest_log,
    "_pytest.main": hook_pytest_folders,
    "_pytest.nodes": hook_pytest_failures,
    "_pytest.python": hook_pytest_folders,
    "_pytest.runner": hook_pytest_runner,
    "torch._dynamo.symbolic_convert": hook_dynamo,
    "tox.config.source.discover": hook_settings,
    "traceback": hook_traceback,
    "triton.runtime.jit": hook_triton,
    "typing": hook_annotations,
    "unittest.result": hook_unittest,
}
