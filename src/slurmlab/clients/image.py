"""Lays a client over the lab's image."""

import hashlib
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from slurmlab.clients.description import Client
from slurmlab.clients.trees import read_tree
from slurmlab.core.archives import archive
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT, user_cache
from slurmlab.core.processes import Say, python_module
from slurmlab.images import store
from slurmlab.images.build import PROXY_VARIABLES, label_of
from slurmlab.images.engine import engine

RECIPE = ROOT / "roles" / "client" / "files"
INSIDE = Path(__file__).with_name("inside")
# What `install` exits with.
PYTHON_DOES_NOT_FIT = 86
# The host's settings that say where packages come from.
PIP_SETTINGS = ("index-url", "extra-index-url", "trusted-host", "proxy", "default-timeout")


class PythonDoesNotFit(LabError):
    pass


def client_image(lab_tag: str, client: Client, say: Say) -> tuple[str, bool]:
    """Return the tag of the client's image, and whether it had to be built."""
    files = read_tree(RECIPE) | read_tree(INSIDE)
    for number, (path, extras) in enumerate(client.sources.items()):
        files |= {f"sources/{number}/{name}": it for name, it in read_tree(path).items()}
        files[f"extras/{number}"] = extras.encode()
    files["requirements"] = "".join(f"{it}\n" for it in client.requirements).encode()
    files["apt"] = "".join(f"{it}\n" for it in client.apt).encode()
    files["python"] = client.python.encode()
    contents = {name: hashlib.sha256(it).hexdigest() for name, it in files.items()}
    inputs = store.digest(engine().images.get(lab_tag).id, contents)
    tag = f"slurmlab-client:{label_of(lab_tag)}-{inputs[:12]}"

    def build() -> None:
        say(f"Building {tag} for {client.name} ...")
        _install(lab_tag, tag, files)

    # So that each of a run's labs need not find it out again.
    misfit = user_cache() / "misfits" / inputs
    if misfit.exists():
        raise PythonDoesNotFit(misfit.read_text(encoding="utf-8"))
    try:
        return tag, store.make_once(tag, build, say)
    except PythonDoesNotFit as error:
        misfit.parent.mkdir(parents=True, exist_ok=True)
        misfit.write_text(str(error), encoding="utf-8")
        raise


def _install(base: str, tag: str, files: Mapping[str, bytes]) -> None:
    """Install the client in a container.

    A Dockerfile won't do, since pip's settings may hold a password, which a layer would keep.
    """
    name = "slurmlab-build-" + re.sub(r"\W", "-", tag.partition(":")[2])
    remove = ["docker", "rm", "--force", name]
    script = "mkdir /tmp/client && cd /tmp/client && tar -xm && exec bash install"
    run = ["docker", "run", "--interactive", "--name", name, "--network=host", "--log-driver=none"]
    subprocess.run(remove, capture_output=True)
    try:
        done = subprocess.run(
            [*run, "--entrypoint=", base, "sh", "-c", script],
            input=archive({**files, **_host_settings()}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        lines = done.stdout.decode(errors="replace").splitlines()
        if done.returncode == PYTHON_DOES_NOT_FIT:
            raise PythonDoesNotFit(lines[-1])
        if done.returncode:
            tail = [line[:300] for line in lines[-20:]]
            raise LabError("\n".join(["Installing the client failed:", *tail]))
        repository, _, version = tag.partition(":")
        engine().api.commit(name, repository, version)
    finally:
        subprocess.run(remove, capture_output=True)


def _host_settings() -> dict[str, bytes]:
    listing = subprocess.run(
        [*python_module("pip"), "config", "list"], capture_output=True, text=True
    ).stdout
    found = re.findall(r"(?m)^(global|install|:env:)\.([\w-]+)='(.*)'$", listing)
    found.sort(key=lambda it: ["global", "install", ":env:"].index(it[0]))
    pip = {key: value.replace("\\n", " ") for _, key, value in found}
    settings = {f"PIP_{key.upper().replace('-', '_')}": pip.get(key) for key in PIP_SETTINGS}
    settings |= {name: os.environ.get(name) for name in PROXY_VARIABLES}
    lines = "".join(f"{name}={value}\n" for name, value in settings.items() if value)
    certificates = Path(pip.get("cert") or os.environ.get("SSL_CERT_FILE") or os.devnull)
    extra = {"certificates": certificates.read_bytes()} if certificates.is_file() else {}
    return {"settings": lines.encode(), **extra}
