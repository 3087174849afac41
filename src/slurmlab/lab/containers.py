"""Brings a lab's containers to the wanted number, through Compose."""

import os
import subprocess
from functools import partial

from slurmlab.core.errors import LabError, Refused
from slurmlab.images.engine import engine
from slurmlab.lab import compose, owners, resources
from slurmlab.lab.cluster import Lab
from slurmlab.lab.daemons import await_ready
from slurmlab.scenarios.hosts import CONTROLLER, FIXED_HOSTS, Host


def bring_up(lab: Lab, hosts: list[Host], override: str) -> bool:
    """Run exactly these hosts, and return whether anything had to change."""
    images = {it.name: it.image for it in hosts}
    if not all(images.values()):
        raise LabError(f"The lab {lab.name} has no containers. Start it with up.yml.")
    for host, member in lab.members().items():
        if member.image != images.get(host, member.image):
            raise Refused(
                f"The lab {lab.name} runs the image {member.image}, not {images[host]}, so it "
                "has another Slurm, base or packages. "
                "Nothing was changed. Remove it with down.yml first, or choose another lab_name. "
                "To go on with it, use scenario.yml, which takes the lab's own image."
            )
    running = {host: member.running for host, member in lab.members().items()}
    if running == dict.fromkeys(images, True):
        return reconnect(lab)
    is_upgraded = any(it.older for it in lab.members().values())
    if is_upgraded and not all(map(running.get, images)):
        raise Refused(
            f"The lab {lab.name} was upgraded, so no host can be added to it or brought back. "
            "Nothing was changed. Remove it with down.yml."
        )
    for resource in resources.owned(lab.name):
        if resource.kind == "container" and resource.labels[resources.SERVICE] not in images:
            resources.remove_one(resource)
    if is_upgraded:
        reconnect(lab)
        return True
    _compose_up(lab.name, images[CONTROLLER], override)
    lab.refresh()
    lab.connect_all()
    # A compute node is waited for when its slurmd starts.
    lab.on_each([it for it in FIXED_HOSTS if not running.get(it)], partial(await_ready, lab))
    reconnect(lab)
    return True


def reconnect(lab: Lab) -> bool:
    """Undo a cut from the network. Return whether there was one."""
    lab.refresh()
    cut_off = {host: member for host, member in lab.members().items() if not member.connected}
    for host, member in cut_off.items():
        engine().api.connect_container_to_network(member.first.id, lab.network, aliases=[host])
    return bool(cut_off)


def _compose_up(name: str, image: str, override: str) -> None:
    command = compose.find()
    if not command:
        raise LabError("Compose 2 is missing. up.yml fetches it.")
    # A user's COMPOSE_* settings and .env are meant for their own projects.
    inherited = {key: it for key, it in os.environ.items() if not key.startswith("COMPOSE_")}
    # Newer versions of Compose would replace a volume or network whose label has changed.
    volumes = (it for it in resources.owned(name) if it.kind == "volume")
    owner = next((it.labels[resources.OWNER] for it in volumes), "") or owners.new_label()
    done = subprocess.run(
        [
            *command,
            *("--project-name", name, "--env-file", os.devnull),
            *("--file", str(resources.COMPOSE_FILE), "--file", "-"),
            *("up", "--detach", "--no-recreate"),
        ],
        input=override,
        env=inherited | {"SLURMLAB_IMAGE": image, "SLURMLAB_OWNER": owner},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise LabError("Compose failed:\n" + "\n".join(done.stderr.splitlines()[-10:]))
