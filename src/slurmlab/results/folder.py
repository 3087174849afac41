"""A report folder. It lists the files that it writes, and removes no others."""

import contextlib
import fcntl
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from slurmlab.core import locks
from slurmlab.core.errors import LabError, Refused
from slurmlab.results.junit import to_junit
from slurmlab.results.masking import Mask
from slurmlab.results.model import NOT_RUN, Result
from slurmlab.results.pages import report_page

FILE_LIST = ".slurmlab-files"
# The record of the process that began the results.
RUN = ".slurmlab-run"
UNFINISHED = "it was interrupted, or is still running"


class ReportFolder:
    """A folder of results. All that is written to it passes through `mask`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.mask = Mask()

    def begin(self, pid: int, stopped: str = UNFINISHED, is_private: bool = False) -> None:
        """Replace the last run's files with a result that holds if this run never ends."""
        self.clear(pid)
        if is_private:
            self.make_private()
        self.finish(Result(stopped=stopped))

    def clear(self, pid: int) -> None:
        locks.acquire(self._subject, pid)
        with self._naming_trouble():
            self.path.mkdir(parents=True, exist_ok=True)
            for name in self._written():
                self._remove(self.path / name, pid)
            (self.path / FILE_LIST).unlink(missing_ok=True)
            self._list(RUN)
            locks.write_record(self.path / RUN, pid)

    def load(self, pid: int) -> Result:
        """Return the result, but only to the process that began it."""
        if locks.require_access(self.path / RUN, self._subject, pid) != pid:
            raise LabError(f"This run has no result. What {self.path} holds is an earlier run's.")
        return Result.load(self.path)

    def stop(self, pid: int, why: str, is_private: bool = False) -> None:
        """Record why the run stopped, beside the outcomes that it has so far."""
        try:
            result = self.load(pid)
        except LabError:
            self.begin(pid, why, is_private)
        else:
            self.finish(replace(result, stopped=why))

    def finish(self, result: Result) -> None:
        if result.twin:
            self.make_private()
        self.mask.learn(result.slurm_conf)
        masked = Result.from_document(self.mask.data(asdict(result)))
        self._store("report.html", report_page(masked))
        self._store("junit.xml", to_junit(masked))
        self._store("result.json", masked.to_json().encode())

    def merge(self, part: Result) -> None:
        """Add what one of several processes has found so far to the run's result."""
        with self._alone():
            whole = Result.load(self.path)
            checks = {check.id: check for check in whole.checks}
            checks |= {
                it.id: it for it in part.checks if it.id not in checks or it.reason != NOT_RUN
            }
            merged = replace(
                part if part.slurm or not whole.slurm else whole,
                started=whole.started,
                stopped=(whole.stopped == UNFINISHED and part.stopped) or whole.stopped,
                notes=list(dict.fromkeys([*whole.notes, *part.notes])),
                checks=list(checks.values()),
            )
            self.finish(merged)

    def make_private(self) -> None:
        """Keep this run's files from other users and from git. The list's mode remembers it."""
        with self._naming_trouble():
            self.path.mkdir(parents=True, exist_ok=True)
            names = [FILE_LIST, *self._written()]
            (self.path / FILE_LIST).touch()
            for file in filter(Path.is_file, map(self.path.joinpath, names)):
                file.chmod(0o600)
            # A folder that also holds the user's own files is not ours to hide.
            if {it.name for it in self.path.iterdir()} <= {it.partition("/")[0] for it in names}:
                self.path.chmod(0o700)
                self._store(".gitignore", b"*\n")

    def subfolder(self, name: str) -> "ReportFolder":
        """Return the folder for a part of this run. It is cleared whenever this folder is."""
        self._list(f"{name}/{FILE_LIST}")
        return ReportFolder(self.path / name)

    def _evidence_name(self, check: str) -> str:
        name, number = f"evidence/{check.strip('-')}", 1
        while (self.path / name).exists():
            number += 1
            name = f"evidence/{check.strip('-')}-{number}"
        return name

    def add_evidence(self, check: str, files: Iterable[tuple[str, bytes]]) -> str:
        """Return the folder that the files went into."""
        with self._alone():
            folder = self._evidence_name(check)
            for name, content in files:
                self.write(f"{folder}/{name}", content)
        return folder

    def write(self, name: str, content: bytes) -> None:
        """Write a file.

        The pages and JSON of a matrix are made of results, which are masked already.
        """
        if "/" in name:
            text = self.mask.text(content.decode(errors="surrogateescape"))
            content = text.encode(errors="surrogateescape")
        self._store(name, content)

    def _store(self, name: str, content: bytes) -> None:
        """Write a file whole or not at all, since the run may be ended at any moment."""
        target, written = self.path / name, self._written()
        draft = target.with_name(f".{target.name}.slurmlab")
        if name not in written and (target.exists() or target.is_symlink()):
            raise Refused(
                f"{target} was not written by slurmlab, so it is left alone. "
                "Move it, or set lab_report_dir."
            )
        # Evidence holds copies of the user's own files, whoever may read those.
        mode = 0o600 if self._is_private or name.startswith("evidence/") else 0o666
        with self._naming_trouble():
            target.parent.mkdir(parents=True, exist_ok=True)
            if name not in written:
                self._list(name)
            try:
                with open(draft, "wb", opener=partial(os.open, mode=mode)) as file:
                    file.write(content)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)

    @property
    def _subject(self) -> str:
        return f"The report folder {self.path.resolve()}"

    @property
    def _is_private(self) -> bool:
        file_list = self.path / FILE_LIST
        return file_list.exists() and stat.S_IMODE(file_list.stat().st_mode) == 0o600

    @contextlib.contextmanager
    def _naming_trouble(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LabError(
                f"Can't write results to {self.path}: {error.strerror}. "
                "Mend that, or set lab_report_dir."
            ) from None

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        with self._naming_trouble(), (self.path / FILE_LIST).open("a") as file_list:
            fcntl.flock(file_list, fcntl.LOCK_EX)
            yield

    def _list(self, name: str) -> None:
        with (self.path / FILE_LIST).open("a", encoding="utf-8") as file_list:
            file_list.write(f"{name}\n")

    def _written(self) -> list[str]:
        file_list = self.path / FILE_LIST
        return file_list.read_text(encoding="utf-8").splitlines() if file_list.exists() else []

    def _remove(self, file: Path, pid: int) -> None:
        root = self.path.resolve()
        parent = file.parent.resolve()
        if not parent.is_relative_to(root) or file.is_dir():
            return
        if file.name == FILE_LIST and parent != root and file.exists():
            ReportFolder(parent).clear(pid)
            (parent / RUN).unlink()
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            while parent != root:
                parent.rmdir()
                parent = parent.parent
