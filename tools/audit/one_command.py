"""Makes a pipeline and evidence of one command, for a project that has neither."""

from __future__ import annotations

import json
import os
import shlex
import sys
from pathlib import Path

from workshop import AuditError, Workshop


def in_clone(shop: Workshop, repo: Path, command: list[str]) -> str:
    """The command as the scratch clone must run it."""
    # A program that git ignores, such as a virtual environment's, is only in the checkout.
    if "/" in command[0] and not (shop.root / command[0]).exists() and not shop.build_folders:
        command = [os.path.abspath(repo / command[0]), *command[1:]]
    # An editable install would lead back to the checkout too.
    own = shop.root / "src" if (shop.root / "src").is_dir() else shop.root
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(own), os.getenv("PYTHONPATH")]))
    return shlex.join(command)


def record(shop: Workshop, repo: Path, command: list[str], build: str) -> None:
    script = in_clone(shop, repo, command)
    mapped = bool(build and shop.build_folders)
    tests = {"key": "tests", "command": script.replace("$", "$$"), "whittle": {"tests": True}}
    builder = {"key": "build", "command": "true", "whittle": {"map": shop.build_folders}}
    steps = [builder, {**tests, "depends_on": "build"}] if mapped else [tests]
    (shop.scratch / "steps.yml").write_text(json.dumps({"steps": steps}))
    (shop.scratch / "config.yaml").write_text("images: {}")
    names = {"pipeline": "steps.yml", "config": "config.yaml", "evidence": "evidence"}
    shop.project = [f"--{flag}={shop.scratch / name}" for flag, name in names.items()]
    print("audit: recording the command once", file=sys.stderr)
    folder = str(shop.scratch / "recordings")
    for key, text in {"build": build, "tests": script}.items():
        recorder = [shop.program, "record", "--step", key, "--out", folder, "--tests", "--"]
        words = [*recorder * (mapped or key == "tests"), "bash", "-ec", text]
        if not shop.passes(shlex.join(words), {}, None):
            raise AuditError(f"without any mutant, this fails in a clean clone: {text}")
    shop.whittle("collect", *shop.map_flags(), folder)
