"""The recorder's part inside Python 3.6 and later.

It notes imports, and starts the other hooks.
"""

import sys
from os import write

import whittle_coverage
import whittle_inspection
from whittle_audit import audited
from whittle_bookkeeping import HOOKS, PLUG_INS, quieten
from whittle_bytecode import is_understood
from whittle_channel import (
    IGNORE_ALL,
    ignore,
    ignoring,
    is_stdlib,
    library,
    safely,
    send,
)
from whittle_guard import wrap
from whittle_monitor import Monitor, watched
from whittle_protocol import IGNORE_LOOKS, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional, Set

    Function = Callable[..., Any]

HOOKS.update(whittle_coverage.HOOKS, **whittle_inspection.HOOKS)
FOR_TESTS = (
    "scopes",
    "kinds",
    "polled",
    "probes",
    "objects",
    "walk",
    "library",
    "roots",
    "changes",
    "expected",
    "fills",
    "firsts",
    "files",
    "seeds",
    "share",
    "chains",
    "settings",
    "handover",
    "compilers",
    "statements",
    "plan",
    "packages",
    "recorder",
    "process",
)
RUNNERS = {"pytest": ("pytest_order", "pytest_scopes", "pytest"), "unittest": ("unittest",)}


def hook_after_import(loader: "Any", hook: "Function") -> None:
    def exec_module(module: "Any") -> None:
        del loader.exec_module
        loader.exec_module(module)
        safely(hook, module)

    loader.exec_module = exec_module


def hook_imports() -> None:
    machinery: "Any" = sys.modules["_frozen_importlib_external"]
    find_spec, get_code = machinery.FileFinder.find_spec, machinery.SourceFileLoader.get_code

    missed: "Set[Any]" = set()

    def finding(self: "Any", fullname: str, target: "Any" = None) -> "Any":
        # Optional imports fail over and over in hot code.
        if (self, fullname) in missed and self._path_mtime != -1:
            return find_spec(self, fullname, target)
        # A failed import consults only a cached listing, so the library would never see the name.
        if not is_stdlib(str(self.path)):
            send(Record.MODULE_SOUGHT, "%s/%s" % (self.path, fullname.rpartition(".")[2]))
        spec = ignoring(IGNORE_LOOKS, find_spec, self, fullname, target)
        if spec is None:
            missed.add((self, fullname))
        if fullname in HOOKS and spec is not None and spec.loader is not None:
            safely(hook_after_import, spec.loader, HOOKS[fullname])
        return spec

    def loading(self: "Any", fullname: str) -> "Any":
        if not is_stdlib(str(self.path)):
            send(Record.IMPORTED, str(self.path))
            if not watched():
                send(Record.UNWATCHED, str(self.path))
        return ignoring(IGNORE_ALL, get_code, self, fullname)

    quieten(machinery.FileFinder, "_fill_cache")  # it lists the folder again once that has changed
    machinery.FileFinder.find_spec = finding
    machinery.SourceFileLoader.get_code = loading


def hook_frozen_imports() -> None:
    """From 3.15 on, linecache is built into the interpreter."""

    def executing(real: "Function", module: "Any") -> None:
        real(module)
        if module.__name__ in HOOKS:
            safely(HOOKS[module.__name__], module)

    if sys.version_info >= (3, 15):
        wrap(sys.modules["_frozen_importlib"].FrozenImporter, "exec_module", executing)


def hook_runners(native: "Any", plan: str, load: "Function") -> None:
    """A plug-in is loaded only in a process that starts its runner."""
    process: "List[Any]" = []
    started: "Dict[str, Any]" = {}

    def plug_in(runner: str, subject: "Any") -> None:
        try:
            if not process:
                process.append(None)
                if native is None or "t" in sys.abiflags:
                    raise RuntimeError("it needs CPython 3.10 to 3.15, with the GIL")
                process[0] = load(FOR_TESTS).start(native, plan)
            if process[0] is not None and not process[0].busy and runner not in started:
                started[runner] = None
                started[runner] = load(RUNNERS[runner]).start(process[0])
            if started.get(runner):
                started[runner](subject)
        except Exception as error:
            why = "its plug-in did not load: %s" % error
            send(Record.NO_TESTS, why)
            if "\nleave_out " in "\n" + plan:
                write(2, ("whittle: running every test, since %s\n" % why).encode())

    PLUG_INS.append(plug_in)


def start(plan: "Optional[str]", load: "Function") -> None:
    """A job that leaves tests out is watched as one that is recorded, to check its plan."""
    understood = safely(is_understood)
    native = library() if understood else None
    if plan is not None:
        hook_runners(native, plan, load)
    monitor = safely(Monitor, native) if understood else None
    audit_hook = audited
    if monitor is not None and native is not None:
        audit_hook = native.audited
        native.start_filters(monitor.called, audited, getattr, hasattr, type(sys))
        monitor.slot.hand_over(CALL=native.called)
    elif (3, 8) <= sys.version_info < (3, 12):
        # There, sys.settrace fails if another thread calls it while a hook in Python is running.
        filters = native or library()
        if filters is not None:
            filters.start_filters(None, audited, None, None, None)
            audit_hook = filters.audited
    safely(hook_imports)
    safely(hook_frozen_imports)
    for name in HOOKS.keys() & sys.modules.keys():
        safely(HOOKS[name], sys.modules[name])
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(audit_hook)


def await_script() -> None:
    """Opening the script is an import. The monitor ends this as soon as any code starts."""
    monitor, script = Monitor.current, getattr(sys, "argv", [""])[0]
    if monitor is not None and monitor.slot.is_active and script.endswith(".py"):
        send(Record.IMPORTED, script)
        monitor.opening_script = True
        ignore(IGNORE_ALL)
