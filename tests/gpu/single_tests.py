#!/usr/bin/env python3
"""Checks on a real NVIDIA GPU that a Triton kernel selects the tests that launched it.

Needs whittle and whittle-record on PATH, git, pytest, PyTorch and Triton.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from check import HERE, commit, expect, failures, sh

EDITS = (
    ("x * 2", "x * 3", "double"),
    ("+ 3", "+ 0", "tuned"),
    ("[:2]", "[:1]", "tuned"),
    ("+ 4", "+ 0", "compiled"),
    ("+ 5", "+ 0", "graph"),
)
IDS = "test_graph.py::test_graph" + "".join(
    f" test_kernels.py::test_{name}" for name in ("double", "tuned", "compiled")
)


def check(cache):
    sh(
        f"rm -rf ../r ../e; whittle record --tests --step t --out ../r -- {sys.executable} -B"
        " -m pytest -p no:cacheprovider && whittle collect --evidence ../e ../r"
    )
    for old, new, name in EDITS:
        file = Path("inlined.py" if name == "compiled" else "kernels.py")
        file.write_text(file.read_text().replace(old, new))
        commit()
        said = sh(f"whittle explain --evidence ../e --base HEAD^ {IDS}")
        selected = set(re.findall(r"test_(\w+\[\d\]) +runs", said))
        wanted = {f"{name}[1]", f"{name}[2]"}
        expect(selected == wanted, f"{cache} cache: '{old}' selects {sorted(selected)}")
        if selected != wanted:
            print(said)
        sh("git reset -q --hard HEAD^")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(shutil.copytree(HERE / "suite", f"{scratch}/repo"))
        os.environ["TRITON_CACHE_DIR"] = os.environ["TORCHINDUCTOR_CACHE_DIR"] = f"{scratch}/cache"
        Path(".whittle.yaml").write_text("{tests: true, pipeline: steps.yml}")
        Path("steps.yml").write_text("- {key: t, command: pytest}")
        sh("git init -q")
        commit()
        check("cold")
        check("warm")
    sys.exit(bool(failures))
