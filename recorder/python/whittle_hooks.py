"""The recorder's part inside Python 3.6 and later.

It notes imports, starts the other hooks, and then steps aside for the job's own sitecustomize.
"""

import sys

from whittle_bookkeeping import HOOKS
from whittle_channel import IGNORE_ALL, IGNORE_LOOKS, ignore, ignoring, is_stdlib, tell
from whittle_monitor import monitor_functions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Set

    Function = Callable[..., Any]


def hook_after_import(loader: "Any", hook: "Function") -> None:
    def exec_module(module: "Any") -> None:
        del loader.exec_module
        loader.exec_module(module)
        hook(module)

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
        if not is_stdlib(self.path):
            tell("M%s/%s" % (self.path, fullname.rpartition(".")[2]))
        spec = ignoring(IGNORE_LOOKS, find_spec, self, fullname, target)
        if spec is None:
            missed.add((self, fullname))
        if fullname in HOOKS and spec is not None and spec.loader is not None:
            hook_after_import(spec.loader, HOOKS[fullname])
        return spec

    def loading(self: "Any", fullname: str) -> "Any":
        if not is_stdlib(self.path):
            tell("I" + self.path)
        return ignoring(IGNORE_ALL, get_code, self, fullname)

    machinery.FileFinder.find_spec = finding
    machinery.SourceFileLoader.get_code = loading


def step_aside(here: str) -> None:
    sys.path[:] = [entry for entry in sys.path if entry != here]
    sys.path_importer_cache.pop(here, None)
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
        sys.modules["sitecustomize"] = ours


def start(here: str) -> None:
    tell("s")
    hook_imports()
    for name in HOOKS.keys() & sys.modules.keys():
        HOOKS[name](sys.modules[name])
    monitor = monitor_functions()
    step_aside(here)
    if monitor is not None and getattr(sys, "argv", [""])[0].endswith(".py"):
        # Opening the script is an import. The monitor ends this as soon as any code starts.
        tell("I" + sys.argv[0])
        monitor.opening_script = True
        ignore(IGNORE_ALL)
