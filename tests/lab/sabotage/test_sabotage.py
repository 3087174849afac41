"""Breaks a cluster in the middle of an upgrade. test_upgrade.py says which checks must notice."""

import pytest

from slurmlab.lab import replace, restart
from slurmlab.upgrades import backup
from slurmlab.upgrades.ledger import QOS, USAGE_ACCOUNT
from slurmlab.upgrades.workload import RESERVATION

STATE = "/var/lib/slurm/slurmctld"
stage = pytest.mark.stage


def sql(upgrade, statement):
    upgrade.lab.shell("db").must(["mariadb", "-e", statement, upgrade.lab.manifest().database])


def on_nodes(upgrade, command):
    upgrade.lab.on_each(upgrade.lab.nodes, lambda node: node.run(command))


def end_here():
    pytest.exit("the later stages would only wait for what is broken")


@stage("before")
def test_live_ending(upgrade):
    upgrade.job("ends-without-slurmdbd").cancel()


@stage("first-node")
def test_live_silent_step_first(upgrade):
    on_nodes(upgrade, "cp /bin/true /usr/bin/whoami")


@stage("commands")
def test_live_each_thing_first(upgrade, admin):
    job = upgrade.job
    admin.must("scontrol", "update", f"JobId={job('running').id}", "TimeLimit=500")
    # The controller is not told, so only the look at the processes can notice.
    on_nodes(upgrade, f"pkill -STOP -f 'slurmstepd: .{job('at-qos-limit').id}.batc[h]'")
    on_nodes(upgrade, f"pkill -KILL -f {job('at-qos-limit').folder}/scrip[t]")
    on_nodes(upgrade, f"pkill -CONT -f {job('suspended').folder}/scrip[t]")
    admin.must("scancel", f"{job('two-node-step').id}.0", f"{job('array').id}_7", job("victim").id)
    job("held").release()
    later = ["Users=bob", "Nodes=n1", "StartTime=now+400days", "Duration=1", "Flags=IGNORE_JOBS"]
    admin.must("scontrol", "create", f"ReservationName={RESERVATION}-2", *later)
    admin.must("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=another")
    admin.must("sacctmgr", "--immediate", "modify", "qos", QOS, "set", "GrpTRES=cpu=999")
    admin.must("sacctmgr", "--immediate", "modify", "account", USAGE_ACCOUNT, "set", "RawUsage=0")
    sql(upgrade, f"delete from lab_job_table where id_job = {job('fair-share').id}")
    for name in ("two-node-step", "victim", "held"):
        job(name).wait_for_end()
    admin.wait_until("the usage was gone", lambda: not upgrade.workload.ledger.usage())
    admin.must("scontrol", "update", "PartitionName=main", "State=DRAIN")


@stage("commands")
def test_live_end():
    end_here()


@stage("commands")
def test_ends_each_thing(upgrade, admin, hosts):
    job = upgrade.job
    admin.must("scancel", job("held").id, job("requeued").id, f"{job('array').id}_7")
    admin.must("truncate", "--size=0", f"{job('two-node-step').folder}/output")
    hosts["login"].check_output("pkill -TERM --oldest --exact srun")
    sql(upgrade, f"update lab_job_table set state = 4 where id_job = {job('fair-share').id}")
    sql(upgrade, "update lab_job_table set id_job = 9999, state = 1, time_end = 0 where id_job = 1")


@stage("finished")
def test_ends_end():
    end_here()


@stage("database")
def test_removed_state(upgrade, lab_bench, hosts):
    replace.stop(upgrade.lab, "ctl")
    upgrade.down.add("slurmctld")
    upgrade.watch.is_blind = lab_bench.watch.is_blind = True
    hosts["ctl"].check_output(f"rm {STATE}/job_state*")


@stage("unrestored")
def test_back_harmless_first(upgrade, lab_bench):
    added = upgrade.after["columns"] - upgrade.before["columns"]
    table, column = min(it for it in added if it.startswith("lab_job_table.")).split(".")
    sql(upgrade, f"alter table {table} add column {column} int")
    backup.restore_state(upgrade.lab)
    replace.start(upgrade.lab, "ctl", "")


@stage("restored")
def test_back_nothing_lost_first(upgrade, admin):
    upgrade.job("held").cancel()
    upgrade.job("dependent").cancel()
    sql(upgrade, f"update lab_job_table set id_job = {max(upgrade.after['jobs'])} where id_job = 2")


@stage("commands-first")
def test_back_old_commands_first(upgrade):
    replace.uninstall(upgrade.lab, "login", 1)
    upgrade.lab.refresh()


@stage("controller-first")
def test_back_new_database_first(upgrade):
    lab = upgrade.lab
    replace.install(lab, "db", upgrade.stage.new.image, 1)
    replace.stop(lab, "db")
    replace.start(lab, "db", lab.manifest().database)
    replace.stop(lab, "ctl")
    replace.start(lab, "ctl", "")
    restart.await_nodes(lab, lab.nodes)
    upgrade.versions["db"] = upgrade.stage.new.version
