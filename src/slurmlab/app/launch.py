"""Runs the checks with pytest, on behalf of a playbook."""

import itertools
import os
from collections.abc import Mapping, Sequence
from functools import partial

from slurmlab.cluster.variables import Variables
from slurmlab.core import channel, locks, progress
from slurmlab.core.errors import LabError
from slurmlab.core.parallel import side_by_side
from slurmlab.core.paths import scratch_folder
from slurmlab.core.processes import Say, python_module, stream
from slurmlab.images.engine import room_for_labs
from slurmlab.lab.claims import helper_name, subject_of
from slurmlab.results.folder import UNFINISHED, ReportFolder
from slurmlab.results.model import Result
from slurmlab.results.recorder import progress_line
from slurmlab.scenarios import catalog

# pytest's statuses when it got to its end, whether the checks passed or not.
FINISHED = {0, 1}
# Options that are meant for a user's other tests could leave checks out unnoticed.
ENVIRONMENT = {"PYTEST_ADDOPTS": "", "COLUMNS": "110"}


def show_progress(what: str, say: Say, hides_skips: bool = False) -> channel.Listener:
    """Return a listener that numbers the outcomes, also those of several runs."""
    numbers = itertools.count(1)
    progress.count(what, 0, 0)

    def listener(event: channel.Event) -> None:
        if event.kind == "outcome":
            outcome, number = event.data["outcome"], next(numbers)
            progress.count(what, number, event.data["total"])
            if not (hides_skips and outcome == "skipped"):
                say(progress_line(event.text, outcome.upper(), number, event.data["total"]))

    return listener


def run_pytest(
    variables: Variables,
    request: Mapping[str, object],
    listener: channel.Listener,
    pass_fds: Sequence[int] = (),
) -> channel.Finished:
    files = [str(check).partition("::")[0] for check in variables.checks]
    argv = [
        *python_module("pytest"),
        *map(str, variables.checks),
        f"--lab-report-dir={variables.report_dir}",
        f"--rootdir={os.path.commonpath([os.path.dirname(file) for file in files])}",  # noqa: PTH120
        *("-v", "--color=no", "-p", "no:cacheprovider", "-o", "addopts="),
        *variables.pytest_args,
    ]
    whole = {"variables": variables.for_pytest(), **request}
    return channel.run(argv, whole, listener, ENVIRONMENT, partial(stream, pass_fds=pass_fds))


def run_in_labs(variables: Variables, say: Say, request: Mapping[str, object] = {}) -> list[str]:
    """Share the scenarios between several pytest runs, and return what they printed.

    The first lab is running. Each further run starts its own, once it has a scenario for it.
    """
    scenarios = catalog.select(variables.scenarios) or catalog.shipped()
    count = min(variables.parallel or room_for_labs(), len(scenarios))
    names = [variables.name, *(helper_name(variables.name, str(it + 1)) for it in range(1, count))]
    listener = show_progress(f"Checks in {variables.name}", say)

    def run_one(name: str) -> channel.Finished:
        own = {"lab_name": name, "lab_report_dir": str(variables.report_dir)}
        return run_pytest(
            Variables({**variables.given, **own}), {**request, "share": scratch}, listener, [lock]
        )

    with locks.work_on(subject_of(variables.name)) as lock, scratch_folder() as scratch:
        runs = side_by_side(run_one, names, count)
    result = Result.load(variables.report_dir)
    if result.stopped == UNFINISHED and result.checks and {it.status for it in runs} <= FINISHED:
        result.stopped = ""
        ReportFolder(variables.report_dir).finish(result)
    # A run that broke off comes last, since the end of the output is what gets shown.
    runs.sort(key=lambda run: run.status not in FINISHED)
    return [line for run in runs for line in run.output]


def require_result(variables: Variables, output: list[str]) -> None:
    if Result.load(variables.report_dir).stopped == UNFINISHED:
        raise LabError("\n".join(["pytest gave no result:", *output[-20:]]))
