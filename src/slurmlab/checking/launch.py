"""Runs the checks with pytest, on behalf of a playbook."""

import itertools
import json
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from slurmlab.errors import LabError
from slurmlab.inputs.variables import Variables
from slurmlab.lab import locks
from slurmlab.lab.claims import helper_name, subject_of
from slurmlab.lab.engine import room_for_labs
from slurmlab.paths import scratch_folder
from slurmlab.playbooks import PYTEST_VARIABLES
from slurmlab.processes import PROGRESS, Say, python_module, stream
from slurmlab.results.folder import UNFINISHED, ReportFolder
from slurmlab.results.model import Result
from slurmlab.scenarios import catalog
from slurmlab.sites.inventory import SITE_VARIABLE

# pytest's statuses when it got to its end, whether the checks passed or not.
FINISHED = {0, 1}


def run_pytest(
    variables: Variables,
    say: Say,
    site: Mapping[str, object] | None = None,
    pass_fds: Sequence[int] = (),
) -> tuple[int, list[str]]:
    """Says each check's outcome as it comes. Returns the status, and all the output."""
    output: list[str] = []

    def on_line(line: str) -> None:
        output.append(line)
        if PROGRESS.search(line) and not (site and " SKIPPED " in line):
            say(line)

    # Options meant for a user's other tests could leave checks out unnoticed.
    environment = {"PYTEST_ADDOPTS": "", "PYTHONUNBUFFERED": "1", "COLUMNS": "110"}
    # Every user of this host could read a password on the command line.
    environment[PYTEST_VARIABLES] = json.dumps(_handed_over(variables), ensure_ascii=False)
    environment |= {SITE_VARIABLE: json.dumps(site, default=str)} if site else {}
    argv = [*python_module("pytest"), *_options(variables)]
    return stream(argv, on_line, environment, pass_fds), output


def run_in_labs(variables: Variables, say: Say) -> list[str]:
    """The first lab is running. Each further run starts its own, once it has a scenario for it."""
    scenarios = catalog.select(variables.scenarios) or catalog.shipped()
    count = min(variables.parallel or room_for_labs(), len(scenarios))
    done = itertools.count(1)

    def say_counted(line: str) -> None:
        say(re.sub(r"\[ *\d+/(\d+)\]$", lambda it: f"[{next(done):{len(it[1])}}/{it[1]}]", line))

    with (
        locks.work_on(subject_of(variables.name)) as descriptor,
        scratch_folder() as scratch,
        ThreadPoolExecutor(count) as pool,
    ):
        parts = [_part(variables, number, scratch) for number in range(1, count + 1)]
        runs = list(pool.map(lambda it: run_pytest(it, say_counted, None, [descriptor]), parts))
    result = Result.load(variables.report_dir)
    if result.stopped == UNFINISHED and result.checks and {it for it, _ in runs} <= FINISHED:
        result.stopped = ""
        ReportFolder(variables.report_dir).finish(result)
    # A run that broke off comes last, since the end of the output is what gets shown.
    runs.sort(key=lambda run: run[0] not in FINISHED)
    return [line for _, output in runs for line in output]


def _part(variables: Variables, number: int, scratch: str) -> Variables:
    own = {
        "lab_name": helper_name(variables.name, str(number)) if number > 1 else variables.name,
        "lab_report_dir": str(variables.report_dir),
        "lab_pytest_args": [*variables.pytest_args, f"--lab-share={scratch}"],
    }
    return Variables({**variables.given, **own})


def require_result(variables: Variables, output: list[str]) -> None:
    if Result.load(variables.report_dir).stopped == UNFINISHED:
        raise LabError("\n".join(["pytest gave no result:", *output[-20:]]))


def _handed_over(variables: Variables) -> dict[str, object]:
    given = {
        "lab_name": variables.name,
        "lab_slurm": [] if variables.slurm.is_default else [str(variables.slurm)],
        "lab_base": variables.base,
        "lab_nodes": variables.nodes,
        "lab_mounts": list(map(str, variables.mounts)),
        "lab_expect": str(variables.expect or ""),
        "lab_scenarios": variables.scenarios,
        "lab_slurm_conf": variables.slurm_conf,
    }
    return {name: value for name, value in given.items() if value}


def _options(variables: Variables) -> list[str]:
    files = [str(check).partition("::")[0] for check in variables.checks]
    return [
        *map(str, variables.checks),
        f"--lab-report-dir={variables.report_dir}",
        f"--rootdir={os.path.commonpath([os.path.dirname(file) for file in files])}",  # noqa: PTH120
        *("-v", "--color=no", "-p", "no:cacheprovider"),
        *("-o", "addopts=", "-o", "console_output_style=count"),
        *variables.pytest_args,
    ]
