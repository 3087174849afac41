"""One run's visit to a site: what it has learnt, and what it may do next."""

import contextlib
import re
from functools import cached_property

from slurmlab.errors import InputError, LabError
from slurmlab.sites import preempting
from slurmlab.sites.connection import Connection
from slurmlab.sites.inventory import Site
from slurmlab.sites.jobs import Target
from slurmlab.sites.ledger import Ledger
from slurmlab.slurm.commands import Commands, option_words, require_answer
from slurmlab.slurm.facts import Facts
from slurmlab.slurm.records import JobRecord, host_names, parse_fields
from slurmlab.transport import COMMAND_NOT_FOUND, Completed


class Visit:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.connection = Connection(site)
        self.commands = Commands(self.connection)
        self.facts = Facts(self.commands)
        self.user = ""
        self.client_version = ""
        self.ledger: Ledger | None = None
        self.in_service: set[str] = set()
        self.nodes_used: set[str] = set()
        # Targets that get no further job, and why.
        self.halted: dict[str, str] = {}
        self._uid = ""
        self._dry_runs: dict[str, Completed] = {}

    def arrive(self) -> None:
        if self.client_version:
            return
        self._uid, self.user = self.connection.must("id -u && id -un").split()
        done = self.facts.ask("sinfo --version")
        if done.status == COMMAND_NOT_FOUND:
            said = self.connection.setup_said[-500:]
            hint = "If it is behind `module load`, put that into site_setup."
            raise LabError(f"Slurm's commands are not on PATH at {self.site.name}. {said or hint}")
        if not done.ok:
            raise LabError(f"sinfo does not start: {done.output[-500:]}")
        self.client_version = done.stdout.split()[-1]

    @cached_property
    def misspelling(self) -> str:
        """Of a key in site_expect. Any other trouble is for the promise's own check to name."""
        for promise in self.site.expected.promises:
            try:
                promise.shown(self.facts)
            except InputError as error:
                return str(error)
            except (LabError, AssertionError):
                continue
        return ""

    def require_ordinary_user(self) -> None:
        if self._uid == "0" or self.facts.config["SlurmUser"].endswith(f"({self._uid})"):
            raise LabError(
                f"no job is submitted as {self.user}: root and SlurmUser pass every limit, and "
                "may touch every job. Log in as an ordinary user."
            )

    def open_ledger(self) -> Ledger:
        self.require_ordinary_user()
        cluster = self.facts.config["ClusterName"]
        self.ledger = self.ledger or Ledger.begin(self.connection, self.site, self.user, cluster)
        return self.ledger

    def note_nodes(self) -> None:
        """Before the first job, so that what a job does to a node can be told."""
        with contextlib.suppress(LabError):
            nodes = self.facts.nodes.items()
            self.in_service = {name for name, it in nodes if not it.is_out_of_service}

    def dry_run(self, target: Target) -> Completed:
        if target.name not in self._dry_runs:
            self._dry_runs[target.name] = self.commands.test_only(option_words(target.options))
        return self._dry_runs[target.name]

    def require_usable(self, target: Target, in_reservation: bool = False) -> None:
        if target.name in self.halted:
            raise LabError(
                f"no further job went to {target.name}, since {self.halted[target.name]}"
            )
        if in_reservation:
            return
        done = self.dry_run(target)
        if not done.ok:
            raise LabError(f"no job went to {target.name}, since sbatch --test-only refuses it")
        routed = re.search(r"in partition (\S+)", done.stderr)
        partition = routed[1] if routed else target.partition
        qos = target.options.get("qos")
        self._require_consent(target, partition, None if qos is None else str(qos))

    def _require_consent(self, target: Target, partition: str, qos: str | None) -> str:
        is_possible = preempting.is_possible_here(self.facts)
        power = preempting.power_of(self.facts, partition, qos) if is_possible else ""
        if power and target.name not in self.site.consent:
            raise LabError(
                f"the target {target.name} is not used: {power}. To allow that, add {target.name} "
                "to site_consent."
            )
        return power

    def permit(self, target: Target, held: JobRecord, words: list[str]) -> None:
        power = self._require_consent(target, held.fields["Partition"], held.fields["QOS"])
        if power and "Preempts:" in self.commands.test_only(words).stderr:
            raise LabError("the job was not released, since it would have preempted someone else's")

    def reserved_nodes(self, name: str) -> list[str]:
        shown = require_answer(
            self.commands.run("scontrol", "show", "reservation", name), "scontrol"
        )
        found = parse_fields(shown.stdout, "ReservationName")
        if not found or found[0].get("State") != "ACTIVE":
            raise LabError(f"the reservation {name} is not active, or not shown to {self.user}")
        return host_names(found[0]["Nodes"])

    def jobs_on(self, node: str) -> set[int]:
        listing = self.commands.must(
            "squeue", "--all", "--noheader", "--format=%F", f"--nodelist={node}"
        )
        return set(map(int, listing.split()))

    def leave(self) -> None:
        self.connection.is_interrupted = False
        try:
            if self.ledger:
                ledger, self.ledger = self.ledger, None
                ledger.close()
        finally:
            self.connection.close()
