"""Steers a scenario's Prolog or Epilog, where it runs the lab's `lab-hook`."""

from slurmlab.core.errors import LabError
from slurmlab.core.shell import Shell
from slurmlab.jobs.history import History
from slurmlab.jobs.job import Job
from slurmlab.jobs.watch import Watch

HOOKS = "/lab/hooks"
# The value of SLURM_SCRIPT_CONTEXT under each key of slurm.conf.
CONTEXTS = {
    "Prolog": "prolog_slurmd",
    "Epilog": "epilog_slurmd",
    "PrologSlurmctld": "prolog_slurmctld",
    "EpilogSlurmctld": "epilog_slurmctld",
}


class Hook:
    """A Prolog or Epilog that a check steers. With a `uid`, only that user's jobs are affected."""

    def __init__(self, key: str, root_shell: Shell, watch: Watch, uid: int | None = None) -> None:
        self._key = key
        self._shell = root_shell
        self._history: History = watch.history
        self._orders = f"{HOOKS}/{CONTEXTS[key]}" + (f"-{uid}" if uid else "")
        # How often it had run when the first order came.
        self._runs_before: int | None = None
        self._was_asked = False
        # Not sticky: the hook runs as root on nodes and as slurm on the controller.
        root_shell.must(["install", "-d", "-m", "777", self._orders])

    def fail(self, attempts: int = 1) -> None:
        """Make it exit 1 on the first `attempts` runs for each job."""
        self._history.mark("fault", f"{self._key} set to fail")
        self._expect_a_run()
        self._shell.must(f"echo {attempts:d} >{self._orders}/failures")

    def hold(self, job_id: int | None = None) -> None:
        """Make it block for that job, or the next one that it runs for, until `release`."""
        self._history.mark("gate", f"{self._key} set to hold")
        self._expect_a_run()
        choose = f"ln -s {job_id:d} held;" if job_id else ""
        self._shell.must(f"cd {self._orders} && rm -f held; {choose} touch hold")

    def release(self) -> None:
        self._history.mark("gate", f"{self._key} released")
        self._shell.must(f"rm -f {self._orders}/hold")

    def wait_until_holding(self, job: Job) -> None:
        def is_held() -> bool:
            return self._shell.run_short(f"readlink {self._orders}/held").stdout.strip() == str(
                job.id
            )

        job.wait_until(f"get held in its {self._key}", lambda _: is_held())
        self._history.mark("gate", f"{job} is held in its {self._key}")

    def hosts(self, job: Job) -> list[str]:
        """Return the hosts on which the hook has run for this job, in order."""
        self._was_asked = True
        return [host for job_id, host in map(str.split, self._runs()) if job_id == str(job.id)]

    def require_orders_taken(self) -> None:
        """Raise if the hook was told to fail or hold, and never ran.

        A check that asked where it ran is exempt, since it may mean to show that it did not.
        """
        if self._runs_before is None or self._was_asked:
            return
        if len(self._runs()) == self._runs_before:
            raise LabError(
                f"the {self._key} was set to fail or hold, but lab-hook never ran as the "
                f"{self._key}. Does the check name a scenario whose {self._key} calls it?"
            )

    def _expect_a_run(self) -> None:
        if self._runs_before is None:
            self._runs_before = len(self._runs())

    def _runs(self) -> list[str]:
        return self._shell.run_short(f"cat {self._orders}/runs").stdout.splitlines()
