"""What one run has learnt about a site, and what it may do there next."""

import contextlib
import re
from functools import cached_property

from slurmlab.core.errors import CheckFailed, InputError, LabError
from slurmlab.core.shell import COMMAND_NOT_FOUND, Completed
from slurmlab.jobs.commands import Commands, option_words
from slurmlab.jobs.facts import Facts
from slurmlab.sites import preempting, routes
from slurmlab.sites.admission import Admission
from slurmlab.sites.client import Allowance, SiteSlurm, require_room
from slurmlab.sites.confinement import Confinement
from slurmlab.sites.connection import Connection
from slurmlab.sites.inventory import Site
from slurmlab.sites.jobs import Target
from slurmlab.sites.run_folder import RunFolder
from slurmlab.sites.watch import SiteWatch
from slurmlab.slurm.ranges import fold
from slurmlab.slurm.records import JobRecord


class SiteState:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.connection = Connection(site)
        self.commands = Commands(self.connection)
        self.facts = Facts(self.commands)
        self.user = ""
        self.client_version = ""
        self.run_folder: RunFolder | None = None
        self.in_service: set[str] = set()
        self.nodes_used: set[str] = set()
        # Targets that get no further job, and why.
        self.halted: dict[str, str] = {}
        self.routes: dict[str, routes.Route] = {}
        self._uid = ""
        self._dry_runs: dict[str, Completed] = {}
        self._held_jobs: dict[str, JobRecord] = {}

    def arrive(self) -> None:
        if self.client_version:
            return
        self._uid, self.user = self.connection.must("id -u && id -un").split()
        self.connection.choose_cluster()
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
        """Return an error message if site_expect has a misspelt key."""
        for promise in self.site.expected.promises:
            try:
                promise.shown(self.facts)
            except InputError as error:
                return str(error)
            except (LabError, AssertionError):
                # The promise's own check names any other trouble.
                continue
        return ""

    def versions(self) -> dict[str, str]:
        """Return Slurm's version by who runs it: the commands, a daemon, or a range of nodes."""
        facts = self.facts
        found = {"commands": self.client_version, "slurmctld": facts.config["SLURM_VERSION"]}
        if facts.keeps_accounts and facts.accounting_answer.ok:
            shown = facts.ask("sacctmgr show config").stdout
            found |= dict(re.findall(r"(slurmdbd)_version\s*= (\S+)", shown.lower()))
        on_nodes: dict[str, list[str]] = {}
        for name, node in facts.nodes.items():
            on_nodes.setdefault(node.fields.get("Version", ""), []).append(name)
        return found | {fold(names): it for it, names in on_nodes.items() if it[:1].isdigit()}

    @cached_property
    def admission(self) -> Admission:
        def is_ours(name: str, folder: str) -> bool:
            return bool(self.run_folder and self.run_folder.is_marked(name, folder))

        confinement = Confinement(self.commands, self.user, is_ours)
        return Admission(self.commands, confinement, self.site.agreed)

    def require_ordinary_user(self) -> None:
        if self._uid == "0" or self.facts.config["SlurmUser"].endswith(f"({self._uid})"):
            raise LabError(
                f"no job is submitted as {self.user}: root and SlurmUser pass every limit, and "
                "may touch every job. Log in as an ordinary user."
            )

    def open_run_folder(self) -> RunFolder:
        self.require_ordinary_user()
        cluster = self.facts.config["ClusterName"]
        self.run_folder = self.run_folder or RunFolder.begin(
            self.connection, self.site, self.user, cluster
        )
        return self.run_folder

    def watch(self) -> SiteWatch:
        return SiteWatch(self.connection, self.run_folder, self.site.wait_seconds)

    def allowance(self, targets: list[Target], jobs: int) -> Allowance:
        def halt(why: str) -> None:
            self.halted |= dict.fromkeys(self.site.targets, why)

        return Allowance(self.open_run_folder(), self.admission, targets, jobs, halt)

    def note_nodes(self) -> None:
        """Note which nodes are in service before the first job, to tell what a job does to them."""
        with contextlib.suppress(LabError):
            nodes = self.facts.nodes.items()
            self.in_service = {name for name, it in nodes if not it.is_out_of_service}

    def held_job(self, target: Target) -> JobRecord:
        """Return the record of a job that was submitted to the target, and never let run."""
        if target.name not in self._held_jobs:
            allowance = self.allowance([], jobs=1)
            try:
                job = SiteSlurm(self.watch(), allowance, target.options).submit(
                    hold=True, deadline=None
                )
            except CheckFailed as refusal:
                require_room(str(refusal))
                self.halted[target.name] = "sbatch refuses it"
                raise
            self._held_jobs[target.name] = job.record()
            job.cancel()
        return self._held_jobs[target.name]

    def route(self, target: Target) -> routes.Route:
        if target.name not in self.routes:
            power = ""
            if routes.needs_held_job(self.admission, target):
                power = self.admission.power_of(preempting.Request.of_job(self.held_job(target)))
            self.routes[target.name] = routes.route(self.site, self.admission, target, power)
        return self.routes[target.name]

    def dry_run(self, target: Target) -> Completed:
        if target.name not in self._dry_runs:
            self._dry_runs[target.name] = self.commands.test_only(option_words(target.options))
        return self._dry_runs[target.name]

    def require_not_halted(self, target: Target) -> None:
        if target.name in self.halted:
            raise LabError(
                f"no further job went to {target.name}, since {self.halted[target.name]}"
            )

    def leave(self) -> None:
        self.connection.clock.is_interrupted = False
        try:
            if self.run_folder:
                run_folder, self.run_folder = self.run_folder, None
                run_folder.close()
        finally:
            self.connection.close()
