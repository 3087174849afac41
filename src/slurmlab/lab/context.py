"""Everything that one check works with, and putting the cluster back afterwards."""

import contextlib
import secrets
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from slurmlab.cluster.cases import Case, PreemptionPair
from slurmlab.cluster.clock import ClusterClock
from slurmlab.cluster.expectations import Expectations
from slurmlab.cluster.skips import NotApplicable
from slurmlab.core.channel import Event
from slurmlab.core.errors import CheckFailed, InputError, LabError
from slurmlab.core.paths import scratch_folder
from slurmlab.core.shell import Completed
from slurmlab.jobs.client import Slurm
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.gates import Gate
from slurmlab.jobs.observations import Observed, normalise, observed_jobs
from slurmlab.jobs.overheard import OverheardShell
from slurmlab.jobs.watch import WAIT_SECONDS, Watch
from slurmlab.lab import daemons, evidence, jumps
from slurmlab.lab.clock import MovableClock, clock_of
from slurmlab.lab.cluster import Lab
from slurmlab.lab.edits import apply_edits
from slurmlab.lab.faults import Faults
from slurmlab.lab.hooks import HOOKS, Hook
from slurmlab.lab.logs import ControllerLog
from slurmlab.lab.lua import LuaErrors, failure
from slurmlab.lab.playbooks import play
from slurmlab.lab.timers import Timers
from slurmlab.lab.warm_ansible import WarmAnsible
from slurmlab.results.model import Check
from slurmlab.scenarios.accounting import IMAGE_USERS
from slurmlab.scenarios.hosts import CONTROLLER, LOGIN
from slurmlab.scenarios.scripts import hides_lua_errors
from slurmlab.slurm.records import NodeRecord, Run
from slurmlab.slurm.releases import Release

# A twin keeps its site's timers, and by default a scheduler rests for a minute.
TWIN_PATIENCE = 120
# Beyond this, a scenario's reservations and its usage may no longer be as it describes them.
MAX_SECONDS_AHEAD = 3600


class LabContext:
    def __init__(
        self,
        lab: Lab,
        release: Release,
        case: Case | None = None,
        partition: str = "",
        ansible: WarmAnsible | None = None,
    ) -> None:
        """A `case` is one of a twin's. A `partition` is the one that the check is about."""
        self._ansible = ansible
        self._partition = partition
        self.lab = lab
        self.details: dict[str, str] = {}
        # What the check gives an outcome for, beyond what is known before it runs.
        self.covers: list[str] = []
        self._case = case
        self.expected = Expectations(release, lab.version)
        self._nodes = lab.nodes
        self._root = lab.shell(LOGIN)
        self._folder = f"/lab/check-{secrets.token_hex(4)}"
        # Callbacks that undo what the check did, run last to first.
        self._undo = contextlib.ExitStack()
        # Hosts and daemons that a fault has taken down.
        self._expected_down: set[str] = set()
        self._observed: Observed = {}
        self._hooks: list[Hook] = []
        self._gates: list[Gate] = []
        self._has_passed = False
        # Only then can the check have changed the cluster's configuration.
        self.has_used_root = False
        self.lua_errors = LuaErrors(self._root)
        log = ControllerLog(lab.shell(CONTROLLER))
        self.watch = Watch(Commands(self._root), self.require_health, log.requeued_victims)
        self.clock = self._find_clock()
        if isinstance(self.clock, MovableClock):
            timers = Timers(self.clock, self.watch, case.seconds if case else 0)
            self.watch.skip = timers.skip
            self.watch.when_idle += [timers.skip_retry_delay, *([timers.skip_any] if case else [])]
        if case:
            self.watch.patience = TWIN_PATIENCE

    def _find_clock(self) -> ClusterClock:
        return clock_of(self.lab, self.watch)

    def stop_skipping(self) -> None:
        """Let the clock move only when the test says so."""
        self.watch.when_idle.clear()
        self.watch.skip = lambda _seconds, _why: None

    def prepare(self, needs_hosts_time: bool = False) -> bool:
        """Return whether the cluster is as a check may expect: nothing queued, all idle."""
        self._root.must(f"rm -rf {HOOKS} && install -d -m 1777 {self._folder}")
        if jumps.seconds_ahead(self.lab) > (0 if needs_hosts_time else MAX_SECONDS_AHEAD):
            return False
        is_busy = any(not job.is_final for job in self.watch.observer.job_records())
        # A controller that starts while a node has no address hides that node.
        usable = (node for node in self._look_at_nodes() if not (node.drained or node.down))
        return not is_busy and {it.fields["NodeHostName"] for it in usable} == set(self._nodes)

    def _look_at_nodes(self) -> list[NodeRecord]:
        return list(self.watch.look_at_nodes().values())

    def slurm(self, user: str) -> Slurm:
        options = self._case.options if self._case else {}
        user = self._case.user if self._case and user == "alice" else user
        if user not in ("root", *IMAGE_USERS) and not self._root.run_short(["id", "--", user]).ok:
            raise InputError(f"the lab has no user {user!r}. A scenario adds one under `users`.")
        shell = OverheardShell(self.lab.shell(LOGIN, user), partial(self.overhear, user))
        return Slurm(shell, self.watch, self._folder, options)

    def overhear(self, user: str, done: Completed) -> None:
        self.lua_errors.note(done.stderr)
        self.has_used_root |= user == "root"

    @property
    def contest(self) -> PreemptionPair:
        return self._case.about(PreemptionPair) if self._case else PreemptionPair("n1")

    def gate(self) -> Gate:
        self._gates.append(Gate(self._root, self.watch.history, self._folder))
        return self._gates[-1]

    def hook(self, key: str) -> Hook:
        self._hooks.append(Hook(key, self._root, self.watch))
        return self._hooks[-1]

    def faults(self) -> Faults:
        return Faults(self.lab, self.watch, self._undo, self._expected_down)

    def apply(self, files: Mapping[str, Any] = {}, **keys: Any) -> str:
        """Change the scenario under the check's jobs. Return what the daemons had to do."""

        def run(variables: Mapping[str, object], listener: Callable[[Event], None]) -> None:
            given = {**variables, "lab_name": self.lab.name, "apply_for_a_check": True}
            play("apply", given, listener, warm=self._ansible)

        # The next check then finds that the lab differs from its scenario.
        self.has_used_root = True
        # What the old script has logged so far counts, whatever becomes of the new one.
        self.lua_errors.read_logs()
        scratch = Path(self._undo.enter_context(scratch_folder()))
        try:
            action, words = apply_edits(self.lab, run, scratch, files, keys)
        finally:
            self.lab.refresh()
            self._nodes = self.lab.nodes
        self.watch.history.mark("change", words)
        return action

    def observe(self, name: str, value: object) -> None:
        """Record a fact for comparing runs. Lists are compared as sets."""
        ids = self.watch.labels
        if isinstance(value, list | set | dict):
            self._observed[name] = sorted({normalise(str(item), ids) for item in value})
        else:
            self._observed[name] = normalise(str(value), ids)

    def account_for(self, check: Check) -> None:
        check.details = self.details
        check.covers = list(dict.fromkeys([*check.covers, *self.covers]))
        check.defects = self.expected.defects if check.outcome == "passed" else []
        if check.outcome in ("passed", "failed"):
            with contextlib.suppress(LabError):
                check.observed = self._observations()
                check.jobs_run = max(check.jobs_run, self._jobs_run())
        with contextlib.suppress(LabError):
            self.lua_errors.read_logs()
            errors = self.lua_errors.unexpected
            check.side_effects["Lua errors"] = len(errors)
            if errors and errors[0] not in check.reason:
                check.reason = f"{check.reason}\nMeanwhile {failure(errors)}"

    def _jobs_run(self) -> int:
        runs = self._root.run_short(f"cat {self._folder}/job-*/runs").stdout
        return len({run.job_id for run in Run.parse_all(runs)})

    def evidence(self) -> Iterator[tuple[str, bytes]]:
        return evidence.gather(self.lab)

    def _observations(self) -> Observed:
        with contextlib.suppress(LabError, CheckFailed):
            self.watch.poll()
        outputs = {
            job_id: self._root.run_short(["tail", "-n", "100", f"{folder}/output"]).stdout
            for job_id, folder in self.watch.folders.items()
        }
        return observed_jobs(self.watch, outputs) | self._observed

    def confirm_pass(self) -> None:
        self.lua_errors.require_none()
        may_ask = self.has_used_root and not self.watch.is_blind
        if may_ask and hides_lua_errors(self.watch.observer.config()):
            raise LabError("below SlurmctldDebug=info, Lua's errors can't all be seen. Keep info.")
        for hook in self._hooks:
            hook.require_orders_taken()
        for gate in self._gates:
            gate.require_use()
        self.clock.require_use()
        self._has_passed = True
        used = {it.fields["Partition"] for own in self.watch.records.values() for it in own}
        if self._partition and used and self._partition not in used:
            raise NotApplicable(
                f"the site's rules sent its job to {', '.join(sorted(used))}, so {self._partition} "
                "was not tested. Give the options that lead there in lab_site_inventory's targets."
            )

    def require_health(self) -> None:
        daemons.require_alive(daemons.dead_services(self.lab, self._nodes, self._expected_down))

    def clean_up(self) -> None:
        self.stop_skipping()
        self._undo.close()
        self._root.must(f"rm -rf {HOOKS}")
        self.require_health()
        admin = Commands(self._root)

        def is_clean() -> bool:
            jobs = self.watch.observer.job_records()
            unfinished = {job.array_id or job.id for job in jobs if not job.is_final}
            if unfinished:
                # The queue was empty when the check began, and the run holds the lab's lock.
                admin.run("scancel", *unfinished)
                return False
            nodes = self._look_at_nodes()
            for node in nodes:
                if node.drained or node.down:
                    admin.run("scontrol", "update", f"NodeName={node.name}", "State=RESUME")
            return all(node.idle for node in nodes)

        self.watch.until("the cluster did not become idle again", is_clean, WAIT_SECONDS)
        self._root.must(["rm", "-rf", self._folder])

    def confirm_clean_up(self) -> None:
        """Look for Lua errors once more.

        A script may run only once a job has ended, as jobcomp.lua does.
        """
        self.lua_errors.read_logs()
        if self._has_passed and self.lua_errors.unexpected:
            raise failure(self.lua_errors.unexpected)
