"""What runs leave on the disk to be used again, and which of it is no longer worth keeping."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from slurmlab.core.paths import SCRATCH_PREFIX, user_cache
from slurmlab.core.processes import Say
from slurmlab.images.build import label_of
from slurmlab.images.engine import engine
from slurmlab.lab import resources
from slurmlab.lab.roles import record

OUR_TAG = re.compile(r"slurmlab(-base|-client|-clock|-packages)?:.+-[0-9a-f]{12}")
STATE_FOLDERS = ("locks", "misfits", "versions")
# No run lasts this long, so no living one still needs such a file.
STALE_SECONDS = 7 * 86400
# A build that is under way has added a layer since then, or has a container on its last one.
BUILD_STEP_SECONDS = 3600


def old_images(
    images: Iterable[Mapping[str, Any]], in_use: Collection[str], keeps_newest: bool
) -> list[str]:
    """Return the tags to remove. The newest is first, so that an image goes before its base."""
    tags, kinds = [], set()
    for image in sorted(images, key=lambda it: -it["Created"]):
        for tag in filter(OUR_TAG.fullmatch, image["RepoTags"] or ()):
            kind = (tag.partition(":")[0], label_of(tag))
            if image["Id"] not in in_use and (kind in kinds or not keeps_newest):
                tags.append(tag)
            kinds.add(kind)
    return tags


def failed_builds(in_use: Collection[str], older_than: float = BUILD_STEP_SECONDS) -> list[str]:
    """Return the id of each failed build's last layer, which has no tag."""
    found = engine().api.images(filters={"dangling": True, "label": "slurmlab.built=partly"})
    old = (it["Id"] for it in found if time.time() - it["Created"] > older_than)
    return [it for it in old if it not in in_use]


def old_state() -> list[Path]:
    files = (path for name in STATE_FOLDERS for path in (user_cache() / name).glob("*"))
    return list(filter(_is_stale, files))


def old_scratch() -> list[Path]:
    """Return this user's stale scratch folders. Other users keep theirs in the same place."""
    found = Path(tempfile.gettempdir()).glob(SCRATCH_PREFIX + "?" * 8)
    folders = (it for it in found if not it.is_symlink() and it.is_dir())
    return [it for it in folders if _is_stale(it) and it.stat().st_uid == os.getuid()]


def old_roles(keeps_recent: bool) -> list[Path]:
    """Return the records of what users' roles changed. While a lab exists, it may need any."""
    if engine().api.containers(all=True, filters={"label": resources.OWNER}):
        return []
    return [it for it in record.home().glob("*") if not keeps_recent or _is_stale(it)]


def _is_stale(path: Path) -> bool:
    try:
        return time.time() - path.stat().st_mtime > STALE_SECONDS
    except FileNotFoundError:
        return False


def clean(removes: bool, keeps_newest: bool, say: Say) -> None:
    api = engine().api
    in_use = {it["ImageID"] for it in api.containers(all=True)}
    tags = [*failed_builds(in_use), *old_images(api.images(), in_use, keeps_newest)]
    files = old_state()
    for tag in tags:
        say(tag)
        if removes:
            api.remove_image(tag)
    folders = [*old_scratch(), *old_roles(keeps_newest)]
    for folder in folders:
        say(str(folder))
        if removes:
            shutil.rmtree(folder)
    for file in files if removes else ():
        file.unlink(missing_ok=True)
    found = f"{len(tags)} images, {len(folders)} folders"
    found += f" and {len(files)} small files in {user_cache()}"
    say(f"Removed {found}." if removes else f"With --remove, {found} would go.")
