"""A lab for some of the situations: started by up.yml, shared out in lanes, and removed."""

import contextlib
import itertools
import queue
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from slurmlab.archives import archive
from slurmlab.clients.description import Client
from slurmlab.clients.hearing import Hearing, describe
from slurmlab.clients.overview import Overview
from slurmlab.clients.process import FOLDER
from slurmlab.clients.situations import user_of
from slurmlab.clients.situations.model import Ground, Situation
from slurmlab.clients.trees import read_tree
from slurmlab.clients.trial import Trial
from slurmlab.errors import LabError
from slurmlab.inputs import shapes, textyaml
from slurmlab.inputs.variables import Variables
from slurmlab.lab.claims import Claim, helper_name
from slurmlab.lab.cluster import Lab
from slurmlab.paths import ROOT, scratch_folder
from slurmlab.playbooks import play
from slurmlab.scenarios.scenario import DESCRIPTION_FILE

CLUSTER = ROOT / "roles" / "client" / "cluster"
LANES = 10
LANE_PARTITIONS = ("main", "scavenge", "hidden")


class Venue:
    def __init__(
        self, ground: Ground, situations: list[Situation], client: Client, variables: Variables
    ) -> None:
        self.situations = situations
        self.name = helper_name(variables.name, ground.name)
        self._ground = ground
        self._client = client
        self._variables = variables
        most = (variables.parallel or LANES) if ground.side_by_side else 1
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
            with Lab(self.name) as lab:
                files = archive(read_tree(self._client.folder))
                unpack = f"mkdir -p {FOLDER} && tar -xm -C {FOLDER}"
                lab.shell("login").must(unpack, files, timeout=600)
                self._overview = Overview(lab.shell("login"))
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
        description["slurm_conf"] |= self._ground.slurm_conf
        description["users"] = {user_of(it.name): {} for it in self.situations}
        for kind, lane in itertools.product(LANE_PARTITIONS, range(1, self._lanes + 1)):
            own = {"Nodes": f"n{lane}", "Default": "NO"}
            description["partitions"][f"{kind}-n{lane}"] = description["partitions"][kind] | own
        passed_on = ("lab_slurm", "lab_base", "lab_client")
        variables = {key: it for key, it in self._variables.given.items() if key in passed_on}
        with scratch_folder() as scratch:
            folder = Path(shutil.copytree(CLUSTER, Path(scratch, self._ground.name)))
            (folder / DESCRIPTION_FILE).write_text(yaml.safe_dump(description), encoding="utf-8")
            variables |= {
                "lab_name": self.name,
                "lab_scenario": folder,
                "lab_nodes": self._lanes,
                "lab_slurm_conf": self._variables.slurm_conf,
            }
            play("up", variables)

    def hear(self, situation: Situation, asks_slurm: bool) -> Hearing:
        node = self._free.get()
        try:
            if not node:
                raise LabError(self._troubles[0])
            with Lab(self.name) as lab:
                user = user_of(situation.name)
                trial = Trial(self._client, lab, self._overview, user, node, asks_slurm)
                hearing = Hearing(situation, trial)
                try:
                    hearing.hold()
                finally:
                    node = self._clean_up(hearing, node)
                return hearing
        finally:
            # Once no node is left, an empty name tells that to those who wait for one.
            if node or len(self._troubles) == self._lanes:
                self._free.put(node)

    def _clean_up(self, hearing: Hearing, node: str) -> str:
        """Returns the node if it is fit for another situation."""
        try:
            hearing.clean_up()
        except Exception as error:
            self._troubles.append(f"the lab broke: {describe(error)}")
            return ""
        return node

    def hear_all(self, situations: list[Situation], hear: Callable[[Situation], None]) -> None:
        with ThreadPoolExecutor(self._lanes) as pool:
            list(pool.map(hear, sorted(situations, key=lambda it: not it.is_long)))
