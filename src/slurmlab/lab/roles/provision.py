"""Runs the roles on a lab of their own, unless a record of the same inputs exists."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock

from slurmlab.cluster.roles import UsersRole, search_path
from slurmlab.core import progress
from slurmlab.core.errors import InputError
from slurmlab.core.paths import user_cache
from slurmlab.core.processes import Say
from slurmlab.images import store
from slurmlab.images.engine import engine
from slurmlab.lab.claims import Claim, helper_name
from slurmlab.lab.cluster import Lab
from slurmlab.lab.playbooks import play
from slurmlab.lab.roles import record
from slurmlab.lab.roles.capture import capture
from slurmlab.lab.roles.record import Record, Request


def provide(
    name: str, roles: Sequence[UsersRole], image: str, nodes: int, own: dict[str, Any], say: Say
) -> Record:
    """Return what the roles change on a lab of this image and size. `own` has their variables."""
    paths = {it: search_path(it) for it in ("roles", "collections")}
    return _provide(name, Request(list(roles), image, nodes, own, paths, str(Path.cwd())), say)


def renewed(name: str, key: str, nodes: int, say: Say) -> Record:
    """Return a lab's record, or a new one if the roles were edited or the lab has grown."""
    found = Record.load(key)
    if found.request.nodes >= nodes and found.is_current:
        return found
    if found.request.variables is None:
        raise InputError(
            f"The roles {', '.join(found.names)} must run again, since they were edited or the lab "
            "needs more nodes. Give lab_roles again, with their variables and the vault's password."
        )
    larger = dataclasses.replace(found.request, nodes=max(nodes, found.request.nodes))
    return _provide(name, larger, say)


def _provide(name: str, request: Request, say: Say) -> Record:
    ours = record.digest_of(Path(__file__).parent)
    stem = store.digest(engine().images.get(request.image).id, repr(request), ours)[:16]
    record.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(user_cache() / "locks" / f"roles-{stem}"):
        for folder in record.home().glob(f"{stem}-*"):
            if (found := Record.load(folder.name)).is_current:
                os.utime(folder)
                return found
        names = ", ".join(it.name for it in request.roles)
        with (
            progress.step(f"Applying the roles {names}", say, "roles", 20) as tell,
            tempfile.TemporaryDirectory(dir=record.home(), prefix="draft-") as draft,
            _lab_for(helper_name(name, "roles"), request) as lab,
        ):
            made = capture(lab, request, stem, Path(draft), tell)
            made.save(Path(draft))
            Path(draft).rename(record.home() / made.key)
        return made


@contextlib.contextmanager
def _lab_for(name: str, request: Request) -> Iterator[Lab]:
    claim = Claim(name, os.getpid())
    claim.start_afresh()
    try:
        given = {"lab_name": name, "lab_nodes": request.nodes, "lab_clock": "real"}
        play("provision", given | {"cluster_image": request.image})
        yield Lab(name)
    finally:
        claim.remove()
