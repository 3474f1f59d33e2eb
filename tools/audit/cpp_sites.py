"""Where a C, C++, CUDA or HIP file can be broken. An edit that fails to build is dropped later."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mutant import Site, Splice, insert

NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)
FUNCTION = re.compile(r"^(\w[^;{}()#=]*?)\b(\w+)\s*\([^;{}]*\)\s*(?:const\s*)?\{", re.M)
MEMBER = re.compile(
    r"^ +(__device__ [^;{}()#=]*?)\b(operator\(\)|\w+)\([^;{}]*\)\s*(?:const\s*)?\{", re.M
)
OPERATOR = re.compile(r"(?<=[\w)\]] )(\+|-|\*|/|\+=|\*=|<|>)(?= [\w(])")
SWAPS = {"+": "-", "-": "+", "*": "+", "/": "*", "+=": "-=", "*=": "+=", "<": ">", ">": "<"}
NUMBER = r"(\d+)\b"
MACRO = re.compile(r"^#\s*define\s+(\w+)[^\n]*?\b" + NUMBER, re.M)
CONSTANT = re.compile(r"^(?:static |inline )*const(?:expr)? [\w ]+?(\w+) += +" + NUMBER, re.M)
DEFAULT = re.compile(r"[(,]\s*[\w ]+ (\w+) = " + NUMBER + r"[^;{}]*\)\s*[;{]")
TABLE = re.compile(r"\b(\w+)(?:\[\w*\])+\s*=\s*\{([^;]*)\};")
ENUM = re.compile(r"\benum (?:class )?(\w+)\s*\{")
FIELD = re.compile(r"\bstruct (\w+)\s*\{\s*(float|double|int|size_t|int64_t|int32_t) +\w+[;\[]")


def closing(code: str, opening: int) -> int:
    depth = 0
    for brace in re.compile("[{}]").finditer(code, opening):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.start()
    return len(code)


def functions(code: str) -> Iterator[Site]:
    for found in [*FUNCTION.finditer(code), *MEMBER.finditer(code)]:
        front, name, start = found[1], found[2], found.end()
        device = "__global__" in front or "__device__" in front
        kind = "device body" if device else "host body"
        swaps = [
            Site(kind, name, Splice(op.start(), op.end(), SWAPS[op[0]]))
            for op in OPERATOR.finditer(code, start, closing(code, start - 1))
        ]
        yield from swaps if device else swaps[:1]
        if device:
            early = " return;" if re.search(r"\bvoid\s*$", front) else " return {};"
            yield Site(kind, name, insert(start, early))
        if device or "constexpr" in front:
            continue
        yield Site(kind, name, insert(start, " __builtin_trap();"))
        # The broken function is one that the evidence has never heard of.
        head = code[found.start() : start]
        if not code[: found.start()].rstrip().endswith(">"):
            harmless, broken = (
                Splice(found.start(), start, f"static void moved(void) {{{x}}}\n{head} moved();")
                for x in ("", "__builtin_trap();")
            )
            yield Site(kind, name, broken, harmless)


def cpp_sites(source: bytes) -> list[Site]:
    # One character a byte, so that offsets carry over.
    code = NOT_CODE.sub(lambda m: re.sub(r"[^\n]", " ", m[0]), source.decode("latin-1"))
    sites = list(functions(code))
    for kind, pattern in (("macro", MACRO), ("constant", CONSTANT), ("signature", DEFAULT)):
        for found in pattern.finditer(code):
            number = int(found[2])
            for other in {0 if number else 1, number // 2} - {number}:
                sites.append(Site(f"c++ {kind}", found[1], Splice(*found.span(2), str(other))))
    for found in NOT_CODE.finditer(source.decode("latin-1")):
        letter = re.compile(r"(?<![\\%])[a-y]").search(found[0]) if found[0][0] == '"' else None
        line = code[code.rfind("\n", 0, found.start()) + 1 : found.start()]
        if letter and "#" not in line:
            at = found.start() + letter.start()
            sites.append(Site("c++ data", "", Splice(at, at + 1, "z")))
    for table in TABLE.finditer(code):
        for found in list(re.compile(r"\b\d+\b").finditer(code, *table.span(2)))[:20]:
            sites.append(Site("c++ data", table[1], Splice(*found.span(), str(int(found[0]) ^ 1))))
    for found in ENUM.finditer(code):
        sites.append(Site("c++ type", found[1], insert(found.end(), f" MUTANT_{found[1]},")))
    for found in FIELD.finditer(code):
        sites.append(Site("c++ type", found[1], Splice(*found.span(2), "char")))
    hook = "\n__attribute__((constructor)) static void mutant(void) { __builtin_trap(); }\n"
    return [*sites, Site("c++ initialiser", "", insert(len(source), hook))]
