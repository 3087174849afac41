"""What a cluster says that it is, read once."""

import re
from functools import cached_property

from slurmlab.core.errors import LabError
from slurmlab.core.shell import Completed
from slurmlab.jobs.commands import Commands, accepted
from slurmlab.slurm.preemption import Rules, goes_by_qos
from slurmlab.slurm.records import NodeRecord, host_names, parse_config, parse_fields
from slurmlab.slurm.reservations import Reservation
from slurmlab.slurm.values import meaning

Fields = dict[str, str]
MAX_ACCOUNT_DEPTH = 20
ASSOCIATION_FIELDS = (
    "Account,User,Partition,ParentName,GrpJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,"
    "MaxJobs,MaxTRES,MaxTRESMins,MaxTRESPerNode,MaxWall"
)


class Facts:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._answers: dict[str, Completed] = {}

    def ask(self, command: str) -> Completed:
        """Run a command once.

        A failure is remembered too, so a daemon that is down is not asked again.
        """
        if command not in self._answers:
            self._answers[command] = self._commands.run(*command.split())
        return self._answers[command]

    def _read(self, command: str) -> str:
        done = self.ask(command)
        if not done.ok and "permission denied" in done.output.lower():
            raise LabError(f"this user may not read that: {command}: {done.output}")
        return accepted(done, command)

    @cached_property
    def config(self) -> Fields:
        settings = parse_config(self._read("scontrol show config"))
        return {key.removesuffix("[0]"): value for key, value in settings.items()}

    @property
    def known_config(self) -> Fields:
        """The settings, if they have been read already. This asks nothing."""
        known: Fields = vars(self).get("config", {})
        return known

    @property
    def known_node_count(self) -> int:
        return len(vars(self).get("nodes", ()))

    def options(self, key: str) -> frozenset[str]:
        return meaning(key, self.config.get(key, ""))

    @cached_property
    def partitions(self) -> dict[str, Fields]:
        found = parse_fields(self._read("scontrol --all show partition"), "PartitionName")
        return {it["PartitionName"]: it for it in found}

    @cached_property
    def nodes(self) -> dict[str, NodeRecord]:
        return {it.name: it for it in NodeRecord.parse_all(self._read("scontrol --all show node"))}

    def nodes_of(self, partition: str) -> list[str]:
        return host_names(self.partitions.get(partition, {}).get("Nodes", ""))

    def cpus_of(self, nodes: list[str]) -> int:
        """Return how many CPUs jobs can have on these nodes, as far as they are shown."""
        shown = (self.nodes[it].fields for it in nodes if it in self.nodes)
        return sum(int(it.get("CPUEfctv", it["CPUTot"])) for it in shown)

    @cached_property
    def reservations(self) -> dict[str, Reservation]:
        found = Reservation.parse_all(self._read("scontrol show reservation"))
        return {it.name: it for it in found}

    @cached_property
    def is_federated(self) -> bool:
        return "Federation:" in self._read("scontrol show federation")

    @cached_property
    def qos(self) -> dict[str, Fields]:
        return {it["Name"]: it for it in self._table("qos")}

    def associations(self, user: str, account: str, partition: str) -> list[Fields]:
        """Return the user's limits in that account, and then those of each account above.

        It ends at the first one that PrivateData hides.
        """
        own = {it["Partition"]: it for it in self._associations(account) if it["User"] == user}
        found = [own.get(partition) or own.get("", {})]
        while account and len(found) <= MAX_ACCOUNT_DEPTH:
            found.append(next((it for it in self._associations(account) if not it["User"]), {}))
            account = found[-1].get("ParentName") or found[-1].get("Par Name", "")
        return found

    def _associations(self, account: str) -> list[Fields]:
        where = f"cluster={self.config['ClusterName']} account={account}"
        return self._table(f"assoc {where} format={ASSOCIATION_FIELDS}")

    def _table(self, what: str) -> list[Fields]:
        heading, *rows = self._read(f"sacctmgr --parsable2 show {what}").split("\n")
        return [dict(zip(heading.split("|"), it.split("|"), strict=False)) for it in rows if it]

    @property
    def keeps_accounts(self) -> bool:
        return bool(self.options("AccountingStorageType"))

    @property
    def accounting_answer(self) -> Completed:
        return self.ask("sacctmgr --noheader --parsable2 show cluster format=cluster")

    @cached_property
    def preemption(self) -> Rules:
        """It reads only what the cluster's kind of preemption goes by."""
        if goes_by_qos(self.config):
            return Rules(self.config, {}, self.qos)
        return Rules(self.config, self.partitions, {})

    def hides(self, what: str) -> bool:
        """Return whether PrivateData hides this kind of thing from an ordinary user."""
        return any(option.startswith(what) for option in self.options("PrivateData"))

    def scheduler_option(self, name: str) -> str | None:
        match = re.search(
            rf"(?i)(?:^|,){name}(?:=([^,]*))?(?:,|$)", self.config["SchedulerParameters"]
        )
        return match and (match[1] or "")
