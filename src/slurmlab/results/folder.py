"""A report folder. It lists the files that it writes, and removes no others."""

import contextlib
from pathlib import Path

from slurmlab.errors import LabError, Refused
from slurmlab.lab import locks
from slurmlab.results.junit import to_junit
from slurmlab.results.model import Result
from slurmlab.results.pages import report_page

LEDGER = ".slurmlab-files"
UNFINISHED = "it was interrupted, or is still running"


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def begin(self, pid: int, stopped: str = UNFINISHED) -> None:
        """Replaces the last run's files with a result that holds if this run never ends."""
        self.clear(pid)
        self.finish(Result(stopped=stopped))

    def clear(self, pid: int) -> None:
        locks.acquire(f"The report folder {self.path.resolve()}", pid)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            for name in self._written():
                self._remove(self.path / name, pid)
            (self.path / LEDGER).write_text("", encoding="utf-8")
        except OSError as error:
            raise LabError(f"Can't write results to {self.path}: {error.strerror}") from None

    def finish(self, result: Result) -> None:
        self.write("report.html", report_page(result))
        self.write("junit.xml", to_junit(result))
        self.write("result.json", result.to_json().encode())

    def subfolder(self, name: str) -> "ReportFolder":
        """For a part of this run. It is cleared whenever this folder is."""
        self._list(f"{name}/{LEDGER}")
        return ReportFolder(self.path / name)

    def evidence_name(self, check: str) -> str:
        name, number = f"evidence/{check.strip('-')}", 1
        while (self.path / name).exists():
            number += 1
            name = f"evidence/{check.strip('-')}-{number}"
        return name

    def write(self, name: str, content: bytes) -> None:
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if name not in self._written():
            if target.exists() or target.is_symlink():
                raise Refused(
                    f"{target} was not written by slurmlab, so it is left alone. "
                    "Move it, or set lab_report_dir."
                )
            self._list(name)
        target.write_bytes(content)

    def _list(self, name: str) -> None:
        with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(f"{name}\n")

    def _written(self) -> list[str]:
        ledger = self.path / LEDGER
        return ledger.read_text(encoding="utf-8").splitlines() if ledger.exists() else []

    def _remove(self, file: Path, pid: int) -> None:
        root = self.path.resolve()
        parent = file.parent.resolve()
        if not parent.is_relative_to(root) or file.is_dir():
            return
        if file.name == LEDGER and parent != root and file.exists():
            ReportFolder(parent).clear(pid)
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            while parent != root:
                parent.rmdir()
                parent = parent.parent
