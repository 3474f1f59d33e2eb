"""Gives each piece of a test runner's work to the tests that could have seen its result.

The library's functions, in `native`, are these:

    entered, raised                 take sys.monitoring's events
    start(unknown, more, TypeError) gives `entered` the two functions that it calls
    bind(code, name, file, flags)   makes code known, so that it no longer calls `unknown`
    enter(scope[, writers])         switches scope, and adds what was used inside these writers
    watch(dict, owner[, code])      true if it is new. With None, only the project's writes count
    next_write(), end_round()       the writes that this round did not undo; no writers if removed
    child(runner, start)            a process that a test started, and whether it lives
"""

import os
import sys
from _thread import _count, get_ident
from opcode import opmap

from whittle_bytecode import loads_attribute, returns_value
from whittle_channel import ALL_TESTS, ignoring, is_stdlib, send
from whittle_guard import stand_aside
from whittle_monitor import (
    DISABLE,
    OPTIMIZED,
    Monitor,
    identity,
    is_pytests,
    note_entered,
    reads_line_number,
)
from whittle_protocol import (
    CODE_IS_OWN,
    CODE_PARAMETER,
    CODE_RETURNS_VALUE,
    CODE_TELLS_MORE,
    IGNORE_LOOKS,
    LEAVES_FOR_ALL,
    LEAVES_FOR_ITS_FILE,
    LEAVES_NOTHING,
    MOST_WRITERS,
    SCOPE_BITS,
    SCOPE_OF_FOLDERS,
    Record,
    Word,
)
from whittle_state import EVERYBODY, Polled, Walk, is_nothing, is_pythons

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Iterable, List, Optional, Set, Tuple

WHOLE_SCOPE = 1 << MOST_WRITERS
RUNS_COMPILED_CODE = ("/torch/_dynamo/eval_frame.py", "/torch/_inductor/output_code.py")
ONLY_COPY_DOCS = ("/contextlib.py", "/dataclasses.py", "/enum.py", "/functools.py", "/typing.py")
SIGNATURE = frozenset(
    "__annotate__ __annotations__ __defaults__ __kwdefaults__ __type_params__".split()
)
READ_SIGNATURE = Record.TRAIT + Word.SIGNATURE
current_frames, encode, real_path = sys._current_frames, os.fsencode, os.path.realpath
list_folder, is_folder, working_folder = os.listdir, os.path.isdir, os.getcwd
ENVIRONMENT = vars(os.environ).get("_data", {})


def give_up(why: str) -> None:
    send(Record.NO_TESTS, why)


def process_state() -> int:
    try:
        folder = working_folder()
    except OSError:
        folder = ""
    return hash((folder, frozenset(ENVIRONMENT.items())))


def reads_signature(code: "CodeType", texts: "Tuple[str, ...]") -> bool:
    """The standard library's readers have hooks instead, since pytest uses them too."""
    if code.co_filename.startswith("<frozen ") or is_stdlib(code.co_filename) or is_pytests(code):
        return False
    return not SIGNATURE.isdisjoint(texts) or loads_attribute(code, SIGNATURE)


def traits_of(code: "CodeType", texts: "Tuple[str, ...]") -> "List[str]":
    """What it says of a test that it entered this function, whoever's that is."""
    file = code.co_filename
    if file.endswith(RUNS_COMPILED_CODE):
        return [Record.GRAPH + Word.REPLAYED + "\t" + Word.COMPILED]
    copies = is_pytests(code) or (is_stdlib(file) and file.endswith(ONLY_COPY_DOCS))
    traits = (
        [Record.TRAIT + Word.DOCSTRING] if "__doc__" in code.co_names + texts and not copies else []
    )
    return traits + [Record.TRAIT + Word.LINE_NUMBER] if reads_line_number(code) else traits


def imported_words(code: "CodeType", texts: "Tuple[str, ...]") -> "List[str]":
    """Any name may be a module's where the code imports, and so may a part of a dotted string."""
    words = [text for text in texts if "." in text.strip(".") and " " not in text]
    if opmap["IMPORT_NAME"] in code.co_code[::2] or "__import__" in code.co_names:
        words += code.co_names + texts
    return list(set(".".join(words).split("."))) if words else []


class Owner:
    """A test, or work that several may share: a file's collection, a fixture, a late import."""

    def __init__(self, scope: int, wide: bool = False) -> None:
        self.scope = scope
        self.wide = wide  # tests of several files may see it
        self.left = 0  # the scope of the work that has changed its objects so far
        self.serves = False  # it started a process that lives on
        self.uses: "Set[Owner]" = set()
        self.polled: "List[Polled]" = []


class Scopes:
    def __init__(self, native: "Any", monitor: Monitor, root: str) -> None:
        self.native, self.monitor, self.root = native, monitor, root
        self.thread = get_ident()
        self.runner: int = native.count(False)
        self.last_scope: int = self.runner << SCOPE_BITS
        self.everybody = self.current = Owner(0, wide=True)
        self.folders = Owner(SCOPE_OF_FOLDERS)
        self.owners = {
            EVERYBODY: self.everybody
        }  # those with watched objects, as the library knows them
        self.by_name: "Dict[str, List[Owner]]" = {}  # modules that were not imported for everybody
        # What each scope that enters a function is told, and the modules that it may import.
        self.extras: "Dict[int, Tuple[List[str], List[str]]]" = {}
        self.modules: "Set[str]" = set()
        self.files: "Dict[str, Optional[bytes]]" = {}
        self.packages = ignoring(IGNORE_LOOKS, self.find_packages)
        self.threads: "Dict[int, int]" = {}  # the scope in which each was first seen
        self.handed: "Set[Tuple[int, Optional[str]]]" = set()  # the entries that tests have left
        self.process = process_state()
        native.start_state(str, bytes, int, float)
        for module in list(sys.modules.values()):
            if type(module) is type(sys) and self.path_of(vars(module).get("__file__")):
                self.keep_watch(module, self.everybody)
                if module is not sys.modules.get("sitecustomize"):
                    send(ALL_TESTS + READ_SIGNATURE)  # what its import did was not looked at
        native.start(self.unknown, self.more, TypeError)
        monitor.slot.hand_over("PY_START", native.entered)
        monitor.slot.hand_over("RAISE", native.raised)
        # A library's function that ran before now would never show its traits.
        monitor.slot.real.restart_events()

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

    def switch(self, owner: Owner) -> Owner:
        """Returns the one that it leaves."""
        left, self.current = self.current, owner
        self.native.enter(owner.scope)
        self.monitor.reflected.clear()
        self.monitor.per_scope = owner.scope > SCOPE_OF_FOLDERS
        return left

    def within(self, owner: Owner, function: "Callable[..., Any]", *args: "Any") -> "Any":
        left = self.switch(owner)
        try:
            return function(*args)
        finally:
            self.switch(left)

    def reach(self, owner: Owner) -> None:
        user = self.everybody if self.current is self.folders else self.current
        if owner is not user:
            user.uses.add(owner)
            send(Record.FOLLOWS, str(owner.scope))

    def reach_modules(self, names: "Iterable[str]") -> None:
        for name in names:
            for owner in self.by_name.get(name, ()):
                owner.wide = owner.wide or owner is not self.current
                self.reach(owner)

    def unknown(self, code: "CodeType", offset: int) -> "Any":
        try:
            return self.bind(code, offset)
        except RecursionError:
            return self.monitor.entered(code, offset, ALL_TESTS + Record.PYTHON)
        except Exception as error:
            stand_aside("bind", error)
            return DISABLE

    def bind(self, code: "CodeType", offset: int) -> "Any":
        file, function = code.co_filename, code.co_flags & OPTIMIZED
        path = self.path_of(file)
        generated = file[:1] == "<" and not file.startswith("<frozen ")
        texts = tuple(each for each in code.co_consts if type(each) is str)
        messages = traits_of(code, texts) if function else []
        if reads_signature(code, texts):
            if function:
                messages.append(READ_SIGNATURE)
            elif path:
                send(ALL_TESTS + READ_SIGNATURE)  # a module's or a class's body runs only once
        answer = self.monitor.entered(code, offset, "" if path else ALL_TESTS + Record.PYTHON)
        if not function and (path is None or code.co_name != "<module>"):
            return None if generated else answer
        if generated and self.current is not self.everybody:
            messages += [Record.NAME + name for name in code.co_names]
        if path is None and not messages:
            return answer
        words = imported_words(code, texts) if path else []
        name, flags = code.co_qualname, CODE_TELLS_MORE if messages or words else 0
        if path is None:
            name, path = "%x" % identity(code), b"<elsewhere>"
        else:
            flags |= CODE_IS_OWN | (
                CODE_RETURNS_VALUE if not function or returns_value(code) else 0
            )
            flags |= CODE_PARAMETER * (code.co_argcount + code.co_kwonlyargcount)
        if flags & CODE_TELLS_MORE:
            self.extras[identity(code)] = messages, words
            self.more(code)
        if self.native.bind(code, encode(name), path, flags):
            return None
        note_entered(code, ALL_TESTS + Record.PYTHON)
        give_up("it has too many functions")
        return DISABLE

    def more(self, code: "CodeType") -> None:
        try:
            messages, words = self.extras[identity(code)]
            for message in messages:
                if self.current.scope > SCOPE_OF_FOLDERS or message == READ_SIGNATURE:
                    send(message)
            self.reach_modules(words)
        except RecursionError:
            pass  # the job is about to overflow anyway
        except Exception as error:
            stand_aside("more", error)

    def walk(self, roots: "Iterable[Any]", owner: Owner) -> None:
        self.owners[owner.scope + 1] = owner
        owner.polled += Walk(self.native.watch, owner.scope + 1, self.modules, self.path_of).run(
            roots
        )

    def keep_watch(self, module: "Any", owner: Owner) -> None:
        if issubclass(type(module), type(sys)):
            names = type(sys).__getattribute__(module, "__dict__")
            self.modules.add(str(names.get("__name__")))
            self.walk([names], owner)

    def take_stock(self) -> None:
        """Whatever the collection did to lists is there for every test."""
        for owner in self.owners.values():
            short = [each for polled in owner.polled for each in polled.short]
            long = [each for polled in owner.polled for each in polled.long]
            owner.polled = [Polled(short, long)] if short or long else []

    def visible_to(self, test: Owner) -> "List[Owner]":
        found = [test, self.everybody]
        for owner in found:
            found += owner.uses.difference(found)
        return found[1:]

    def note_threads(self) -> None:
        """A thread that runs on enters nothing anew."""
        frames = current_frames() if _count() else {}
        self.threads = {key: self.threads.get(key, self.current.scope) for key in frames}
        for key, frame in frames.items():
            outer: "Any" = frame
            while outer is not None and key != self.thread:
                if self.path_of(outer.f_code.co_filename):
                    note_entered(outer.f_code)
                    send(Record.FOLLOWS, str(self.threads[key]))
                outer = outer.f_back

    def note_processes(self) -> None:
        child = self.native.child(self.runner, 0)
        while child:
            scope, alive, at = child
            send(Record.FOLLOWS, str(scope))
            if alive and scope in self.owners:
                self.owners[scope].serves = True
            child = self.native.child(self.runner, at)

    def end_round(self, work: Owner, is_test: bool) -> int:
        """Hands on what `work`, the current owner, has left behind. Says how far that goes."""
        self.note_processes()
        changers: "Dict[Owner, Set[int]]" = {}
        if is_test:
            self.note_threads()
            for owner in self.visible_to(work):
                if owner.left:
                    send(Record.FOLLOWS, str(owner.left))
                if any([polled.changed() for polled in owner.polled]) or owner.serves:
                    changers[owner] = {work.scope}
        self.switch(self.everybody)
        before, self.process = self.process, process_state()
        if before != self.process:
            changers[self.everybody] = {work.scope}
        writers = self.read_writes(changers)
        for owner in {*changers, *writers}:
            earlier, owner.left = owner.left, self.new_scope()
            self.native.enter(owner.left, writers.get(owner, 0))
            for scope in {earlier, *changers.get(owner, ())} - {0}:
                send(Record.FOLLOWS, str(scope))
        self.native.enter(0)
        self.native.end_round()
        handed = [owner for owner, scopes in changers.items() if work.scope in scopes]
        return (
            LEAVES_FOR_ALL
            if any(owner.wide for owner in handed)
            else LEAVES_FOR_ITS_FILE
            if handed
            else LEAVES_NOTHING
        )

    def read_writes(self, changers: "Dict[Owner, Set[int]]") -> "Dict[Owner, int]":
        writers: "Dict[Owner, int]" = {}
        values: "Dict[Owner, List[Any]]" = {}
        for table, key, value, number, bits, scope, is_new in iter(self.native.next_write, None):
            owner = self.owners[number]
            written = list(dict.values(table)) if key is None and value is None else [value]
            values.setdefault(owner, []).extend(written if bits else ())
            if key is not None and is_pythons(table, key, value):
                continue
            entry = identity(table), key
            empty = not bits or (key is not None and not is_new and is_nothing(value))
            # Cleaning up matters only after a test that left something there.
            if entry in self.handed if empty else bits & WHOLE_SCOPE:
                changers.setdefault(owner, set()).add(scope)
                self.handed.add(entry)
            if bits & ~WHOLE_SCOPE:
                writers[owner] = writers.get(owner, 0) | bits & ~WHOLE_SCOPE
        for owner, roots in values.items():
            self.walk(roots, owner)
        return writers
