"""Runs the roles on a lab of their own, unless a record of the same inputs exists."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import filelock

from slurmlab.cluster.roles import UsersRole, search_path
from slurmlab.core import progress, vault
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
from slurmlab.lab.roles.record import Given, Record, Request


def provide(
    name: str, roles: Sequence[UsersRole], image: str, nodes: int, given: Given, say: Say
) -> Record:
    """Return what the roles change on a lab of this image and size."""
    paths = {it: search_path(it) for it in ("roles", "collections")}
    own, here = given.variables, str(Path.cwd())
    return _provide(
        name, Request(list(roles), image, nodes, own, given.digests(), paths, here), say
    )


def renewed(name: str, key: str, nodes: int, given: Given, say: Say) -> Record:
    """Return a lab's record, or a new one for edited roles, other variables or more nodes."""
    found = Record.load(key)
    last = found.request
    variables, files = (last.variables or {}) | given.variables, last.files | given.digests()
    is_same = variables == (last.variables or {}) and last.nodes >= nodes
    if is_same and found.is_current:
        return found
    # A vault's password is not stored, and neither are the variables that came with one.
    lacks = [f"-e @{file}" for file, it in files.items() if record.digest_of(Path(file)) != it]
    if last.variables is None:
        lacks += [f"the variable {it}" for it in found.variables if it not in variables]
        lacks += [] if vault.passwords() else ["the vault's password"]
    if lacks:
        raise InputError(
            f"The roles {', '.join(found.names)} must run again, since their inputs have changed. "
            f"Give {', '.join(lacks)} again, to `slurmlab apply` or `slurmlab scenario`."
        )
    wanted = dataclasses.replace(
        last, variables=variables, files=files, nodes=max(nodes, last.nodes)
    )
    return _provide(name, wanted, say)


def _provide(name: str, request: Request, say: Say) -> Record:
    ours = record.digest_of(Path(__file__).parent)
    stem = store.digest(engine().images.get(request.image).id, asdict(request), ours)[:16]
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
