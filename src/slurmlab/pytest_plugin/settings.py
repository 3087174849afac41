"""The variables of a pytest run: from its ini file, from a playbook, and from its options."""

from pathlib import Path

import pytest

from slurmlab.cluster.options import PYTEST_OPTIONS
from slurmlab.cluster.packages import LOCAL, split_requirements
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.core.errors import InputError

CHECKED: pytest.StashKey[Variables] = pytest.StashKey()


def unchecked_variables(config: pytest.Config) -> Variables:
    given: dict[str, object] = {}
    for it in PYTEST_OPTIONS:
        if it.in_pytest.startswith("ini") and (value := config.getini(it.variable)):
            given[it.variable] = list(map(str, value)) if isinstance(value, list) else value
    if "lab_pip" in given and config.inipath:
        # As for lab_mounts, a path in the ini file begins at that file.
        entries = split_requirements(str(given["lab_pip"]).strip())
        folder = config.inipath.parent
        given["lab_pip"] = [
            str(folder / Path(it).expanduser()) if LOCAL.match(it) else it for it in entries if it
        ]
    given |= channel.request().get("variables", {})
    for it in PYTEST_OPTIONS:
        if (value := config.getoption(it.variable)) is not None:
            given[it.variable] = value
    if worker := getattr(config, "workerinput", {}).get("workerid"):
        # Under xdist, each worker has a lab of its own.
        given["lab_name"] = f"{given.get('lab_name', 'lab')}--{worker}"
    return Variables(given)


def variables_of(config: pytest.Config) -> Variables:
    if CHECKED not in config.stash:
        try:
            variables = unchecked_variables(config)
            variables.check()
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        config.stash[CHECKED] = variables
    return config.stash[CHECKED]
