"""Runs the checks with pytest, on behalf of a playbook."""

import itertools
import json
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from slurmlab.checking.sharing import merge
from slurmlab.errors import LabError
from slurmlab.inputs.variables import Variables
from slurmlab.lab import locks
from slurmlab.lab.claims import helper_name, subject_of
from slurmlab.lab.engine import room_for_labs
from slurmlab.paths import scratch_folder
from slurmlab.processes import PROGRESS, Say, python_module, stream
from slurmlab.results.folder import UNFINISHED, ReportFolder
from slurmlab.results.model import Result
from slurmlab.scenarios import catalog
from slurmlab.sites.inventory import SITE_VARIABLE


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
    environment |= {SITE_VARIABLE: json.dumps(site, default=str)} if site else {}
    argv = [*python_module("pytest"), *_options(variables)]
    return stream(argv, on_line, environment, pass_fds), output


def run_in_labs(variables: Variables, say: Say) -> list[str]:
    """The first lab is running. Each further run starts its own, once it has a scenario for it."""
    with locks.work_on(subject_of(variables.name)) as descriptor:
        return _share_out(variables, say, [descriptor])


def _share_out(variables: Variables, say: Say, pass_fds: Sequence[int]) -> list[str]:
    scenarios = catalog.select(variables.scenarios) or catalog.shipped()
    count = min(variables.parallel or room_for_labs(), len(scenarios))
    if count == 1:
        return run_pytest(variables, say, None, pass_fds)[1]
    done = itertools.count(1)

    def say_counted(line: str) -> None:
        say(re.sub(r"\[ *\d+/(\d+)\]$", lambda it: f"[{next(done):{len(it[1])}}/{it[1]}]", line))

    with (
        scratch_folder() as scratch,
        ThreadPoolExecutor(count) as pool,
    ):
        parts = [_part(variables, number, Path(scratch)) for number in range(1, count + 1)]
        for part in parts:
            ReportFolder(part.report_dir).begin(os.getpid())
        outputs = list(
            pool.map(lambda part: run_pytest(part, say_counted, None, pass_fds)[1], parts)
        )
        folder = ReportFolder(variables.report_dir)
        folder.finish(merge([part.report_dir for part in parts], folder))
    return [line for output in outputs for line in output]


def _part(variables: Variables, number: int, scratch: Path) -> Variables:
    own = {
        "lab_name": helper_name(variables.name, str(number)) if number > 1 else variables.name,
        "lab_report_dir": str(scratch / f"results-{number}"),
        "lab_pytest_args": [*variables.pytest_args, f"--lab-share={scratch}"],
    }
    return Variables({**variables.given, **own})


def require_result(variables: Variables, output: list[str]) -> None:
    if Result.load(variables.report_dir).stopped == UNFINISHED:
        raise LabError("\n".join(["pytest gave no result:", *output[-20:]]))


def _options(variables: Variables) -> list[str]:
    lab_options = {
        "name": variables.name,
        "report-dir": variables.report_dir,
        "slurm": "" if variables.slurm.is_default else variables.slurm,
        "base": variables.base,
        "nodes": variables.nodes,
        "mounts": ",".join(map(str, variables.mounts)),
        "expect": variables.expect,
        "scenarios": ",".join(variables.scenarios),
        "slurm-conf": variables.slurm_conf and json.dumps(variables.slurm_conf, ensure_ascii=False),
    }
    files = [str(check).partition("::")[0] for check in variables.checks]
    return [
        *map(str, variables.checks),
        *(f"--lab-{name}={value}" for name, value in lab_options.items() if value),
        f"--rootdir={os.path.commonpath([os.path.dirname(file) for file in files])}",  # noqa: PTH120
        *("-v", "--color=no", "-p", "no:cacheprovider"),
        *("-o", "addopts=", "-o", "console_output_style=count"),
        *variables.pytest_args,
    ]
