"""Knows which work reaches each root: a name of a module, a fixture, or a test's parameter.

`total` has `ROWS` among its names. So once something is left behind `shop.ROWS`, each scope that
enters `total` follows the work that left it. A root with nothing behind it costs nothing.
"""

from whittle_bytecode import names_loaded
from whittle_channel import send
from whittle_monitor import identity
from whittle_names import qualified_name
from whittle_protocol import Record
from whittle_scopes import texts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, Iterable, List, Optional, Set, Tuple

    from whittle_objects import Key
    from whittle_probes import Probe
    from whittle_scopes import Owner, Scopes


class Sources:
    """The scopes whose work went into something."""

    def __init__(self) -> None:
        self.scopes: "List[int]" = []

    def add(self, scope: int) -> None:
        if scope not in self.scopes[-8:]:
            self.scopes.append(scope)

    def follow(self, scopes: "Scopes") -> None:
        # Joined, so that a reader follows one scope however many wrote.
        if len(self.scopes) > 1 and scopes.is_runner():
            self.scopes = [scopes.scope_with(self.send)]
        self.send()

    def send(self) -> None:
        for scope in self.scopes:
            send(Record.FOLLOWS, str(scope))


class Root(Sources):
    def __init__(self, key: "Key") -> None:
        super().__init__()
        self.key = key
        self.probes: "Set[Probe]" = set()
        self.fills: "Dict[Any, Any]" = {}  # see whittle_handover.py
        self.compiled: "Dict[str, Dict[int, CodeType]]" = {}  # by compiler


class Roots:
    def __init__(self, scopes: "Scopes") -> None:
        self.scopes = scopes
        self.all: "Dict[Key, Root]" = {}
        self.by_name: "Dict[str, List[Root]]" = {}
        self.mentioners: "Dict[str, List[CodeType]]" = {}
        self.loaded: "Dict[int, Tuple[Set[str], Set[str]]]" = {}
        self.owners: "Dict[Any, Owner]" = {}  # of test files, and of the roots that have no file
        self.reached: "Set[Root]" = set()  # by the present work

    def at(self, key: "Key") -> Root:
        if key not in self.all:
            root = self.all[key] = Root(key)
            if key[0] is not None:
                self.by_name.setdefault(key[1], []).append(root)
                for code in self.mentioners.get(key[1], ()):
                    self.link(code, root)
        return self.all[key]

    def add_function(self, code: "CodeType") -> None:
        """A method also reaches its class, and a function its own defaults and closure."""
        for word in {*code.co_names, *texts_of(code), qualified_name(code).partition(".")[0]}:
            self.mentioners.setdefault(word, []).append(code)
            for root in self.by_name.get(word, ()):
                self.link(code, root)

    def takes(self, code: "CodeType", name: str, file: str) -> bool:
        """True if it may load the name from some object, or from `file` as its own module."""
        if identity(code) not in self.loaded:
            anywhere = names_loaded(code, "LOAD_ATTR", "IMPORT_FROM").union(texts_of(code))
            self.loaded[identity(code)] = anywhere, names_loaded(code, "LOAD_GLOBAL")
        anywhere, at_home = self.loaded[identity(code)]
        return name in anywhere or (name in at_home and code.co_filename == file)

    def link(self, code: "CodeType", root: Root) -> None:
        file, name = root.key
        if file == code.co_filename or self.takes(code, name, ""):
            self.scopes.on_entry(code, self.reach, root)

    def reach(self, root: Root) -> None:
        self.reached.add(root)
        root.follow(self.scopes)

    def reach_key(self, key: "Key") -> None:
        if key in self.all:
            self.reach(self.all[key])

    def reach_in(self, file: str, name: "Optional[str]") -> None:
        """With no name, any of the module's."""
        for key in [(file, name)] if name else [key for key in self.all if key[0] == file]:
            self.reach_key(key)

    def is_wide(self, keys: "Iterable[Key]") -> bool:
        """True if the tests of more than one file may reach one."""
        owners = (self.owners.get(key if key[0] is None else key[0]) for key in keys)
        return any(owner is None or owner.wide for owner in owners)
