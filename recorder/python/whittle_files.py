"""Finds the files that a test leaves changed where another test may look.

A test opens `out.txt` to write, and it is still there at the test's end. That is a write like any
other, which a pruned run must expect. A file in a folder that the test made, such as its
`tmp_path`, is its own affair. So is one that a library writes outside the checkout and the
fixtures' folders.
"""

import os

from whittle_channel import IGNORE_ALL, get_frame, ignoring, is_in_checkout, is_stdlib, send
from whittle_monitor import is_pytests
from whittle_names import qualified_name
from whittle_protocol import CODE_IS_HOOK, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Optional, Set, Tuple

    from whittle_scopes import Owner, Scopes

look_at, working_folder, plain_path = os.lstat, os.getcwd, os.path.normpath


def state_of(path: str) -> "Any":
    try:
        status = ignoring(IGNORE_ALL, look_at, path)
    except (OSError, ValueError):
        return None
    return status.st_mode >> 12


def asker() -> "Any":
    """The nearest code outside the standard library; None if tempfile chose the name."""
    frame: "Any" = get_frame(1)
    while frame is not None:
        file = frame.f_code.co_filename
        if file[:1] != "<" and not is_stdlib(file):
            return frame.f_code
        if file.endswith("/tempfile.py"):
            break
        frame = frame.f_back
    return None


class Files:
    def __init__(self, scopes: "Scopes") -> None:
        self.scopes = scopes
        self.test: "Optional[Owner]" = None
        self.of_fixtures: "Set[str]" = set()  # the folders that shared work made
        # Of the present test.
        self.own: "Set[str]" = set()
        self.before: "Dict[str, Any]" = {}  # the kind of each file; None if it was absent
        self.by_hooks: "Set[Tuple[str, str]]" = (
            set()
        )  # a hook, and the name of a file such as a log

    def start(self, test: "Owner") -> None:
        self.test, self.own, self.before, self.by_hooks = test, set(), {}, set()

    def changing(self, path: str, makes_folder: bool) -> None:
        if self.test is None or "/__pycache__" in path or path.startswith(("/dev/", "/proc/")):
            return
        path = plain_path(path if path[:1] == "/" else "%s/%s" % (working_folder(), path))
        if path in self.before or path in self.own or (makes_folder and state_of(path)):
            return
        if self.scopes.current is not self.test:
            self.of_fixtures.update([path] if makes_folder else [])
            return
        code = asker()
        if code is not None and self.is_shared(path, code, makes_folder):
            hook = self.hook()
            if hook is None:
                self.before[path] = state_of(path)
            else:
                self.by_hooks.add((hook, path.rpartition("/")[2]))
        if code is None or makes_folder:
            self.own.add(path)

    def hook(self) -> "Optional[str]":
        """The name of the hook or fixture at work, which does the same for any test that has it."""
        frame: "Any" = get_frame(1)
        while frame is not None and not is_pytests(frame.f_code):
            code, frame = frame.f_code, frame.f_back
            if self.scopes.flags_of(code) & CODE_IS_HOOK or code.co_name.startswith("pytest_"):
                return qualified_name(code)
        return None

    def is_shared(self, path: str, code: "Any", makes_folder: bool) -> bool:
        if makes_folder and is_pytests(code):
            return False
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            if folder in self.own or folder in self.of_fixtures:
                return folder not in self.own
        # Tools keep their notes under names that start with a dot.
        is_in_sight = (
            path.startswith(self.scopes.root + "/") and "/." not in path[len(self.scopes.root) :]
        )
        return is_in_sight or is_in_checkout(code.co_filename)

    def finish(self) -> "List[str]":
        """The names of those that it has left changed."""
        names = []
        for path, before in self.before.items():
            now = state_of(path)
            if now is None and before is not None:
                send(Record.ALTERED, path)
            if now is not None or before is not None:
                names.append(path.rpartition("/")[2])
        self.test = None
        return names
