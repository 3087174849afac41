"""Runs the roles on a lab with a way out to the network, and writes down what they changed."""

import contextlib
import dataclasses
import io
import os
import subprocess
import tarfile
import time
from pathlib import Path

from slurmlab.core import vault
from slurmlab.core.errors import InputError
from slurmlab.core.parallel import side_by_side
from slurmlab.core.paths import scratch_folder
from slurmlab.core.processes import Say
from slurmlab.images import store
from slurmlab.images.engine import engine
from slurmlab.images.outside import download_settings
from slurmlab.lab import daemons, fingerprint, resources, restart
from slurmlab.lab.cluster import STAGED, Lab
from slurmlab.lab.roles import record, settings
from slurmlab.lab.roles.play import run_roles
from slurmlab.lab.roles.record import Record, Request
from slurmlab.scenarios.hosts import CONTROLLER
from slurmlab.scenarios.spec import CONFIG_DIR, GENERATED_FILES
from slurmlab.slurm.conffile import SlurmConf

CERTIFICATES = "/run/lab-certificates"
# These live in Slurm's daemons and database, and so in no file that could be carried over.
NOT_IN_FILES = {"associations", "qos", "users", "reservations", "partitions", "nodes"}
MAX_CONFIG_MEBIBYTES = 32


def capture(lab: Lab, request: Request, stem: str, folder: Path, tell: Say) -> Record:
    """Write the archives into `folder`. The record's key will begin with `stem`."""
    hosts, began, before = list(lab.members()), time.time(), _conf(lab)
    environment = _open_network(lab)
    lab.on_each(hosts, lambda shell: shell.must("lab-changes begin"))
    with contextlib.chdir(request.folder if Path(request.folder).is_dir() else Path.cwd()):
        read, secrets = run_roles(lab, request, environment, tell)
    # What was edited meanwhile may have been read before the edit, so it counts as changed.
    inputs = {str(it): "" if _is_newer(it, began) else record.digest_of(it) for it in sorted(read)}
    after = _conf(lab)
    conf = settings.changes_in(before, after)

    def pack(part: str) -> None:
        host, kind = (part, "host") if part in hosts else (CONTROLLER, part)
        with (folder / f"{part}.tar").open("wb") as file:
            lab.stream(host, f"lab-changes pack {kind}", stdout=file)

    side_by_side(pack, hosts, 8)
    pack("config")
    pack("shared")
    conf.notes.extend(_leave_out_generated(folder / "config.tar"))
    _require_only_files(lab, before == after)
    kept = dataclasses.replace(request, variables=None) if vault.passwords() else request
    key = f"{stem}-{store.digest(inputs, began)[:16]}"
    return Record(key, kept, list(request.variables or ()), inputs, conf, secrets)


def _is_newer(path: Path, moment: float) -> bool:
    return any(it.exists() and it.stat().st_ctime > moment for it in record.files_of(path))


def _open_network(lab: Lab) -> dict[str, str]:
    """Let the hosts reach what an ordinary container can. Return the environment for downloads."""
    api, (environment, certificates) = engine().api, download_settings()
    labels = {resources.PROJECT: lab.name, resources.OWNER: resources.THIS_OWNER}
    network = api.create_network(f"{lab.name}_outside", labels=labels)["Id"]
    for member in lab.members().values():
        api.connect_container_to_network(member.id, network)
    # The lab's own resolver knows only the lab's names.
    ask = ["docker", "run", "--rm", "--entrypoint=grep", lab.image, "^[ns]", "/etc/resolv.conf"]
    resolvers = subprocess.run(ask, capture_output=True).stdout + b"options timeout:5 attempts:2\n"
    lab.on_each(lab.members(), lambda shell: shell.must("cat >>/etc/resolv.conf", resolvers))
    if certificates:
        lab.on_each(lab.members(), lambda shell: shell.must(f"cat >{CERTIFICATES}", certificates))
        environment |= dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT", "CURL_CA_BUNDLE"), CERTIFICATES)
    return environment


def _conf(lab: Lab) -> SlurmConf[str]:
    """Read the lab's slurm.conf, with the files beside it that it includes."""
    size = lab.shell(CONTROLLER).must(["du", "-sm", "--apparent-size", CONFIG_DIR]).split()[0]
    if int(size) > MAX_CONFIG_MEBIBYTES:
        raise InputError(f"lab_roles: {CONFIG_DIR} is past the limit of {MAX_CONFIG_MEBIBYTES} MiB")
    with scratch_folder() as scratch:
        lab.copy_out(CONFIG_DIR, copy := Path(scratch, "slurm"), links=False)
        try:
            return settings.read_conf(copy / "slurm.conf")
        except InputError as error:
            raise InputError(f"lab_roles: {str(error).replace(scratch, '/etc')}") from None


def _leave_out_generated(path: Path) -> list[str]:
    """Take the files that the lab writes out of the archive, and say which that loses."""
    packed, names = io.BytesIO(path.read_bytes()), []
    with tarfile.open(fileobj=packed) as source, tarfile.open(path, "w") as target:
        for entry in source:
            names.append(name := os.path.normpath(entry.name))
            if name not in GENERATED_FILES:
                target.addfile(entry, source.extractfile(entry) if entry.isfile() else None)
    lost = "The slurmdbd.conf of lab_roles has no effect, since the lab writes its own."
    return [lost] if "slurmdbd.conf" in names else []


def _require_only_files(lab: Lab, has_same_conf: bool) -> None:
    """Refuse changes that every other lab would lack without a word."""
    manifest = lab.manifest()
    assert manifest
    try:
        restart.resume(lab, manifest)
    except daemons.SlurmDied as error:
        raise InputError(f"lab_roles: after the roles, Slurm does not start: {error}") from None
    # The roles' slurm.conf may turn accounting off, which would look like a change of all accounts.
    lab.shell(CONTROLLER).must(["cp", f"{STAGED}/slurm.conf", CONFIG_DIR])
    parts = NOT_IN_FILES if has_same_conf else NOT_IN_FILES - {"partitions", "nodes"}
    if changed := sorted(parts.intersection(fingerprint.changed_parts(lab, manifest))):
        raise InputError(
            f"lab_roles: a role changed Slurm's {', '.join(changed)} with sacctmgr or scontrol. "
            "Only files are carried into the labs. Put such changes into a scenario."
        )
