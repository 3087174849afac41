"""Folders of this host that a lab's login and compute nodes see at the same path."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from slurmlab.cluster.sources import TAKEN_FOLDERS, VOLUMES
from slurmlab.core.errors import InputError, Refused
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import LOGIN


def check_mount(path: Path) -> Path:
    if not path.is_dir():
        raise InputError(f"lab_mounts: {path} is not a folder")
    folder = path.resolve()
    hides = (Path(it).is_relative_to(folder) for it in (*VOLUMES, "/usr/bin", "/usr/local/bin"))
    if str(folder) in TAKEN_FOLDERS or any(hides) or any(map(folder.is_relative_to, VOLUMES)):
        raise InputError(f"lab_mounts: the lab's hosts need {folder} themselves")
    return folder


def active(lab: Lab, wanted: Sequence[Path]) -> list[str]:
    """Return the running lab's mounts, which must hold the wanted ones, or else the wanted."""
    if LOGIN not in lab.members():
        return sorted(set(map(str, wanted)))
    mounted = lab.member(LOGIN).mounts
    for folder in wanted:
        if not any(map(folder.is_relative_to, mounted)):
            raise Refused(
                f"The lab {lab.name} was started without {folder}. Nothing was changed. "
                "Remove it with down.yml, or choose another name."
            )
    return mounted


def compose_settings(mounts: Sequence[str]) -> dict[str, str]:
    """Return values for the Compose override, with each $ escaped so that it stays text."""
    volumes = [{"type": "bind", "source": it, "target": it} for it in mounts]
    # root's files need no such owner, and alice must not become root.
    uid = str(os.getuid() or "") if mounts else ""
    settings = {"volumes": volumes, "environment": {"LAB_ALICE_UID": uid}}
    return {
        key: json.dumps(it, ensure_ascii=False).replace("$", "$$") for key, it in settings.items()
    }
