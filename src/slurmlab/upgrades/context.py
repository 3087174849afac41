"""What a check works with during an upgrade. It must leave the carried jobs as they are."""

from slurmlab.cluster.cases import Case
from slurmlab.cluster.clock import ClusterClock
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.watch import WAIT_SECONDS
from slurmlab.lab.context import LabContext
from slurmlab.results.model import Check
from slurmlab.scenarios.hosts import CONTROLLER
from slurmlab.upgrades.rehearsal import Rehearsal


class StageContext(LabContext):
    def __init__(self, upgrade: Rehearsal, case: Case) -> None:
        super().__init__(upgrade.lab, upgrade.stage.new.release, case)
        self.upgrade = upgrade
        # The login host's commands may be too new for the controller.
        self.watch.observer = Commands(self.lab.shell(CONTROLLER))
        self.watch.is_blind = "slurmctld" in upgrade.down
        self.watch.patience = upgrade.watch.patience

    def _find_clock(self) -> ClusterClock:
        return ClusterClock(self.watch, "An upgrade has the real clock. Run it with lab.yml.")

    def prepare(self, needs_hosts_time: bool = False) -> bool:
        self._root.must(f"install -d -m 1777 {self._folder}")
        return True

    def require_health(self) -> None:
        self.upgrade.require_health()

    def confirm_pass(self) -> None:
        if self.upgrade.trouble:
            raise self.upgrade.trouble
        super().confirm_pass()

    def account_for(self, check: Check) -> None:
        super().account_for(check)
        if check.outcome not in ("passed", "skipped"):
            check.details["The jobs that were carried through"] = self.upgrade.watch.history.text()

    def clean_up(self) -> None:
        """End the check's own jobs, and no others."""
        watch = self.watch
        if watch.labels and not watch.is_blind:
            watch.observer.run("scancel", *watch.labels)

            def have_ended() -> bool:
                own = (
                    it
                    for job in watch.labels
                    if job not in watch.forgotten
                    for it in watch.records[job]
                )
                return all(it.is_final for it in own)

            watch.until("the check's jobs did not end", have_ended, WAIT_SECONDS)
