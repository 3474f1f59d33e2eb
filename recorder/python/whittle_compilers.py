"""Gives a compiled function to the tests that run it without entering it.

`test_a` gives `blur` to torch.jit.script, which reads `blur` and its helper `pad`, and keeps the
result. `test_b` does the same, and nothing is read or entered. But it uses that compiler, and
reaches the name `blur`. So `blur` counts as entered, and then `pad`, which `blur` mentions. A test
that only calls `blur`, or compiles something else, inherits nothing.

JAX runs a function in order to compile it. All the work inside that call is then left behind the
function's name, as a cache's is.
"""

from whittle_channel import get_frame, is_stdlib
from whittle_monitor import identity, is_pytests
from whittle_names import qualified_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, Optional, Set

    from whittle_changes import Changes

DYNAMO = "torch.compile"
ANY_USER = ""  # a compiler whose results run with no call of Python's that would show it


def runs_dynamos_code(code: "CodeType") -> bool:
    """The wrappers that torch.compile returns; not those of torch.compiler.disable."""
    name = qualified_name(code)
    is_wrapper = "<locals>" in name and "disable" not in name.lower()
    return is_wrapper and code.co_filename.endswith("/torch/_dynamo/eval_frame.py")


class Compilers:
    def __init__(self, changes: "Changes") -> None:
        self.scopes, self.roots, self.objects = changes.scopes, changes.roots, changes.objects
        self.entrances: "Dict[int, str]" = {}  # the functions by which the project called each
        self.used: "Set[str]" = set()  # by the present work
        self.names: "Set[str]" = set()  # of the functions that the present test had compiled

    def add_code(self, code: "CodeType") -> bool:
        """Another project's code runs for the first time. True if its calls must be watched."""
        if runs_dynamos_code(code):
            self.scopes.on_entry(code, self.used.add, DYNAMO)
        return runs_dynamos_code(code)

    def returned(self, code: "CodeType") -> bool:
        """False if it is no compiler's."""
        if identity(code) in self.entrances:
            self.used.add(self.entrances[identity(code)])
        return identity(code) in self.entrances

    def compiler(self) -> "Optional[str]":
        """That which is at work on this thread. It goes by the folder of its outermost function."""
        frame: "Any" = get_frame(1)
        entrance = None
        while frame is not None and not self.scopes.path_of(frame.f_code.co_filename):
            file = frame.f_code.co_filename
            if "/torch/_dynamo/" in file or "/torch/_inductor/" in file:
                return DYNAMO
            if is_pytests(frame.f_code):
                break
            if file[:1] != "<" and not is_stdlib(file) and "/torch/nn/" not in file:
                entrance = frame.f_code
            frame = frame.f_back
        if entrance is None:
            return None
        if identity(entrance) not in self.entrances:
            self.entrances[identity(entrance)] = entrance.co_filename.rpartition("/")[0]
            self.scopes.monitor.slot.watch(entrance, "PY_RETURN")
        return self.entrances[identity(entrance)]

    def described(self, code: "CodeType", by: str) -> None:
        if "/jax/" in by and self.scopes.path_of(code.co_filename):
            self.objects.trace(code)

    def taken(self, code: "CodeType") -> None:
        if not self.scopes.path_of(code.co_filename):
            return
        compiler = self.compiler()
        if compiler is None:
            return
        self.described(code, compiler + "/")
        self.used.add(compiler)
        self.names.add(qualified_name(code).partition(".")[0])
        self.scopes.use(code)
        whose = ANY_USER if identity(code) in self.objects.traced else compiler
        for key in self.objects.roots_of_function(code):
            self.roots.at(key).compiled.setdefault(whose, {})[identity(code)] = code

    def finish(self) -> None:
        """Adds what the present work may have run from a compiler's cache."""
        compilers = {ANY_USER, *self.used}
        seen: "Set[Any]" = set()
        self.used.clear()
        while self.roots.reached - seen:
            roots = self.roots.reached - seen
            seen |= roots
            for root in roots:
                for compiler in compilers.intersection(root.compiled):
                    for code in list(root.compiled[compiler].values()):
                        self.scopes.use(code)
