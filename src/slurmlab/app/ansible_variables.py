"""Turns what Ansible holds into our variables: filled in, decrypted, and of plain types."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible import context
from ansible.errors import AnsibleError
from ansible.parsing.vault import EncryptedString, VaultHelper
from ansible.template import Templar, is_trusted_as_template

from slurmlab.cluster.variables import Variables
from slurmlab.core import channel, shapes
from slurmlab.core.errors import InputError
from slurmlab.lab.roles.record import Given

# Without these, not even the cause could be recorded in the right place.
ESSENTIAL = ("lab_name", "lab_report_dir")


def variables_in(task_vars: Mapping[str, Any], templar: Templar, is_lenient: bool) -> Variables:
    """Return the lab_* variables in scope.

    With `is_lenient`, a variable that can't be read is left out.
    """
    given = {}
    for name in (str(it) for it in task_vars if it.lower().startswith("lab_")):
        try:
            given[name] = filled_in(name, task_vars[name], templar)
        except InputError:
            if not is_lenient or name in ESSENTIAL:
                raise
    return Variables(given)


def filled_in(name: str, value: Any, templar: Templar) -> Any:
    shapes.require_small(value, name)
    try:
        return plain(templar.template(value))
    except AnsibleError as error:
        raise InputError(
            f"{name} can't be read: {error}\n"
            "If braces in it are meant as text, put !unsafe before that value."
        ) from None


def own_variables(play: Any) -> dict[str, Any]:
    """Return the user's variables that are not the lab's, in the form that `-e @FILE` reads.

    Templates stay unfilled, since they may name a host's facts, and vault values stay encrypted.
    """
    given = {**play.vars, **play.get_variable_manager().extra_vars}
    own = {name: it for name, it in given.items() if not name.startswith(("lab_", "ansible_"))}
    shapes.require_small(own, "the variables for lab_roles")
    return {str(name): _portable(it) for name, it in own.items()}


def for_roles(play: Any) -> Given:
    own = own_variables(play)
    # The files of a playbook that slurmlab has started do not last.
    files = extra_variable_files() if own and not channel.is_open() else []
    return Given(own, [it.absolute() for it in files if it.is_file()])


def _portable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _portable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_portable(item) for item in value]
    if isinstance(value, EncryptedString):
        return {"__ansible_vault": VaultHelper.get_ciphertext(value, with_tags=False)}
    if isinstance(value, str) and not is_trusted_as_template(value):
        return {"__ansible_unsafe": str(value)}
    return plain(value) if isinstance(value, bool | int | float | str | None) else str(value)


def extra_variable_files() -> list[Path]:
    """Return the files that the command line gives as -e @FILE."""
    options = context.CLIARGS["extra_vars"]
    return [Path(it[1:]).expanduser() for it in options if it.startswith("@")]


def given_twice(file: Path) -> str:
    """Name a key of ours that a file of variables has twice. Ansible would keep only the last."""
    try:
        top = yaml.compose(file.read_bytes(), yaml.CSafeLoader) if file.is_file() else None
    except yaml.YAMLError:
        return ""  # Ansible has read it, so it is JSON of a kind that YAML does not take.
    ours = [it for it in _entries(top) if str(it[0].value).startswith("lab_")]
    for entries in (ours, *(_entries(value) for _, value in ours)):
        seen = set()
        for key, _ in entries:
            if str(key.value) in seen:
                return f"{file}, line {key.start_mark.line + 1}: {key.value} is given twice."
            seen.add(str(key.value))
    return ""


def _entries(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    return node.value if isinstance(node, yaml.MappingNode) else []


def for_a_site(variables: Variables, login_hosts: list[str]) -> Variables:
    """Return the variables with a default report folder that is named after the login host."""
    name = login_hosts[0] if len(login_hosts) == 1 else "site"
    return Variables({"lab_report_dir": f"reports/{name}", **variables.given})


def plain(value: Any) -> Any:
    """Return the value without Ansible's subclasses of the built-in types."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, EncryptedString):
        return plain(str(value))
    kinds = (kind for kind in (bool, int, float, str) if isinstance(value, kind))
    return next((kind(value) for kind in kinds), value)
