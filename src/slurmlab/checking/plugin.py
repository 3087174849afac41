"""The pytest plugin's entry point. It imports the rest only in a run that uses a lab."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from slurmlab.inputs.variables import Variables

pytest_plugins = ["slurmlab.checking.fixtures", "slurmlab.checking.short_names"]

OPTIONS = {
    "name": "the lab to use; one is started and removed if none of this name is running",
    "slurm": "the Slurm to start a lab with",
    "base": "the base image to build on",
    "nodes": "the number of compute nodes",
    "mounts": "folders that the login and compute nodes see at the same path, with commas",
    "scenarios": "names, globs or folders of the scenarios to check, with commas",
    "slurm-conf": "a file of settings to lay over every scenario, or {Key: value}",
    "expect": "judge by this release's expectations",
    "report-dir": "where results go; giving it turns the verdict on for any checks",
}
ALSO_IN_INI = ("name", "slurm", "base", "nodes")
VERDICT_PLUGIN = "slurmlab-verdict"
HANDED_OVER: pytest.StashKey[dict[str, object]] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("slurmlab")
    for option, meaning in OPTIONS.items():
        group.addoption(f"--lab-{option}", help=meaning)
    for option in ALSO_IN_INI:
        parser.addini(f"lab_{option}", OPTIONS[option])
    parser.addini("lab_mounts", "folders that the lab sees at the same path", type="paths")
    group.addoption("--lab-keep", action="store_const", const="yes", help="leave the lab running")
    group.addoption(
        "--lab-share", metavar="DIR", help="for lab.yml: share scenarios with other runs"
    )
    group.addoption("--lab-shuffle", metavar="SEED", help="run the checks in a random order")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "scenario(*names): the scenarios that a check runs in")
    config.addinivalue_line("markers", "portable(over, needs): it runs on twins and sites too")
    if folder := config.getoption("lab_share"):
        from slurmlab.checking.sharing import Share

        config.pluginmanager.register(Share(Path(folder)))
    if config.getoption("lab_report_dir"):
        give_verdict(config)


def give_verdict(config: pytest.Config) -> None:
    """Makes every test of this run a check: it gets a lab, an outcome and a place in the result."""
    from slurmlab.checking.verdict import Verdict

    if not config.pluginmanager.has_plugin(VERDICT_PLUGIN):
        config.pluginmanager.register(Verdict(config), VERDICT_PLUGIN)


def unchecked_variables(config: pytest.Config) -> "Variables":
    from slurmlab.inputs.variables import Variables
    from slurmlab.playbooks import PYTEST_VARIABLES

    # It is taken out, since the environment goes into the jobs of forwarded commands.
    in_environment = json.loads(os.environ.pop(PYTEST_VARIABLES, "{}"))
    given = {f"lab_{it}": config.getini(f"lab_{it}") for it in ALSO_IN_INI}
    given["lab_mounts"] = list(map(str, config.getini("lab_mounts")))
    given = {name: value for name, value in given.items() if value}
    given |= config.stash.setdefault(HANDED_OVER, in_environment)
    names = [f"lab_{option.replace('-', '_')}" for option in (*OPTIONS, "keep")]
    given |= {name: value for name in names if (value := config.getoption(name)) is not None}
    if worker := getattr(config, "workerinput", {}).get("workerid"):
        # Under xdist, each worker has a lab of its own.
        given["lab_name"] = f"{given.get('lab_name', 'lab')}--{worker}"
    return Variables(given)


def variables_of(config: pytest.Config) -> "Variables":
    from slurmlab.errors import InputError

    try:
        variables = unchecked_variables(config)
        variables.check()
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    return variables


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    # Another project may have a marker of its own by one of these names.
    uses_lab = {"lab_bench", "lab_test"} & {*metafunc.fixturenames}
    is_ours = uses_lab or metafunc.config.pluginmanager.has_plugin(VERDICT_PLUGIN)
    if is_ours and any(map(metafunc.definition.get_closest_marker, ("scenario", "portable"))):
        from slurmlab.checking.selection import multiply

        multiply(metafunc)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Tell a project's own tests what the lab did, as the verdict's summary does for checks."""
    from slurmlab.checking.fixtures import SESSION

    config = terminalreporter.config
    if SESSION in config.stash and not config.pluginmanager.has_plugin(VERDICT_PLUGIN):
        for note in config.stash[SESSION].notes:
            terminalreporter.write_line(f"slurmlab: {note}")
