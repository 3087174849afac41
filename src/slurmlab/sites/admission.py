"""The one rule for starting a job on a site.

Where anything can preempt, a job is submitted so that it can't start. Only its own record shows
what the site's rules have made of it. It is let go if by that record it can never preempt, or if
it can reach nothing but empty nodes of the agreed reservation. Neither depends on the state of
the queue outside, so both still hold while it waits and after a requeue.
"""

import contextlib
from collections.abc import Collection, Iterator

from slurmlab.core.clock import HOST_CLOCK, Clock
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.facts import Facts
from slurmlab.sites import preempting
from slurmlab.sites.confinement import Confinement
from slurmlab.slurm.records import JobRecord

# An admin may change partitions, QOS or reservations during a run.
FRESH_SECONDS = 30


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    """Make a guard's failed question inconclusive, since it says nothing about the site."""
    try:
        yield
    except CheckFailed as error:
        raise LabError(f"no job was let run, since a guard got no answer: {error}") from None


class Admission:
    def __init__(
        self,
        commands: Commands,
        confinement: Confinement,
        agreed: Collection[str],
        clock: Clock = HOST_CLOCK,
    ) -> None:
        self.confinement = confinement
        self._commands = commands
        self._agreed = agreed
        self._clock = clock
        self._facts = Facts(commands)
        self._read_at = self._clock.now()

    @property
    def facts(self) -> Facts:
        if self._clock.now() - self._read_at > FRESH_SECONDS:
            self._facts, self._read_at = Facts(self._commands), self._clock.now()
        return self._facts

    @property
    def is_needed(self) -> bool:
        with refusing():
            return preempting.is_possible_here(self.facts)

    def power_of(self, request: preempting.Request) -> str:
        with refusing():
            return preempting.power_of(self.facts, request) if self.is_needed else ""

    def admit(self, job: JobRecord) -> list[str]:
        """Raise unless the job may start. Return the nodes that others must stay away from."""
        request = preempting.Request.of_job(job)
        if not (power := self.power_of(request)):
            return []
        if len(request.reservations) != 1 or request.reservations[0] not in self._agreed:
            raise LabError(
                f"job {job.id} was not let run: {power}, and it is not in a reservation that "
                "site_consent names"
            )
        with refusing():
            return self.confinement.require(self.facts, request.reservations[0], job)
