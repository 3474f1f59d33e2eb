"""Tells the reads that are only bookkeeping from the real ones, library by library.

Say pytest lists the folders above its arguments. As plain listings, they would run every test for
any new file there. So the function that lists is wrapped, and tells the library to ignore this
thread's looks until it returns.

A hook that finds no such function does nothing, and then the reads count.
"""

import sys

from whittle_channel import (
    ALL_TESTS,
    GIVE_UP,
    IGNORE_ALL,
    caller,
    ignoring,
    is_in_checkout,
    send,
    send_raw,
)
from whittle_guard import failures, look_like, wrap
from whittle_monitor import watched
from whittle_protocol import (
    IGNORE_LOOKS,
    MODULES_ONLY_EXIST,
    READS_OWN_TABLES,
    READS_SETTINGS,
    Command,
    Record,
    Word,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterator, List

    Function = Callable[..., Any]

MODULES = sys.modules
PLUG_INS: "List[Function]" = []  # each is given a runner's name, and its new config or program


def quieten(owner: "Any", name: str, bits: int = IGNORE_LOOKS) -> None:
    wrap(owner, name, lambda *call, **named: ignoring(bits, *call, **named))


def before(owner: "Any", name: str, note: "Function") -> None:
    """`note` gets the positional arguments first, and cannot fail the call."""
    real: "Any" = getattr(owner, name, None)

    def wrapper(*args: "Any", **named: "Any") -> "Any":
        try:
            if not failures:
                note(*args)
        except Exception:
            send_raw(GIVE_UP, 0)
        return real(*args, **named)

    if real is not None:
        setattr(owner, name, look_like(wrapper, real, name))


def hook_metadata(module: "Any") -> None:
    """importlib.metadata lists each folder on the path, to find installed distributions."""
    quieten(getattr(module, "FastPath", None), "children")
    before(
        getattr(module, "FastPath", None),
        "children",
        lambda self: send(Record.MODULE_SOUGHT, "%s/.dist-info" % (self.root or ".")),
    )
    before(
        getattr(module, "Prepared", None),
        "__init__",
        lambda self, name=None: send(Record.PACKAGE_SOUGHT, name or ""),
    )

    def load(self: "Any") -> None:
        for name in str(self.value).partition(":")[2].partition("[")[0].split("."):
            send(Record.NAME, name.strip())

    before(getattr(module, "EntryPoint", None), "load", load)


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
            plug_in("pytest", config)
        return config

    wrap(module, "get_config", configure)
    before(
        getattr(module, "Config", None),
        "_ensure_unconfigure",
        lambda *_: send(Command.END_COLLECTING),
    )


def hook_settings(module: "Any") -> None:
    """pytest and coverage.py read pyproject.toml for their own tables. tox also installs by it."""
    for name in "determine_setup", "read_coverage_config":
        quieten(module, name, READS_OWN_TABLES)
    quieten(module, "discover_source", READS_SETTINGS)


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


def hook_unittest_program(module: "Any") -> None:
    """By now the program has its loader, and has imported no test."""

    def plug_in(program: "Any", *_: "Any") -> None:
        for each in PLUG_INS:
            each("unittest", program)

    if PLUG_INS:
        before(module.TestProgram, "parseArgs", plug_in)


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


HOOKS: "Dict[str, Function]" = {
    "coverage.config": hook_settings,
    "importlib.metadata": hook_metadata,
    "importlib_metadata": hook_metadata,
    "_pytest.assertion.rewrite": hook_pytest_rewriter,
    "_pytest.config": hook_pytest_config,
    "_pytest.config.findpaths": hook_settings,
    "_pytest.logging": hook_pytest_log,
    "_pytest.main": hook_pytest_folders,
    "_pytest.nodes": hook_pytest_failures,
    "_pytest.python": hook_pytest_folders,
    "_pytest.runner": hook_pytest_runner,
    "tox.config.source.discover": hook_settings,
    "traceback": hook_traceback,
    "unittest.main": hook_unittest_program,
    "unittest.result": hook_unittest,
}
