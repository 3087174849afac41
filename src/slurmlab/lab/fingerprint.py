"""A digest of each part of a lab's configuration, to notice changes made by hand."""

from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE
from slurmlab.scenarios.spec import CONFIG_DIR

# What scontrol and sacctmgr can change, and the command that shows it.
REPORTS = {
    "settings": "scontrol show config | grep -Ev '^(Configuration|BOOT_TIME|HASH_VAL|NEXT_JOB_ID)'",
    "partitions": "scontrol --all show partition",
    "reservations": "scontrol show reservation",
    "nodes": "sinfo --all --Node --noheader --format='%N %f %G %w'",
    "associations": "sacctmgr --parsable show association",
    "qos": "sacctmgr --parsable show qos",
    "users": "sacctmgr --parsable show user withcoord",
}
FILES = rf"find {CONFIG_DIR} -type f -exec sha256sum {{}} + -o -type l -printf '%l  %p\n'"
DATABASE_SETTINGS = "grep -v ^StoragePass= /etc/slurmdbd/slurmdbd.conf"


def take(lab: Lab) -> dict[str, str]:
    """Return the digests by the name of their part. Slurm must be running."""
    # Each digest is one short line, so they can be taken side by side.
    digests = "".join(f"{_digest_of(*it)} &\n" for it in REPORTS.items())
    listing = lab.shell(CONTROLLER).must(f"{FILES}\n{digests}wait")
    listing += lab.shell(DATABASE).must(_digest_of("slurmdbd.conf", DATABASE_SETTINGS))
    return {name: it for it, _, name in (line.partition("  ") for line in listing.splitlines())}


def _digest_of(name: str, command: str) -> str:
    return f"{{ {command}; }} 2>/dev/null | sha256sum | sed 's/-$/{name}/'"


def changed_parts(lab: Lab, manifest: Manifest) -> list[str]:
    """Name the parts that differ from what the last switch left."""
    return sorted({name for name, _ in take(lab).items() ^ manifest.parts.items()})
