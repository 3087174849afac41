"""Runs lab.yml once for each Slurm, several at a time, and puts the results side by side."""

import contextlib
from collections.abc import Mapping

from slurmlab.cluster.sources import Source
from slurmlab.cluster.variables import Variables
from slurmlab.core import locks
from slurmlab.core.channel import Event
from slurmlab.core.errors import InputError, LabError
from slurmlab.core.parallel import side_by_side
from slurmlab.core.processes import Say
from slurmlab.images.build import lab_image, slurm_version
from slurmlab.images.engine import NoEngine, engine, room_for_labs
from slurmlab.lab import playbooks
from slurmlab.lab.claims import Claim, helper_name, subject_of
from slurmlab.results.folder import UNFINISHED, ReportFolder
from slurmlab.results.matrix import Matrix
from slurmlab.results.model import Result
from slurmlab.results.pages import matrix_page
from slurmlab.results.summary import summarise
from slurmlab.slurm.releases import Release


class MatrixRun:
    def __init__(self, variables: Variables, pid: int) -> None:
        self._variables = variables
        self._pid = pid
        self._options: list[str] = []
        self._passed_on = {key: it for key, it in variables.given.items() if key != "lab_parallel"}
        self.folder = ReportFolder(variables.report_dir)
        self._is_private = "lab_site_conf" in variables.given

    def begin(self) -> None:
        """Claim the name and clear the folder, so that no old result is taken for this run's."""
        locks.acquire(subject_of(self._variables.name), self._pid)
        locks.await_stragglers(subject_of(self._variables.name))
        # A bad lab_slurm or a missing engine is named by the next stage.
        with contextlib.suppress(InputError, NoEngine):
            for label in self._variables.slurms:
                Claim(helper_name(self._variables.name, label), self._pid).require_not_kept()
        self.folder.clear(self._pid)
        if self._is_private:
            self.folder.make_private()
        self._write(Matrix({}))

    def run(self, say: Say, own: Mapping[str, object]) -> Matrix:
        """`own` has the variables for the user's roles."""
        sources = self._variables.slurms
        at_once = min(self._variables.parallel or int(engine().info()["NCPU"]), len(sources))
        if "lab_client" not in self._variables.given:
            self._passed_on["lab_parallel"] = max(1, room_for_labs() // at_once)
        with contextlib.ExitStack() as stack:
            lock = stack.enter_context(locks.work_on(subject_of(self._variables.name)))
            if self._variables.roles:
                self._options = stack.enter_context(playbooks.handing_on(own))
            runs = side_by_side(lambda it: self._one(*it, say, lock), sources.items(), at_once)
        matrix = Matrix(dict(runs))
        self._write(matrix)
        return matrix

    def _real_label(self, label: str, source: Source, say: Say) -> str:
        """Return the release that the image really has.

        The default suite may have moved on to a newer Slurm.
        """
        if source.is_default:
            # If it does not build, lab.yml will find that again, and report it.
            with contextlib.suppress(LabError):
                image = lab_image(source, self._variables.base, say)
                return str(Release.parse(slurm_version(image.tag)))
        return label

    def _one(self, asked: str, source: Source, say: Say, lock: int) -> tuple[str, Result]:
        label = self._real_label(asked, source, say)
        folder = self.folder.subfolder(label)
        folder.begin(self._pid, is_private=self._is_private)
        variables = self._passed_on | {
            "lab_name": helper_name(self._variables.name, asked),
            "lab_slurm": "" if source.is_default else [str(source)],
            "lab_report_dir": folder.path,
            "lab_slurm_conf": self._variables.slurm_conf,
        }

        def listener(event: Event) -> None:
            if event.kind == "progress":
                say(f"{label}  {event.text}")

        try:
            playbook = "client" if "lab_client" in variables else "lab"
            playbooks.play(playbook, variables, listener, [lock], options=self._options)
        except LabError as error:
            result = Result.load(folder.path)
            # A failure of the playbook that the result does not explain.
            if result.stopped == UNFINISHED or result.verdict == "passed":
                result.stopped = str(error)
                folder.finish(result)
        result = Result.load(folder.path)
        say(summarise(result, folder.path))
        return label, result

    def _write(self, matrix: Matrix) -> None:
        if matrix.twin:
            self.folder.make_private()
        self.folder.write("matrix.html", matrix_page(matrix))
        self.folder.write("matrix.json", matrix.to_json().encode())
