from scripted import ScriptedShell, StillClock

from slurmlab.jobs.commands import Commands
from slurmlab.sites.admission import Admission
from slurmlab.sites.preempting import Request

PARTITIONS = """\
PartitionName=low Nodes=n1 PriorityTier=1 PreemptMode=CANCEL OverSubscribe=NO
PartitionName=main Nodes=n1 PriorityTier={} PreemptMode=CANCEL OverSubscribe=NO
"""


def test_a_tier_that_is_raised_during_a_run_is_seen_after_half_a_minute():
    shell = ScriptedShell(StillClock())
    shell.answer("show config", "PreemptType = preempt/partition_prio\nPreemptMode = CANCEL")
    shell.answer("show partition", PARTITIONS.format(1))
    shell.answer("show partition", PARTITIONS.format(2), at=1)
    admission = Admission(Commands(shell), None, [], shell.clock)
    request = Request.of_options({"partition": "main"})

    assert admission.power_of(request) == ""
    shell.clock.sleep(31)
    assert admission.power_of(request) == "jobs in main can preempt those in low"
