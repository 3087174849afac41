"""A finished twin's partitions, as its checks see them."""

import math
from functools import cached_property

from slurmlab.slurm.ranges import expand
from slurmlab.slurm.settings import merge
from slurmlab.twins import jobs, qos
from slurmlab.twins.record import OUT_OF_SERVICE, Twin, created_empty, partition_topic


class Partitions:
    def __init__(self, twin: Twin) -> None:
        self.twin = twin
        self.folder = str(twin.scenario.folder)
        self.all_qos = twin.scenario.accounting.qos
        self.nodes: dict[str, list[str]] = {}
        self.settings: dict[str, dict[str, str]] = {}
        for name, layer in twin.scenario.partitions.items():
            own = merge([layer])
            written = own.get("Nodes", "")
            is_all = written.upper() == "ALL"
            self.nodes[name] = list(twin.scenario.named_nodes) if is_all else expand(written)
            self.settings[name] = own | {"Nodes": ",".join(self.nodes[name])}

    @cached_property
    def by_preference(self) -> list[str]:
        drawbacks = {it: bool(self.why_not(it) or self.why_cramped(it)) for it in self.settings}
        return jobs.by_preference(self.settings, drawbacks)

    @cached_property
    def known_qos(self) -> list[str]:
        """These are the QOS whose limits the site gave, and the twin's own stand-ins."""
        has_loss = self.twin.record.has_loss
        return [it for it in self.all_qos if not has_loss(created_empty("QOS", it))]

    def options(self, name: str) -> dict[str, object]:
        return self.twin.record.jobs.get(name, {"partition": name})

    def why_not(self, name: str) -> str:
        """Explain why no plain job can run there; else return an empty text."""
        is_out = self.twin.record.gaps.get(partition_topic(name)) == OUT_OF_SERVICE
        reason = (
            (OUT_OF_SERVICE if is_out else "")
            or self.low_limit(name, self.options(name))
            or jobs.why_unusable(self.settings[name])
        )
        return reason and f"{name} is not usable: {reason}"

    def why_cramped(self, name: str) -> str:
        """Say why checks with several jobs, or with jobs of their own size, can't run there."""
        options = self.options(name)
        if jobs.is_large(options):
            return f"{name} takes no job of one task, by MinNodes or MinTRES"
        limit = self.low_limit(name, options, submitted=qos.MAX_SUBMITTED)
        return limit and f"{name} takes too few jobs at once: {limit}"

    def low_limit(self, name: str, options: dict[str, object], **size: int) -> str:
        applicable = jobs.applicable_qos(self.settings[name], options, self.all_qos)
        lows = ((it, qos.obstacle(limits, **size)) for it, limits in applicable.items())
        return next((f"the QOS {it} has {limit}" for it, limit in lows if limit), "")

    def node(self, name: str) -> dict[str, str]:
        return merge([self.twin.scenario.named_nodes[name]])

    def cpus(self, name: str) -> int:
        node = self.node(name)
        sockets = int(node.get("Boards", 1)) * int(node.get("SocketsPerBoard", 1))
        parts = (int(node.get(it, 1)) for it in ("CoresPerSocket", "ThreadsPerCore"))
        return int(node.get("CPUs") or int(node.get("Sockets", sockets)) * math.prod(parts))
