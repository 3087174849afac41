"""Takes out of a site's settings what a container can't honour, and what must stay at the site."""

import difflib
import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from slurmlab.core.errors import InputError, unknown
from slurmlab.core.paths import DATA
from slurmlab.core.shapes import options_of
from slurmlab.core.textfiles import read_bytes
from slurmlab.lab.hooks import CONTEXTS
from slurmlab.results.secrecy import is_secret
from slurmlab.scenarios.scripts import LUA_KEYS
from slurmlab.scenarios.spec import CONFIG_DIR, PROGRAM_KEYS
from slurmlab.slurm.conffile import Setting
from slurmlab.slurm.settings import known_keys
from slurmlab.twins.record import Record
from slurmlab.twins.siteconf import NODE_STATE, Settings

HOOK = "/usr/local/bin/lab-hook"

STOCK_FILTERS = (
    "all_partitions",
    "defaults",
    "logging",
    "partition",
    "require_timelimit",
    "throttle",
    "user_defaults",
)
# In a Lua script, outside comments: a command, or a file that is opened for reading.
READS_OUTSIDE = re.compile(
    r"""(?m)^(?:(?!--).)*\b(io\.(popen|lines)|os\.execute|io\.open(?!.*,\s*["'][aw]))\b"""
)
# Such as "a","b". Slurm keeps the quotes, and finds the options of most lists between them.
CRED_EXPIRE = re.compile(r"(?<![^,])cred_expire=[0-9]{1,9}(?![^,])")
QUOTED_LIST = re.compile(r'(?:"[^"]*+"|[^",]++)(?:,(?:"[^"]*+"|[^",]++))*+')
# What Slurm takes the options that are dropped to mean as well.
IMPLIED = {"PrologFlags": ["Alloc"], "AccountingStorageEnforce": ["associations"]}
PATH = re.compile(r"(?:^|[=:\s])(?:~|\.{1,2}|\$\w+)?/\w")
HOST = re.compile(
    r"(?i)\d\.\d+\.\d+\.\d|[a-z0-9]\.[a-z]|[a-z]\w*:\d{3,5}\b|[0-9a-f]*::|\w@\w|localhost"
)
TELLING_KEY = re.compile(
    r"(?i)host|addr|server|machine|domain|ur[li]|endpoint|user|prog|script|command|exec|hook"
    r"|prolog|epilog|file|dir|path|loc(ation)?$|socket|auth|cred|cert"
)


@cache
def rules() -> dict[str, Any]:
    data: dict[str, Any] = yaml.safe_load((DATA / "twin-rules.yml").read_text(encoding="utf-8"))
    return data


def _rule(kind: str, key: str) -> dict[str, Any] | None:
    return next((it for it in rules()[kind] if re.fullmatch(it["keys"], key, re.I | re.X)), None)


def _is_misspelt(plugin: str) -> bool:
    """Return whether a name is so near to one of Slurm's plugins that it is not the site's own."""
    is_near = difflib.get_close_matches(plugin, STOCK_FILTERS, cutoff=0.92)
    return bool(is_near) or sorted(plugin) == sorted("lua")


class Scrubber:
    """Takes what must stay at the site out of its settings.

    `hosts` are the site's own host names.
    """

    def __init__(self, record: Record, folder: Path, hosts: Collection[str]) -> None:
        self.files: dict[str, bytes] = {}
        self._record = record
        self._folder = folder
        self._hosts = hosts
        self._seen: dict[Setting, Setting | None] = {}
        # What Slurm may be shown of each value that is not kept whole.
        self._showable: dict[Setting, str] = {}

    def scrubbed(self, kind: str, settings: Settings) -> Settings:
        for setting in settings.values():
            if setting not in self._seen:
                self._seen[setting] = self._one(kind, setting)
        return {key: kept for key, it in settings.items() if (kept := self._seen[it])}

    def as_written(self, settings: Settings) -> Settings:
        """Return those that scrubbing changed, with all that is not private in their values."""
        return {
            key: replace(it, value=shown)
            for key, it in settings.items()
            if (shown := self._showable.get(it))
        }

    def _one(self, kind: str, setting: Setting) -> Setting | None:
        key, value = setting.key, setting.value
        if not value:
            return None
        if kind == "nodes" and key == "State" and not NODE_STATE.fullmatch(value):
            return setting
        if key == "AuthInfo" and (timer := CRED_EXPIRE.search(value)):
            # It sets the delay before a requeued job starts again.
            if timer[0] != value:
                self._record.note(key, setting.where, "replaced", "only its cred_expire is kept")
            return replace(setting, value=timer[0])
        if rule := _rule(kind, key):
            self._keep_for_trial(setting)
            return self._leave_out(setting, key, rule["how"], rule["reason"])
        if not key.isalnum() or not key[0].isalpha():
            raise InputError(f"{setting.where}: no Slurm has a key such as {key}")
        if '"' in value:
            return self._unquoted(kind, setting)
        if key in LUA_KEYS.values():
            return self._filters(setting)
        if key == "AllowGroups":
            self._record.note(key, setting.where, "replaced", "alice's group stands in for them")
            return replace(setting, value="alice")
        if key == "JobAcctGatherType" and value.rpartition("/")[2] == "cgroup":
            self._keep_for_trial(setting)
            reason = "jobacct_gather/linux stands in, since a container has no cgroups of its own"
            self._record.note(key, setting.where, "replaced", reason)
            return replace(setting, value="jobacct_gather/linux")
        is_known = key.lower() in known_keys()
        if is_known and re.search("Param|Flags$|Enforce$|^MpiDefault$", key):
            return self._options(setting)
        if looks := self._looks_like(key, value, is_known):
            return self._leave_out(setting, key, "withheld", f"it looks like {looks}")
        return setting

    def _keep_for_trial(self, setting: Setting) -> None:
        options = options_of(setting.value)
        if setting.key in rules()["plugin_types"]:
            plain = [it for it in options if re.fullmatch(r"([a-z_]+/)?\w{1,23}", it, re.I)]
        elif re.fullmatch(rules()["read_as_written"], setting.key, re.I | re.X):
            plain = [it for it in options if not self._private_option(it.strip('"'))]
        else:
            return
        self._showable[setting] = ",".join(plain)

    def _unquoted(self, kind: str, setting: Setting) -> Setting | None:
        """Return the value without quotes, since a scenario can't hold one inside a value."""
        if not QUOTED_LIST.fullmatch(setting.value):
            return self._leave_out(setting, setting.key, "withheld", "it has a stray quote")
        bare = replace(setting, value=setting.value.replace('"', ""))
        self._record.note(setting.key, setting.where, "replaced", "the quotes in its list are gone")
        kept = self._one(kind, bare)
        shown = bare.value if kept == bare else self._showable.get(bare, "")
        self._showable[setting] = setting.value if shown == bare.value else shown
        return kept

    def _leave_out(self, setting: Setting, what: str, how: str, reason: str) -> Setting | None:
        self._record.note(what, setting.where, how, reason)
        return None

    def _looks_like(self, key: str, value: str, is_known: bool) -> str:
        if is_secret(key, value):
            return "a secret"
        if is_known and (key == "InteractiveStepOptions" or not PATH.search(value)):
            return ""
        is_plugin = re.fullmatch(r"[a-z_]+/\w+", value) and re.search("Type|Plugin", key, re.I)
        if PATH.search(value) or ("/" in value and not is_plugin and not key.endswith("TRES")):
            return "a path or a program"
        if HOST.search(value) or any(
            word in self._hosts for word in re.split(r"[,:=\s]", value.lower())
        ):
            return "a host"
        is_plain = re.fullmatch(r"(?i)\d+|yes|no", value)
        return "a host, a program or a path" if TELLING_KEY.search(key) and not is_plain else ""

    def _private_option(self, option: str) -> str:
        """Say what the option looks like, if it must stay at the site."""
        name, _, value = option.partition("=")
        if not re.fullmatch(r"(mpi/)?[\w-]{1,41}", name) or is_secret("", name):
            return "a secret or a path"
        is_number = re.fullmatch(r"[\d.:-]{1,6}", value)
        return self._looks_like(name, value, False) if value and not is_number else ""

    def _options(self, setting: Setting) -> Setting | None:
        kept, showable = [], []
        for option in options_of(setting.value):
            name = option.partition("=")[0]
            what = f"{setting.key}: {'an option' if self._private_option(name) else name}"
            looks = self._private_option(option)
            showable += [] if looks else [option]
            if rule := _rule("options", f"{setting.key}:{name}"):
                self._leave_out(setting, what, rule["how"], rule["reason"])
                kept += IMPLIED.get(setting.key, [])
            elif looks:
                self._leave_out(setting, what, "withheld", f"it looks like {looks}")
            else:
                kept.append(option)
        if kept != showable:
            self._showable[setting] = ",".join(showable)
        return replace(setting, value=",".join(dict.fromkeys(kept))) if kept else None

    def _filters(self, setting: Setting) -> Setting | None:
        (script,) = (name for name, key in LUA_KEYS.items() if key == setting.key)
        kept = []
        for plugin in options_of(setting.value):
            name = plugin.rpartition("/")[2].lower()
            what = f"{setting.key}: {name}"
            if name == "lua" and (self._folder / script).is_file():
                self.files[script] = read_bytes(self._folder / script)
                self._record.note(script, "", "copied", "unchanged: Lua files are not scrubbed")
                if READS_OUTSIDE.search(self.files[script].decode(errors="replace")):
                    lack = f"What {script} reads from the site's files or commands is unknown."
                    self._record.lacks(f"{lack} Check its rules with accept.yml.", "submission")
                kept.append(plugin)
            elif name == "lua":
                self._leave_out(setting, what, "dropped", f"{script} is not beside slurm.conf")
                lack = f"The rules of {script} are unknown. Copy it beside slurm.conf."
                self._record.lacks(lack, "submission")
            elif name in STOCK_FILTERS or _is_misspelt(name):
                kept.append(plugin)
            elif name in ("none", "syslog"):
                self._leave_out(setting, what, "dropped", "it does nothing to a job")
            else:
                self._leave_out(setting, what, "dropped", "it is the site's own code")
                lack = f"The rules of the plugin {name} in {setting.key} are unknown."
                self._record.lacks(f"{lack} Check them with accept.yml.", "submission")
        return replace(setting, value=",".join(kept)) if kept else None

    def programs(self, settings: Settings, handed_over: Collection[str]) -> dict[str, str]:
        """Take the programs out of `settings`, and return what stands in for each."""
        found = {
            it.key: settings.pop(key)
            for key, it in list(settings.items())
            if it.key in PROGRAM_KEYS
        }
        file_names = {key: PurePosixPath(it.value).name for key, it in found.items()}
        names = {name.lower(): key for key, file in file_names.items() for name in (key, file)}
        for name in handed_over:
            if name.lower() not in names:
                raise InputError(f"lab_site_programs: {unknown('program', name, found)}")
        chosen = {name.lower() for name in handed_over}
        stand_ins = {"Prolog": HOOK}
        if "Prolog" not in found:
            self._record.note("Prolog", "", "added", "a stub, so that a check can make it fail")
        for key, setting in found.items():
            if chosen & {key.lower(), file_names[key].lower()}:
                stand_ins[key] = self._take_over(setting, file_names[key])
            else:
                stand_ins[key] = HOOK if key in CONTEXTS else "/bin/true"
                self._record.note(
                    key, setting.where, "stubbed", "lab_site_programs does not name it"
                )
        return stand_ins

    def _take_over(self, setting: Setting, name: str) -> str:
        if not re.fullmatch(r"\w[\w.+-]*", name) or not (self._folder / name).is_file():
            raise InputError(
                f"{setting.where}: {setting.key}: copy its one program beside slurm.conf"
            )
        self.files[f"programs/{name}"] = read_bytes(self._folder / name)
        self._record.note(setting.key, setting.where, "copied", "unchanged, and not scrubbed")
        if setting.key != "Prolog":
            return f"programs/{name}"
        self.files["prolog.sh"] = (
            f"#!/bin/sh\n{HOOK} && exec {CONFIG_DIR}/programs/{name}\n".encode()
        )
        return "prolog.sh"
