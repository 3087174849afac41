"""Makes a twin's scenario folder, unless it is up to date. A user's edits are never overwritten."""

import hashlib
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import yaml

from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import InputError
from slurmlab.core.textfiles import read_text
from slurmlab.images import store
from slurmlab.images.build import slurm_version
from slurmlab.lab.sandbox import Sandbox
from slurmlab.scenarios.scenario import DESCRIPTION_FILE
from slurmlab.scenarios.scripts import LUA_KEYS
from slurmlab.slurm.conffile import read_site_text
from slurmlab.slurm.releases import Release
from slurmlab.slurm.values import meaning
from slurmlab.twins.answers import Answers
from slurmlab.twins.config import TwinConfig, make_config, without_unsafe_stubs
from slurmlab.twins.record import RECORD_FILE, Record
from slurmlab.twins.rehearsal import rehearse
from slurmlab.twins.replaced import try_replaced
from slurmlab.twins.scrub import READS_OUTSIDE
from slurmlab.twins.siteconf import value_in

IGNORED = b"\n/twin-*/\n/.twin-*/\n"
# How Lua says that a script reaches for a module or a file that is not there.
NOT_THERE = re.compile(r"module '.*' not found|cannot open|No such file")
# A script that reads a file of the site's may also stumble over the nil that it gets.
MET_NIL = re.compile(r"a nil value|got nil")


def make_twin(
    variables: Variables, image: str, is_checked: bool, folder: Path
) -> tuple[Record, bool]:
    """Return its record, and whether the folder had to be written.

    Only where the twin `is_checked` will a verdict tell of a Lua script that does not load.
    """
    config = make_config(variables)
    made_from = _made_from(config, image)
    if (earlier := unedited_record(folder)) and earlier.made_from == made_from:
        _require_lua(earlier, variables.site_conf.parent, is_checked)
        return earlier, False
    record = config.record
    record.slurm, record.made_from = slurm_version(image), made_from
    release = Release.parse(record.slurm)
    with Sandbox(variables.name, image) as sandbox:
        answers = Answers(sandbox, release)
        config = rehearse(without_unsafe_stubs(config, release), answers)
        record.findings += try_replaced(config, answers, release)
    _require_lua(record, variables.site_conf.parent, is_checked)
    _write(folder, config)
    return record, True


def _made_from(config: TwinConfig, image: str) -> str:
    """Return the digest of all but the Lua scripts, and after a dash that of everything."""
    files = {name: b"" if name in LUA_KEYS else it for name, it in config.files.items()}
    return "-".join(store.digest(image, repr(it)) for it in (replace(config, files=files), config))


def take_lua(variables: Variables, image: str, folder: Path) -> bool:
    """Copy the site's Lua scripts into its twin, if nothing else has changed. Return whether so.

    Slurm is not asked about them here, since apply.yml will load them on the lab itself.
    """
    config, record = make_config(variables), unedited_record(folder)
    settings = _made_from(config, image).partition("-")[0]
    scripts = {name: it for name, it in config.files.items() if name in LUA_KEYS}
    is_whole = all((folder / name).exists() for name in scripts)
    if not (record and is_whole and record.made_from.partition("-")[0] == settings):
        return False
    if any((folder / name).read_bytes() != it for name, it in scripts.items()):
        for name, content in scripts.items():
            (folder / name).write_bytes(content)
        # The next run that makes this twin will ask Slurm again.
        record.made_from = settings
        record.written = _digest(folder, record.to_json())
        (folder / RECORD_FILE).write_text(record.to_json(), encoding="utf-8")
    return True


def _names_lua(plugins: str) -> bool:
    return "lua" in meaning("Plugins", plugins)


def _require_lua(record: Record, site: Path, is_checked: bool) -> None:
    for script, key in LUA_KEYS.items():
        for it in record.findings:
            found_key, _, plugins = it.what.partition("=")
            if (it.how, found_key) != ("refuses", key) or not _names_lua(plugins):
                continue
            reads_outside = READS_OUTSIDE.search(read_site_text(site / script))
            if NOT_THERE.search(it.words) or (reads_outside and MET_NIL.search(it.words)):
                raise InputError(
                    f"{site / script} needs a file that only the site has. Copy what it needs into "
                    f"it, or move it away for a twin without its rules. Slurm says:\n{it.words}"
                )
            if not is_checked:
                raise InputError(
                    f"{site / script} does not load, so nothing was changed. "
                    f"Slurm says:\n{it.words}"
                )


def unedited_record(folder: Path) -> Record | None:
    if not folder.exists():
        return None
    record = Record.load(folder) if (folder / RECORD_FILE).exists() else None
    if not record or record.written != _digest(folder, read_text(folder / RECORD_FILE)):
        raise InputError(
            f"{folder} has been edited, and is left alone. Use it as it is, with lab_scenario or "
            "lab_scenarios in place of lab_site_conf; or move it away for a new twin."
        )
    return record


def _digest(folder: Path, record_json: str) -> str:
    """Return a digest of the twin's folder.

    The record counts as it was stored, so that a field which is added later is no edit.
    """
    files = (it for it in folder.rglob("*") if it.is_file() and it != folder / RECORD_FILE)
    return store.digest(
        {str(it.relative_to(folder)): hashlib.sha256(it.read_bytes()).hexdigest() for it in files},
        json.dumps(json.loads(record_json) | {"written": ""}, indent=1) + "\n",
    )


def _write(folder: Path, config: TwinConfig) -> None:
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    # In the parent, so that a twin which is moved out is no longer ignored.
    ignore = folder.parent / ".gitignore"
    earlier = ignore.read_bytes() if ignore.exists() else b"/.gitignore"
    if IGNORED not in earlier:
        ignore.write_bytes(earlier + IGNORED)
    scratch = folder.with_name(f".{folder.name}.new")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)
    description = config.description()
    # By way of JSON, so that equal entries are spelt out and not aliased.
    text = yaml.safe_dump(
        json.loads(json.dumps(description)), sort_keys=False, default_flow_style=False, width=1000
    )
    for name, content in (config.files | {DESCRIPTION_FILE: f"---\n{text}".encode()}).items():
        if name not in LUA_KEYS or _names_lua(value_in(config.settings, LUA_KEYS[name])):
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_bytes(content)
    config.record.written = _digest(scratch, config.record.to_json())
    (scratch / RECORD_FILE).write_text(config.record.to_json(), encoding="utf-8")
    shutil.rmtree(folder, ignore_errors=True)
    scratch.rename(folder)
