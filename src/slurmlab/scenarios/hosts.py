"""The hosts of a lab: their names, their roles, and the daemons that each role runs."""

from collections.abc import Iterable
from dataclasses import dataclass

# docker-compose.yml has a service of each of these names.
CONTROLLER, DATABASE, LOGIN = "ctl", "db", "login"
# The daemons of each role, in the order in which they start.
DAEMONS = {
    "controller": ("munged", "slurmctld"),
    "database": ("munged", "mariadbd", "slurmdbd"),
    "login": ("munged",),
    "compute": ("munged", "slurmd"),
}


@dataclass(frozen=True)
class Host:
    name: str
    role: str
    # It is empty where only the host's name and role are of interest.
    image: str = ""

    @property
    def daemons(self) -> tuple[str, ...]:
        return DAEMONS[self.role]


SERVICE_HOSTS = (Host(CONTROLLER, "controller"), Host(DATABASE, "database"), Host(LOGIN, "login"))
FIXED_HOSTS = tuple(it.name for it in SERVICE_HOSTS)


def with_nodes(nodes: Iterable[str], image: str = "") -> list[Host]:
    """Return all hosts of a lab that has these compute nodes."""
    services = (Host(it.name, it.role, image) for it in SERVICE_HOSTS)
    return [*services, *(Host(name, "compute", image) for name in nodes)]


def home_of(daemon: str) -> str:
    """Return the name of the host that runs a daemon of which a lab has one."""
    return next(it.name for it in SERVICE_HOSTS if daemon in it.daemons)
