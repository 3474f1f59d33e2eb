"""Makes each line of a module that is being imported a piece of work of its own.

`shop.py` has `PRICES = load()` on line 9, and `@register` on line 12. Each line has a scope. That
of line 9 gets `load`, and that of line 12 gets `register` and the record that it left `KINDS`. So
an edit of `load` touches those who use `PRICES`, and not all who import `shop`.

What a statement visibly binds is not recorded, since the source shows it.
"""

import sys
from gc import get_referents

from whittle_bytecode import drops_result
from whittle_changes import Change
from whittle_channel import ALL_TESTS, IGNORE_ALL, ignoring, send
from whittle_kinds import (
    ATOMS,
    SEQUENCES,
    Builtin,
    Function,
    Method,
    Module,
    defines,
    describe,
    module_of,
    native_base,
)
from whittle_library import LIBRARY
from whittle_monitor import DISABLE, MISSING, frame_of, identity
from whittle_names import qualified_name
from whittle_protocol import SCOPE_BITS, SCOPES_OF_IMPORT, Record, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, Iterable, List, Optional, Set

    from whittle_changes import Changes
    from whittle_compilers import Compilers
    from whittle_expected import Expected

LINES = SCOPES_OF_IMPORT // 2
MOST_TURNS = 50  # of a loop, after which its lines are no longer told apart
FIRST_SCOPE = 1 << (SCOPE_BITS - 1)  # within a runner's
MUTATORS = frozenset(
    "add append appendleft clear discard extend extendleft insert pop popleft remove reverse sort "
    "update".split()
)
NAMESPACES = ("globals", "locals", "vars", "setattr", "exec")  # by which a line binds any name
SEEDS = "torch.random.manual_seed"  # what it leaves is compared; see whittle_seeds.py
CALLBACKS = (Function, Method)
PUBLIC_NAMES = {"posix": "os"}
MODULES = sys.modules


def dotted_name(function: "Any") -> "Optional[str]":
    """Of a module's function or a class's; None for a method, which acts on its object."""
    if type(function) is Method and issubclass(type(function.__self__), type):
        module, name = module_of(function.__self__), function.__func__.__qualname__
    elif type(function) is Function and "." not in function.__qualname__:
        module, name = function.__module__, function.__name__
    elif type(function) is Builtin and type(getattr(function, "__self__", 0)) in (
        Module,
        type(None),
    ):
        module, name = function.__module__, function.__name__
    else:
        return None
    if type(module) is not str or module == "builtins" or name.endswith("__"):
        return None
    return "%s.%s" % (PUBLIC_NAMES.get(module, module.lstrip("_")), name)


def is_value(argument: "Any") -> bool:
    """True if a call that is given this must have its effect elsewhere."""
    kind = type(argument)
    if argument is MISSING or identity(kind) in ATOMS or kind in (Function, Method, tuple):
        return True
    base = native_base(kind)
    return not issubclass(kind, type) and base is not None and not defines(base, "__setitem__")


def is_listed(dotted: str, pure: "Iterable[str]") -> bool:
    """A function is often defined deeper in its package than users name it."""
    ends = dotted.partition(".")[0], dotted.rpartition(".")[2]
    return any(
        (dotted + ".").startswith(each + ".")
        or ends == (each.partition(".")[0], each.rpartition(".")[2])
        for each in pure
    )


class Import:
    def __init__(self, code: "CodeType", name: str, first: int, outer_scope: int) -> None:
        self.code, self.name, self.file = code, name, code.co_filename
        self.first, self.outer_scope = first, outer_scope
        self.line = 0
        self.turns: "Dict[int, int]" = {}
        self.spare_line = LINES  # from the end, for the work that fills a cache
        self.direct: "List[Change]" = []  # that the present line was seen to make
        self.explained: "Set[int]" = set()  # their nodes
        self.values: "List[str]" = []  # that it left for every test
        self.defining = -1  # the last line that defined an operator
        self.polls = False  # it may have changed more
        self.lines: "Optional[List[str]]" = None

    def text(self) -> str:
        if self.lines is None:
            try:
                with ignoring(IGNORE_ALL, open, self.file, errors="replace", encoding="utf-8") as f:
                    self.lines = f.readlines()
            except OSError:
                self.lines = []
        return "".join(self.lines[self.line - 1 : self.line]).strip()


class Statements:
    def __init__(
        self,
        changes: "Changes",
        compilers: "Compilers",
        expected: "Expected",
        checked: "Set[str]",
        pure: "List[str]",
    ) -> None:
        """`checked` has the names of the files whose statements the change may affect."""
        self.changes, self.compilers, self.expected = changes, compilers, expected
        self.checked, self.pure = checked, pure
        self.scopes, self.native, self.objects = changes.scopes, changes.native, changes.objects
        self.stack: "List[Import]" = []
        self.count = 0
        # While a test runs: the files that it has imported, and whether one changed an older one.
        self.late: "Optional[Set[str]]" = None
        self.left_late = False

    def start(self, code: "CodeType") -> bool:
        """False if its lines cannot be told apart."""
        frame = frame_of(code)
        first = FIRST_SCOPE + self.count * SCOPES_OF_IMPORT
        if frame.f_globals.get("__file__") != code.co_filename or first >> SCOPE_BITS:
            return False
        self.count += 1
        first |= self.scopes.runner << SCOPE_BITS
        owner = self.scopes.current
        send(ALL_TESTS + Record.IMPORT, "%d %d" % (first, owner.scope), code.co_filename)
        self.changes.begin(self.scopes.visible_to(owner))
        self.changes.add_module(frame.f_globals, code.co_filename)
        self.stack.append(
            Import(code, str(frame.f_globals.get("__name__")), first, self.native.scope())
        )
        if self.late is not None:
            self.late.add(code.co_filename)
        self.scopes.enter(first)
        self.scopes.monitor.slot.watch(code, "LINE", "CALL", "PY_RETURN")
        return True

    def add_code(self, code: "CodeType", is_function: bool) -> None:
        """Some of the project's code runs for the first time."""
        if not self.stack:
            return
        has_lines = not is_function and "<locals>" not in qualified_name(code)
        if has_lines and code.co_filename == self.stack[-1].file:
            self.scopes.monitor.slot.watch(code, "LINE", "PY_RETURN")
        self.scopes.monitor.slot.watch(code, "CALL")

    def line(self, code: "CodeType", number: int) -> "Any":
        if not self.stack or not self.scopes.is_runner():
            return DISABLE
        module = self.stack[-1]
        if code.co_filename != module.file:
            return None
        self.settle(module)
        self.move_to(module, number if number < module.spare_line else 0)
        module.turns[number] = turns = module.turns.get(number, 0) + 1
        return DISABLE if turns > MOST_TURNS else None

    def move_to(self, module: Import, line: int) -> None:
        module.line = line
        self.scopes.enter(module.first + 2 * line)

    def returned(self, code: "CodeType") -> None:
        if self.stack and self.scopes.is_runner():
            if code is self.stack[-1].code:
                self.close(len(self.stack) - 1)
            else:
                self.line(code, code.co_firstlineno)  # a class is made once its body has run

    def close(self, depth: int) -> None:
        """Ends the imports beyond that many, which may have failed."""
        while len(self.stack) > depth:
            module = self.stack[-1]
            self.settle(module)
            self.move_to(module, 0)
            for name in module.code.co_names:
                self.changes.roots.reach_key((module.file, name))
            changes = self.changes.so_far(self.scopes.visible_to(self.scopes.current), False)
            self.note(module, [each for each in changes if each.node not in module.explained])
            name = module.file.rpartition("/")[2]
            self.expected.values(module.name, module.values, name in self.checked, name)
            self.changes.end()
            self.stack.pop()
            self.scopes.enter(module.outer_scope)

    def settle(self, module: Import) -> None:
        changes, roots = self.changes.writes(), self.changes.roots
        if module.direct or roots.reached or self.changes.stack[-1].probes:
            self.compilers.finish()
            changes += module.direct + self.changes.probed(False)
            module.direct = []
            roots.reached.clear()
        if module.polls:
            module.polls = False
            polled = self.changes.so_far(self.scopes.visible_to(self.scopes.current), False)
            changes += [each for each in polled if each.node not in module.explained]
        if changes:
            self.note(module, changes)

    def note(self, module: Import, changes: "List[Change]") -> None:
        for change in changes:
            if self.is_visible(module, change):
                continue
            if change.is_private and change.bits:
                self.note_cache(module, change)
                continue
            if change.value is not None and LIBRARY in change.roots:
                send(Record.LEFT_FOR_ALL, "%s%s" % (change.word, Word.CHECKED))
                module.values.append("%s: %s" % (change.word, change.value))
                self.left_late = self.left_late or self.late is not None
                continue
            self.send_left(change)
            if not change.is_lazy:
                self.expect(module, change)

    def is_visible(self, module: Import, change: Change) -> bool:
        if change.code is not module.code or self.changes.modules.get(change.node) != module.file:
            return False
        names = module.code.co_names
        if change.word not in names:
            return "import *" in module.text()
        return not any(name in names and name + "(" in module.text() for name in NAMESPACES)

    def send_left(self, change: Change) -> None:
        for file, name in change.roots:
            if file:
                send(Record.LEFT, name, file)
            elif (file, name) == LIBRARY:
                send(Record.LEFT_FOR_ALL, str(change.word))

    def note_cache(self, module: Import, change: Change) -> None:
        """What is kept depends on the cached function alone, and not on who asked first."""
        self.changes.filled_at_import.add(change.node)
        module.spare_line -= 1
        self.scopes.enter(module.first + 2 * module.spare_line)
        self.native.share(change.bits)
        self.send_left(change)
        self.move_to(module, module.line)

    def expect(self, module: Import, change: Change) -> None:
        name = module.file.rpartition("/")[2]
        word = str(change.word)
        if word.endswith("()") and is_listed(word[:-2], self.pure):
            return
        words = "%s: %s" % (name, module.text()[:100]), word
        self.expected.note(words, name)
        if name in self.checked:
            self.expected.check(words, change.roots)
        older = [key for key in change.roots if self.late is not None and key[0] not in self.late]
        if older and not word.endswith("()"):
            self.left_late = True
            self.expected.write(("importing " + name, word), older)

    def registers(self, module: Import, function: "Any", bound_to: "Any") -> bool:
        """True if a library's function adds to a table that tests may meet by no name of ours."""
        name = function.__name__
        if function.__module__ == "torch.library":
            if name in ("custom_op", "define"):
                module.defining = module.line  # and no test knows that operator yet
            acts = "impl" in name or "register" in name or name == "fallback"
            return acts and module.defining != module.line
        is_method = "." in function.__qualname__.rpartition("<locals>.")[2]
        if "register" not in name or (is_method and not issubclass(type(bound_to), type)):
            return False
        # The table may be that of the project's own class, or of its function under singledispatch.
        held = bound_to, *get_referents(*function.__closure__ or ())
        return all(self.objects.node_of(each) is None for each in held)

    def add_registration(self, module: Import, function: "Any", key: "Any") -> None:
        """An entry under a class of the project's matters only to those who have that class."""
        if not (issubclass(type(key), type) and self.objects.is_definition(key)):
            change = Change([LIBRARY], "%s.%s()" % (function.__module__, function.__name__))
            change.value = str(describe(key))
            module.direct.append(change)
        elif (node := self.objects.node_of(key)) is not None:
            module.direct.append(self.changes.change_of(node))

    def called(self, code: "CodeType", offset: int, function: "Any", first: "Any") -> "Any":
        """Sees what no dictionary reports: a call that changes its argument, or acts elsewhere."""
        if not self.stack or not self.scopes.is_runner():
            return DISABLE
        inner = function.__func__ if type(function) is Method else function
        if self.objects.is_own(inner) or not self.scopes.path_of(code.co_filename):
            return DISABLE
        module, is_statement = self.stack[-1], drops_result(code, offset)
        name, subject = dotted_name(function), first
        bound_to = function.__self__ if type(function) in (Builtin, Method) else None
        if bound_to is not None and type(bound_to) is not Module:
            if name is None or self.objects.node_of(bound_to) is not None:
                subject = bound_to
        name = name if is_statement and name != SEEDS else None
        node = self.objects.node_of(subject)
        # What native code does with a function that it is handed shows in no dictionary.
        is_callback = name is not None and type(inner) is Builtin and type(first) in CALLBACKS
        if is_callback or (type(inner) is Function and self.registers(module, inner, bound_to)):
            self.add_registration(module, inner, first)
            is_statement = True
        if node is not None:
            self.changes.stack[-1].probes |= self.objects.probes_below.get(node, set())
            mutates = type(subject) in SEQUENCES and getattr(function, "__name__", "") in MUTATORS
            # A library's method may change any list inside the object.
            module.polls = module.polls or (
                type(inner) is Function and node not in self.objects.loggers
            )
            probe = self.objects.probes.get(node)
            is_opaque = probe is not None and probe.ask is None
            if mutates or is_opaque or (name is not None and not is_value(subject)):
                module.direct.append(self.changes.change_of(node))
                module.explained.add(node)
                return None
        is_foreign = issubclass(type(subject), type) and not self.objects.is_definition(subject)
        acts_elsewhere = is_value(subject) or is_foreign
        if name is not None and acts_elsewhere and type(first) not in CALLBACKS:
            module.direct.append(Change([LIBRARY], name + "()"))
        return None if is_statement or node is not None else DISABLE
