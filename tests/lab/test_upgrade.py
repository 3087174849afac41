"""Upgrades under live jobs, a site's database, and a negative control for each check."""

import ast
import gzip
from pathlib import Path

import pytest
from driver import CHECKS, docker, run
from dumps import PRIVATE, make_dump

from slurmlab.cluster.cases import LIVE_STAGES, STAGES
from slurmlab.cluster.sources import parse_source
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT
from slurmlab.images.build import lab_image, slurm_version
from slurmlab.lab.sandbox import Sandbox
from slurmlab.upgrades import conversion
from slurmlab.upgrades.dump import survey
from slurmlab.upgrades.plan import Build

SABOTAGE = Path(__file__).with_name("sabotage")
SETTINGS = "test_the_new_slurm_takes_the_sites_settings[before]"
CARRIED_OUT = "test_the_stage_is_carried_out"


def build(version):
    image = lab_image(parse_source(version), "", print).tag
    return Build(image, slurm_version(image), "")


def all_text(lab):
    return "".join(it.read_text(errors="replace") for it in lab.reports.rglob("*") if it.is_file())


def test_an_upgrade_with_a_dump_and_a_users_checks(lab):
    dump = make_dump("24.11", 500, lab.folder / "dump.sql.gz", "--all-databases")

    done = lab.play(
        "upgrade", slurm="24.11,26.05", site_db=dump, checks=CHECKS / "during_upgrade.py"
    )

    skipped = {SETTINGS, *(f"test_needs_faults[{it}]" for it in LIVE_STAGES)}
    assert lab.checks("skipped").keys() == skipped
    result = lab.result()
    upgrade = result["upgrade"]
    assert [it["name"] for it in upgrade["stages"]] == list(STAGES)
    assert [it["host"] for it in upgrade["outages"]][:2] == ["db", "ctl"]
    assert len(upgrade["outages"]) == 5
    assert len(upgrade["losses"]) == 2
    (counts,) = (it["after"] for it in upgrade["conversions"])
    assert (counts["jobs"], counts["steps"], counts["users"], counts["QOS"]) == (500, 1000, 3, 2)
    seen = [it["observed"]["commands"] for it in result["checks"] if "that_i_see" in it["id"]]
    assert seen == [*["24.11"] * 5, "26.05"]
    assert f"converted {dump.name} in" in (lab.reports / "report.html").read_text()
    assert PRIVATE not in done.stdout + all_text(lab)
    assert lab.leftovers() == []


@pytest.mark.slow
def test_the_oldest_upgrade(lab):
    dump = make_dump("20.11", 500, lab.folder / "dump.sql")

    lab.play("upgrade", slurm="20.11,22.05", site_db=dump)

    assert lab.checks("skipped").keys() == {SETTINGS}


@pytest.mark.slow
def test_a_step_that_slurm_does_not_support_fails_in_its_words(lab):
    dump = make_dump("22.05", 10, lab.folder / "dump.sql")

    lab.refused("upgrade", slurm="22.05,24.11", site_db=dump)

    failed = lab.checks("failed")
    stages = [f"{CARRIED_OUT}[{it}]" for it in ("site-database", "database")]
    assert failed.keys() == {"test_slurm_supports_the_step[before]", *stages}
    assert all("Go by way of 23.02 or 23.11" in it for it in failed.values())
    assert all("Database schema is too old" in failed[it] for it in stages)
    assert PRIVATE not in all_text(lab)


@pytest.mark.slow
def test_a_kept_lab_has_the_new_slurm_and_another_scenario_says_what_it_lacks(lab):
    lab.play("upgrade", scenario="lua-submit", keep=True)

    assert "26.05" in lab.shell("srun --time=1 sinfo --version").text
    assert any("victim" in it for it in lab.result()["upgrade"]["not_rehearsed"])
    assert "no host can be added" in lab.refused("scenario", nodes=4)
    lab.play("scenario", nodes=2)
    assert len(lab.containers()) == 10
    lab.play("down")
    assert lab.leftovers() == []


@pytest.mark.slow
def test_a_setting_that_the_new_slurm_refuses_is_named_first(lab):
    site = lab.folder / "slurm.conf"
    site.write_text(
        "ClusterName=old\nSlurmctldHost=head\nSelectType=select/cons_tres\nFastSchedule=1\n"
        "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStoreJobComment=YES\n"
        "NodeName=c[01-03] CPUs=12 RealMemory=8000\nPartitionName=all Nodes=ALL Default=YES\n"
    )

    given = {"slurm": "20.11,22.05", "site_conf": site, "site_nodes": 3}
    assert "which the upgrade starts from, refuses SelectType" in lab.refused("upgrade", **given)
    site.write_text(f"{site.read_text()}SelectTypeParameters=CR_Core\n")

    said = lab.refused("upgrade", **given)

    assert lab.checks("failed").keys() == {SETTINGS}
    assert not lab.checks("inconclusive")
    assert "AccountingStoreJobComment" in lab.checks("failed")[SETTINGS]
    assert said.index("refuses AccountingStoreJobComment") < said.index(f"{CARRIED_OUT}[before]")


@pytest.mark.slow
def test_settings_beside_a_twin_are_put_to_the_new_slurm_first(lab):
    ignored = {"SchedulerParameters": ["no_env_cache"]}
    assert "no_env_cache" in lab.play("upgrade", slurm_conf=ignored, keep=True).text
    assert "no_env_cache" in (lab.reports / "report.html").read_text().partition("change first")[2]
    lab.play("down")

    lab.refused("upgrade", slurm="20.11,22.05", slurm_conf={"AccountingStoreJobComment": "YES"})

    assert "AccountingStoreJobComment" in lab.checks("failed")[SETTINGS]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"slurm": "26.05"}, "needs from 2 to 8 versions"),
        ({"slurm": "26.05,26.05"}, "twice"),
        ({"slurm": "26.05,20.11"}, "Name the oldest first"),
        ({"site_db": __file__}, "is not a mysqldump"),
        ({"pytest_args": "-x"}, "runs whole"),
    ],
    ids=["one", "same", "backwards", "no-dump", "narrowed"],
)
def test_a_mistake_is_named_before_a_lab_starts(lab, variables, message):
    assert message in lab.refused("upgrade", **variables)
    assert lab.leftovers() == []


def at(stage, *names):
    return {it.replace("[", f"[{stage}-") if "[" in it else f"{it}[{stage}]" for it in names}


# What each sabotage must make fail, and nothing else.
CONTROLS = {
    "live": {
        *at("database", "test_a_job_that_ends_while_its_daemon_is_down_keeps_its_exit_code"),
        *at("first-node", "test_a_step_from_a_new_node_on_an_old_one"),
        *at(
            "commands",
            *(f"test_a_running_job_goes_on[{it}]" for it in ("running", "at-qos-limit", "victim")),
            "test_a_step_on_two_nodes_goes_on",
            "test_a_suspended_job_stays_stopped",
            "test_a_waiting_job_still_waits[held]",
            "test_an_array_stays_half_done",
            "test_a_grace_time_keeps_its_end",
            "test_reservations_are_kept",
            "test_qos_and_associations_are_kept",
            "test_accounting_keeps_its_jobs",
            "test_a_drained_node_keeps_its_reason",
            "test_fair_share_usage_is_kept",
            "test_new_work_runs",
        ),
    },
    "ends": at(
        "finished",
        "test_a_job_completes_after_one_start[held]",
        "test_output_from_before_and_after_is_whole",
        "test_an_interactive_job_hands_its_output_and_status_to_srun",
        "test_a_requeued_job_runs_a_second_time",
        "test_an_array_runs_each_task_once",
        "test_accounting_has_each_attempt_once",
        "test_there_is_no_runaway_job",
    ),
    "removed": at("controller", CARRIED_OUT),
    "back": {
        *at("unrestored", "test_the_old_controller_refuses_the_new_state"),
        *at("unrestored", "test_the_old_slurmdbd_drops_the_new_columns"),
        *at("restored", "test_the_backups_bring_the_old_cluster_back"),
        *at("restored", "test_the_ends_of_jobs_since_the_backups_are_lost"),
        *at("restored", "test_jobs_since_the_backups_are_lost_and_their_ids_are_used_again"),
        *at("commands-first", CARRIED_OUT),
        *at("commands-first", "test_new_commands_get_no_answer_from_the_old_controller"),
        *at("controller-first", CARRIED_OUT),
        *at("controller-first", "test_a_new_controller_cannot_write_to_the_old_slurmdbd"),
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("sabotage", CONTROLS)
def test_control(lab, sabotage):
    lab.refused("upgrade", {"SABOTAGE": sabotage}, checks=SABOTAGE)

    assert lab.checks("failed").keys() == CONTROLS[sabotage]


# It fires when the new slurmdbd notes a table's new form.
LOSES_ROWS = f"""
delimiter //
create trigger loses before insert on table_defs_table for each row begin
  delete from heron_job_table where id_job = 1;
  delete from heron_step_table where job_db_inx = 1;
  delete from heron_assoc_table where user = '{PRIVATE}-ben';
  delete from user_table where name = '{PRIVATE}-ben';
  delete from qos_table where name = '{PRIVATE}-qos';
  delete from heron_assoc_usage_hour_table;
end//
"""


@pytest.mark.slow
def test_a_conversion_that_loses_rows_fails(lab):
    dump = make_dump("24.11", 10, lab.folder / "dump.sql", then=LOSES_ROWS)

    lab.refused("upgrade", site_db=dump, keep=True)

    counts = (f"test_the_conversion_loses_nothing[{it}]" for it in conversion.COUNTS)
    assert lab.checks("failed").keys() == at(
        "site-database", *(it.replace(" ", "-") for it in counts)
    )
    assert PRIVATE not in all_text(lab)
    assert not docker("ps", "-aq", f"--filter=name={lab.name}-site")


def test_every_check_of_an_upgrade_has_a_control():
    trees = (ast.parse(it.read_text()) for it in (ROOT / "verify" / "upgrade").glob("test_*.py"))
    checks = {it.name for tree in trees for it in tree.body if hasattr(it, "name")}
    controlled = {name.partition("[")[0] for names in CONTROLS.values() for name in names}
    above = {"test_slurm_supports_the_step", SETTINGS[:-8], "test_the_conversion_loses_nothing"}

    assert {it for it in checks if it.startswith("test_")} == controlled | above


LISTENER = """
import socket
server = socket.create_server(("127.0.0.1", 6817))
open("/tmp/listens", "w")
server.accept()
open("/tmp/called", "w")
"""


@pytest.mark.slow
@pytest.mark.parametrize("is_guarded", [True, False])
def test_no_address_in_a_dump_is_called_and_its_disk_goes(lab, monkeypatch, is_guarded):
    """The dump's controller is the container's own loopback, where this test listens."""
    dump, first = survey(make_dump("24.11", 10, lab.folder / "dump.sql")), build("24.11")
    if not is_guarded:
        monkeypatch.setattr(conversion, "FORGET_ADDRESSES", "select 1")
    with Sandbox(lab.name, first.image, f"{lab.name}-site", conversion.DATA) as sandbox:
        sandbox.shell.must(
            ["setsid", "--fork", "sh", "-c", 'python3 -c "$0" >/dev/null 2>&1', LISTENER]
        )
        sandbox.shell.must("until [ -e /tmp/listens ]; do sleep 0.05; done", timeout=60)
        volume = docker("inspect", "--format={{range .Mounts}}{{.Name}}{{end}}", f"{lab.name}-site")

        conversion.SiteDatabase(sandbox.shell, f"{lab.name}-site", print).load(dump, first)

        assert sandbox.shell.run("test -e /tmp/called").ok != is_guarded
    assert run("docker", "volume", "inspect", volume).returncode


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "making", "message"),
    [
        ("26.05", {}, "newer Slurm than 24.11.5.*a controller of Slurm 26.05"),
        ("26.05", {"then": "update cluster_table set rpc_version = 0;"}, "columns that this Slurm"),
        ("20.11", {}, "not a database of Slurm 24.11.5.*too old"),
        ("24.11", {"options": "--no-data slurm_acct_db"}, "has no rows"),
        ("24.11", {"options": "--compact slurm_acct_db"}, "--compact"),
        ("24.11", {"then": "drop table heron_job_table;"}, "lacks the job table"),
        ("24.11", {"then": "delete from heron_job_table;"}, "holds no job"),
    ],
    ids=["newer", "newer-slurmdbd", "too-old", "no-data", "compact", "no-table", "no-job"],
)
def test_a_dump_that_does_not_fit_is_refused_by_name(lab, version, making, message):
    path = make_dump(version, 10, lab.folder / "dump.sql", **making)

    with pytest.raises(LabError, match=message) as caught:
        conversion.convert(lab.name, survey(path), [build("24.11"), build("26.05")], print)

    assert PRIVATE not in str(caught.value)
    assert lab.leftovers() == []


@pytest.mark.slow
def test_broken_sql_is_not_quoted_and_too_little_disk_is_named(lab, monkeypatch):
    path, builds = make_dump("24.11", 10, lab.folder / "dump.sql.gz"), [build("24.11")]
    text = gzip.decompress(path.read_bytes()).replace(b"-job-7'", b"-job-7' oops")
    path.write_bytes(gzip.compress(text))

    with pytest.raises(LabError, match=r"ERROR 1064 \(42000\) at line \d+$"):
        conversion.convert(lab.name, survey(path), builds, print)
    monkeypatch.setattr(conversion, "SPARE_DISK", 1 << 60)
    with pytest.raises(LabError, match="Nothing was loaded"):
        conversion.convert(lab.name, survey(path), builds, print)
