"""The backups of a rehearsal, from which it goes back: the database, and the saved state."""

from slurmlab.lab.cluster import Lab
from slurmlab.lab.reset import WIPE_NODE
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE

DUMP = "/var/lib/lab-mariadb/before-upgrade.sql"
STATE, SAVED_STATE = "/var/lib/slurm/slurmctld", "/var/lib/slurm/before-upgrade"


def save_database(lab: Lab, database: str) -> None:
    lab.shell(DATABASE).must(f"mariadb-dump --databases {database} >{DUMP}")


def restore_database(lab: Lab, database: str) -> None:
    # Without the drop, the tables that only the new Slurm has would stay.
    lab.shell(DATABASE).must(["mariadb", "-e", f"drop database {database}"])
    # Some clients would stumble over a dump's first line, which they take for a command of theirs.
    lab.shell(DATABASE).must(f"sed '1{{/sandbox mode/d}}' {DUMP} | mariadb")


def save_state(lab: Lab) -> None:
    lab.shell(CONTROLLER).must(f"rm -rf {SAVED_STATE} && cp -a {STATE} {SAVED_STATE}")


def restore_state(lab: Lab) -> None:
    """Put the controller's state back. The nodes' spools are the new Slurm's, so they go."""
    lab.shell(CONTROLLER).must(f"rm -rf {STATE} && cp -a {SAVED_STATE} {STATE}")
    lab.on_each(lab.nodes, lambda node: node.must(WIPE_NODE))
