"""Where a CMake file can be broken: its flags, definitions, links and tests."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mutant import Site, Splice, insert

COMMAND = re.compile(r"^[ \t]*(\w+)\s*\(([^()]*)\)", re.M)
WORD = re.compile(r'"[^"]*"|[^\s"]+')
COMPILE_FLAGS = ("-ffast-math", "-fshort-enums", "-funsigned-char", "-fpack-struct=1", "-UNDEBUG")
LINK_FLAGS = ("-Wl,--defsym=malloc=0", "-Wl,--defsym=strlen=0", "-Wl,-init,abort")
KEYWORDS = {"PUBLIC", "PRIVATE", "INTERFACE", "NAME", "COMMAND", "PROPERTIES"}


def sites_in(command: re.Match[str]) -> Iterator[Site]:
    name = command[1].lower()
    words = [w for w in WORD.finditer(command.string, *command.span(2)) if w[0] not in KEYWORDS]
    if not words:
        return
    target, rest = words[0][0], words[1:]

    def after(kind: str, text: str) -> Site:
        return Site(kind, text, insert(command.end(), "\n" + text))

    if name in ("add_library", "add_executable"):
        for flag in COMPILE_FLAGS:
            yield after("cmake flag", f"target_compile_options({target} PRIVATE {flag})")
        for flag in LINK_FLAGS:
            yield after("cmake link", f"target_link_options({target} PRIVATE {flag})")
    if name == "target_link_libraries":
        for one, other in zip(rest, rest[1:]):
            swapped = Splice(one.start(), other.end(), f"{other[0]} {one[0]}")
            yield Site("cmake link", target, swapped)
    if name == "add_test":
        yield after("cmake test", f"set_tests_properties({target} PROPERTIES WILL_FAIL ON)")
        yield after("cmake test", f"set_tests_properties({target} PROPERTIES WORKING_DIRECTORY /)")
    for word in rest if name in ("add_test", "set_tests_properties") else []:
        yield Site("cmake test", word[0], Splice(*word.span(), "mutant"))
    for word in rest if name in ("set", "option") or name.endswith("definitions") else []:
        for value in re.finditer(r"\b(\d+|ON|OFF)\b", word[0]):
            other_value = {"ON": "OFF", "OFF": "ON", "0": "1"}.get(value[0], "0")
            start = word.start() + value.start()
            yield Site("cmake value", target, Splice(start, start + len(value[0]), other_value))


def cmake_sites(source: bytes) -> list[Site]:
    # One character a byte, so that offsets carry over.
    code = re.sub(r"#[^\n]*", lambda comment: " " * len(comment[0]), source.decode("latin-1"))
    return [site for command in COMMAND.finditer(code) for site in sites_in(command)]
