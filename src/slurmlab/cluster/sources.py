"""Where a lab's Slurm comes from: the values of lab_slurm."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from slurmlab.core.errors import InputError
from slurmlab.slurm.releases import Release, release_data

# A tree at one of these would be hidden by a volume, or would replace the base's own files.
TAKEN_FOLDERS = ("/", "/etc", "/home", "/opt", "/root", "/tmp", "/usr", "/usr/local", "/var")
VOLUMES = (
    *("/etc/munge", "/etc/slurm", "/lab", "/users"),
    *("/var/lib/lab-clock", "/var/lib/slurm", "/var/log/slurm"),
)


@dataclass(frozen=True)
class Source:
    kind: Literal["debian", "debs", "prefix", "image"]
    # As lab_slurm would name it.
    text: str
    # The Debian suite of the base image, where lab_base names no other.
    suite: str
    # A folder for debs and prefix, a reference for image.
    location: str = ""
    # The release that the suite is known to hold.
    release: Release | None = None
    is_default: bool = False
    archive: str = ""

    def __str__(self) -> str:
        return self.text

    @property
    def label(self) -> str:
        """A short name for this Slurm, fit for a tag and for a folder."""
        text = f"{self.kind}-{Path(self.location).name}" if self.location else self.text
        return re.sub(r"[^A-Za-z0-9_.]+", "-", text)[:60].strip("-.")


def known_versions() -> list[str]:
    return sorted(release_data()["packaged"])


def parse_source(text: str) -> Source:
    packaged = release_data()["packaged"]
    newest = known_versions()[-1]
    if (version := text or newest) in packaged:
        entry = packaged[version]
        return Source(
            "debian",
            version,
            entry["suite"],
            release=Release.parse(version),
            is_default=not text,
            archive=entry.get("archive", ""),
        )
    kind, _, rest = text.partition(":")
    suite = packaged[newest]["suite"]
    match kind.lower():
        case "debian" if re.fullmatch(r"[a-z][a-z0-9-]*", rest.lower()):
            return Source("debian", text.lower(), rest.lower())
        case "debs" if rest:
            return Source("debs", text, suite, str(_packages(rest)))
        case "prefix" if rest:
            return Source("prefix", text, suite, str(_tree(rest)))
        case "image" if re.fullmatch(r"\w[\w./:@-]*", rest, re.ASCII):
            return Source("image", text, suite, rest)
    raise InputError(
        f"lab_slurm: unknown version {text!r}. Known: {', '.join(known_versions())}. "
        "For another Slurm: debian:SUITE, debs:DIR, prefix:DIR or image:REF."
    )


def _folder(text: str) -> Path:
    # Links stay as they are: a tree knows itself by the path that it was built for.
    folder = Path(os.path.abspath(Path(text).expanduser()))  # noqa: PTH100
    if not folder.is_dir():
        raise InputError(f"lab_slurm: {folder} is not a folder")
    return folder


def _packages(text: str) -> Path:
    folder = _folder(text)
    if not any(folder.glob("*.deb")):
        raise InputError(f"lab_slurm: {folder} holds no .deb file")
    return folder


def _tree(text: str) -> Path:
    folder = _folder(text)
    if str(folder) in TAKEN_FOLDERS or any(map(folder.is_relative_to, VOLUMES)):
        raise InputError(
            f"lab_slurm: the lab's hosts need {folder} themselves. "
            "Install Slurm into a folder of its own, such as /opt/slurm, or use image:REF."
        )
    if not any(any(folder.glob(f"{place}/slurmctld*")) for place in ("sbin", "usr/sbin", "bin")):
        raise InputError(f"lab_slurm: {folder} holds no sbin/slurmctld")
    return folder
