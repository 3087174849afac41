"""Gives a host another Slurm, and leaves its state and its running jobs as they are.

A job's slurmstepd must outlive its slurmd, and two images have different libraries. So the new
Slurm gets a container of its own, which joins the host's processes, network and volumes.
"""

from docker.types import Mount, Ulimit

from slurmlab.images.engine import engine
from slurmlab.lab import daemons, resources, restart, staging
from slurmlab.lab.cluster import STAGED, Lab
from slurmlab.lab.roles import unpack
from slurmlab.scenarios.accounting import IMAGE_USERS
from slurmlab.scenarios.hosts import CONTROLLER, DAEMONS, DATABASE
from slurmlab.scenarios.spec import CONFIG_DIR, ClusterSpec


def install(lab: Lab, host: str, image: str, step: int, roles: str) -> None:
    """Put the image's Slurm on a host, with what the user's `roles` changed in that image.

    Commands on that host are the new ones from now on.
    """
    api, member = engine().api, lab.member(host)
    first = api.inspect_container(member.first.id)
    labels = {it: first["Config"]["Labels"][it] for it in (resources.PROJECT, resources.OWNER)}
    # Each release has files of its own, since one may refuse what another needs.
    config = api.create_volume(f"{lab.name}_config-{step}", labels=labels)["Name"]
    settings = api.create_host_config(
        pid_mode=f"container:{member.first.id}",
        network_mode=f"container:{member.first.id}",
        volumes_from=[member.first.id],
        mounts=[Mount(CONFIG_DIR, config, no_copy=True)],
        tmpfs=first["HostConfig"]["Tmpfs"],
        ulimits=[Ulimit(**it) for it in first["HostConfig"]["Ulimits"]],
        cgroupns="private",
    )
    own = {resources.SERVICE: host, resources.ROLE: member.role, resources.STEP: str(step)}
    container = api.create_container(
        image,
        [member.role, lab.shell(host).must("id -u slurm").strip()],
        entrypoint=["lab-boot"],
        user="root",
        name=f"{member.first.container}.{step}",
        environment=[it for it in first["Config"]["Env"] if it.startswith("LAB_")]
        + [daemons.NO_TLS_VARIABLE],
        labels=labels | own,
        host_config=settings,
    )
    api.start(container)
    lab.refresh()
    daemons.await_boot(lab, lab.shell(host))
    lab.shell(host).must(daemons.WRITE_NO_TLS_FILE)
    lab.shell(host).must(f"[ ! -e {CONFIG_DIR}/lab-passwd ] || lab-users")
    if roles:
        unpack.onto_hosts(lab, roles, [host])


def configure(lab: Lab, host: str, spec: ClusterSpec) -> None:
    """Have the host's new Slurm read its files, and give them to all hosts that get that Slurm."""
    shell = lab.shell(host)
    staging.stage(lab, host, shell.must("slurmd -V").split()[-1], spec)
    shell.must(f"cp -a {STAGED}/. {CONFIG_DIR}/")


def uninstall(lab: Lab, host: str, step: int) -> None:
    """Take this step's Slurm off a host, with all that it started."""
    member = lab.member(host)
    if member.container == f"{member.first.container}.{step}":
        # Where processes are shared, Docker's client would outlive the container for good.
        for user in ("root", *IMAGE_USERS):
            lab.shell(host, user).close()
        resources.remove_one(resources.Resource("container", member.id, {}))


def daemon_of(lab: Lab, host: str) -> str:
    """Return the one daemon of Slurm's that a host runs."""
    return DAEMONS[lab.member(host).role][-1]


def stop(lab: Lab, host: str) -> None:
    """Stop the host's daemon in good order, so that it saves its state."""
    lab.shell(host).must(["lab-daemon", "stop", daemon_of(lab, host)])


def start(lab: Lab, host: str, database: str) -> None:
    """Start the host's daemon on the state that it finds, and wait until it answers."""
    shell = lab.shell(host)
    if host == DATABASE:
        # The password is made anew, since another container may have changed it.
        shell.must(f"lab-users && lab-database use {database}")
        daemons.start(shell, "slurmdbd")
    elif host == CONTROLLER:
        restart.start_controller(lab)
    else:
        shell.must(restart.START_NODE)
        daemons.await_answer(shell, "slurmd", f"ss -Hltn | grep -qv {daemons.DOCKER_RESOLVER}")
