"""Makes a pipeline and evidence of one command, for a project that has neither."""

from __future__ import annotations

import json
import os
import shlex
import sys
from pathlib import Path

from scratch_clone import AuditError, ScratchClone


def in_clone(clone: ScratchClone, repo: Path, command: list[str]) -> str:
    """The command as the scratch clone must run it."""
    # A program that git ignores, such as a virtual environment's, is only in the checkout.
    if "/" in command[0] and not (clone.root / command[0]).exists() and not clone.build_folders:
        command = [os.path.abspath(repo / command[0]), *command[1:]]
    # An editable install would lead back to the checkout too.
    own = clone.root / "src" if (clone.root / "src").is_dir() else clone.root
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(own), os.getenv("PYTHONPATH")]))
    return shlex.join(command)


def record(clone: ScratchClone, repo: Path, command: list[str], build: str) -> None:
    script = in_clone(clone, repo, command)
    mapped = bool(build and clone.build_folders)
    tests = {"key": "tests", "command": script.replace("$", "$$"), "whittle": {"tests": True}}
    builder = {"key": "build", "command": "true", "whittle": {"map": clone.build_folders}}
    steps = [builder, {**tests, "depends_on": "build"}] if mapped else [tests]
    (clone.scratch / "steps.yml").write_text(json.dumps({"steps": steps}))
    (clone.scratch / "config.yaml").write_text("images: {}")
    names = {"pipeline": "steps.yml", "config": "config.yaml", "evidence": "evidence"}
    clone.project = [f"--{flag}={clone.scratch / name}" for flag, name in names.items()]
    print("audit: recording the command once", file=sys.stderr)
    folder = str(clone.scratch / "recordings")
    for key, text in {"build": build, "tests": script}.items():
        recorder = [clone.program, "record", "--step", key, "--out", folder, "--tests", "--"]
        words = [*recorder * (mapped or key == "tests"), "bash", "-ec", text]
        if not clone.passes(shlex.join(words), {}, None):
            raise AuditError(f"without any mutant, this fails in a clean clone: {text}")
    clone.whittle("collect", *clone.map_flags(), folder)
