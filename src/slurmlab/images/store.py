"""Images named by a digest of their inputs, each made once."""

import hashlib
import json
from collections.abc import Callable

import docker.errors
import filelock
from docker.models.images import Image

from slurmlab.core.paths import user_cache
from slurmlab.core.processes import Say
from slurmlab.images.engine import engine


def digest(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def find(reference: str) -> Image | None:
    try:
        return engine().images.get(reference)
    except docker.errors.ImageNotFound:
        return None


def make_once(tag: str, make: Callable[[], None], say: Say) -> bool:
    """Call `make` unless the tag exists, and return whether it ran. It must set the tag last."""
    if find(tag):
        return False
    lock = filelock.FileLock(user_cache() / "locks" / f"image-{digest(tag)[:16]}")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        say(f"Waiting for another run to finish {tag} ...")
        lock.acquire()
    try:
        if find(tag):
            return False
        make()
        return True
    finally:
        lock.release()
