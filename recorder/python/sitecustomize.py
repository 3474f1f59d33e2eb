"""Loads the hooks under the import system's own file name.

Coverage tools, tracebacks and warnings all pass over code of that name, so the job never sees them.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PARTS = ("channel", "bytecode", "slot", "monitor", "audit", "bookkeeping", "hooks")


def load() -> "Any":
    here = os.path.dirname(__file__)
    # A copy, so that a job that mocks a built-in does not mock ours.
    builtins = dict(vars(sys.modules["builtins"]))
    modules, path = set(sys.modules), sys.path[:]
    # The job may have a module that is named like a standard one, so what we import is forgotten.
    standard = os.path.dirname(os.__file__)
    sys.path[:] = [standard, standard + "/lib-dynload"] + [p for p in path if p.endswith("dynload")]
    try:
        for part in PARTS:
            module = sys.modules["whittle_" + part] = type(sys)("whittle_" + part)
            vars(module)["__builtins__"] = builtins
            with open("%s/whittle_%s.py" % (here, part), encoding="utf-8") as source:
                text = source.read()
            exec(compile(text, "<frozen importlib._bootstrap_external>", "exec"), vars(module))
    except Exception:  # with no hooks, every file that Python opens counts as read
        return None
    finally:
        sys.path[:] = [entry for entry in path if entry != here]
        sys.path_importer_cache.pop(here, None)
        for name in set(sys.modules) - modules:
            del sys.modules[name]
        os.access("\1whittles", 0)
    module.start()
    return module


def step_aside() -> None:
    """Runs the job's own sitecustomize, if it has one."""
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
        sys.modules["sitecustomize"] = ours


hooks = load()
step_aside()
if hooks is not None:
    hooks.await_script()
