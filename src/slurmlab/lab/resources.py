"""The containers, volumes and network that bear a lab's name: whose they are, and removal."""

import contextlib
import shlex
from dataclasses import dataclass
from typing import Any

import docker.errors
import yaml

from slurmlab.core.clock import Deadline
from slurmlab.core.errors import LabError, Refused
from slurmlab.core.paths import ROOT
from slurmlab.images.engine import engine
from slurmlab.lab import compose, owners

COMPOSE_FILE = ROOT / "docker-compose.yml"
PROJECT = "com.docker.compose.project"
SERVICE = "com.docker.compose.service"
OWNER = "slurmlab.owner"
ROLE = "slurmlab.role"
# On a container that an upgrade has added to a host: the number of that step, from 1.
STEP = "slurmlab.step"
# For what lasts no longer than a run. A lab's own label also survives a move of the checkout.
THIS_OWNER = str(ROOT)
REMOVAL_ORDER = ("container", "volume", "network")
# An engine that goes on refusing to remove an empty network will do so until it is restarted.
MAX_REFUSALS = 15


@dataclass(frozen=True)
class Resource:
    kind: str
    name: str
    labels: dict[str, str]


def containers_of(lab: str) -> list[dict[str, Any]]:
    found = engine().api.containers(all=True, filters={"label": [f"{PROJECT}={lab}", OWNER]})
    return [it for it in found if owners.is_ours(it["Labels"][OWNER])]


def _bearing_name(lab: str) -> list[Resource]:
    """Return what Compose would take for this project's, by its label or by its name alone."""
    api = engine().api
    parts = yaml.load(COMPOSE_FILE.read_text(encoding="utf-8"), yaml.CSafeLoader)
    names = {f"{lab}_{part}" for part in (*parts["volumes"], *parts["networks"])}
    containers = api.containers(all=True, filters={"label": f"{PROJECT}={lab}"})
    found = [Resource("container", it["Id"], it["Labels"]) for it in containers]
    for kind, listing in (("volume", api.volumes()["Volumes"]), ("network", api.networks())):
        for item in listing or ():
            labels = item["Labels"] or {}
            if item["Name"] in names or labels.get(PROJECT) == lab:
                found.append(Resource(kind, item["Name"], labels))
    return found


def owned(lab: str) -> list[Resource]:
    """Return this lab's resources. If anything else has the lab's name, refuse."""
    resources = _bearing_name(lab)
    for resource in resources:
        owner = resource.labels.get(OWNER)
        if owner is None:
            raise Refused(
                f"The name {lab} belongs to another Compose project, or to something else that "
                f"slurmlab did not make: {resource.kind} {resource.name[:40]}. "
                "Nothing was changed. Choose another lab_name."
            )
        if not owners.is_ours(owner):
            by_hand = shlex.join([*(compose.find() or ["docker", "compose"]), "-p", lab])
            raise Refused(
                f"The lab {lab} belongs to another checkout, {owners.home_of(owner)}. "
                "Nothing was changed. Choose another lab_name, or run down.yml there. "
                f"If that checkout is gone: {by_hand} down --volumes"
            )
    return resources


def remove(lab: str) -> bool:
    """Return whether there was anything to remove. A miscounted network stays, to be reused."""
    found_any, refusals = False, 0
    trouble: Exception | None = None
    # More than one pass, since the engine may still be creating what a killed run asked for.
    for _ in Deadline(60, missed=f"the engine did not remove the lab {lab}"):
        resources = owned(lab)
        if not resources or (refusals >= MAX_REFUSALS and not is_a_lab(resources)):
            return found_any
        found_any = True
        try:
            for resource in sorted(resources, key=lambda it: REMOVAL_ORDER.index(it.kind)):
                remove_one(resource)
        except docker.errors.APIError as error:
            trouble = error
            refusals += "has active endpoints" in str(error)
    raise LabError(f"Could not remove all of the lab {lab}: {trouble}")


def is_a_lab(resources: list[Resource]) -> bool:
    """Return whether there is more than a network, which alone holds nothing."""
    return any(it.kind != "network" for it in resources)


def remove_one(resource: Resource) -> None:
    """Remove one resource.

    Never remove several at once: Engine 20.10 miscounts endpoints that leave together (moby#42119).
    """
    api = engine().api
    with contextlib.suppress(docker.errors.NotFound):
        if resource.kind == "container":
            api.remove_container(resource.name, force=True, v=True)
        elif resource.kind == "volume":
            api.remove_volume(resource.name)
        else:
            # Engine 20.10 can keep the endpoint of a container that is gone.
            for key, endpoint in api.inspect_network(resource.name)["Containers"].items():
                if not api.containers(all=True, filters={"id": key}):
                    api.disconnect_container_from_network(
                        endpoint["Name"], resource.name, force=True
                    )
            api.remove_network(resource.name)
