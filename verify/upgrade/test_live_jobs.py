"""After each stage, nothing is lost or changed, and new work runs."""

import pytest

from slurmlab.cluster.cases import LIVE_STAGES
from slurmlab.jobs.commands import option_words
from slurmlab.slurm.records import EMPTY
from slurmlab.upgrades.workload import DRAIN_REASON

pytestmark = pytest.mark.stage(*LIVE_STAGES)
KEPT_FIELDS = (
    *("JobState", "Restarts", "UserId", "Account", "QOS", "Partition", "Reservation", "TimeLimit"),
    *("SubmitTime", "NodeList", "Dependency", "PreemptTime", "ArrayTaskThrottle", "StdOut"),
)
ENDINGS = {
    "slurmdbd": ("database", 11),
    "slurmctld": ("controller", 12),
    "slurmd": ("first-node", 13),
}


def view(records):
    """Return what must stay as it is, for each task of a job."""
    facts = {}
    for it in records:
        # For a pending job, the start is only the scheduler's guess.
        for key in (*KEPT_FIELDS, *(() if it.state == "PENDING" else ("StartTime",))):
            # Releases spell an empty field differently.
            if (value := it.fields.get(key, "")) not in EMPTY:
                facts[f"{it.part} {key}".strip()] = value
        facts[f"{it.part} hold".strip()] = it.is_held
    return facts


def unchanged(upgrade, name):
    """Return the job's record, which must be as it was before the upgrade."""
    job = upgrade.job(name)
    records = job.records()
    assert job.id not in upgrade.watch.forgotten, f"the controller no longer knows {job}"
    before, now = view(upgrade.workload.before[name]), view(records)
    changed = [key for key in before | now if before.get(key) != now.get(key)]
    if changed:
        changes = (f"{key} was {before.get(key)}, and is {now.get(key)}" for key in changed)
        pytest.fail(f"{job} has changed: {'; '.join(changes)}")
    return records[0]


def processes(upgrade, hosts, name, pattern):
    """Return the states of the job's processes on its first node."""
    node = upgrade.host_of(upgrade.workload.before[name][0].nodes[0])
    listing = hosts[node].check_output("ps -e -ww -o state= -o args=").splitlines()
    return {line[0] for line in listing if pattern in line}


@pytest.mark.parametrize("name", ["running", "interactive", "reserved", "at-qos-limit", "victim"])
def test_a_running_job_goes_on(upgrade, hosts, name):
    """A running job keeps its record, and the script that started once still runs."""
    job = upgrade.job(name)

    assert unchanged(upgrade, name).state == "RUNNING"
    assert processes(upgrade, hosts, name, f"{job.folder}/script"), f"the script of {job} has gone"
    assert len(job.runs()) == 1


def test_a_step_on_two_nodes_goes_on(upgrade, slurm):
    """A step on two nodes goes on, and the login host's commands show it, old or new."""
    job = upgrade.job("two-node-step")

    assert unchanged(upgrade, "two-node-step").state == "RUNNING"
    assert f"{job.id}.0" in slurm.must("squeue", "--noheader", "--steps", "--format=%i").split()
    assert job.output().splitlines() == ["before", "before"]


def test_a_suspended_job_stays_stopped(upgrade, hosts):
    job = upgrade.job("suspended")

    assert unchanged(upgrade, "suspended").state == "SUSPENDED"
    job.wait_until(
        "stand still",
        lambda _: processes(upgrade, hosts, "suspended", f"{job.folder}/script") == {"T"},
        10,
    )


@pytest.mark.parametrize(
    "name", ["pending", "held", "dependent", "requeued", "over-qos-limit", "preemptor"]
)
def test_a_waiting_job_still_waits(upgrade, name):
    """A waiting job keeps its hold, its dependency and its count of restarts."""
    record = unchanged(upgrade, name)

    assert record.state in ("PENDING", "REQUEUE_HOLD")
    assert len(upgrade.job(name).runs()) == record.restarts


def test_an_array_stays_half_done(upgrade):
    """Each task of an array is where it was, and the throttle still holds the others back."""
    array = upgrade.job("array")
    before = {task: it.state for it in upgrade.workload.before["array"] for task in it.task_ids}

    assert {task: it.state for it in array.records() for task in it.task_ids} == before
    assert array.most_at_once() <= 2
    assert len(array.runs()) == sum(state != "PENDING" for state in before.values())


def test_a_grace_time_keeps_its_end(upgrade):
    victim, (before,) = upgrade.job("victim").record(), upgrade.workload.before["victim"]

    assert victim.time("PreemptTime")
    assert victim.time("EndTime") == before.time("EndTime")


def test_reservations_are_kept(upgrade):
    upgrade.workload.require("reserved")

    assert upgrade.workload.reservations() == upgrade.before["reservations"] != {}


def test_qos_and_associations_are_kept(upgrade):
    """QOS and associations are kept."""
    upgrade.workload.require("accounting")

    assert upgrade.workload.ledger.tables() == upgrade.before["tables"]


def test_accounting_keeps_its_jobs(upgrade):
    upgrade.workload.require("accounting")

    assert upgrade.workload.ledger.job_ids() >= upgrade.before["jobs"] != set()


def test_a_drained_node_keeps_its_reason(upgrade, slurm):
    upgrade.workload.require("drained-node")

    node = slurm.node(upgrade.workload.room.spare)

    assert (node.drained, node.reason) == (True, DRAIN_REASON)


def test_fair_share_usage_is_kept(upgrade):
    """Fair-share usage is kept. It may have decayed meanwhile, but not by half."""
    upgrade.workload.require("fair-share")

    before = upgrade.before["usage"]

    assert 0 < before / 2 < upgrade.workload.ledger.usage() <= before


@pytest.mark.stage(*LIVE_STAGES[1:4])
def test_a_job_that_ends_while_its_daemon_is_down_keeps_its_exit_code(upgrade):
    """A job that ends while its daemon is down keeps its exit code.

    Accounting is compared at the end, since the controller takes its time to call slurmdbd.
    """
    daemon, (_, status) = next(it for it in ENDINGS.items() if it[1][0] == upgrade.stage.kind)
    job = upgrade.job(f"ends-without-{daemon}")

    assert job.wait_for("FAILED", restarts=0).exit_code == f"{status}:0"


def test_new_work_runs(upgrade, slurm):
    """A new batch job starts a step on each node that has room, and gets an id of its own."""
    if not (nodes := upgrade.workload.free_nodes):
        pytest.skip("the jobs that are carried through leave no CPU free. Give the cluster more")

    jobs = [slurm.submit("srun echo new", nodelist=it) for it in nodes]

    for job in jobs:
        job.wait_for("COMPLETED", restarts=0)
        assert job.has_printed("new")
        assert job.id > max(it.id for it in upgrade.workload.jobs.values())


@pytest.mark.stage("first-node")
def test_a_step_from_a_new_node_on_an_old_one(upgrade, slurm, lab_bench):
    """A step from a new node on an old one does as expected. If not, upgrade all nodes at once."""
    versions, stage = upgrade.versions, upgrade.stage
    old = [it for it in upgrade.workload.free_nodes if upgrade.host_of(it) != upgrade.first_node]
    if not old or stage.old.release == stage.new.release:
        pytest.skip("no node with an older release has a free CPU")
    if (is_lost := lab_bench.expected["new_srun_loses_output"]) is None:
        pytest.skip(f"what the srun of {stage.new.release} does has not been measured")
    options = option_words(slurm.options | {"nodelist": old[0], "chdir": "/tmp"})

    done = upgrade.lab.shell(upgrade.first_node, "alice").run(["srun", *options, "whoami"])

    if ("alice" not in done.stdout.split()) != is_lost:
        pytest.fail(
            f"srun {versions[upgrade.first_node]} on a node of {stage.old.version} ended with "
            f"status {done.status}, and printed {done.output!r}. "
            "Upgrade all nodes at the same time."
        )
