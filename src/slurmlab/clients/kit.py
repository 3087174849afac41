"""A client's whole run: install it, try `success`, and then all the rest side by side."""

import shlex
import threading
from concurrent.futures import Future
from functools import partial
from operator import call

from slurmlab.clients.client_lab import CLUSTER, ClientLab
from slurmlab.clients.description import read_client
from slurmlab.clients.image import client_image
from slurmlab.clients.situation_run import SituationRun, describe
from slurmlab.clients.situations import SITUATIONS, select
from slurmlab.clients.situations.model import SHARED, Situation
from slurmlab.cluster.variables import Variables
from slurmlab.core import locks, progress
from slurmlab.core.errors import Refused
from slurmlab.core.parallel import side_by_side
from slurmlab.core.processes import Say
from slurmlab.images.build import lab_image, slurm_version
from slurmlab.images.engine import engine
from slurmlab.images.layers import PythonDoesNotFit
from slurmlab.lab import jumps
from slurmlab.lab.claims import Claim, subject_of
from slurmlab.lab.cluster import Lab
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import NOT_RUN, Outcome, Result
from slurmlab.results.recorder import Recorder, progress_line
from slurmlab.scenarios.hosts import LOGIN
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import make_spec
from slurmlab.slurm.releases import Release

ADAPTER_FIRST = "not run, since the client did not get through `success`"


class Kit:
    def __init__(self, variables: Variables, pid: int, say: Say) -> None:
        self._variables = variables
        self._pid = pid
        self._say = say
        self._client = read_client(variables.client, SITUATIONS)
        self._chosen = select(variables.situations)
        self._result = Result(client={"name": self._client.name}, slurm_conf=variables.slurm_conf)
        self._result.asked = [it.entry for it in self._chosen]
        self._recorder = Recorder(ReportFolder(variables.report_dir), self._result)
        self._recorder.checks = {it.name: it.check("inconclusive", NOT_RUN) for it in self._chosen}
        self._recording = threading.Lock()
        self._asks_slurm = True
        self._adapter_is_sound: Future[bool] = Future()

    def run(self) -> None:
        locks.acquire(subject_of(self._variables.name), self._pid)
        try:
            self._install()
        except PythonDoesNotFit as error:
            self._settle(self._chosen, "skipped", str(error))
        else:
            self._judge()
        self._recorder.finish()

    def _install(self) -> None:
        base = lab_image(self._variables.slurm, self._variables.base, self._say).tag
        self._result.slurm = slurm_version(base)
        release = Release.parse(self._result.slurm)
        spec = make_spec(read_scenario(CLUSTER), self._variables.slurm_conf, 1, release)
        self._result.notes += [it for it in spec.without_effect if it.startswith("lab_slurm_conf")]
        tag, _ = client_image(base, self._client, self._say)
        self._result.image = {"tag": tag, "digest": str(engine().images.get(tag).id)}

    def _judge(self) -> None:
        for situation in self._chosen:
            for key in situation.needs:
                if not getattr(self._client, key):
                    self._settle([situation], "skipped", f"client.yml does not say `{key}: true`")
        open_ones = [it for it in self._chosen if not self._recorder.has_outcome(it.name)]
        first, *others = (
            ClientLab(
                setup,
                [it for it in open_ones if it.setup == setup],
                self._client,
                self._variables,
            )
            for setup in dict.fromkeys([SHARED, *(it.setup for it in open_ones)])
        )
        claims = {
            client_lab.name: Claim(client_lab.name, self._pid) for client_lab in (first, *others)
        }
        for claim in claims.values():
            claim.require_not_kept()
        parts = [partial(self._hold, it, claims[it.name]) for it in others]
        side_by_side(call, [partial(self._lead, first, claims[first.name]), *parts], len(claims))
        self._settle(self._chosen, "inconclusive", ADAPTER_FIRST)

    def _lead(self, client_lab: ClientLab, claim: Claim) -> None:
        """Run the lab that has `success`, for whose outcome the other labs wait."""
        try:
            with client_lab.running(claim):
                self._adapter_is_sound.set_result(self._vouch_for_the_adapter(client_lab))
                self._run_all(client_lab)
        finally:
            if not self._adapter_is_sound.done():
                self._adapter_is_sound.set_result(False)

    def _vouch_for_the_adapter(self, client_lab: ClientLab) -> bool:
        lab = Lab(client_lab.name)
        packages = lab.shell(LOGIN).must("python3 -V; cat /opt/client/packages")
        self._result.clock = "movable" if jumps.is_movable(lab) else "real"
        self._result.notes += [] if jumps.has_library(lab) else [jumps.NO_LIBRARY]
        self._result.client["packages"] = ", ".join(packages.splitlines())
        run = client_lab.run_one(SITUATIONS["success"], asks_slurm=False)
        check = run.check
        self._asks_slurm = run.has_polled
        if check.outcome == "failed":
            shown = [it for title, it in check.details.items() if "standard" in title]
            tail = "\n".join(shown).splitlines()[-30:]
            first_line = check.reason.partition("\n")[0]
            check.reason = "\n".join(
                [first_line, "The adapter is the likely cause. Output:", *tail]
            )
        self._record(run)
        return check.outcome == "passed"

    def _hold(self, client_lab: ClientLab, claim: Claim) -> None:
        if not client_lab.starts_early and not self._adapter_is_sound.result():
            return
        try:
            with client_lab.running(claim):
                self._run_all(client_lab)
        except Refused:
            raise
        except Exception as error:
            reason = f"its lab did not start: {describe(error)}"
            self._settle(client_lab.situations, "inconclusive", reason)

    def _run_all(self, client_lab: ClientLab) -> None:
        def run_one(situation: Situation) -> None:
            try:
                self._record(client_lab.run_one(situation, self._asks_slurm))
            except Exception as error:
                self._settle([situation], "inconclusive", describe(error))

        if self._adapter_is_sound.result():
            left = [it for it in client_lab.situations if not self._recorder.has_outcome(it.name)]
            client_lab.run_all(left, run_one)

    def _record(self, run: SituationRun) -> None:
        check = run.check
        given = {"lab_client": self._client.folder, "lab_situations": check.id}
        of_the_lab = ("lab_slurm", "lab_base", "lab_clock")
        given |= {key: it for key, it in self._variables.given.items() if key in of_the_lab}
        options = [word for key, it in given.items() for word in ("-e", f"{key}={it}")]
        check.rerun = shlex.join(
            ["slurmlab", "client", *options, "-e", "lab_report_dir=reports/rerun"]
        )
        with self._recording:
            if check.outcome != "passed":
                self._recorder.add_evidence(check, check.id, run.files)
            self._recorder.checks[check.id] = check
            self._recorder.save()
            words = " ".join([check.outcome.upper(), *(f"({it})" for it in check.faults[:1])])
            number = sum(map(self._recorder.has_outcome, self._recorder.checks))
            self._say(progress_line(check.id, words, number, len(self._chosen)))
            progress.count(f"Situations in {self._variables.name}", number, len(self._chosen))

    def _settle(self, situations: list[Situation], outcome: Outcome, reason: str) -> None:
        """Give an outcome to those that have none yet."""
        with self._recording:
            for it in situations:
                if not self._recorder.has_outcome(it.name):
                    self._recorder.checks[it.name] = it.check(outcome, reason)
            self._recorder.save()
