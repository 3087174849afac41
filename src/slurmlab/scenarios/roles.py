"""Lays what a user's roles changed in /etc/slurm over a scenario."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field

from slurmlab.scenarios.scenario import Scenario
from slurmlab.slurm.settings import Layer, replaced


@dataclass(frozen=True)
class ConfChanges:
    """What roles changed in slurm.conf."""

    settings: Layer = field(default_factory=dict)
    # This holds for every node.
    node: Layer = field(default_factory=dict)
    # One that they removed is None.
    partitions: dict[str, Layer | None] = field(default_factory=dict)
    # A sentence for each change that can't be carried over.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RoleChanges:
    key: str
    files: dict[str, bytes]
    conf: ConfChanges

    def over(self, scenario: Scenario, default_partitions: Mapping[str, Layer]) -> Scenario:
        """The roles ran on the default partitions. Their edits of one hold wherever it exists."""
        partitions = dict(scenario.partitions or default_partitions)
        for name, layer in self.conf.partitions.items():
            if layer is None:
                partitions.pop(name, None)
            elif name in partitions or name not in default_partitions:
                partitions[name] = replaced(partitions.get(name, {}), layer)
        return dataclasses.replace(
            scenario,
            files=scenario.files | self.files,
            slurm_conf=replaced(scenario.slurm_conf, self.conf.settings),
            node=replaced(scenario.node, self.conf.node),
            partitions=partitions,
        )
