"""What this host lacks for a lab, and the remedy."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from slurmlab.core.errors import LabError
from slurmlab.images.engine import NoEngine, engine
from slurmlab.lab import compose

GIB = 1024**3
# A build peaks at under 2 GiB, and a running lab holds about 50 MiB.
NEEDED_DISK = 2 * GIB
NEEDED_MEMORY = 1 * GIB


@dataclass(frozen=True)
class HostCheck:
    status: Literal["ok", "problem", "unknown"]
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.status:8}{self.detail}" + (f"\n{'':8}{self.remedy}" if self.remedy else "")


def examine() -> list[HostCheck]:
    if not shutil.which("docker"):
        remedy = "Install Docker Engine or Docker Desktop, and put `docker` on PATH."
        return [HostCheck("problem", "There is no docker command.", remedy)]
    try:
        info = engine().info()
    except NoEngine as error:
        return [unreachable(error)]
    return [_engine_kind(info), _memory(info["MemTotal"]), disk(info)]


def compose_finding() -> HostCheck:
    command = compose.find()
    if command:
        return HostCheck("ok", f"Compose: {' '.join(command)}")
    return HostCheck("ok", f"No Compose 2 yet. The first run fetches {compose.cached_binary()}.")


def require_engine() -> None:
    try:
        engine()
    except NoEngine as error:
        raise LabError(str(unreachable(error))) from None


def unreachable(error: NoEngine) -> HostCheck:
    if "Permission denied" in str(error):
        return HostCheck(
            "problem",
            "This user has no permission to use the Docker engine.",
            "Have an admin add you to the group `docker`, and log in again.",
        )
    return HostCheck(
        "problem",
        f"No Docker engine answers: {error}",
        "Start Docker, or choose a running engine with `docker context use` or DOCKER_HOST.",
    )


def _engine_kind(info: dict[str, Any]) -> HostCheck:
    detail = f"Docker {info['ServerVersion']} for {info['OSType']} on {info['Architecture']}"
    if info["OSType"] != "linux":
        return HostCheck("problem", detail, "Switch Docker to Linux containers.")
    return HostCheck("ok", f"{detail}, cgroup v{info.get('CgroupVersion', '1')}")


def _memory(total: int) -> HostCheck:
    detail = f"The engine has {total / GIB:.1f} GiB of memory"
    if total < NEEDED_MEMORY:
        return HostCheck("problem", detail, f"Give it at least {NEEDED_MEMORY // GIB} GiB.")
    return HostCheck("ok", detail)


def disk(info: dict[str, Any]) -> HostCheck:
    store = Path(info["DockerRootDir"])
    try:
        free = shutil.disk_usage(store).free
    except OSError:
        free = None
    # The SDK gives a local socket this address.
    if free is None or engine().api.base_url != "http+docker://localhost":
        return HostCheck(
            "unknown",
            "The engine's disk can't be seen from here.",
            f"A lab needs {NEEDED_DISK // GIB} GiB free; `docker system df` shows what is used.",
        )
    detail = f"{free / GIB:.1f} GiB free in {store}"
    if free < NEEDED_DISK:
        return HostCheck(
            "problem",
            f"Too little disk: {detail}, and a lab needs {NEEDED_DISK // GIB} GiB.",
            "Free some space; `docker system df` shows what Docker holds.",
        )
    return HostCheck("ok", detail)
