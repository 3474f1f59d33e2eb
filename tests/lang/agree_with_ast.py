"""Holds the Python outliner against Python 3.12 itself.

usage: agree_with_ast.py WHITTLE_OUTLINE FOLDER DAMAGED_COPIES

Each file must have the definitions that `ast` finds. Then copies are damaged at random, and the
outliner must refuse or doubt each that Python will not compile without a warning.
"""

import ast
import json
import random
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

PIECES = (
    "( ) [ ] { } , : = == * ** . ; @ := -> ! \\ ' \" f' 0 01 1_ x if else for in not is and lambda "
    "yield await async return break continue global nonlocal del import from as with try except "
    "finally def class pass None"
).split() + ["\n", "\n ", "\t", "    ", ""]


def outlines(paths):
    names = "".join(f"{path}\n" for path in paths)
    done = subprocess.run(sys.argv[1], input=names, capture_output=True, text=True, check=True)
    return map(json.loads, done.stdout.splitlines())


def is_compiled(node):
    names = (ast.unparse(getattr(d, "func", d)).split(".")[-1] for d in node.decorator_list)
    return any(re.search("jit|vectorize$", name) for name in names)


def definitions(node, scope=""):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            first = min(n.lineno for n in [child, *child.decorator_list])
            found = [scope + child.name, first, child.end_lineno]
            nested = "<locals>" in scope
            if isinstance(child, ast.ClassDef):
                yield from [] if nested else [found]
                yield from definitions(child, f"{scope}{child.name}.")
                continue
            yield found
            has_global = any(isinstance(inner, ast.Global) for inner in ast.walk(child))
            if not is_compiled(child) and not has_global:
                yield from definitions(child, f"{scope}{child.name}.<locals>.")
        elif (
            isinstance(child, ast.If)
            and "<locals>" not in scope
            and re.fullmatch(r"(\w+\.)*TYPE_CHECKING", ast.unparse(child.test))
        ):
            yield from definitions(ast.Module(child.orelse, []), scope)
        else:
            yield from definitions(child, scope)


def compiles(source):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            compile(source, "damaged", "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return False
    return True


def damage(source, chance):
    tokens = re.findall(r"\w+|\s+|.", source)
    at = chance.randrange(len(tokens))
    new = chance.choice(
        [chance.choice(PIECES), f" {chance.choice(PIECES)} ", chance.choice(tokens)]
    )
    tokens[at : at + chance.randrange(3)] = [new]
    return "".join(tokens), "".join(tokens[max(at - 12, 0) : at + 12])


def main():
    paths = sorted(Path(sys.argv[2]).rglob("*.py"))
    wrong = refused = 0
    small = []
    for path, outline in zip(paths, outlines(paths)):
        if outline["failure"]:
            refused += 1
            print(f"refused {path}: {outline['failure']}")
        elif outline["definitions"] != list(definitions(ast.parse(path.read_bytes()))):
            wrong += 1
            print(f"DISAGREES on {path}")
        elif 200 < path.stat().st_size < 8000 and compiles(path.read_bytes()):
            small.append((path.read_text("utf-8-sig"), set(outline["doubts"])))
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        broken = {}
        for index in range(int(sys.argv[3])):
            source, doubts = chance.choice(small)
            source, around = damage(source, chance)
            if not compiles(source):
                Path(folder, f"{index}.py").write_text(source, "utf-8")
                broken[Path(folder, f"{index}.py")] = doubts, around
        for (doubts, around), outline in zip(broken.values(), outlines(broken)):
            if not outline["failure"] and set(outline["doubts"]) <= doubts:
                wrong += 1
                print(f"ACCEPTS {around!r}")
    print(f"{len(paths)} files, {refused} refused, {len(broken)} broken copies, {wrong} wrong")
    return int(wrong > 0 or refused * 50 > len(paths) or not broken)


sys.exit(main())
