"""The host's own apt settings, which a bootstrapped image inherits."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from slurmlab.core.errors import LabError

INHERITED = ("Acquire::Check-Valid-Until", "Acquire::Check-Date", "Acquire::http::Proxy")


def is_root_on_debian() -> bool:
    on_linux = sys.platform == "linux" and Path("/etc/os-release").exists()
    return on_linux and os.geteuid() == 0 and platform.freedesktop_os_release()["ID"] == "debian"


def can_bootstrap() -> bool:
    return is_root_on_debian() and shutil.which("mmdebstrap") is not None


def mirror() -> str:
    targets = ["apt-get", "indextargets", "--format", "$(REPO_URI)"]
    codename = platform.freedesktop_os_release().get("VERSION_CODENAME", "sid")
    # With no lists of packages to read, apt answers at once, from what each entry itself says.
    quick = [*targets, "--no-release-info", "-oDir::State::lists=/nonexistent"]
    quick += ["-oDir::State::status=/dev/null"]
    found = _words([*quick, f"Release: {codename}", "Component: main"])
    if len(set(found)) != 1:
        # This tells Debian's sources from others. It is slow, and needs an `apt-get update` first.
        found = _words([*targets, "Origin: Debian", "Label: Debian"]) or found
    if not found:
        raise LabError("apt lists no Debian mirror. Run apt-get update, or set lab_base.")
    if found[0].startswith("mirror+file:"):
        listing = Path(found[0].removeprefix("mirror+file:")).read_text(encoding="utf-8")
        return next(word for word in listing.split() if "://" in word)
    return found[0]


def options() -> list[str]:
    """Return the lines for apt.conf."""
    return subprocess.check_output(
        ["apt-config", "dump", "--no-empty", *INHERITED], text=True
    ).splitlines()


def _words(argv: list[str]) -> list[str]:
    return subprocess.check_output(argv, text=True).split()
