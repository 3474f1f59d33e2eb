"""The recorder's part inside Python 3.6 and later.

It notes imports and, from 3.12 on, the functions that are entered. It also tells the library which
file operations are only bookkeeping. Then it steps aside for the job's own sitecustomize.
"""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Iterator, Set

    Function = Callable[..., Any]

IGNORE_LOOKS, IGNORE_ALL = 1, 2

_access = os.access
_levels: "Dict[int, int]" = {}
_stdlib = os.path.dirname(os.__file__) + "/"


def tell(message: str) -> None:
    """The library answers this call itself; it never reaches the kernel."""
    try:
        _access("\1whittle" + message, 0)
    except ValueError:  # no file has such a name
        pass


def ignoring(level: int, function: "Function", *args: "Any", **kwargs: "Any") -> "Any":
    thread = _thread.get_ident()
    before = _levels.get(thread, 0)
    _levels[thread] = level
    tell("q%d" % level)
    try:
        return function(*args, **kwargs)
    finally:
        _levels[thread] = before
        tell("q%d" % before)


def is_stdlib(path: str) -> bool:
    return (path + "/").startswith(_stdlib) and "-packages" not in path


def quieten(owner: "Any", name: str) -> None:
    real = getattr(owner, name, None)
    if real is not None:
        setattr(owner, name, lambda *args, **kwargs: ignoring(IGNORE_LOOKS, real, *args, **kwargs))


def hook_metadata(module: "Any") -> None:
    """importlib.metadata lists each folder on the path, to find installed distributions."""
    quieten(getattr(module, "FastPath", None), "children")


def hook_pytest(module: "Any") -> None:
    """pytest lists every folder above its arguments, but collects only at or below them."""
    directory = getattr(module, "Dir" if module.__name__ == "_pytest.main" else "Package", None)
    if directory is None or not hasattr(module.nodes, "Directory"):
        return
    real = directory.collect

    def collect(self: "Any") -> "Iterator[Any]":
        if any(folder in self.session._initialpaths for folder in (self.path, *self.path.parents)):
            return iter(real(self))
        return iter(ignoring(IGNORE_LOOKS, lambda: list(real(self))))

    directory.collect = collect


HOOKS = {
    "importlib.metadata": hook_metadata,
    "importlib_metadata": hook_metadata,
    "_pytest.main": hook_pytest,
    "_pytest.python": hook_pytest,
}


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


def monitor_functions() -> None:
    monitoring: "Any" = getattr(sys, "monitoring", None)
    # 0, 1, 2 and 5 are set aside for debuggers, coverage.py, profilers and optimisers.
    free = [tool for tool in (4, 3) if monitoring is not None and monitoring.get_tool(tool) is None]
    if not free:
        return

    def entered(code: "CodeType", offset: int) -> "Any":
        file = code.co_filename
        if not file.startswith("<") and not is_stdlib(file):
            name = getattr(code, "co_qualname", code.co_name)
            tell("I" + file if name == "<module>" else "P%s\t%s" % (name, file))
        return monitoring.DISABLE

    monitoring.use_tool_id(free[0], "whittle")
    monitoring.register_callback(free[0], monitoring.events.PY_START, entered)
    monitoring.set_events(free[0], monitoring.events.PY_START)
    tell("m+")


def step_aside() -> None:
    here = globals()["FOLDER"]
    sys.path[:] = [entry for entry in sys.path if entry != here]
    sys.path_importer_cache.pop(here, None)
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
        sys.modules["sitecustomize"] = ours


tell("s")
hook_imports()
monitor_functions()
step_aside()
