"""The qualified name of a code object, which Python keeps only from 3.11 on.

A module's code holds that of its classes and functions, and so on down. So on 3.10 each module's
code is kept when it starts, and searched when one of its file's names is first needed.
"""

import sys

from whittle_channel import IGNORE_ALL, ignoring, is_stdlib, send
from whittle_protocol import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Dict, List, Set, Tuple

OPTIMIZED = 1  # a function's code has this flag; a class's or a module's does not
COMPREHENSIONS = ("<dictcomp>", "<genexpr>", "<listcomp>", "<setcomp>")
NEEDS_SEARCH = sys.version_info[:2] == (3, 10)
unsearched: "Dict[str, List[CodeType]]" = {}  # by file
compiled: "Set[str]" = set()
names: "Dict[Tuple[str, int, str], str]" = {}


def is_in_function(code: "CodeType") -> bool:
    return bool(code.co_flags & OPTIMIZED)


def note_module(code: "CodeType") -> None:
    if NEEDS_SEARCH:
        unsearched.setdefault(code.co_filename, []).append(code)


def place_of(code: "CodeType") -> "Tuple[str, int, str]":
    return code.co_filename, code.co_firstlineno, code.co_name


def search(outer: "CodeType", prefix: str) -> None:
    for code in outer.co_consts:
        if type(code) is type(outer):
            name = prefix + code.co_name
            # One that is declared `global` has no prefix. Some code has each name as a constant.
            if name not in (outer if is_in_function(code) else code).co_consts:
                name = code.co_name
            names[place_of(code)] = name
            has_locals = is_in_function(code) and code.co_name not in COMPREHENSIONS
            search(code, name + (".<locals>." if has_locals else "."))


def compile_again(file: str) -> None:
    """For a module that was imported before whittle started, or by one of its hooks."""
    compiled.add(file)
    try:
        with ignoring(IGNORE_ALL, open, file, "rb") as source:
            search(compile(source.read(), file, "exec", dont_inherit=True), "")
    except (OSError, SyntaxError, ValueError):
        pass


def qualified_name(code: "CodeType") -> str:
    """On 3.10, the standard library's code and generated code go by their plain names."""
    file = code.co_filename
    if not NEEDS_SEARCH or file[:1] == "<" or code.co_name == "<module>" or is_stdlib(file):
        return getattr(code, "co_qualname", code.co_name)
    for module in unsearched.pop(file, ()):
        search(module, "")
    if place_of(code) not in names and file not in compiled:
        compile_again(file)
    if place_of(code) not in names:
        send(Record.UNWATCHED, file)
    return names.get(place_of(code), code.co_name)
