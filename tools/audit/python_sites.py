"""Where a Python file can be broken. It uses `ast`, so it shares no mistake with the outliner."""

from __future__ import annotations

import ast
import builtins
import itertools
from collections.abc import Iterator
from typing import Union

from mutant import Site, Splice, insert

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
RAISE = "raise AssertionError('mutant')"
SWAPS = {
    ast.Add: "-", ast.Sub: "+", ast.Mult: "+", ast.Div: "*", ast.FloorDiv: "*",
    ast.Lt: ">=", ast.LtE: ">", ast.Gt: "<=", ast.GtE: "<", ast.Eq: "!=", ast.NotEq: "==",
    ast.In: "not in", ast.NotIn: "in", ast.Is: "is not", ast.IsNot: "is",
}  # fmt: skip
DUNDERS = ("__bool__", "__eq__", "__hash__", "__iter__", "__getattribute__", "__setattr__")


def other_literal(node: ast.expr) -> str | None:
    if isinstance(node, ast.Constant):
        if isinstance(node.value, bool):
            return repr(not node.value)
        if isinstance(node.value, (int, float)):
            return repr(node.value * 2 + 1)
        return "'mutant'"
    return {ast.Tuple: "()", ast.List: "[]", ast.Dict: "{}", ast.Set: "{0}"}.get(type(node))


class Finder:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.tree = ast.parse(source)
        self.starts = [0, 0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        end = self.starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        return self.starts[node.lineno] + node.col_offset, end

    def replace(self, node: ast.stmt | ast.expr, text: str) -> Splice:
        return Splice(*self.span(node), text)

    def text(self, node: ast.stmt | ast.expr) -> str:
        return self.source[slice(*self.span(node))].decode()

    def before(self, node: ast.stmt, *lines: str) -> Splice:
        first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
        return insert(self.starts[first], "".join(f"{' ' * node.col_offset}{x}\n" for x in lines))

    def append(self, text: str) -> Splice:
        return insert(len(self.source), f"\n{text}\n")

    def operators(self, node: Function, kind: str, name: str) -> Iterator[Site]:
        for inner in itertools.chain.from_iterable(map(ast.walk, node.body)):
            op: ast.AST
            if isinstance(inner, ast.BinOp):
                op, left, right = inner.op, inner.left, inner.right
            elif isinstance(inner, ast.Compare) and len(inner.ops) == 1:
                op, left, right = inner.ops[0], inner.left, inner.comparators[0]
            else:
                continue
            if type(op) in SWAPS:
                swapped = f"(({self.text(left)}) {SWAPS[type(op)]} ({self.text(right)}))"
                yield Site(kind, name, self.replace(inner, swapped))

    def body(self, node: Function, name: str) -> Iterator[Site]:
        documented = ast.get_docstring(node) is not None
        if documented:
            yield Site("python docstring", name, self.replace(node.body[0], '""">>> 1\n2"""'))
        code = node.body[documented:]
        if not code or code[0].lineno == node.lineno:
            return
        first, last = code[0], code[-1]
        yield Site("python body", name, self.before(first, RAISE))
        yield from itertools.islice(self.operators(node, "python body", name), 1)
        yield Site("python body", name, self.before(first, "if False: yield"))
        yield Site("python syntax", name, self.before(first, "x = = 1"))
        yield Site("python syntax", name, self.before(first, "break"))
        # The broken function is one that the evidence has never heard of.
        harmless = self.before(first, "def moved(): pass", "moved()")
        broken = self.before(first, f"def moved(): {RAISE}", "moved()")
        yield Site("python body", name, broken, harmless)
        if len(code) > 1 and last.lineno == last.end_lineno:
            start = self.starts[last.lineno]
            step = last.col_offset - node.col_offset
            yield Site("python indentation", name, Splice(start, start + step, ""))
            if isinstance(code[-2], (ast.If, ast.For, ast.While)):
                yield Site("python indentation", name, insert(start, " " * step))

    def function(self, node: Function, name: str) -> Iterator[Site]:
        if any("jit" in self.text(decorator) for decorator in node.decorator_list):
            yield from self.operators(node, "jit body", name)
            return
        yield from self.body(node, name)
        at = self.source.index(node.name.encode(), self.span(node)[0] + len("def "))
        yield Site("python rename", name, insert(at, "renamed_"))
        for default in node.args.defaults:
            if other := other_literal(default):
                yield Site("python signature", name, self.replace(default, other))
        if node.args.args and not node.args.posonlyargs:
            opening = self.source.index(b"(", at) + 1
            yield Site("python signature", name, insert(opening, "added, "))
        for decorator in node.decorator_list:
            yield Site("python decorator", name, self.replace(decorator, "(lambda f: f)"))

    def overrides(self, node: ast.ClassDef, name: str) -> Iterator[Site]:
        own = {member.name for member in node.body if isinstance(member, FUNCTIONS)}
        inherited = {
            inner.attr
            for inner in ast.walk(node)
            if isinstance(inner, ast.Attribute) and self.text(inner.value) == "self"
        }
        for method in sorted({*inherited, *DUNDERS} - own):
            added = self.before(node.body[-1], f"def {method}(self, *args, **named): {RAISE}")
            yield Site("python override", f"{name}.{method}", added)

    def constant(self, node: ast.Assign | ast.AnnAssign, scope: str) -> Iterator[Site]:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        value = node.value
        if isinstance(value, ast.Call) and value.args:
            value = value.args[0]
        if value is None or (other := other_literal(value)) is None:
            return
        name = scope + self.text(target)
        yield Site("python export" if name == "__all__" else "python constant", name,
                   self.replace(value, other))  # fmt: skip
        if value is node.value and not scope and name != "__all__":
            via = f"MOVED = {{}}\n{' ' * node.col_offset}{name} = MOVED"
            moved, kept = via.replace("{}", other), via.replace("{}", self.text(value))
            yield Site("python constant", name, self.replace(node, moved), self.replace(node, kept))

    def scope(self, body: list[ast.stmt], scope: str) -> Iterator[Site]:
        for node in body:
            if isinstance(node, FUNCTIONS):
                yield from self.function(node, scope + node.name)
            elif isinstance(node, ast.ClassDef):
                yield from self.overrides(node, scope + node.name)
                yield from self.scope(node.body, f"{scope}{node.name}.")
            elif isinstance(node, (ast.Assign, ast.AnnAssign)):
                yield from self.constant(node, scope)
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                name = node.names[0].name
                yield Site("python import", name, self.replace(node, "pass"))
                if isinstance(node, ast.ImportFrom) and name != "*":
                    yield Site("python import", name, insert(self.span(node)[1], "; import mutant"))
            elif isinstance(node, (ast.If, ast.Try, ast.With)):
                yield from self.scope(node.body, scope)

    def leaks(self) -> Iterator[Site]:
        """A function leaves its module's function or constant broken for whoever comes later."""
        functions = [node for node in self.tree.body if isinstance(node, FUNCTIONS)]
        victims = {node.name: "None" for node in functions if not node.name.startswith("test")}
        for node in self.tree.body:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                victims[node.targets[0].id] = other_literal(node.value) or "None"
        classes = [node for node in self.tree.body if isinstance(node, ast.ClassDef)]
        places = [(f"globals().update({name}={value})", name) for name, value in victims.items()]
        for kind in classes:
            methods = [node for node in kind.body if isinstance(node, FUNCTIONS)]
            functions += methods
            places += [(f"{kind.name}.{each.name} = None", each.name) for each in methods]
        for index, node in enumerate(functions if places else []):
            statement, victim = places[(7 * index + 1) % len(places)]
            first = node.body[-1 if ast.get_docstring(node) is not None else 0]
            if first.lineno != node.lineno and victim != node.name and not node.decorator_list:
                yield Site("python new state", node.name, self.before(first, statement))

    def sites(self) -> Iterator[Site]:
        yield from self.scope(self.tree.body, "")
        yield from self.leaks()
        used = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        for name in sorted(used & set(dir(builtins))):
            yield Site("python shadow", name, self.append(f"def {name}(*a, **k): {RAISE}"))


def python_sites(source: bytes) -> list[Site]:
    try:
        return list(Finder(source).sites())
    except (SyntaxError, ValueError):
        return []
