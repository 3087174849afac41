"""The Docker engine of the current context."""

import os
import sys
from functools import cache

import docker
import docker.errors

from slurmlab.core.errors import LabError

# The version of the API. A fork takes it over, and so saves a request.
_agreed: dict[str, str] = {}


class NoEngine(LabError):
    pass


def engine() -> docker.DockerClient:
    return _connect(os.getpid())


@cache
def _connect(_process: int) -> docker.DockerClient:
    """Return this process's own connection. Ansible forks, and children must not share one."""
    if sys.platform == "darwin":
        # With no such variable, Python asks macOS for its proxies, which crashes a forked process.
        os.environ.setdefault("no_proxy", "localhost")
    try:
        client = docker.from_env(
            version=_agreed.get("version"), use_ssh_client=True, max_pool_size=32, timeout=120
        )
    except docker.errors.DockerException as error:
        raise NoEngine(str(error)) from error
    _agreed["version"] = client.api.api_version
    return client


def architecture() -> str:
    """Return the engine's architecture, which need not be this host's."""
    return str(engine().version()["Arch"])


def room_for_labs() -> int:
    """Return how many labs can run at once.

    A lab mostly waits, but with more than two for each core its deadlines grow unsafe.
    """
    info = engine().info()
    return max(1, min(2 * int(info["NCPU"]), int(info["MemTotal"]) // 1024**3, 16))
