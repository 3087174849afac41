"""Runs the checks with pytest, on behalf of a playbook."""

import json
import os
from collections.abc import Callable, Mapping

from slurmlab.errors import LabError
from slurmlab.inputs.variables import Variables
from slurmlab.processes import PROGRESS, python_module, stream
from slurmlab.results.folder import UNFINISHED
from slurmlab.results.model import Result
from slurmlab.sites.inventory import SITE_VARIABLE


def run_pytest(
    variables: Variables, say: Callable[[str], None], site: Mapping[str, object] | None = None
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
    return stream([*python_module("pytest"), *_options(variables)], on_line, environment), output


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
