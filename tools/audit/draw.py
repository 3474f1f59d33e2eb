"""Draws mutants: first a kind, by weight, then one of its sites in any file."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cmake_sites import cmake_sites
from cpp_sites import cpp_sites
from mutant import Mutant, Site, Splice
from python_sites import python_sites

CPP = {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".cu", ".cuh", ".hip"}
# Most real edits are to function bodies, and new state is the hardest to see. Other kinds weigh 1.
WEIGHTS = {
    "python body": 16,
    "python new state": 6,
    "host body": 16,
    "device body": 16,
    "jit body": 16,
}
DRIFTING = 0.25


def sites_of(path: str, source: bytes) -> list[Site]:
    suffix = Path(path).suffix
    whole = Splice(0, len(source), "mutant\n")
    gone = [Site("delete file", "", whole), Site("rename file", "", whole)]
    if suffix == ".py":
        return python_sites(source) + gone
    if suffix == ".cmake" or Path(path).name == "CMakeLists.txt":
        return cmake_sites(source)
    return cpp_sites(source) + gone if suffix in CPP else [Site("data file", "", whole), *gone]


def mutant_of(path: str, source: bytes, site: Site, drifting: bool) -> Mutant:
    line = source.count(b"\n", 0, site.broken.start) + 1
    where = f"{path}:{line} {site.name}".rstrip()
    if site.kind in ("delete file", "rename file"):
        renamed = str(Path(path).with_name("renamed_" + Path(path).name))
        moved = {renamed: source} if site.kind == "rename file" else {}
        return Mutant(site.kind, path, {}, {path: None, **moved})
    broken = site.broken.apply(source)
    if site.drift:
        return Mutant(site.kind, where, {path: site.drift.apply(source)}, {path: broken})
    if not drifting or site.kind == "data file" or site.kind.startswith("cmake"):
        return Mutant(site.kind, where, {}, {path: broken})
    # Code that nothing uses, which shifts no line but makes the base differ from the evidence.
    python = path.endswith(".py")
    unused = b"\ndef _drifted(): pass\n" if python else b"\n// drifted\n"
    return Mutant(site.kind, where, {path: source + unused}, {path: broken + unused})


def draw(sources: dict[str, bytes], kinds: list[str], seed: int) -> Iterator[Mutant]:
    pools: dict[str, list[tuple[str, Site]]] = defaultdict(list)
    for path, source in sources.items():
        for site in sites_of(path, source):
            if not kinds or any(kind in site.kind for kind in kinds):
                pools[site.kind].append((path, site))
    chance = random.Random(seed)
    while pools:
        names = sorted(pools)
        kind = chance.choices(names, [WEIGHTS.get(name, 1) for name in names])[0]
        path, site = pools[kind].pop(chance.randrange(len(pools[kind])))
        if not pools[kind]:
            del pools[kind]
        yield mutant_of(path, sources[path], site, chance.random() < DRIFTING)
