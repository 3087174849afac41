"""Takes a lab through the stages of an upgrade. It is the fixture `upgrade` of the checks."""

import dataclasses
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from slurmlab.cluster.skips import NotApplicable
from slurmlab.cluster.variables import Variables
from slurmlab.core.channel import Event
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.core.pool import PooledShell
from slurmlab.core.shell import Completed
from slurmlab.jobs.client import Slurm
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.job import Job
from slurmlab.jobs.watch import Watch
from slurmlab.lab import daemons, restart
from slurmlab.lab.cluster import Lab
from slurmlab.lab.playbooks import play
from slurmlab.lab.warm_ansible import WarmAnsible
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE, LOGIN
from slurmlab.slurm.upgrades import why_unsupported
from slurmlab.twins.record import Finding, twins_among
from slurmlab.upgrades.conversion import COLUMNS
from slurmlab.upgrades.journal import Journal
from slurmlab.upgrades.plan import OWN_SCENARIO, Plan, Stage
from slurmlab.upgrades.settings import spec_on
from slurmlab.upgrades.workload import Workload


class HostShell(PooledShell):
    """It reaches whichever Slurm the host has when a command is run."""

    def __init__(self, lab: Lab, host: str, user: str = "root") -> None:
        super().__init__(host, [])
        self._lab, self._user = lab, user

    def execute(
        self, command: str | Sequence[str], stdin: bytes, timeout: float | None
    ) -> Completed:
        return self._lab.shell(self.host, self._user).execute(command, stdin, timeout)


class Rehearsal:
    def __init__(
        self, lab: Lab, plan: Plan, variables: Variables, options: Mapping[str, object]
    ) -> None:
        """`options` are those that a plain job needs in this cluster."""
        self.lab, self.plan, self.options = lab, plan, options
        self._variables = variables
        self._ahead = [it for it in plan.stages(len(lab.nodes)) if not it.skip]
        self.stage = self._ahead[0]
        # What stopped the rehearsal in this stage.
        self.trouble: Exception | None = None
        # Slurm's words, where it refused something and the stage went on.
        self.refusal = ""
        # The version that each host should have by now, and the daemons that should be down.
        self.versions = dict.fromkeys(lab.members(), plan.builds[0].version)
        self.down: set[str] = set()
        # What was read before the upgrade, and what was read once it was over.
        self.before: dict[str, Any] = {}
        self.after: dict[str, Any] = {}
        self.watch = Watch(Commands(HostShell(lab, CONTROLLER)), self.require_health)
        self.journal = Journal(self.watch.history)
        self.workload: Workload
        self.ansible = WarmAnsible()

    def job(self, name: str) -> Job:
        """Return one of the jobs that are carried through. Without it, the check is skipped."""
        return self.workload.job(name)

    def host_of(self, node: str) -> str:
        """Return the host of a node. On a twin, nodes have the site's names."""
        return self.workload.facts.nodes[node].fields["NodeHostName"]

    @property
    def conversion(self) -> dict[str, Any]:
        """What became of the site's database in this step."""
        return self.plan.conversions[self.stage.step - 1]

    def findings(self) -> list[Finding]:
        """Return the site's settings that this step's new Slurm refuses or warns of."""
        new, twins = self.stage.new, twins_among([Path(self.stage.new.scenario)])
        if Path(new.scenario) == OWN_SCENARIO and not self._variables.slurm_conf:
            raise NotApplicable("no site's settings were given. Give them with lab_site_conf")
        of_the_site = (it for twin in twins for it in twin.record.findings)
        return [*of_the_site, *(Finding(**it) for it in new.findings)]

    def require_health(self) -> None:
        if not self.trouble:
            daemons.require_alive(daemons.dead_services(self.lab, self.lab.nodes, self.down))

    def reach(self, stage: Stage) -> None:
        """Carry out the stages up to this one, unless one goes wrong."""
        while stage in self._ahead and not self.trouble:
            self.stage = self._ahead.pop(0)
            try:
                with self.journal.stage(self.stage):
                    self._carry_out(self.stage)
            except Exception as error:
                # Whatever it was, no later stage can be trusted.
                self.trouble = error

    def _carry_out(self, stage: Stage) -> None:
        match stage.kind:
            case "site-database":
                pass  # upgrade.yml has converted it, apart from the lab.
            case "before":
                self._fill()
            case "finished":
                self.workload.let_finish()
            case _:
                if stage.kind in ("unrestored", "restored") and not self.after:
                    self.after = self._readings()
                self._play(stage)

    def _fill(self) -> None:
        folder = f"/lab/check-{secrets.token_hex(4)}"
        self.lab.shell(LOGIN).must(f"install -d -m 1777 {folder}")

        def slurm_as(user: str) -> Slurm:
            return Slurm(HostShell(self.lab, LOGIN, user), self.watch, folder)

        self.workload = Workload(slurm_as, folder, self.options)
        try:
            self.workload.fill()
        except CheckFailed as error:
            raise LabError(f"the cluster could not be filled with jobs: {error}") from None
        self.options = self.workload.room.options
        self.journal.missing |= self.workload.missing
        self.before = self._readings()

    def _readings(self) -> dict[str, Any]:
        ledger = self.workload.ledger
        found: dict[str, Any] = {"columns": self.columns(), "schema": self.schema()}
        found["reservations"] = self.workload.reservations()
        if "accounting" not in self.workload.missing:
            found |= {"tables": ledger.tables(), "usage": ledger.usage(), "jobs": ledger.job_ids()}
        return found

    def columns(self) -> set[str]:
        """Return every column of the accounting database, as TABLE.COLUMN."""
        return set(self._ask_database(COLUMNS).split())

    def schema(self) -> int:
        return int(self._ask_database("select max(version) from convert_version_table"))

    def _ask_database(self, query: str) -> str:
        return self.lab.shell(DATABASE).must(["mariadb", "-Ne", query, self._database])

    @property
    def _database(self) -> str:
        manifest = self.lab.manifest()
        assert manifest
        return manifest.database

    @property
    def first_node(self) -> str:
        """The compute host that is upgraded first. It has the job which ends without slurmd."""
        records = self.workload.before.get("ends-without-slurmd") or self.workload.before["running"]
        return self.host_of(records[0].nodes[0])

    def _play(self, stage: Stage) -> None:
        nodes, self.refusal = sorted(self.lab.nodes, key=lambda it: it != self.first_node), ""
        spec = spec_on(stage.new, self._variables.slurm_conf, len(nodes))
        variables = {
            "upgrade_lab": self.lab.name,
            "upgrade_stage": stage.kind,
            "upgrade_step": stage.step,
            "upgrade_image": stage.new.image,
            "upgrade_spec": spec.to_data(),
            "upgrade_database": self._database,
            "upgrade_nodes": nodes,
        }
        self.watch.poll()
        try:
            play("stage", variables, self._note, warm=self.ansible)
        except LabError:
            if not self.refusal:
                raise
            bridge = why_unsupported(stage.old.release, stage.new.release)
            raise CheckFailed("\n".join(filter(None, [bridge, self.refusal]))) from None
        finally:
            self.lab.refresh()
        self.watch.is_blind = "slurmctld" in self.down
        if stage.kind in ("controller", "restored", "controller-first"):
            # A step that starts before its node has registered waits for two minutes.
            restart.await_nodes(self.lab, nodes)
        self.watch.poll()

    def _note(self, event: Event) -> None:
        stage, facts = self.stage, event.data
        if event.kind == "refusal":
            self.refusal = event.text
        elif event.kind == "package":
            build = stage.new if facts["state"] == "present" else stage.old
            self.versions[event.text] = build.version
        elif event.kind == "daemon":
            (self.down.discard if facts["state"] == "started" else self.down.add)(facts["daemon"])
            self.journal.daemon(stage, event.text, facts["daemon"], facts["state"])

    def for_a_result(self, stages: list[Stage]) -> dict[str, Any]:
        return {
            "conversions": self.plan.conversions,
            "findings": [it for build in self.plan.builds for it in build.findings],
            "timeline": [dataclasses.asdict(it) for it in self.watch.history.events],
            **self.journal.for_a_result(stages),
        }
