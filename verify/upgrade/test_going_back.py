"""Going back, with and without the backups, and the traps of the wrong order."""

import re

import pytest

from slurmlab.slurm.releases import Release
from slurmlab.slurm.upgrades import release_of


def free_node(upgrade):
    """Return a node with room for a new job. The restored jobs hold all other CPUs."""
    if "slurmctld" in upgrade.down:
        pytest.skip(f"the controller refuses to start in this order: {upgrade.refusal}")
    if not upgrade.workload.free_nodes:
        pytest.skip("the jobs that are carried through leave no CPU free. Give the cluster more")
    return upgrade.workload.free_nodes[0]


@pytest.mark.stage("unrestored")
def test_the_old_controller_refuses_the_new_state(upgrade, hosts):
    """The old controller refuses the new state. With -i it would overwrite that, with no jobs."""
    assert not hosts["ctl"].run("pgrep --exact slurmctld").succeeded, "it has started"
    assert "incompatible" in upgrade.refusal.lower()


@pytest.mark.stage("unrestored")
def test_the_old_slurmdbd_drops_the_new_columns(upgrade, lab_bench):
    """The old slurmdbd takes a converted database, and drops the new columns with their data."""
    before, after = upgrade.before, upgrade.after
    added = after["columns"] - before["columns"]
    old_tables = {it.partition(".")[0] for it in before["columns"]}
    if not (added := {it for it in added if it.partition(".")[0] in old_tables}):
        pytest.skip("the new Slurm added no column")
    if after["schema"] > before["schema"] and upgrade.stage.old.release >= Release(23, 2):
        pytest.skip("this Slurm should refuse a newer schema, unless it is a debugging build")

    assert "slurmdbd" not in upgrade.down, upgrade.refusal
    assert added.isdisjoint(upgrade.columns()) == lab_bench.expected["old_slurmdbd_drops_columns"]


@pytest.mark.stage("restored")
def test_the_backups_bring_the_old_cluster_back(upgrade, slurm):
    """The backups bring back the held job, and the database's columns, QOS and jobs."""
    held = upgrade.job("held")

    assert held.record().is_held
    assert upgrade.columns() == upgrade.before["columns"]
    if "accounting" not in upgrade.workload.missing:
        assert upgrade.workload.ledger.tables() == upgrade.before["tables"]
        assert upgrade.workload.ledger.job_ids() >= upgrade.before["jobs"]


@pytest.mark.stage("restored")
def test_the_ends_of_jobs_since_the_backups_are_lost(upgrade):
    """After a restore, a job that had completed since the backups is in the queue again."""
    job = upgrade.job("dependent")

    assert job.has_printed("ran")
    assert not job.record().is_final
    upgrade.journal.losses.append(
        "Jobs that ended since the backups are in the queue again. Some will run a second time."
    )


@pytest.mark.stage("restored")
def test_jobs_since_the_backups_are_lost_and_their_ids_are_used_again(upgrade, slurm):
    """After a restore, accounting lacks the newest job, and a new job gets an old id."""
    upgrade.workload.require("accounting")
    lost = upgrade.after["jobs"] - upgrade.workload.ledger.job_ids()

    job = slurm.submit(nodelist=free_node(upgrade))

    job.wait_for("COMPLETED")
    assert max(upgrade.after["jobs"]) in lost
    assert job.id <= max(lost)
    upgrade.journal.losses.append(
        "Jobs submitted since the backups are gone from accounting, and their ids are used again."
    )


@pytest.mark.stage("commands-first")
def test_new_commands_get_no_answer_from_the_old_controller(slurm, lab_bench):
    """New commands get no answer from an old controller, and blame the network or munge."""
    done = slurm.run("squeue")

    assert not done.ok
    assert re.search(lab_bench.expected["new_command_on_old_controller"], done.output)


@pytest.mark.stage("controller-first")
def test_a_new_controller_cannot_write_to_the_old_slurmdbd(upgrade, slurm, hosts, lab_bench):
    """A new controller runs jobs, and only its log says that the old slurmdbd gets no record."""
    upgrade.workload.require("accounting")
    job = slurm.submit(nodelist=free_node(upgrade))

    job.wait_for("COMPLETED")

    # A controller that reaches slurmdbd leaves its protocol's number there.
    number = hosts["db"].check_output("sacctmgr --noheader show cluster format=RPC")
    is_cut_off = release_of(int(number) >> 8) == upgrade.stage.old.release
    assert is_cut_off == lab_bench.expected["new_controller_runs_without_accounting"]
    assert (
        hosts["ctl"].file("/var/log/slurm/slurmctld-ctl.log").contains("error: Sending PersistInit")
    )
    assert not hosts["db"].check_output(f"sacct --noheader --allusers --jobs={job.id}")
