"""The lab_* variables, checked once for playbooks and pytest alike."""

import itertools
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from slurmlab.cluster.options import OPTIONS
from slurmlab.cluster.packages import Packages, python_packages, split_requirements, system_packages
from slurmlab.cluster.roles import UsersRole, find_roles
from slurmlab.cluster.sources import Source, known_versions, parse_source
from slurmlab.core import shapes, textyaml
from slurmlab.core.errors import InputError, unknown
from slurmlab.core.paths import ROOT
from slurmlab.core.textfiles import typed_path
from slurmlab.scenarios.overlay import read_overlay
from slurmlab.scenarios.scenario import MAX_NODES
from slurmlab.slurm.releases import Release
from slurmlab.slurm.settings import Layer

DEFAULT_NODES = 2
MAX_UPGRADE_PATH = 8
CLOCKS = ("movable", "real")
# Splitting a longer word takes quadratic time.
MAX_PYTEST_CHARACTERS = 100_000


@dataclass(frozen=True)
class Variables:
    """The lab_* variables of a run.

    Each is read when it is asked for, so a bad one need not stop a run from saying so.
    """

    given: Mapping[str, object]

    def check(self, playbook: str = "") -> None:
        self.check_names(playbook)
        of_a_twin = {it for it in self.given if it.startswith("lab_site_")} - {"lab_site_db"}
        if of_a_twin and not self.is_twin:
            raise InputError(f"{min(of_a_twin)} has no use without a file in lab_site_conf")
        for variable in {"lab_client", "lab_nodes", "lab_scenario", "lab_scenarios"} & {
            *self.given
        }:
            if self.is_twin:
                raise InputError(
                    f"{variable} has no use with lab_site_conf, which says what the lab is"
                )
        for variable in (it for it in OPTIONS if it in self.given):
            shapes.require_small(self.given[variable], variable)
            lists = (
                {"matrix": "slurms", "upgrade": "upgrade_path"} if variable == "lab_slurm" else {}
            )
            getattr(self, lists.get(playbook, variable.removeprefix("lab_")))

    def check_names(self, playbook: str) -> None:
        runs = self._runs(playbook)
        for variable in self.given:
            if variable not in OPTIONS:
                raise InputError(unknown("variable", variable, OPTIONS))
            if playbook == "accept" and not OPTIONS[variable].is_for_sites:
                raise InputError(f"accept.yml does not use {variable}: it starts no lab.")
            if advice := OPTIONS[variable].refused_by.get(runs):
                raise InputError(f"{runs}.yml does not use {variable}. {advice}")

    def unused(self, playbook: str) -> list[str]:
        """Return a sentence for each variable that this playbook goes on without."""
        reasons = {it: OPTIONS[it].ignored_by.get(self._runs(playbook)) for it in self.given}
        return [f"{playbook}.yml does not use {it}: {why}." for it, why in reasons.items() if why]

    def for_pytest(self) -> dict[str, object]:
        """Return those that pytest takes, with files read and paths made absolute."""
        given = {
            "lab_name": self.name,
            "lab_slurm": [] if self.slurm.is_default else [str(self.slurm)],
            "lab_base": self.base,
            "lab_packages": self.packages,
            "lab_pip": self.added.python,
            "lab_nodes": self.nodes,
            "lab_clock": self.clock,
            "lab_mounts": list(map(str, self.mounts)),
            "lab_expect": str(self.expect or ""),
            "lab_scenarios": self.scenarios,
            "lab_scenario": self.given.get("lab_scenario"),
            "lab_slurm_conf": self.slurm_conf,
        }
        return {name: value for name, value in given.items() if value}

    def _runs(self, playbook: str) -> str:
        """Return the playbook that does the work. The matrix hands a client on to client.yml."""
        return "client" if playbook == "matrix" and "lab_client" in self.given else playbook

    def _value(self, variable: str) -> object:
        value = self.given.get(variable)
        is_empty = value is None or value == [] or (isinstance(value, str) and not value.strip())
        if is_empty and OPTIONS[variable].needs_value and variable in self.given:
            raise _names_nothing(variable)
        return value

    def _entries(self, variable: str) -> list[str]:
        """Read a list, or one text with commas. A path with a comma is one entry in either."""
        value = self._value(variable)
        if isinstance(value, str) and re.match(r"""\s*\[\s*["']""", value):
            # A list in `-e key=value` or in an option of pytest arrives as text.
            value = textyaml.parse(value, variable)
        elif isinstance(value, str) and value.strip() and variable == "lab_pip":
            value = split_requirements(value.strip())
        elif isinstance(value, str) and value.strip():
            value = [value] if _is_one_path(value) else value.split(",")
        if isinstance(value, list) and any(it is None or not str(it).strip() for it in value):
            raise InputError(
                f"{variable} has an empty entry. Ansible ends -e key=value at the first blank, "
                "so write no blank after a comma."
            )
        return (shapes.versions if variable == "lab_slurm" else shapes.texts)(value, variable)

    def _text(self, variable: str, default: str = "") -> str:
        value = self._value(variable)
        if value is None or value == "":
            return default
        return str(value) if type(value) is int else shapes.text(value, variable).strip()

    @property
    def name(self) -> str:
        name = self._text("lab_name", "lab")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", name):
            raise InputError(
                f"lab_name: {name!r} can't name a Compose project. "
                "Use up to 100 small letters, digits, '-' and '_', starting with no sign."
            )
        return name

    @property
    def slurm(self) -> Source:
        first, *others = self._entries("lab_slurm") or [""]
        if others:
            raise InputError("lab_slurm: only matrix.yml and upgrade.yml take several versions")
        return parse_source(first)

    @property
    def slurms(self) -> dict[str, Source]:
        """The matrix's versions of Slurm, by the name of each one's report folder."""
        if "lab_slurm" in self.given and not self._entries("lab_slurm"):
            raise _names_nothing("lab_slurm")
        versions = self._entries("lab_slurm") or [
            *known_versions()[:-1],
            "",
        ]
        sources: dict[str, Source] = {}
        for source in map(parse_source, dict.fromkeys(versions)):
            numbered = (f"{source.label}-{it}" for it in itertools.count(len(sources) + 1))
            labels = itertools.chain([source.label], numbered)
            sources[next(it for it in labels if it not in sources)] = source
        return sources

    @property
    def upgrade_path(self) -> list[Source]:
        """The Slurms that an upgrade goes through, from the one that it starts on."""
        named = (
            self._entries("lab_slurm") if "lab_slurm" in self.given else [known_versions()[-2], ""]
        )
        if not 2 <= len(named) <= MAX_UPGRADE_PATH:
            raise InputError(
                f"lab_slurm: an upgrade needs from 2 to {MAX_UPGRADE_PATH} versions, the oldest "
                "first, such as -e lab_slurm=24.11,26.05"
            )
        return list(map(parse_source, named))

    @property
    def parallel(self) -> int | None:
        value = self.given.get("lab_parallel")
        return None if value is None else shapes.count(value, 1, 16, "lab_parallel")

    @property
    def base(self) -> str:
        return self._text("lab_base")

    @property
    def packages(self) -> list[str]:
        names = (name for entry in self._entries("lab_packages") for name in entry.split())
        return system_packages(names, "lab_packages")

    @property
    def pip(self) -> tuple[list[str], dict[Path, str]]:
        return python_packages(self._entries("lab_pip"), Path(), "lab_pip")

    @property
    def added(self) -> Packages:
        """The packages that the image gets beside the lab's own."""
        return Packages(self.packages, *self.pip)

    @property
    def roles(self) -> list[UsersRole]:
        return find_roles(self._entries("lab_roles"))

    @property
    def expect(self) -> Release | None:
        version = ",".join(shapes.versions(self.given.get("lab_expect"), "lab_expect"))
        try:
            return Release.parse(version) if version else None
        except InputError as error:
            raise InputError(f"lab_expect: {error}") from None

    @property
    def nodes(self) -> int | None:
        value = self.given.get("lab_nodes")
        return None if value is None else shapes.count(value, 1, MAX_NODES, "lab_nodes")

    @property
    def clock(self) -> str:
        """The kind of clock that was asked for. It is empty if none was."""
        kind = self._text("lab_clock").lower()
        if kind and kind not in CLOCKS:
            raise InputError(f"lab_clock: {unknown('value', kind, CLOCKS)}")
        return kind

    @property
    def keep(self) -> bool:
        return shapes.flag(self.given.get("lab_keep", False), "lab_keep")

    @property
    def scenario(self) -> str:
        return str(self.twin_folder) if self.is_twin else self._text("lab_scenario", "plain")

    @property
    def scenarios(self) -> list[str]:
        if self.is_twin:
            return [str(self.twin_folder)]
        return self._entries("lab_scenarios")

    @property
    def is_twin(self) -> bool:
        return bool(self._text("lab_site_conf"))

    @property
    def twin_folder(self) -> Path:
        return _path(f"twins/twin-{self.name}")

    @property
    def site_conf(self) -> Path:
        path = _path(self._text("lab_site_conf"))
        return path / "slurm.conf" if path.is_dir() else path

    def _file(self, variable: str) -> Path | None:
        return _path(self._text(variable)) if self._text(variable) else None

    @property
    def site_accounts(self) -> Path | None:
        return self._file("lab_site_accounts")

    @property
    def site_db(self) -> Path | None:
        return self._file("lab_site_db")

    @property
    def site_qos(self) -> Path | None:
        return self._file("lab_site_qos")

    @property
    def site_inventory(self) -> Path | None:
        return self._file("lab_site_inventory")

    @property
    def write_expect(self) -> Path | None:
        return self._file("lab_write_expect")

    @property
    def site_user(self) -> str:
        return self._text("lab_site_user")

    @property
    def site_nodes(self) -> int | None:
        value = self.given.get("lab_site_nodes")
        return None if value is None else shapes.count(value, 1, MAX_NODES, "lab_site_nodes")

    @property
    def site_programs(self) -> list[str]:
        return self._entries("lab_site_programs")

    @property
    def site_job(self) -> dict[str, str | bool]:
        options: dict[str, str | bool] = {}
        for word in shapes.job_options(self.given.get("lab_site_job"), "lab_site_job"):
            if not (match := re.fullmatch(r"--([a-z][a-z0-9-]+)(?:=(.+))?", word)):
                raise InputError(
                    f"lab_site_job: expected options such as --gres=gpu:1, found {word!r}"
                )
            if match[1] in options:
                raise InputError(f"lab_site_job: --{match[1]} is given twice")
            options[match[1]] = match[2] or True
        return options

    @property
    def client(self) -> Path:
        if not self._text("lab_client"):
            raise InputError("Name the folder that holds client.yml: -e lab_client=DIR")
        return _path(self._text("lab_client"))

    @property
    def mounts(self) -> list[Path]:
        return [_path(it) for it in self._entries("lab_mounts")]

    @property
    def situations(self) -> list[str]:
        return self._entries("lab_situations")

    @property
    def report_dir(self) -> Path:
        return _path(self._text("lab_report_dir", f"reports/{self.name}"))

    @property
    def checks(self) -> list[Path]:
        chosen = []
        for entry in self._entries("lab_checks") or ["verify"]:
            # `verify` means the lab's own checks from any folder.
            places = [_path(entry), ROOT / entry]
            found = [place for place in places if Path(str(place).partition("::")[0]).exists()]
            if not found:
                raise InputError(f"lab_checks: {places[0]} does not exist")
            chosen.append(found[0])
        return chosen

    @property
    def pytest_args(self) -> list[str]:
        value = self.given.get("lab_pytest_args")
        if isinstance(value, list):
            return [str(word) for word in value]
        if len(self._text("lab_pytest_args")) > MAX_PYTEST_CHARACTERS:
            raise InputError(
                f"lab_pytest_args: over the limit of {MAX_PYTEST_CHARACTERS} characters"
            )
        try:
            return shlex.split(self._text("lab_pytest_args"))
        except ValueError as error:
            raise InputError(f"lab_pytest_args: {error}") from None

    @property
    def slurm_conf_file(self) -> str:
        """The file that lab_slurm_conf names. It is empty if the settings were given directly."""
        value = self.given.get("lab_slurm_conf")
        is_file = isinstance(value, str) and not value.lstrip().startswith("{")
        return str(_path(str(value).strip())) if is_file else ""

    @cached_property
    def slurm_conf(self) -> Layer:
        return read_overlay(self._value("lab_slurm_conf"))


def _path(text: str) -> Path:
    return typed_path(text).absolute()


def _is_one_path(text: str) -> bool:
    """Return whether the text names one path, also as a check's id or after debs: or prefix:."""
    path = re.sub(r"^(?:debs|prefix):", "", text.partition("::")[0])
    # A comma inside an id's brackets belongs to its parameters.
    has_more = "," in re.sub(r"\[[^\[\]]*\]", "", text.partition("::")[2])
    return not has_more and os.path.exists(typed_path(path))  # noqa: PTH110


def _names_nothing(variable: str) -> InputError:
    return InputError(f"{variable} is given, but names nothing. Give it a value, or leave it out.")
