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
class Finding:
    status: Literal["ok", "problem", "unknown"]
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.status:8}{self.detail}" + (f"\n{'':8}{self.remedy}" if self.remedy else "")


def examine() -> list[Finding]:
    if not shutil.which("docker"):
        remedy = "Install Docker Engine or Docker Desktop, and put `docker` on PATH."
        return [Finding("problem", "There is no docker command.", remedy)]
    try:
        info = engine().info()
    except NoEngine as error:
        return [unreachable(error)]
    return [_engine_kind(info), _memory(info["MemTotal"]), disk(info)]


def compose_finding() -> Finding:
    command = compose.find()
    if command:
        return Finding("ok", f"Compose: {' '.join(command)}")
    return Finding("ok", f"No Compose 2 yet. The first run fetches {compose.cached_binary()}.")


def require_engine() -> None:
    try:
        engine()
    except NoEngine as error:
        raise LabError(str(unreachable(error))) from None


def unreachable(error: NoEngine) -> Finding:
    if "Permission denied" in str(error):
        return Finding(
            "problem",
            "This user has no permission to use the Docker engine.",
            "Have an admin add you to the group `docker`, and log in again.",
        )
    return Finding(
        "problem",
        f"No Docker engine answers: {error}",
        "Start Docker, or choose a running engine with `docker context use` or DOCKER_HOST.",
    )


def _engine_kind(info: dict[str, Any]) -> Finding:
    detail = f"Docker {info['ServerVersion']} for {info['OSType']} on {info['Architecture']}"
    if info["OSType"] != "linux":
        return Finding("problem", detail, "Switch Docker to Linux containers.")
    return Finding("ok", f"{detail}, cgroup v{info.get('CgroupVersion', '1')}")


def _memory(total: int) -> Finding:
    detail = f"The engine has {total / GIB:.1f} GiB of memory"
    if total < NEEDED_MEMORY:
        return Finding("problem", detail, f"Give it at least {NEEDED_MEMORY // GIB} GiB.")
    return Finding("ok", detail)


def disk(info: dict[str, Any]) -> Finding:
    store = Path(info["DockerRootDir"])
    try:
        free = shutil.disk_usage(store).free
    except OSError:
        free = None
    # The SDK gives a local socket this address.
    if free is None or engine().api.base_url != "http+docker://localhost":
        return Finding(
            "unknown",
            "The engine's disk can't be seen from here.",
            f"A lab needs {NEEDED_DISK // GIB} GiB free; `docker system df` shows what is used.",
        )
    detail = f"{free / GIB:.1f} GiB free in {store}"
    if free < NEEDED_DISK:
        return Finding(
            "problem",
            f"Too little disk: {detail}, and a lab needs {NEEDED_DISK // GIB} GiB.",
            "Free some space; `docker system df` shows what Docker holds.",
        )
    return Finding("ok", detail)
