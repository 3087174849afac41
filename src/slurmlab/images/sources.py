"""Where a lab's Slurm comes from: the values of lab_slurm."""

from dataclasses import dataclass

from slurmlab.errors import InputError
from slurmlab.releases import Release, release_data


@dataclass(frozen=True)
class Source:
    suite: str
    release: Release

    def __str__(self) -> str:
        return str(self.release)

    def made(self, image_tag: str) -> bool:
        return image_tag.startswith(f"slurmlab:{self}-")


def parse_source(text: str) -> Source:
    packaged = release_data()["packaged"]
    version = text or max(packaged)
    if version not in packaged:
        raise InputError(f"lab_slurm: unknown version {text!r}. Known: {', '.join(packaged)}.")
    return Source(packaged[version]["suite"], Release.parse(version))
