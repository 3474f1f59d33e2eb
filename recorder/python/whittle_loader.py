"""Loads the other parts, each under the file name that this one was given."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Iterable

HERE, BUILTINS = globals()["HERE"], globals()["__builtins__"]  # as sitecustomize gives them
PARTS = (
    "channel",
    "guard",
    "bytecode",
    "names",
    "slot",
    "tracer",
    "monitor",
    "audit",
    "bookkeeping",
    "coverage",
    "inspection",
    "hooks",
)
loaded: "Dict[str, Any]" = {}


def load(parts: "Iterable[str]") -> "Any":
    """Returns the last."""
    modules, path = set(sys.modules), sys.path[:]
    # The job may have a module that is named like a standard one, so what we import is forgotten.
    standard = os.path.dirname(os.__file__)
    sys.path[:] = [standard, standard + "/lib-dynload"] + [p for p in path if p.endswith("dynload")]
    try:
        sys.modules.update(loaded)
        for part in parts:
            name = "whittle_" + part
            module = loaded[name] = sys.modules[name] = type(sys)(name)
            vars(module)["__builtins__"] = BUILTINS
            with open("%s/%s.py" % (HERE, name), encoding="utf-8") as source:
                text = source.read()
            exec(compile(text, load.__code__.co_filename, "exec"), vars(module))
    finally:
        sys.path[:] = [entry for entry in path if entry != HERE]
        sys.path_importer_cache.pop(HERE, None)
        for name in set(sys.modules) - modules:
            del sys.modules[name]
    return module
