"""What is known of each mutant of one commit, so that a run can be resumed."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from scratch_clone import AuditError


class Results:
    """Which steps a mutant fails does not depend on whittle. Its verdict holds for one `judge`."""

    def __init__(self, file: Path, commit: str, judge: str) -> None:
        self.file, self.commit, self.judge = file, commit, judge
        # A line with no end was cut short by a kill.
        *lines, cut = (file.read_text(errors="replace") if file.exists() else "").split("\n")
        try:
            if not '{"commit"'.startswith(cut[:9]):
                raise ValueError(cut)
            rows = [row for row in map(json.loads, lines) if row["commit"] == commit]
            self.failed: dict[str, list[str] | None] = {r["mutant"]: r["failed"] for r in rows}
            self.verdicts: dict[str, dict[str, Any]] = {
                row["mutant"]: row["verdict"] for row in rows if row.get("judge") == judge
            }
        except (ValueError, KeyError, TypeError) as error:
            raise AuditError(f"{file} is not a file of results") from error
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as out:
            out.truncate(sum(len(line.encode()) + 1 for line in lines))

    def add(self, mutant: str, failed: list[str] | None, verdict: dict[str, Any]) -> None:
        self.failed[mutant], self.verdicts[mutant] = failed, verdict
        row = {"commit": self.commit, "mutant": mutant, "failed": failed}
        with self.file.open("a") as out:
            print(json.dumps({**row, "judge": self.judge, "verdict": verdict}), file=out)
