"""A lab for some of the situations: started by up.yml, shared out in lanes, and removed."""

import contextlib
import itertools
import queue
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from slurmlab.clients.description import Client
from slurmlab.clients.driver import ClientDriver
from slurmlab.clients.overview import Overview
from slurmlab.clients.process import FOLDER
from slurmlab.clients.situation_run import SituationRun, describe
from slurmlab.clients.situations import user_of
from slurmlab.clients.situations.model import LabSetup, Situation
from slurmlab.cluster.variables import Variables
from slurmlab.core import shapes, textyaml
from slurmlab.core.archives import archive
from slurmlab.core.errors import LabError
from slurmlab.core.parallel import side_by_side
from slurmlab.core.paths import ROOT, scratch_folder
from slurmlab.images.trees import read_tree
from slurmlab.lab.claims import Claim, helper_name
from slurmlab.lab.cluster import Lab
from slurmlab.lab.playbooks import play
from slurmlab.scenarios.hosts import LOGIN
from slurmlab.scenarios.scenario import DESCRIPTION_FILE

CLUSTER = ROOT / "roles" / "client" / "cluster"
LANES = 10
LANE_PARTITIONS = ("main", "scavenge", "hidden")


class ClientLab:
    def __init__(
        self, setup: LabSetup, situations: list[Situation], client: Client, variables: Variables
    ) -> None:
        self.situations = situations
        self.name = helper_name(variables.name, setup.name)
        self.starts_early = setup.starts_early
        self._setup = setup
        self._client = client
        self._variables = variables
        most = (variables.parallel or LANES) if setup.side_by_side else 1
        self._lanes = min(most, len(situations))
        self._free: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._overview: Overview
        # One for each node that could not be made idle again.
        self._troubles: list[str] = []

    @contextlib.contextmanager
    def running(self, claim: Claim) -> Iterator[None]:
        claim.start_afresh()
        try:
            self._start()
            lab = Lab(self.name)
            files = archive(read_tree(self._client.folder))
            unpack = f"mkdir -p {FOLDER} && tar -xm -C {FOLDER}"
            lab.shell(LOGIN).must(unpack, files, timeout=600)
            self._overview = Overview(lab.shell(LOGIN))
            for node in lab.nodes:
                self._free.put(node)
            yield
        finally:
            if self._variables.keep:
                claim.keep()
            else:
                claim.remove()

    def _start(self) -> None:
        description = shapes.mapping(textyaml.load(CLUSTER / DESCRIPTION_FILE), "the kit")
        description["slurm_conf"] |= self._setup.slurm_conf
        description["users"] = {user_of(it.name): {} for it in self.situations}
        for kind, lane in itertools.product(LANE_PARTITIONS, range(1, self._lanes + 1)):
            own = {"Nodes": f"n{lane}", "Default": "NO"}
            description["partitions"][f"{kind}-n{lane}"] = description["partitions"][kind] | own
        passed_on = ("lab_slurm", "lab_base", "lab_client", "lab_clock")
        variables = {key: it for key, it in self._variables.given.items() if key in passed_on}
        with scratch_folder() as scratch:
            folder = Path(shutil.copytree(CLUSTER, Path(scratch, self._setup.name)))
            (folder / DESCRIPTION_FILE).write_text(yaml.safe_dump(description), encoding="utf-8")
            variables |= {
                "lab_name": self.name,
                "lab_scenario": folder,
                "lab_nodes": self._lanes,
                "lab_slurm_conf": self._variables.slurm_conf,
            }
            play("up", variables)

    def run_one(self, situation: Situation, asks_slurm: bool) -> SituationRun:
        node = self._free.get()
        try:
            if not node:
                raise LabError(self._troubles[0])
            lab = Lab(self.name)
            user = user_of(situation.name)
            driver = ClientDriver(self._client, lab, self._overview, user, node, asks_slurm)
            run = SituationRun(situation, driver)
            try:
                run.hold()
            finally:
                node = self._clean_up(run, node)
            return run
        finally:
            # Once no node is left, an empty name tells that to those who wait for one.
            if node or len(self._troubles) == self._lanes:
                self._free.put(node)

    def _clean_up(self, run: SituationRun, node: str) -> str:
        """Return the node if it is fit for another situation."""
        try:
            run.clean_up()
        except Exception as error:
            self._troubles.append(f"the lab broke: {describe(error)}")
            return ""
        return node

    def run_all(self, situations: list[Situation], run_one: Callable[[Situation], None]) -> None:
        side_by_side(run_one, sorted(situations, key=lambda it: not it.is_long), self._lanes)
