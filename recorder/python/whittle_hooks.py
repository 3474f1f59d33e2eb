"""The recorder's part inside Python 3.6 and later.

It notes imports, and starts the other hooks.
"""

import sys

from whittle_audit import audited
from whittle_bookkeeping import HOOKS, wrap
from whittle_bytecode import is_understood
from whittle_channel import IGNORE_ALL, IGNORE_LOOKS, ignore, ignoring, is_stdlib, safely, tell
from whittle_monitor import Monitor, watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Set

    Function = Callable[..., Any]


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
        # Optional imports fail over and over in hot code. At worst this notes one listing too many.
        if (self, fullname) in missed and self._path_mtime != -1:
            return find_spec(self, fullname, target)
        # A failed import consults only a cached listing, so the library would never see the name.
        if not is_stdlib(str(self.path)):
            tell("M%s/%s" % (self.path, fullname.rpartition(".")[2]))
        spec = ignoring(IGNORE_LOOKS, find_spec, self, fullname, target)
        if spec is None:
            missed.add((self, fullname))
        if fullname in HOOKS and spec is not None and spec.loader is not None:
            safely(hook_after_import, spec.loader, HOOKS[fullname])
        return spec

    def loading(self: "Any", fullname: str) -> "Any":
        if not is_stdlib(str(self.path)):
            tell("I%s" % self.path)
            if not watched():
                tell("J%s" % self.path)
        return ignoring(IGNORE_ALL, get_code, self, fullname)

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


def start() -> None:
    if safely(is_understood):
        safely(Monitor)
    safely(hook_imports)
    safely(hook_frozen_imports)
    for name in HOOKS.keys() & sys.modules.keys():
        safely(HOOKS[name], sys.modules[name])
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(audited)


def await_script() -> None:
    """Opening the script is an import. The monitor ends this as soon as any code starts."""
    monitor, script = Monitor.current, getattr(sys, "argv", [""])[0]
    if monitor is not None and monitor.slot.tool is not None and script.endswith(".py"):
        tell("I" + script)
        monitor.opening_script = True
        ignore(IGNORE_ALL)
