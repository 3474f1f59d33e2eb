"""A scratch clone in which mutants are committed, decided and run."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mutant import Mutant

IDENTITY = ["-c", "user.name=audit", "-c", "user.email=audit@example.invalid"]


class AuditError(Exception):
    pass


def output(*argv: str) -> str:
    try:
        done = subprocess.run(argv, capture_output=True, encoding="utf-8", check=False)
    except OSError as error:
        raise AuditError(f"cannot run {argv[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise AuditError(f"{' '.join(argv)} failed:\n{done.stderr.strip()}")
    return done.stdout


class ScratchClone:
    def __init__(self, repo: Path, scratch: Path, program: str, timeout: float | None) -> None:
        self.scratch, self.root, self.decision = scratch, scratch / "repo", scratch / "decision"
        self.program, self.timeout = program, timeout
        top = output("git", "-C", str(repo), "rev-parse", "--absolute-git-dir").strip()
        output("git", "clone", "--quiet", "--shared", top, str(self.root))
        self.git("fetch", "--quiet", "origin", "+refs/whittle/*:refs/whittle/*")
        # Only the submodules that the checkout has, and from there, so nothing is downloaded.
        listing = 'printf "%s\\0" "$toplevel/$sm_path"'
        checkout = output("git", "-C", str(repo), "rev-parse", "--show-toplevel").strip()
        found = output(
            "git", "-C", checkout, "submodule", "--quiet", "foreach", "--recursive", listing
        )
        for path in filter(None, found.split("\0")):
            self.git("clone", "--quiet", "--shared", path, os.path.relpath(path, checkout))
        self.origin = self.git("rev-parse", "HEAD")
        # Dated like their parent, so that the evidence's age is what it is today.
        os.environ["GIT_COMMITTER_DATE"] = self.git("log", "-1", "--format=%cI")
        self.project: list[str] = []  # the flags that name the config, pipeline and evidence
        self.build_folders: list[str] = []
        self.jobs: list[dict[str, Any]] = []

    def read_jobs(self) -> None:
        lines = self.whittle("generate", "--run-all", "--format", "github").splitlines()
        matrices = [line for line in lines if line.startswith("matrix=")]
        if not matrices:
            raise AuditError("a workflow's jobs cannot be run here; give the command after --")
        self.jobs = json.loads(matrices[0].partition("=")[2])["include"]

    def git(self, *args: str) -> str:
        return output("git", "-C", str(self.root), *IDENTITY, *args).strip()

    def whittle(self, command: str, *flags: str) -> str:
        return output(self.program, command, "--repo", str(self.root), *self.project, *flags)

    def map_flags(self) -> list[str]:
        """Maps what is built now."""
        if not self.build_folders:
            return []
        file = str(self.scratch / "build.map.json.gz")
        folders = [f"--build-dir={self.root / folder}" for folder in self.build_folders]
        output(self.program, "map", "--repo", str(self.root), "--out", file, *folders)
        return ["--map", file]

    def check_out(self, commit: str) -> None:
        changed = self.git("diff", "--name-only", "--no-renames", "-z", commit).split("\0")
        self.git("reset", "--quiet", "--hard", commit)
        self.forget_bytecode(changed)

    def forget_bytecode(self, paths: list[str]) -> None:
        """Python trusts its cache if the size and the second are the same."""
        for path in (self.root / path for path in paths if path.endswith(".py")):
            for cached in path.parent.glob(f"__pycache__/{path.stem}.*"):
                cached.unlink()

    def commit(self, files: dict[str, bytes | None]) -> str:
        for path, text in files.items():
            if text is None:
                (self.root / path).unlink()
            else:
                (self.root / path).write_bytes(text)
        if files:
            self.forget_bytecode(list(files))
            self.git("--literal-pathspecs", "add", "--force", "--", *files)
            self.git(
                "commit", "--quiet", "--allow-empty", "--no-verify", "--no-gpg-sign", "-m", "Mutate"
            )
        return self.git("rev-parse", "HEAD")

    def apply(self, mutant: Mutant) -> str:
        """Returns the base."""
        self.check_out(self.origin)
        base = self.commit(mutant.drift)
        self.commit(mutant.files)
        return base

    def selected(self, base: str, *flags: str) -> set[str]:
        saving = ["--format", "keys", "--save-decision", str(self.decision)]
        return set(json.loads(self.whittle("generate", "--base", base, *saving, *flags)))

    def test_counts(self, field: str) -> dict[str, int]:
        """The last decision's `total` or `selected`, for each step that selects tests."""
        steps = json.loads(self.decision.read_text())["steps"]
        return {step["key"]: step["tests"][field] for step in steps if "tests" in step}

    def passes(self, command: str, env: dict[str, str], timeout: float | None) -> bool:
        with subprocess.Popen(
            ["bash", "-ec", command],
            cwd=self.root,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                return process.wait(timeout) == 0
            except subprocess.TimeoutExpired:
                return False
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def failures(self, at_once: int) -> list[str]:
        """Starts the jobs in order, but for those that select tests."""
        jobs = [job for job in self.jobs if not job.get("tests")]
        with ThreadPoolExecutor(at_once) as pool:
            passed = pool.map(lambda j: self.passes(j["command"], j["env"], self.timeout), jobs)
            return sorted({job["key"] for job, ok in zip(jobs, passed) if not ok})
