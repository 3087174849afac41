"""Where the playbooks and the cache are, in a checkout and in an installed package."""

import os
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
DATA = PACKAGE / "data"
INSTALLED = (PACKAGE / "share").is_dir()
ROOT = PACKAGE / "share" if INSTALLED else PACKAGE.parent.parent
SCRATCH_PREFIX = "slurmlab-scratch-"


def user_cache() -> Path:
    """Return the cache that all of a user's checkouts share, as they share the engine's names."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slurmlab"


def project_cache() -> Path:
    return user_cache() if INSTALLED else ROOT / ".cache"


def access_folder(lab: str) -> Path:
    """Return the folder of a lab's SSH key and commands, which is removed with the lab."""
    return project_cache() / "access" / lab


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """Return a temporary folder. `slurmlab clean` finds one that a killed run left by its name."""
    return tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX)
