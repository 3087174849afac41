"""Runs the user's roles on a lab's hosts, as an ordinary play."""

import glob
import json
import os
import site
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from slurmlab.core import channel, pool, vault
from slurmlab.core.errors import InputError
from slurmlab.core.paths import PACKAGE, ROOT, SCRATCH_PREFIX, scratch_folder
from slurmlab.core.processes import Say, python_module
from slurmlab.lab.cluster import Lab
from slurmlab.lab.playbooks import handing_on, untemplated
from slurmlab.lab.roles.record import Request
from slurmlab.results.masking import hide_everywhere
from slurmlab.scenarios.hosts import DAEMONS

TAG = "slurmlab-role-"
# Ansible reads these beside the folder that holds the roles, where a site's playbook is.
VARIABLE_FOLDERS = ("group_vars", "host_vars")


def run_roles(
    lab: Lab, request: Request, environment: Mapping[str, str], tell: Say
) -> tuple[set[Path], list[str]]:
    """Return the files and folders that they read, and their secrets.

    Each task gets the `environment`.
    """

    def listener(event: channel.Event) -> None:
        if event.kind == "progress":
            tell(event.text)

    folders = [Path(it.role) for it in request.roles if "/" in it.role]
    projects = dict.fromkeys(it.parents[1] for it in folders if it.parent.name == "roles")
    with scratch_folder() as name, handing_on(request.variables or {}) as options:
        scratch = Path(name)
        for number, project in enumerate(projects or [scratch]):
            (place := scratch / f"inventory-{number}").mkdir()
            (place / "hosts.json").write_text(json.dumps(_inventory(lab)), encoding="utf-8")
            for it in VARIABLE_FOLDERS:
                (place / it).symlink_to(project / it)
            options += ["--inventory", str(place / "hosts.json")]
        (scratch / "ansible.cfg").touch()
        (scratch / "play.json").write_text(json.dumps(_play(request)), encoding="utf-8")
        # No variable of a site's can outrank these, so no task is sent to a real host.
        fixed = {"ansible_connection": "lab_host", "lab_name": lab.name}
        argv = [*python_module("slurmlab.lab.roles.tracing"), str(scratch / "read"), *options]
        done = channel.run(
            [*argv, "-e", channel.REQUEST_FILE, str(scratch / "play.json")],
            fixed | {"lab_environment": untemplated(environment)},
            listener,
            _settings(request, folders, scratch) | pool.share(),
        )
        entries = set(map(os.fsdecode, (scratch / "read").read_bytes().split(b"\0")[:-1]))
        secrets = [text for it in entries if it[0] == "s" for text in _secrets_in(it[1:])]
        # A file of variables that was encrypted as a whole has been decrypted before this play.
        secrets += _texts(request.variables) if vault.passwords() else []
        hide_everywhere(secrets)
        if done.status:
            words = done.first("error") or "\n".join(done.output[-30:]).strip()
            raise InputError(f"lab_roles: {words}")
    read = _inputs(it for it in entries if it[0] != "s")
    ran = {it.text for it in done.events if it.kind == "role"}
    for number, role in enumerate(request.roles):
        if f"{TAG}{number}" not in ran:
            raise InputError(
                f"lab_roles: no task of {role.name} ran on any host. Check its conditions. "
                f"The lab's groups are {', '.join(DAEMONS)} and lab."
            )
    return {*folders, *(at / it for at in projects for it in VARIABLE_FOLDERS), *read}, secrets


def _secrets_in(plain: str) -> list[str]:
    """Return a decrypted text, and its values if it is a file of variables."""
    try:
        return [plain, *_texts(yaml.load(plain, yaml.CBaseLoader))]
    except yaml.YAMLError:
        return [plain]


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for it in items for text in _texts(it)]
    return [value] if isinstance(value, str) and not value.startswith(vault.HEADER) else []


def _inventory(lab: Lab) -> dict[str, object]:
    groups = {
        role: {"hosts": {host: None for host, it in lab.members().items() if it.role == role}}
        for role in DAEMONS
    }
    return {"lab": {"children": groups, "vars": {"ansible_python_interpreter": "/usr/bin/python3"}}}


def _play(request: Request) -> list[object]:
    # The tag is handed down to every task that the role brings, and so shows that one ran.
    roles = [
        {"role": it.role, "when": f"'{it.group}' in group_names", "tags": [f"{TAG}{number}"]}
        for number, it in enumerate(request.roles)
    ]
    # Without it, a role would skip its tasks for Slurm's services without a word.
    fact = {"ansible.builtin.set_fact": {"ansible_service_mgr": "systemd", "cacheable": True}}
    play = {"hosts": "all", "any_errors_fatal": True, "environment": "{{ lab_environment }}"}
    return [play | {"pre_tasks": [fact], "roles": roles}]


def _settings(request: Request, folders: list[Path], scratch: Path) -> dict[str, str]:
    """Return Ansible's settings. A site's own may write to its cache of facts, or call its chat."""
    siblings = [str(it.parent) for it in folders]
    return {
        "ANSIBLE_CONFIG": str(scratch / "ansible.cfg"),
        "ANSIBLE_LOCAL_TEMP": str(scratch / "temp"),
        "ANSIBLE_CACHE_PLUGIN": "memory",
        "ANSIBLE_CALLBACKS_ENABLED": "lab_roles_watch",
        "ANSIBLE_STDOUT_CALLBACK": "default",
        "ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "plugins" / "callback"),
        "ANSIBLE_CONNECTION_PLUGINS": str(ROOT / "plugins" / "connection"),
        "ANSIBLE_ROLES_PATH": os.pathsep.join([*siblings, *request.paths["roles"]]),
        "ANSIBLE_COLLECTIONS_PATH": os.pathsep.join(request.paths["collections"]),
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_FORKS": "8",
        "ANSIBLE_RUN_TAGS": "all",
    }


def _inputs(entries: Iterable[str]) -> set[Path]:
    """Return what the play read of the user's. A role counts as a whole, for its new files."""
    programs = (sys.prefix, sys.base_prefix, site.getusersitepackages(), PACKAGE, ROOT / "plugins")
    others = tuple(f"{it}/" for it in (*programs, "/dev", "/proc", "/sys"))
    others += (str(Path(tempfile.gettempdir(), SCRATCH_PREFIX)),)
    found = set()
    for entry in entries:
        path = Path(entry[1:])
        if entry[1:].startswith(others) or path.suffix == ".pyc":
            continue
        if entry[0] == "g":
            found.add(next(it for it in (path, *path.parents) if not glob.has_magic(str(it))))
        elif path.parent.name in ("tasks", "meta") and path.stem == "main":
            found.add(path.parents[1])
        elif path.is_file():
            found.add(path)
    return found
