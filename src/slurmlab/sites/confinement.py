"""The agreed reservation: the one place where a job that can preempt may run."""

from collections.abc import Callable, Iterable

from slurmlab.core.errors import LabError
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.facts import Facts
from slurmlab.sites import preempting
from slurmlab.slurm.ranges import fold
from slurmlab.slurm.records import JobRecord, NodeRecord, host_names
from slurmlab.slurm.reservations import Reservation

# With each of these flags, a job of the reservation can meet other people's.
LEAKY_FLAGS = {
    "ANY_NODES": "its jobs may use any node",
    "FLEX": "its jobs may use any node",
    "NO_HOLD_JOBS_AFTER_END": "its jobs may start once it is gone",
    "REPLACE": "a node leaves it as soon as a job starts there",
}


class Confinement:
    """Keeps a job that can preempt away from all others.

    `is_ours` takes a job's name and its working folder.
    """

    def __init__(self, commands: Commands, user: str, is_ours: Callable[[str, str], bool]) -> None:
        self._commands = commands
        self._user = user
        self._is_ours = is_ours
        # Nodes that were seen to hold no job at all, before the run's own first came.
        self._seen_empty: set[str] = set()

    def require(self, facts: Facts, name: str, job: JobRecord) -> list[str]:
        """Return the nodes that the job can reach, once it is sure that nobody else is there."""
        if preempting.reclaims_licences(facts, preempting.Request.of_job(job)):
            raise LabError(
                "with reclaim_licenses, a job that asks for a licence can preempt outside its "
                "reservation. Leave the licence out of the target."
            )
        reservation = self.reservation(facts, name)
        required = host_names(job.fields["ReqNodeList"])
        is_pinned = job.fields["NumNodes"].rpartition("-")[2] == str(len(required))
        nodes = required if is_pinned else reservation.nodes
        if not set(nodes) <= set(reservation.nodes):
            raise LabError(f"the job asks for {fold(nodes)}, outside the reservation {name}")
        if obstacle := self.obstacle(facts, reservation, nodes):
            raise LabError(obstacle)
        return nodes

    def reservation(self, facts: Facts, name: str) -> Reservation:
        """Return it if it is fit to hold the run's jobs apart from all others."""
        found = facts.reservations.get(name)
        if not found or not found.is_active:
            raise LabError(f"the reservation {name} is not active, or not shown to {self._user}")
        if flaw := self._flaw(facts, found):
            raise LabError(f"the reservation {name} can't keep other people's jobs safe: {flaw}.")
        return found

    def _flaw(self, facts: Facts, reservation: Reservation) -> str:
        for flag in sorted(reservation.flags & LEAKY_FLAGS.keys()):
            return f"{LEAKY_FLAGS[flag]}. Make one without the flag {flag}"
        if reservation.lends_nodes:
            return "others may borrow its nodes. Make one without MaxStartDelay"
        if "MAGNETIC" in reservation.flags and reservation.users != [self._user]:
            return "it attracts other people's jobs. Make one without the flag MAGNETIC"
        if hidden := [it for it in reservation.nodes if it not in facts.nodes]:
            return f"the state of {fold(hidden)} is not shown. Make one of other nodes"
        if reservation.cpus < facts.cpus_of(reservation.nodes):
            return "it holds only some cores of its nodes. Reserve whole nodes"
        if facts.hides("reservation"):
            return "PrivateData hides other people's reservations, which may overlap it"
        for other in facts.reservations.values():
            if (
                other is not reservation
                and other.users != [self._user]
                and _meets(reservation, other)
            ):
                return f"{other.name} overlaps it. Make one of other nodes, or at another time"
        return self._why_unseen(facts, reservation) if facts.hides("job") else ""

    def _why_unseen(self, facts: Facts, reservation: Reservation) -> str:
        """Explain how a hidden job could get into the reservation. It is empty if none can."""
        hidden = "PrivateData hides other people's jobs"
        if reservation.users != [self._user]:
            return f"{hidden}, and they may use it. Make one with Users={self._user} alone"
        if preempting.has_gang_scheduling(facts):
            return f"{hidden}, and a suspended one leaves no trace on its node"
        return ""

    def obstacle(self, facts: Facts, reservation: Reservation, nodes: list[str]) -> str:
        """Say what else is on these nodes, or is about to come. Empty if nothing is."""
        if facts.hides("job") and (unseen := sorted(set(nodes) - self._seen_empty)):
            shown = NodeRecord.parse_all(
                self._commands.must("scontrol", "show", "node", fold(unseen))
            )
            self._seen_empty.update(
                it.name for it in shown if it.fields["CPUAlloc"] == it.fields["AllocMem"] == "0"
            )
            if busy := set(unseen) - self._seen_empty:
                return f"a job that PrivateData hides is on {fold(busy)}"
        if self._has_others(f"--reservation={reservation.name}", "--states=PENDING"):
            return f"another job is waiting for the reservation {reservation.name}"
        return self.intruder(nodes)

    def intruder(self, nodes: Iterable[str]) -> str:
        is_shared = self._has_others(f"--nodelist={fold(nodes)}")
        return f"another job is on {fold(nodes)}, in the reservation" if is_shared else ""

    def _has_others(self, *filters: str) -> bool:
        squeue = ("squeue", "--all", "--local", "--noheader", "--format=%T|%Q|%j|%Z", *filters)
        for line in self._commands.must(*squeue).splitlines():
            state, priority, name, folder = [*line.split("|", 3), "", "", ""][:4]
            is_harmless = state == "COMPLETING" or (state, priority) == ("PENDING", "0")
            if not is_harmless and not self._is_ours(name, folder):
                return True
        return False


def _meets(ours: Reservation, other: Reservation) -> bool:
    """Return whether the other reservation's jobs could come to our nodes while it lasts."""
    # Both times are in ISO form, and by one clock.
    if other.fields["StartTime"] >= ours.fields["EndTime"]:
        return False
    # A reservation for maintenance keeps out the jobs of every other kind.
    if "MAINT" in ours.flags and "MAINT" not in other.flags:
        return False
    goes_anywhere = other.flags & {"ANY_NODES", "FLEX"} and other.flags & {"MAINT", "OVERLAP"}
    return bool(goes_anywhere or set(other.nodes) & set(ours.nodes))
