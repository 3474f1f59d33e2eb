#!/usr/bin/env python3
"""Checks the recorder on a real NVIDIA GPU.

Needs whittle and whittle-record on PATH, git, CMake, Ninja, nvcc with CUPTI, PyTorch and Triton.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
OPS = ["scale", "relu", "sigmoid", "sum", "maximum", "softmax", "transpose"]
STEPS = {
    **{op: f"build/test_ops {op}" for op in OPS},
    "routes": "../routes",
    "per-thread": "../routes-per-thread",
    "torch": f"{sys.executable} workload.py",
}
failures = []


def sh(command, **env):
    done = subprocess.run(
        command, shell=True, env={**os.environ, **env}, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
    return done.stdout


def expect(passed, text):
    print("ok  " if passed else "FAIL", text, flush=True)
    if not passed:
        failures.append(text)


def commit():
    sh("git add -A && git -c user.name=check -c user.email=check@example.com commit -qm change")


def recorded(command, step="unused", out="../unused"):
    return sh(f"whittle-record --step {step} --out {out} -- {command}")


def cupti_flags():
    roots = [Path(shutil.which("nvcc")).resolve().parents[1], Path(sys.prefix)]
    header = next(p for root in roots for p in root.rglob("cupti.h"))
    library = next(p for root in roots for p in root.rglob("libcupti.so*"))
    return f"-I{header.parent} -Xlinker {library},-rpath,{library.parent}"


def set_up():
    shutil.copytree(
        HERE.parents[1] / "examples/kernels", "repo", ignore=shutil.ignore_patterns(".whittle.yaml")
    )
    os.chdir("repo")
    shutil.copy(HERE / "workload.py", ".")
    steps = [{"key": key, "command": command} for key, command in STEPS.items()]
    Path(".buildkite/pipeline.yml").write_text(json.dumps({"steps": steps}))
    sh("git init -q")
    commit()
    sh("cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=native && ninja -C build")
    sh(f"nvcc -arch=native {HERE}/routes.cu -o ../routes")
    sh(f"nvcc -arch=native --default-stream per-thread {HERE}/routes.cu -o ../routes-per-thread")
    sh(f"nvcc -shared -Xcompiler -fPIC {HERE}/cupti_names.cu {cupti_flags()} -o ../cupti_names.so")


def check_kernels():
    for step, command in STEPS.items():
        recorded(command, step, f"../recordings/{step}")
        names = Path(f"../{step}.names").resolve()
        sh(
            command,
            CUDA_INJECTION64_PATH=str(names.with_name("cupti_names.so")),
            CUPTI_NAMES=str(names),
        )
        theirs = set(names.read_text().split())
        (file,) = Path(f"../recordings/{step}").iterdir()
        ours = {
            record[1:]
            for record in file.read_text(errors="replace").split("\0")
            if record.startswith("C")
        }
        expect(
            theirs and theirs <= ours,
            f"{step}: CUPTI saw {len(theirs)}, whittle {len(ours)}, less {sorted(theirs - ours)}",
        )


def check_invisibility():
    command = STEPS["torch"] + " profile"
    alone, beside = sh(command).splitlines(), recorded(command).splitlines()
    expect(
        alone and alone == beside,
        f"torch.profiler saw {len(alone)} alone and {len(beside)} under the recorder",
    )
    times = [(float(sh("../routes time")), float(recorded("../routes time"))) for _ in range(21)]
    plain, watched = map(statistics.median, zip(*times))
    expect(
        watched <= 1.05 * plain,
        f"an empty launch: {plain:.3f} us, {watched:.3f} us recorded, {watched / plain:.3f} times",
    )


def check_selection():
    sh("whittle map --strict --build-dir build --out ../map.json.gz")
    summary = sh("whittle collect --evidence ../evidence --map ../map.json.gz ../recordings")
    expect(summary.startswith(f"{len(STEPS)} of {len(STEPS)} "), summary)
    for path, old, new, wanted in (
        ("src/elementwise.cu", "1.0f +", "2.0f +", ["sigmoid"]),
        ("src/transpose.cu", "row < rows", "row <= rows", ["transpose"]),
        ("src/math.cuh", "a > b", "a < b", ["maximum", "softmax"]),
    ):
        Path(path).write_text(Path(path).read_text().replace(old, new))
        commit()
        decision = sh("whittle generate --base HEAD^ --evidence ../evidence --format json")
        why = {s["key"]: s["reasons"] for s in json.loads(decision)["steps"] if s["run"]}
        expect(
            list(why) == wanted, f"an edit of {path} runs {wanted if list(why) == wanted else why}"
        )
        sh("git reset -q --hard HEAD^")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        set_up()
        check_kernels()
        check_invisibility()
        check_selection()
    sys.exit(bool(failures))
