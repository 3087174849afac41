"""Runs lab.yml once for each Slurm, several at a time, and puts the results side by side."""

import re
from concurrent.futures import ThreadPoolExecutor

from slurmlab import playbooks
from slurmlab.errors import LabError
from slurmlab.images.sources import Source
from slurmlab.inputs.variables import Variables
from slurmlab.lab import locks
from slurmlab.lab.claims import helper_name
from slurmlab.lab.engine import engine
from slurmlab.processes import Say
from slurmlab.results.folder import UNFINISHED, ReportFolder
from slurmlab.results.matrix import Matrix
from slurmlab.results.model import Result
from slurmlab.results.pages import matrix_page
from slurmlab.results.summary import summarise

WORTH_SHOWING = re.compile(r"\[ *\d+/\d+\]$|^(Bootstrapping|Building|Pulling|Debian|Waiting) ")
NOT_PASSED_ON = ("lab_parallel", "lab_slurm_conf")


class MatrixRun:
    def __init__(self, variables: Variables, pid: int) -> None:
        self._variables = variables
        self._pid = pid
        self.folder = ReportFolder(variables.report_dir)

    def _folder_of(self, label: str) -> ReportFolder:
        return ReportFolder(self.folder.path / label)

    def begin(self) -> None:
        """From here on, no earlier run's result can be taken for this one's."""
        locks.acquire(f"The lab {self._variables.name}", self._pid)
        self.folder.clear(self._pid)
        self._write(Matrix({}))
        for label in self._variables.slurms:
            self._folder_of(label).begin(self._pid)

    def run(self, say: Say) -> Matrix:
        sources = self._variables.slurms
        # A lab mostly waits, but one for each core keeps a check's deadlines honest.
        at_once = self._variables.parallel or int(engine().info()["NCPU"])
        with ThreadPoolExecutor(at_once) as pool:
            runs = {label: pool.submit(self._one, label, it, say) for label, it in sources.items()}
        matrix = Matrix({label: run.result() for label, run in runs.items()})
        self._write(matrix)
        return matrix

    def _one(self, label: str, source: Source, say: Say) -> Result:
        folder = self._folder_of(label)
        variables = {
            key: it for key, it in self._variables.given.items() if key not in NOT_PASSED_ON
        }
        variables |= {
            "lab_name": helper_name(self._variables.name, label),
            "lab_slurm": str(source),
            "lab_report_dir": folder.path,
            "lab_slurm_conf": self._variables.slurm_conf,
        }

        def on_line(line: str) -> None:
            if WORTH_SHOWING.search(line):
                say(f"{label}  {line}")

        try:
            playbooks.play("lab", variables, on_line)
        except LabError as error:
            result = Result.load(folder.path)
            # A failure of the playbook that the result does not explain.
            if result.stopped == UNFINISHED or result.verdict == "passed":
                result.stopped = str(error)
                folder.finish(result)
        result = Result.load(folder.path)
        say(summarise(result, folder.path))
        return result

    def _write(self, matrix: Matrix) -> None:
        self.folder.write("matrix.html", matrix_page(matrix))
        self.folder.write("matrix.json", matrix.to_json().encode())
