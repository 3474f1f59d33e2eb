#!/usr/bin/env python3
"""Writes hipify-source-map.json, by which `whittle map` traces HIP files to their CUDA originals.

With PyTorch's hipify, pass what it returns:

    from hipify_manifest import add_torch_result
    add_torch_result(out_dir, hipify(project_directory=src, output_directory=out_dir, ...), src)

With hipify-perl, or any translator that prints its result, let this script run it:

    hipify_manifest.py --manifest-dir build src/a.cu build/a.hip -- hipify-perl
"""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import subprocess
from pathlib import Path
from typing import Any, Mapping

NAME = "hipify-source-map.json"


def add(folder: str | Path, originals: Mapping[Path, Path]) -> None:
    """Adds generated-to-original pairs to the folder's manifest. Safe in a parallel build."""
    manifest = Path(folder) / NAME
    manifest.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(manifest.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        entries = json.loads(manifest.read_text()) if manifest.exists() else {}
        for generated, original in originals.items():
            if generated.resolve() != original.resolve():
                entries[str(generated.resolve())] = str(original.resolve())
        draft = manifest.with_suffix(".tmp")
        draft.write_text(json.dumps(entries, indent=1, sort_keys=True))
        draft.replace(manifest)
    finally:
        os.close(lock)


def add_torch_result(
    out_dir: str | Path, result: Mapping[str, Any], project_dir: str | Path
) -> None:
    """Records what hipify() rewrote, and the files that it copied to `out_dir` unchanged."""
    out, project = Path(out_dir).resolve(), Path(project_dir).resolve()
    originals = {}
    for original in project.rglob("*") if out != project else []:
        copy = out / original.relative_to(project)
        if original.is_file() and copy.is_file() and copy.read_bytes() == original.read_bytes():
            originals[copy] = original
    for name, entry in result.items():
        # Older versions return dictionaries.
        rewritten = entry["hipified_path"] if isinstance(entry, dict) else entry.hipified_path
        source = Path(name).resolve()
        if out in source.parents and (project / source.relative_to(out)).is_file():
            source = project / source.relative_to(out)
        if rewritten:
            originals[Path(rewritten)] = source
    add(out, originals)


def main() -> None:
    parser = argparse.ArgumentParser(description="Translates one file and records its original.")
    parser.add_argument("--manifest-dir", type=Path, required=True, help="the build folder")
    parser.add_argument("original", type=Path)
    parser.add_argument("generated", type=Path)
    parser.add_argument("translator", nargs="+", help="a command that is given the original")
    args = parser.parse_args()
    done = subprocess.run([*args.translator, str(args.original)], stdout=subprocess.PIPE)
    if done.returncode:
        raise SystemExit(f"{args.translator[0]} failed on {args.original}")
    args.generated.parent.mkdir(parents=True, exist_ok=True)
    args.generated.write_bytes(done.stdout)
    add(args.manifest_dir, {args.generated: args.original})


if __name__ == "__main__":
    main()
