"""Submitting on a real site. Every job passes the guards here."""

import re
import shlex
import time
from collections.abc import Callable, Mapping

import pytest

from slurmlab.errors import LabError
from slurmlab.sites import preempting
from slurmlab.sites.ledger import Ledger
from slurmlab.sites.watch import SiteWatch
from slurmlab.slurm.client import Slurm, job_id_in
from slurmlab.slurm.commands import require_answer
from slurmlab.slurm.facts import Facts
from slurmlab.slurm.records import JobRecord, NodeRecord
from slurmlab.slurm.secrecy import without_job_ids
from slurmlab.transport import Completed

NO_ROOM = re.compile(r"(Max|Grp)(Submit|Jobs)|temporarily (unable|unavailable)")
# What may keep a job from being released. It gets the job, and sbatch's options.
Permit = Callable[[JobRecord, list[str]], None]


class SiteSlurm(Slurm):
    watch: SiteWatch

    def __init__(
        self,
        watch: SiteWatch,
        ledger: Ledger,
        facts: Facts,
        options: Mapping[str, object],
        permit: Permit,
        most_jobs: int,
    ) -> None:
        super().__init__(watch.own.shell, watch, ledger.folder, options)
        self._ledger = ledger
        self._facts = facts
        self._permit = permit
        self._jobs_left = most_jobs
        self._began = time.monotonic()

    def _name_for(self, label: str) -> str:
        return self._ledger.mark

    def _run_sbatch(self, folder: str, words: list[str], script: bytes) -> Completed:
        if not self._jobs_left:
            raise LabError("the check submits more jobs than its marker, and so the plan, says")
        self._jobs_left -= 1
        # Only Slurm knows where the site's own rules send a job, so it is held until that is read.
        is_vetted = preempting.is_possible_here(self._facts) and "--hold" not in words
        sbatch = shlex.join(["sbatch", "--parsable", *words, *["--hold"] * is_vetted])
        # The id is on record even if the connection is lost this very moment.
        done = self.shell.run(f"cd {shlex.quote(folder)} && {sbatch} >id && cat id", script)
        # A policy may well be about such a limit.
        if not done.ok and NO_ROOM.search(done.stderr) and "--hold" not in words:
            raise LabError(f"the queue is full: {done.stderr.strip()}")
        if done.ok:
            job_id = job_id_in(done.stdout)
            self.watch.own.ids.append(job_id)
            if is_vetted:
                self._permit(record := self._own(job_id), words)
                # The site's rules may have given it a priority, which undoes a hold.
                if record.is_held:
                    self.must("scontrol", "release", job_id)
        return done

    def _since(self) -> str:
        return f" --starttime=now-{time.monotonic() - self._began + 60:.0f}seconds"

    def trouble_with(self, name: str) -> str:
        """What keeps a node out of service now, if anything does."""
        shown = require_answer(self.run("scontrol", "show", "node", name), "scontrol").stdout
        out = (it for it in NodeRecord.parse_all(shown) if it.is_out_of_service)
        return "".join(f'{it.name} is {it.state} "{without_job_ids(it.reason)}"' for it in out)

    def _own(self, job_id: int) -> JobRecord:
        records = self.watch.own.of(job_id) if job_id in self.watch.own.ids else []
        if not records:
            raise LabError(f"job {job_id} does not carry this run's mark, and is left alone")
        return records[0]

    def control(self, job_id: int, *words: object) -> None:
        self._own(job_id)
        super().control(job_id, *words)

    def let_scheduler_pass(self) -> None:
        if not require_answer(self.run("sdiag"), "sdiag").ok:
            pytest.skip("this user may not run sdiag, which shows when the scheduler has run")
        super().let_scheduler_pass()
