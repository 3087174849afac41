"""Finds what a site's inventory says, and Ansible would drop without a word.

Ansible keeps one value of each variable, the last of two equal keys, and nothing that stands in
the wrong place. So the files are read here as they were written.
"""

import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleError
from ansible.inventory.manager import IGNORED

from slurmlab.app.ansible_variables import plain
from slurmlab.core.errors import InputError
from slurmlab.sites.inventory import SITE_KEYS
from slurmlab.sites.promises import KEYS as EXPECT_KEYS
from slurmlab.slurm.settings import known_keys

# What these say is counted in the verdict.
PROMISING = ("site_expect", "site_policies", "site_preemption", "site_targets")
SHORT_NAMES = {it.removeprefix("site_") for it in PROMISING}
SECTIONS = ("children", "hosts", "vars")
VARIABLE_FOLDERS = ("group_vars", "host_vars")
BACKUP = re.compile(rb"^\.|~$|\.(bak|dist|example|old|orig|sample|swp)$")
SUFFIXES = ("", ".json", ".yaml", ".yml")


@dataclass(frozen=True)
class Variables:
    """One set of variables, for one host or group."""

    where: str
    # Empty for those given with -e.
    owner: str
    values: Mapping[str, Any]


def require_none(
    inventory: Any, loader: Any, extra_files: list[Path], host: str, used: Any
) -> None:
    """Raise if Ansible would drop a part of what the inventory says about this host.

    `used` holds the values that Ansible has settled on for the host, not yet filled in.
    """
    scopes = {
        it.name: {it.name, *(group.name for group in it.get_groups())}
        for it in inventory.groups["login"].get_hosts()
    }
    sets = [it for file in extra_files for it in _variable_file(loader, file, "")]
    for source in map(Path, inventory._sources):
        sets += _in_source(loader, source)
    # These cover the forms of inventory that are not YAML.
    sets += [Variables(f"the group {n}", n, it.vars) for n, it in inventory.groups.items()]
    sets += [Variables(f"the host {n}", n, it.vars) for n, it in inventory.hosts.items()]
    for it in sets:
        # A pattern such as login[1:2] stands for hosts of other names.
        if not it.owner or "[" in it.owner or it.owner in scopes[host]:
            _require_spelt_right(it)
            _require_used(it, used)
        elif not any(it.owner in scope for scope in scopes.values()):
            for name in filter(_meant, it.values):
                raise InputError(
                    f"{it.where}: {name} is given for {it.owner}, and so to no host of the group "
                    "login. Move it to that group's vars."
                )


def _meant(name: object) -> str:
    """Return the variable of ours that this name is, or is very like."""
    spelt = str(name).lower().replace("-", "_").replace(" ", "_")
    turned = "_".join(spelt.split("_")[::-1])
    matches = (difflib.get_close_matches(it, SITE_KEYS, 1, 0.85) for it in (spelt, turned))
    return next((it[0] for it in matches if it), "")


def _require_spelt_right(variables: Variables) -> None:
    has_ours = any(it in SITE_KEYS for it in variables.values)
    for name, value in ((str(key), it) for key, it in variables.values.items()):
        lost = f"{variables.where}: {name} would be ignored."
        inner = {str(it).lower() for it in _mapping(value)}
        if name not in SITE_KEYS and (meant := _meant(name)):
            raise InputError(f"{lost} Did you mean {meant}?")
        if name.lower() == "site" and (keys := sorted(inner & SHORT_NAMES)):
            raise InputError(f"{lost} Write site_{keys[0]} as one name.")
        if name.lower() in SHORT_NAMES and (has_ours or inner & {*EXPECT_KEYS}):
            raise InputError(f"{lost} Call it site_{name.lower()}.")
        beside_ours = (
            name.lower() in EXPECT_KEYS or name in known_keys().values() or _are_settings(value)
        )
        is_partitions = name.lower() == "partitions" and any(
            map(_are_settings, _mapping(value).values())
        )
        if name not in SITE_KEYS and (is_partitions or (has_ours and beside_ours)):
            raise InputError(
                f"{lost} Indent it under site_expect. If it is a variable of your own, rename it."
            )


def _are_settings(value: object) -> bool:
    """Return whether it has keys as Slurm spells them, and so looks like a part of site_expect."""
    return any(str(it) in (*known_keys().values(), "TotalNodes") for it in _mapping(value))


def _require_used(variables: Variables, used: Mapping[str, Any]) -> None:
    for name in PROMISING:
        if not _is_within(plain(variables.values.get(name)), plain(used.get(name))):
            raise InputError(
                f"{variables.where}: this {name} would be ignored, since Ansible lets another one "
                f"replace it as a whole. Keep one {name} for each login host."
            )


def _is_within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _is_within(it, whole[key]) for key, it in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return all(it in whole for it in part)
    return part in (None, {}, []) or bool(part == whole)


def _in_source(loader: Any, source: Path) -> Iterator[Variables]:
    for file in _files(source) if source.exists() else ():
        if {*VARIABLE_FOLDERS} & {*file.relative_to(source).parts}:
            continue
        if not isinstance(groups := _load(loader, file), Mapping):
            _require_single_lines(file)
        # With `plugin`, it is the configuration of a dynamic inventory.
        elif "plugin" not in groups:
            yield from _in_groups(str(file), groups)
    for folder in sorted((source if source.is_dir() else source.parent).glob("*[vV]ar*/")):
        if not (meant := difflib.get_close_matches(folder.name.lower(), VARIABLE_FOLDERS, 1, 0.8)):
            continue
        for file in _files(folder, BACKUP):
            entry = folder / file.relative_to(folder).parts[0]
            is_read = folder.name == meant[0] and file.suffix in SUFFIXES
            # The dots in a host's name are no suffix.
            if is_read or (folder.name == "host_vars" and entry == file):
                owner = entry.stem if entry == file and file.suffix in SUFFIXES else entry.name
                yield from _variable_file(loader, file, owner)
            elif {*_mapping(_load(loader, file))} & {*PROMISING}:
                raise InputError(
                    f"{file} would be ignored. Ansible reads only .yml, .yaml and .json files, "
                    f"in a folder called {meant[0]}."
                )


def _require_single_lines(file: Path) -> None:
    """Raise if a section of an INI inventory has one of the variables twice."""
    for section in re.split(r"(?m)^\s*\[", file.read_text(encoding="utf-8", errors="replace")):
        names = re.findall(r"(?m)^\s*(site_\w+)\s*=", section)
        for name in (it for it in PROMISING if names.count(it) > 1):
            raise InputError(
                f"{file}: {name} is given twice, and Ansible would keep only the last."
            )


def _files(path: Path, passed_over: re.Pattern[bytes] = IGNORED) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(path.rglob("*"))
    return [it for it in found if it.is_file() and not passed_over.search(it.name.encode())]


def _variable_file(loader: Any, file: Path, owner: str) -> Iterator[Variables]:
    if isinstance(values := _load(loader, file), Mapping):
        for name, value in values.items():
            # A file of variables that was written like an inventory.
            if name not in SITE_KEYS and isinstance(value, Mapping) and {*value} & {*SITE_KEYS}:
                raise InputError(f"{file}: what stands under {name} would be ignored. Outdent it.")
        yield Variables(str(file), owner, values)


def _in_groups(file: str, groups: Mapping[str, Any]) -> Iterator[Variables]:
    for name, group in groups.items():
        if _meant(name):
            raise InputError(f"{file}: {name} would be taken for a group. Put it under vars.")
        sections = group if isinstance(group, Mapping) else {}
        for key in sections if isinstance(group, Mapping | None) else [name]:
            if key not in SECTIONS:
                raise InputError(
                    f"{file}: {key} would be ignored, since a group such as {name} holds only "
                    "hosts, vars and children. Indent it under vars, or under site_expect."
                )
        children, hosts, values = (_mapping(sections.get(it)) for it in SECTIONS)
        yield Variables(f"{file}, vars of {name}", str(name), values)
        for host, own in hosts.items():
            if _meant(host):
                raise InputError(f"{file}: {host} would be taken for a host. Put it under vars.")
            yield Variables(f"{file}, host {host}", str(host), _mapping(own))
        yield from _in_groups(file, children)


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _load(loader: Any, file: Path) -> object:
    """Return nothing for a program, an INI file, or a vault that this run has no need of."""
    try:
        top = yaml.compose(plain(loader.get_text_file_contents(str(file))), yaml.CSafeLoader)
        _require_single_keys(file, top, False, {})
        return loader.load_from_file(str(file))
    except (yaml.YAMLError, AnsibleError):
        return None


def _require_single_keys(file: Path, node: Any, is_ours: bool, seen: dict[int, bool]) -> bool:
    """Return whether a variable of ours is in or around the node. Only those keys matter."""
    if id(node) in seen or not isinstance(node, yaml.CollectionNode):
        return is_ours or seen.get(id(node), False)
    # An alias is looked at once, however often it is used.
    seen[id(node)] = is_ours
    is_mapping = isinstance(node, yaml.MappingNode)
    earlier: dict[str, bool] = {}
    for key, value in node.value if is_mapping else ((None, it) for it in node.value):
        name = str(key.value) if key else ""
        matters = _require_single_keys(file, value, is_ours or name in SITE_KEYS, seen)
        if key and name != "<<" and earlier.get(name):
            raise InputError(
                f"{file}, line {key.start_mark.line + 1}: {name} is given twice, and Ansible "
                "would keep only the last. Put both under one key."
            )
        earlier[name] = matters
        seen[id(node)] |= matters
    return seen[id(node)]
