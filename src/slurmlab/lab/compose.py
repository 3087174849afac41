"""Finds Compose 2, or fetches it into the project's cache."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from slurmlab.core.errors import LabError
from slurmlab.core.paths import project_cache
from slurmlab.core.processes import Say

OLDEST = (2, 18)
# Trixie's build talks to engines from 20.10 on. It comes from the base image's own mirror.
FROM_DEBIAN = r"""
set -e
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | head -n 1)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >/tmp/list
apt="apt-get -qq -o Dir::Etc::SourceList=/tmp/list -o Dir::Etc::SourceParts=- -o APT::Architecture=$1"
cd /tmp && $apt update >&2 && $apt download docker-compose >&2
dpkg-deb -x docker-compose_*.deb unpacked
cat "$(find unpacked -type f -name docker-compose -size +1M)"
"""  # noqa: E501
FOR_MACOS = "https://github.com/docker/compose/releases/download/v2.29.7/docker-compose-darwin-"


def cached_binary() -> Path:
    return project_cache() / "docker-compose"


def find() -> list[str] | None:
    """Return the command for Compose, and prefer the host's own to a fetched one."""
    for command in (["docker", "compose"], ["docker-compose"]):
        # Version 1 is a slow Python script, and can be told without starting it.
        if not _is_script(command[0]) and _is_recent(command):
            return command
    return [str(cached_binary())] if cached_binary().exists() else None


def _is_script(program: str) -> bool:
    path = shutil.which(program)
    if program == "docker" or not path:
        return False
    with Path(path).open("rb") as file:
        return b"python" in file.readline(200)


def _is_recent(command: list[str]) -> bool:
    try:
        done = subprocess.run([*command, "version", "--short"], capture_output=True, text=True)
    except OSError:
        return False
    version = re.match(r"v?(\d+)\.(\d+)", done.stdout)
    return version is not None and (int(version[1]), int(version[2])) >= OLDEST


def fetch(debian_image: str, say: Say) -> list[str]:
    target = cached_binary()
    say(f"This host has no Compose 2. Fetching one into {target.parent} ...")
    binary = _for_macos() if sys.platform == "darwin" else _from_debian(debian_image)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        draft.write_bytes(binary)
        draft.chmod(0o755)
        if not _is_recent([str(draft)]):
            raise LabError(
                "The fetched Compose does not run here. Install Docker's Compose plugin."
            )
        draft.replace(target)
    return [str(target)]


def _from_debian(image: str) -> bytes:
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), "unknown")
    proxies = [f"--env={name}" for name in ("http_proxy", "https_proxy") if name in os.environ]
    run = ["docker", "run", "--rm", "--network=host", "--log-driver=none", "--entrypoint=sh"]
    done = subprocess.run(
        [*run, *proxies, image, "-c", FROM_DEBIAN, "sh", architecture], capture_output=True
    )
    if done.returncode:
        raise LabError(
            f"Could not fetch Compose: {done.stderr.decode(errors='replace').strip()}\n"
            "Install Docker's Compose plugin."
        )
    return done.stdout


def _for_macos() -> bytes:
    url = FOR_MACOS + platform.machine().replace("arm64", "aarch64")
    with urllib.request.urlopen(url, timeout=60) as response:
        binary: bytes = response.read()
    with urllib.request.urlopen(f"{url}.sha256", timeout=60) as response:
        if hashlib.sha256(binary).hexdigest().encode() not in response.read():
            raise LabError(f"{url} does not match its checksum")
    return binary
