"""Finds the files that a test leaves changed where another test may look.

A test opens `out.txt` to write, and it is still there at the test's end. That is a write like any
other, which a pruned run must expect. A file in a folder that the test made, such as its
`tmp_path`, is its own affair. So is one that a library or a child keeps in a hidden folder or a
cache, since those go by their inputs.

Audit events tell of Python's writes, with the code that asked. The library lists the others; see
note_change() in paths.h.
"""

import os

from whittle_channel import IGNORE_ALL, get_frame, ignoring, is_in_checkout, is_stdlib, send
from whittle_monitor import is_pytests
from whittle_names import qualified_name
from whittle_protocol import CODE_IS_HOOK, Record, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

    from whittle_scopes import Owner, Scopes

look_at, working_folder, plain_path = os.lstat, os.getcwd, os.path.normpath
decode = os.fsdecode


def status_of(path: str) -> "Any":
    try:
        return ignoring(IGNORE_ALL, look_at, path)
    except (OSError, ValueError):
        return None


def exists(path: str) -> bool:
    return status_of(path) is not None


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
        self.listing = decode(scopes.native.folder()) + Word.CHANGED_FILES + str(scopes.runner)
        self.listed = 0  # bytes of it that were read
        # Of the present test.
        self.own: "Set[str]" = set()
        self.before: "Dict[str, bool]" = {}  # whether each file was there
        self.by_hooks: "Set[Tuple[str, str]]" = set()  # each with the name of a file such as a log
        self.judged: "Set[str]" = set()

    def start(self, test: "Owner") -> None:
        self.test, self.own, self.before = test, set(), {}
        self.by_hooks, self.judged = set(), set()

    def changing(self, path: str, makes_folder: bool) -> None:
        if self.test is None or "/__pycache__" in path or path.startswith(("/dev/", "/proc/")):
            return
        path = plain_path(path if path[:1] == "/" else "%s/%s" % (working_folder(), path))
        if path in self.judged or (makes_folder and exists(path)):
            return
        if self.scopes.current is not self.test:
            self.of_fixtures.update([path] if makes_folder else [])
            return
        self.judged.add(path)
        code = asker()
        if code is not None and not (makes_folder and is_pytests(code)):
            if self.is_shared(path, is_in_checkout(code.co_filename), makes_folder):
                hook = self.hook()
                if hook is None:
                    self.before[path] = exists(path)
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

    def is_shared(self, path: str, by_project: bool, has_own_name: bool) -> bool:
        folder, root = path, self.scopes.root
        while folder:
            folder = folder.rpartition("/")[0]
            if folder in self.own or folder in self.of_fixtures:
                return folder not in self.own
        # Tools keep their notes under names that start with a dot.
        if path.startswith(root + "/"):
            return by_project or "/." not in path[len(root) :]
        return by_project or not (has_own_name or "/." in path or "cache" in path.lower())

    def listed_changes(self) -> "Iterator[Tuple[int, bool, str, str]]":
        """The new ones: a scope, whether the path was there, the kind of change, and the path."""
        status = status_of(self.listing)
        if status is None or status.st_size == self.listed:
            return
        with ignoring(IGNORE_ALL, open, self.listing, "rb") as file:
            file.seek(self.listed)
            entries = file.read().split(b"\0")[:-1]
        for entry in entries:
            self.listed += len(entry) + 1
            scope, _, rest = decode(entry).partition(" ")
            yield int(scope), rest[0] == "+", rest[1], plain_path(rest[2:])

    def finish(self) -> "List[str]":
        """The names of those that it has left changed."""
        renamed = set()
        for scope, was_there, change, path in self.listed_changes():
            is_new = change == "t" or (change == "o" and not was_there)
            if self.test is None or scope & ~1 != self.test.scope:
                continue
            renamed.update([path] if change == "r" else [])
            if path in self.judged or (change == "o" and was_there):
                continue
            self.judged.add(path)
            if change != "t" and self.is_shared(path, False, is_new):
                # A compiler removes temporary files that libc named where no hook saw it.
                self.before[path] = was_there and self.is_shared(path, False, True)
            self.own.update([path] if is_new else [])
        names = []
        for path, was_there in self.before.items():
            is_there = exists(path)
            if was_there and not is_there:
                send(Record.ALTERED, path)
            if is_there and path in renamed:
                send(Record.CREATED, path)
            if is_there or was_there:
                names.append(path.rpartition("/")[2])
        self.test = None
        return names
