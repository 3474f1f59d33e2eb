"""Gives each piece of a test runner's work a scope, and watches the project's functions in it.

A scope counts for the tests that follow it. `test_a` has scope 8, and uses a fixture whose set-up
had scope 6. So scope 8 gets the record "follows 6", and all that the set-up entered counts for
`test_a` too.

The library's functions, in `native`, are these:

    entered, returned, raised       take sys.monitoring's events
    start(unknown, more, left, TypeError)   gives those the functions that they call
    bind(code, name, file, flags)   makes code known, so that it no longer calls `unknown`
    flag(code, flags)               adds to those
    enter(scope), scope()           switch the scope, and tell it
    now(), used_since(code, time)   by a count that rises at each use
    share(bits[, time])             adds to the scope what writers with these bits used, or all that
                                    was used by that time
    end_interval()                  forgets the uses, once nothing more can be shared
    child(runner, start)            a process that a test started, and whether it lives
"""

import os
import sys
from _thread import _count, get_ident
from opcode import opmap

from whittle_bytecode import names_loaded, returns_value
from whittle_channel import ALL_TESTS, ignoring, is_stdlib, send
from whittle_guard import stand_aside
from whittle_monitor import (
    DISABLE,
    Monitor,
    identity,
    is_pytests,
    names_of_unfiled,
    note_entered,
    reads_line_number,
)
from whittle_names import is_in_function, qualified_name
from whittle_protocol import (
    CODE_IS_CACHED,
    CODE_IS_FUNCTION,
    CODE_IS_HOOK,
    CODE_IS_OWN,
    CODE_IS_TEST,
    CODE_PARAMETER,
    CODE_RETURNS_VALUE,
    CODE_TAKES_DATA,
    CODE_TELLS_MORE,
    IGNORE_LOOKS,
    SCOPE_BITS,
    SCOPE_OF_FOLDERS,
    Record,
    Word,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, List, Optional, Set, Tuple

ONLY_COPY_DOCS = tuple(
    "/%s.py" % name
    for name in "contextlib dataclasses enum functools typing unittest/case unittest/mock".split()
)
SIGNATURE = frozenset(
    "__annotate__ __annotations__ __defaults__ __kwdefaults__ __type_params__".split()
)
FORMATTERS: "List[CodeType]" = []  # of the project's logs, that print line numbers
STORES = frozenset(opmap["STORE_" + kind] for kind in ("ATTR", "GLOBAL", "SUBSCR"))
SUSPENDS = 0x20 | 0x80 | 0x200  # in the flags of a generator, a coroutine, or both in one
TAKES_ANY = 0x04 | 0x08  # *args, **named
current_frames, encode, real_path = sys._current_frames, os.fsencode, os.path.realpath
list_folder, is_folder = os.listdir, os.path.isdir


def give_up(why: str) -> None:
    send(Record.NO_TESTS, why)


def texts_of(code: "CodeType") -> "Tuple[str, ...]":
    return tuple(each for each in code.co_consts if type(each) is str)


def reads_signature(code: "CodeType") -> bool:
    """The standard library's readers have hooks instead, since pytest uses them too."""
    if code.co_filename.startswith("<frozen ") or is_stdlib(code.co_filename) or is_pytests(code):
        return False
    if not SIGNATURE.isdisjoint(texts_of(code)) and is_in_function(code):
        return True
    return not SIGNATURE.isdisjoint(code.co_names) and bool(
        SIGNATURE & names_loaded(code, "LOAD_ATTR")
    )


def traits_of(code: "CodeType") -> "List[str]":
    """What it says of some work that it entered this function, whoever's that is."""
    file = code.co_filename
    copies = is_pytests(code) or (is_stdlib(file) and file.endswith(ONLY_COPY_DOCS))
    docstring = "__doc__" in code.co_names + texts_of(code) and not copies
    docstring = docstring or code.co_name == "shortDescription"  # which hands out unittest's copy
    # What a log's formatter makes matters only to a test that reads what was printed.
    numbers = reads_line_number(code)
    if numbers and "Formatter." in qualified_name(code):
        numbers = False
        FORMATTERS.append(code)
    found = zip(
        (Word.DOCSTRING, Word.SIGNATURE, Word.LINE_NUMBER),
        (docstring, reads_signature(code), numbers),
    )
    return [Record.TRAIT + word for word, has_it in found if has_it]


def own_flags(code: "CodeType") -> int:
    if not is_in_function(code):
        return CODE_IS_OWN
    count = code.co_argcount + code.co_kwonlyargcount
    takes_data = code.co_flags & TAKES_ANY or set(code.co_varnames[:count]) - {"self", "cls"}
    return (
        CODE_IS_OWN
        | CODE_IS_FUNCTION
        | (CODE_IS_TEST if code.co_name.startswith("test") else 0)
        | CODE_PARAMETER * count
        | (CODE_RETURNS_VALUE if returns_value(code) else 0)
        | (CODE_TAKES_DATA if takes_data else 0)
    )


def may_store(code: "CodeType") -> bool:
    return "setdefault" in code.co_names or not STORES.isdisjoint(code.co_code[::2])


def imports_modules(code: "CodeType") -> bool:
    return opmap["IMPORT_NAME"] in code.co_code[::2] or "__import__" in code.co_names


class Owner:
    """A test, or work that several may share: a file's collection, a fixture, a late import."""

    def __init__(self, scope: int, wide: bool = False) -> None:
        self.scope = scope
        self.wide = wide  # tests of several files may see it
        self.uses: "Set[Owner]" = set()


class Scopes:
    def __init__(self, native: "Any", monitor: Monitor, root: str) -> None:
        self.native, self.monitor, self.root = native, monitor, root
        self.thread = get_ident()
        self.runner: int = native.count(False)
        self.last_scope: int = self.runner << SCOPE_BITS
        self.everybody = self.current = Owner(0, wide=True)
        self.folders = Owner(SCOPE_OF_FOLDERS)
        self.files: "Dict[str, Optional[bytes]]" = {}
        self.packages = ignoring(IGNORE_LOOKS, self.find_packages)
        self.threads: "Dict[int, int]" = {}  # the scope in which each was first seen
        # For each function: what is done at its first entry in a scope, and its further flags.
        self.actions: "Dict[int, List[Tuple[Callable[..., None], Any]]]" = {}
        self.flags: "Dict[int, Tuple[CodeType, int]]" = {}
        self.on_first_entry: "Callable[[CodeType, bool], bool]" = lambda code, own: False
        os.register_at_fork(after_in_child=self.forked)

    def start(self, left: "Callable[..., Any]") -> None:
        native, slot = self.native, self.monitor.slot
        native.start(self.unknown, self.more, left, TypeError)
        slot.hand_over(PY_RETURN=native.returned)
        slot.hand_over(PY_START=native.entered, PY_RESUME=native.entered, RAISE=native.raised)
        # A library's function that ran before now would never show its traits.
        slot.restart()

    def forked(self) -> None:
        """All of a child's work is that of the test which started it."""
        self.thread = 0

    def is_runner(self) -> bool:
        return get_ident() == self.thread

    def find_packages(self) -> "Set[str]":
        names = list_folder(self.root)
        for name in names[:]:
            try:
                if name[0] != "." and not is_folder("%s/%s/site-packages" % (self.root, name)):
                    names += list_folder("%s/%s" % (self.root, name))
            except OSError:
                continue
        return set(names) - {"_pytest", "pytest", "pluggy"}

    def path_of(self, file: "Any") -> "Optional[bytes]":
        """None for another project's file. A wrong guess only makes its work everybody's."""
        if type(file) is not str:
            return None
        if file not in self.files:
            installed = file.rpartition("-packages/")
            own = installed[2].partition("/")[0] in self.packages or not installed[1]
            own = own and not file.startswith("<") and not is_stdlib(file)
            self.files[file] = encode(ignoring(IGNORE_LOOKS, real_path, file)) if own else None
        return self.files[file]

    def new_scope(self) -> int:
        self.last_scope += 2
        return self.last_scope

    def enter(self, scope: int) -> None:
        self.native.enter(scope)
        self.monitor.sent.clear()
        self.monitor.examined.clear()
        self.monitor.names_sought.clear()
        self.monitor.per_scope = scope > SCOPE_OF_FOLDERS

    def switch(self, owner: Owner) -> Owner:
        """Returns the one that it leaves."""
        left, self.current = self.current, owner
        self.enter(owner.scope)
        return left

    def within(self, owner: Owner, function: "Callable[..., Any]", *args: "Any") -> "Any":
        left, scope = self.current, self.native.scope()
        self.switch(owner)
        try:
            return function(*args)
        finally:
            self.current = left
            self.enter(scope)

    def scope_with(self, function: "Callable[..., Any]", *args: "Any") -> int:
        """A new scope, with only what the function adds to it."""
        owner = Owner(self.new_scope())
        self.within(owner, function, *args)
        return owner.scope

    def reach(self, owner: Owner) -> None:
        user = self.everybody if self.current is self.folders else self.current
        if owner is not user:
            user.uses.add(owner)
            send(Record.FOLLOWS, str(owner.scope))

    def visible_to(self, work: Owner) -> "List[Owner]":
        found = [work, self.everybody]
        for owner in found:
            found += owner.uses.difference(found)
        return found

    def flags_of(self, code: "CodeType") -> int:
        is_hook = code.co_name.startswith("pytest_") and self.path_of(code.co_filename)
        return self.flags.get(identity(code), (code, 0))[1] | (CODE_IS_HOOK if is_hook else 0)

    def flag(self, code: "CodeType", flags: int) -> None:
        self.flags[identity(code)] = code, flags | self.flags_of(code)
        self.native.flag(code, flags)

    def on_entry(self, code: "CodeType", action: "Callable[..., None]", argument: "Any") -> None:
        self.actions.setdefault(identity(code), []).append((action, argument))
        self.flag(code, CODE_TELLS_MORE)

    def more(self, code: "CodeType") -> None:
        try:
            for action, argument in self.actions[identity(code)]:
                action(argument)
        except RecursionError:
            pass  # the job is about to overflow anyway
        except Exception as error:
            stand_aside("more", error)

    def send_in_scope(self, message: str) -> None:
        if self.monitor.per_scope or message == Record.TRAIT + Word.SIGNATURE:
            send(message)

    def unknown(self, code: "CodeType", offset: int) -> "Any":
        try:
            return self.bind(code)
        except RecursionError:
            return self.monitor.entered(code, offset, ALL_TESTS + Record.PYTHON)
        except Exception as error:
            stand_aside("bind", error)
            return DISABLE

    def use(self, code: "CodeType") -> None:
        """As if one of the project's functions were entered."""
        if self.path_of(code.co_filename):
            self.native.entered(code, 0)

    def bind(self, code: "CodeType") -> "Any":
        file = code.co_filename
        path = self.path_of(file)
        generated = file[:1] == "<" and not file.startswith("<frozen ")
        watched = self.on_first_entry(code, path is not None)
        answer = self.monitor.entered(code, 0, "" if path else ALL_TESTS + Record.PYTHON)
        if not is_in_function(code) and (path is None or code.co_name != "<module>"):
            return None if generated else answer
        messages = traits_of(code) if is_in_function(code) else []
        if generated and self.monitor.per_scope:
            messages += names_of_unfiled(code)
        if path is None and not messages and not watched:
            return answer
        for message in messages:
            self.on_entry(code, self.send_in_scope, message)
        flags = self.flags_of(code) | (own_flags(code) if path else 0)
        if path and code.co_flags & SUSPENDS:
            self.monitor.slot.watch(code, "PY_RESUME")  # a later test may be the one to resume it
        # What a function has cached must be watched before its caller can change it.
        if flags & CODE_IS_FUNCTION and (flags & CODE_IS_CACHED or may_store(code)):
            self.monitor.slot.watch(code, "PY_RETURN")
        name = encode(qualified_name(code) if path else "%x" % identity(code))
        if not self.native.bind(code, name, path or b"<elsewhere>", flags):
            note_entered(code, ALL_TESTS + Record.PYTHON)
            give_up("it has too many functions")
            return DISABLE
        if flags & CODE_TELLS_MORE:
            self.more(code)
        return None

    def note_threads(self) -> None:
        """A thread that runs on enters nothing anew."""
        frames = current_frames() if _count() else {}
        self.threads = {key: self.threads.get(key, self.current.scope) for key in frames}
        for key, frame in frames.items():
            outer: "Any" = frame
            while outer is not None and key != self.thread:
                if self.path_of(outer.f_code.co_filename):
                    self.use(outer.f_code)
                    send(Record.FOLLOWS, str(self.threads[key]))
                outer = outer.f_back

    def note_processes(self) -> "List[int]":
        """Returns the scopes that started one which lives on."""
        starters = []
        child = self.native.child(self.runner, 0)
        while child:
            scope, alive, at = child
            send(Record.FOLLOWS, str(scope))
            if alive:
                starters.append(scope - 1)
            child = self.native.child(self.runner, at)
        return starters
