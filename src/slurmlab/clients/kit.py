"""A client's whole run: install it, try `success`, and then all the rest side by side."""

import shlex
import threading
from concurrent.futures import ThreadPoolExecutor

from slurmlab.clients.description import read_client
from slurmlab.clients.hearing import Hearing, describe
from slurmlab.clients.image import PythonDoesNotFit, client_image
from slurmlab.clients.situations import SITUATIONS, select
from slurmlab.clients.situations.model import SHARED, Situation
from slurmlab.clients.venue import CLUSTER, Venue
from slurmlab.errors import Refused
from slurmlab.images.build import lab_image, slurm_version
from slurmlab.inputs.variables import Variables
from slurmlab.lab import locks
from slurmlab.lab.claims import Claim, subject_of
from slurmlab.lab.cluster import Lab
from slurmlab.lab.engine import engine
from slurmlab.processes import Say
from slurmlab.releases import Release
from slurmlab.results.folder import UNFINISHED, ReportFolder
from slurmlab.results.model import NOT_RUN, Check, Outcome, Result
from slurmlab.scenarios.plan import make_plan
from slurmlab.scenarios.scenario import read_scenario

ADAPTER_FIRST = "not run, since the client did not get through `success`"


class Kit:
    def __init__(self, variables: Variables, pid: int, say: Say) -> None:
        self._variables = variables
        self._pid = pid
        self._say = say
        self._client = read_client(variables.client, SITUATIONS)
        self._chosen = select(variables.situations)
        self._folder = ReportFolder(variables.report_dir)
        self._result = Result(client={"name": self._client.name}, slurm_conf=variables.slurm_conf)
        self._result.asked = [it.entry for it in self._chosen]
        self._checks: dict[str, Check] = {}
        self._recording = threading.Lock()
        self._asks_slurm = True

    def run(self) -> None:
        locks.acquire(subject_of(self._variables.name), self._pid)
        try:
            self._install()
        except PythonDoesNotFit as error:
            self._settle(self._chosen, "skipped", str(error))
        else:
            self._judge()
        self._write_result(stopped="")

    def _write_result(self, stopped: str = UNFINISHED) -> None:
        """Called for each outcome, so that an interrupted run keeps those that it has."""
        self._result.stopped = stopped
        self._result.checks = [
            self._checks.get(it.name) or it.check("inconclusive", NOT_RUN) for it in self._chosen
        ]
        self._folder.finish(self._result)

    def _install(self) -> None:
        base = lab_image(self._variables.slurm, self._variables.base, self._say).tag
        self._result.slurm = slurm_version(base)
        release = Release.parse(self._result.slurm)
        plan = make_plan(read_scenario(CLUSTER), self._variables.slurm_conf, 1, release)
        self._result.notes += [it for it in plan.without_effect if it.startswith("lab_slurm_conf")]
        tag, _ = client_image(base, self._client, self._say)
        self._result.image = {"tag": tag, "digest": str(engine().images.get(tag).id)}

    def _judge(self) -> None:
        for situation in self._chosen:
            for key in situation.needs:
                if not getattr(self._client, key):
                    self._settle([situation], "skipped", f"client.yml does not say `{key}: true`")
        open_ones = [it for it in self._chosen if it.name not in self._checks]
        first, *others = (
            Venue(
                ground,
                [it for it in open_ones if it.ground == ground],
                self._client,
                self._variables,
            )
            for ground in dict.fromkeys([SHARED, *(it.ground for it in open_ones)])
        )
        claims = {venue.name: Claim(venue.name, self._pid) for venue in (first, *others)}
        for claim in claims.values():
            claim.require_not_kept()
        with first.running(claims[first.name]):
            if self._vouch_for_the_adapter(first):
                with ThreadPoolExecutor(max(1, len(others))) as pool:
                    runs = [pool.submit(self._hold, it, claims[it.name]) for it in others]
                    self._hear_all(first)
                for run in runs:
                    run.result()
        self._settle(self._chosen, "inconclusive", ADAPTER_FIRST)

    def _vouch_for_the_adapter(self, venue: Venue) -> bool:
        with Lab(venue.name) as lab:
            packages = lab.shell("login").must("python3 -V; cat /opt/client/packages")
        self._result.client["packages"] = ", ".join(packages.splitlines())
        hearing = venue.hear(SITUATIONS["success"], asks_slurm=False)
        check = hearing.check
        self._asks_slurm = hearing.has_polled
        if check.outcome == "failed":
            shown = [it for title, it in check.details.items() if "standard" in title]
            tail = "\n".join(shown).splitlines()[-30:]
            first_line = check.reason.partition("\n")[0]
            check.reason = "\n".join(
                [first_line, "The adapter is the likely cause. Output:", *tail]
            )
        self._record(hearing)
        return check.outcome == "passed"

    def _hold(self, venue: Venue, claim: Claim) -> None:
        try:
            with venue.running(claim):
                self._hear_all(venue)
        except Refused:
            raise
        except Exception as error:
            reason = f"its lab did not start: {describe(error)}"
            self._settle(venue.situations, "inconclusive", reason)

    def _hear_all(self, venue: Venue) -> None:
        def hear(situation: Situation) -> None:
            try:
                self._record(venue.hear(situation, self._asks_slurm))
            except Exception as error:
                self._settle([situation], "inconclusive", describe(error))

        venue.hear_all([it for it in venue.situations if it.name not in self._checks], hear)

    def _record(self, hearing: Hearing) -> None:
        check = hearing.check
        given = {"lab_client": self._client.folder, "lab_situations": check.id}
        given |= {
            key: it for key, it in self._variables.given.items() if key in ("lab_slurm", "lab_base")
        }
        options = [word for key, it in given.items() for word in ("-e", f"{key}={it}")]
        check.rerun = shlex.join(
            ["slurmlab", "client", *options, "-e", "lab_report_dir=reports/rerun"]
        )
        with self._recording:
            if check.outcome != "passed":
                check.evidence = self._folder.add_evidence(check.id, hearing.files.items())
                check.evidence_files = list(hearing.files)
            self._checks[check.id] = check
            self._write_result()
            words = " ".join(
                [check.id, check.outcome.upper(), *(f"({it})" for it in check.faults[:1])]
            )
            self._say(f"{words:60} [{len(self._checks):2}/{len(self._chosen)}]")

    def _settle(self, situations: list[Situation], outcome: Outcome, reason: str) -> None:
        """Gives an outcome to those that have none yet."""
        with self._recording:
            for it in situations:
                self._checks.setdefault(it.name, it.check(outcome, reason))
            self._write_result()
