"""Each way in which a job of an acceptance could push out someone else's, or be left behind."""

import shutil

import pytest
from driver import CHECKS
from standin import BATCH, CONTEST, HIGH, NEWEST_AND_OLD, QUICK, StandIn, only

URGENT = {"name": "urgent", "partition": "main", "qos": "urgent"}
RESERVED = {"targets": [HIGH | {"reservation": "upkeep"}], "consent": ["upkeep"]}
slow_on_both = pytest.mark.parametrize("version", ["26.05", "22.05"])
on_both = pytest.mark.parametrize("version", NEWEST_AND_OLD)


def reason(lab, outcome="inconclusive"):
    (found,) = {it for it in lab.checks(outcome).values() if "leaves it out" not in it}
    return found


@on_both
def test_a_target_that_can_preempt_runs_only_in_the_agreed_reservation(lab, version):
    site = StandIn(lab, slurm=version)

    plan = site.accept("--check", targets=[HIGH])
    assert "1 held job only, since jobs in high can preempt" in plan.text
    assert "at most 1 jobs and 0.00 CPU hours" in plan.text
    done = site.accept(targets=[HIGH | {"options": {"exclusive": True}}], consent=["high"])
    assert done.returncode == 0, done.stdout
    verdict = done.text.partition("Verdict: ")[2]
    assert "In high, a job could preempt" in verdict
    assert "and in site_consent" in verdict
    assert "site_consent names the target high, which has no effect" in done.text
    assert "can preempt those in" in lab.checks("skipped")["test_plain_job_runs[high]"]
    assert site.root("squeue -hu alice -t CANCELLED -o %P,%N") == "high,\n"

    done = site.accept(*only("victim_finishes"), **CONTEST)
    assert "Preemption was not checked, since site_consent does not name upkeep." in done.text
    assert "does not name the reservation" in str(lab.checks("skipped"))
    assert site.ran("partition") == set()

    checks = "victim_finishes or higher_tier or (high and (plain_job or step_spans))"
    done = site.accept(*only(checks), **CONTEST, consent=["upkeep"])
    assert done.returncode == 0, done.stdout
    assert set(lab.checks("passed")) == {
        "test_plain_job_runs[high]",
        "test_requeued_victim_finishes_afterwards[upkeep]",
    }
    assert "has no two nodes" in lab.checks("skipped")["test_step_spans_two_nodes[high]"]
    assert site.ran("partition,nodelist") == {("low", "n3"), ("high", "n3")}

    site.add_bystanders("bob -p low --reservation upkeep")
    site.accept(*only("victim_finishes or plain_job and high"), **CONTEST, consent=["upkeep"])
    refused = lab.checks("inconclusive")
    assert len(refused) == 2
    assert all("another job is on n3" in it for it in refused.values())


@pytest.mark.slow
@slow_on_both
def test_the_sites_own_rules_cannot_make_a_job_preempt(lab, version):
    site = StandIn(lab, slurm=version)
    # For a user with no association, whether Slurm moves a job depends on a stale errno.
    site.root("sacctmgr -i add user alice account=root")
    expected = {
        "vip": "got the partition high, not main",
        "boost": "got the partition high, not main",
        "late-vip": "got the partition high, not main",
        "at-once": "take --begin off it",
        "frozen": "does not let this user start a held job",
    }
    for comment, words in expected.items():
        greedy = BATCH | {"options": {"comment": comment, "exclusive": True}}
        site.accept(*only("step_spans"), targets=[greedy])
        assert words in reason(lab), comment
    assert site.ran("partition") == set()

    boosted = BATCH | {"options": {"comment": "boost"}}
    assert site.accept(*only("plain_job"), targets=[boosted]).returncode == 0


@pytest.mark.slow
@slow_on_both
def test_a_reservation_that_leaks_is_not_used(lab, version):
    site = StandIn(lab, slurm=version)
    leaks = {
        "Nodes=n3 Users=alice Flags=FLEX": "without the flag FLEX",
        "Nodes=n3 Users=alice Flags=ANY_NODES": "without the flag ANY_NODES",
        "Nodes=n3 Users=alice Flags=NO_HOLD_JOBS_AFTER": "may start once it is gone",
        "NodeCnt=1 Partition=high Users=alice Flags=REPLACE": "without the flag REPLACE",
        "Nodes=n3 Users=alice MaxStartDelay=10": "without MaxStartDelay",
        "Nodes=n3 Users=alice,bob Flags=MAGNETIC": "attracts other people's jobs",
        "Nodes=n3 Users=alice CoreCnt=2": "Reserve whole nodes",
        "Nodes=n1 Users=alice Flags=IGNORE_JOBS": "another job is on n1",
    }
    for options, words in leaks.items():
        site.root("scontrol delete reservation=upkeep")
        site.reserve("upkeep", options)
        site.accept(*only("plain_job"), **RESERVED)
        assert words in reason(lab), options

    # The jobs of either reservation may use the node that they share.
    site.root("scontrol delete reservation=upkeep")
    for flag in ("MAINT", "OVERLAP"):
        site.reserve("upkeep", f"Nodes=n3 Users=alice Flags={flag}")
        site.reserve("vendor", f"Nodes=n3 Users=bob Flags={flag}")
        site.accept(*only("plain_job"), **RESERVED)
        assert "vendor overlaps it" in reason(lab), flag
        site.root("scontrol delete reservation=vendor; scontrol delete reservation=upkeep")
    assert site.ran("partition") == set()

    site.reserve("upkeep", "Nodes=n3 Users=alice")
    later = "Reservation=later Start=now+2days Duration=60 Nodes=ALL Users=root Flags=MAINT"
    site.root(f"scontrol create reservation {later},IGNORE_JOBS")
    assert site.accept(*only("plain_job"), **RESERVED).returncode == 0


@pytest.mark.slow
@slow_on_both
def test_a_job_gives_way_to_one_that_comes_while_it_waits_after_a_requeue(lab, version):
    delay = {"AuthInfo": "cred_expire=60", "SchedulerParameters": ["-requeue_delay"]}
    site = StandIn(lab, slurm=version, slurm_conf=delay)

    run = site.start(*only("scontrol_requeue"), **RESERVED)
    site.wait_until(
        lambda: ["PENDING", "1"] in [it[2:] for it in site.jobs("slurmlab")], "the requeue"
    )
    site.add_bystanders("bob -p low --reservation upkeep --exclusive")

    assert run.wait() != 0
    assert "another job is on n3, in the reservation, so the run's job" in reason(lab)
    assert site.jobs("slurmlab") == []
    site.require_no_harm()


@pytest.mark.slow
@slow_on_both
def test_a_job_that_borrows_a_reservation_is_safe(lab, version):
    """With MaxStartDelay, even a job of the lowest tier preempts."""
    site = StandIn(lab, slurm=version)
    site.root("scontrol delete reservation=upkeep")
    site.reserve("lent", "Nodes=n3 Users=alice MaxStartDelay=10 Flags=MAGNETIC")
    site.add_bystanders("bob -p low -w n3 --exclusive --signal=R:USR1@5")
    low = {"name": "low", "partition": "low", "options": {"exclusive": True}}

    for target in (low, low | {"reservation": "lent"}):
        site.accept(*only("plain_job or would_take"), targets=[target])
        assert "MaxStartDelay" in lab.checks("skipped")["test_plain_job_runs[low]"]


@pytest.mark.slow
@slow_on_both
def test_gang_scheduling_and_hidden_reservations(lab, version):
    settings = {"PreemptMode": "SUSPEND,GANG", "PrivateData": "reservations"}
    site = StandIn(lab, is_empty=True, slurm=version, slurm_conf=settings)
    site.root("scontrol update PartitionName=main OverSubscribe=FORCE:2")

    site.accept(*only("plain_job"), targets=[BATCH, *RESERVED["targets"]], consent=["upkeep"])

    assert "take turns with others" in lab.checks("skipped")["test_plain_job_runs[batch]"]
    assert "hides other people's reservations" in reason(lab)
    assert site.ran("partition") == set()


@pytest.mark.slow
@slow_on_both
def test_a_waiting_job_a_silent_run_and_a_failing_sweep(lab, version):
    site = StandIn(lab, is_empty=True, slurm=version, nodes=9)
    site.root(
        "runuser -u bob -- sbatch -D /tmp -p low --reservation upkeep -b now+1hour --wrap true"
    )
    # Two runs from another machine, of which one has given no sign of life for 20 minutes.
    silent, alive = (f"/users/alice/slurmlab-run-{it * 12}" for it in "ab")
    for folder in (silent, alive):
        sbatch = f"sbatch -H -J far -D {folder}/job --wrap true"
        lab.shell(f"mkdir {folder} && printf 'far\\ncluster lab\\n' >{folder}/owner && {sbatch}")
    site.root(f"touch -d '20 minutes ago' {silent}/owner")

    site.accept(*only("plain_job"), **RESERVED)

    assert "another job is waiting for the reservation" in reason(lab)
    assert site.run_folders() == [alive]
    assert site.root("squeue -hn far -o %Z") == f"{alive}/job\n"

    orders = "/lab/hooks/prolog_slurmd-2001"
    site.root(f"mkdir -p {orders} && echo 9 >{orders}/failures")
    swept = {"name": "low", "partition": "low", "sweep": True}
    site.accept(*only("every_node"), targets=[swept], limits=QUICK | {"jobs_at_once": 3})
    assert lab.result()["verdict"] == "failed"
    # Those that were under way at the third failure still count.
    assert 3 <= len(site.root("sinfo -hN -p low -t drain -o %N").split()) <= 5


@pytest.mark.slow
def test_a_job_that_reclaims_a_licence_is_not_let_run(lab):
    """reclaim_licenses came with 23.02."""
    site = StandIn(lab, slurm_conf={"Licenses": "cad:1", "PreemptParameters": "reclaim_licenses"})
    site.add_bystanders("bob -p low -L cad")
    target = HIGH | {"reservation": "upkeep", "options": {"licenses": "cad"}}

    site.accept(*only("plain_job"), targets=[target], consent=["upkeep"])

    assert "can preempt outside its reservation" in reason(lab)


@pytest.mark.slow
@slow_on_both
def test_guards_refuse_what_they_cannot_see(lab, version):
    site = StandIn(lab, "stage-qos", slurm=version)
    inside = {"targets": [URGENT | {"reservation": "upkeep"}], "consent": ["upkeep"]}

    # A limit of one job does not get an untested job released, and nor does consent.
    site.root("sacctmgr -i modify qos urgent set MaxSubmitJobsPerUser=1")
    done = site.accept(targets=[URGENT], consent=["urgent"])
    assert done.returncode == 0, done.stdout
    assert "accepted and held in cluster lab, partition main, qos urgent, account science" in (
        (lab.reports / "report.html").read_text()
    )
    site.root("sacctmgr -i modify user alice set MaxTRES=cpu=2 MaxWall=1")
    site.root("scontrol update PartitionName=gpu DenyQos=urgent")
    gpu = {"partition": "gpu", "account": "science", "options": {"gres": "gpu:1"}}
    beyond = [
        URGENT,
        URGENT | {"name": "long", "time": "02:00:00"},
        URGENT | {"name": "wide", "options": {"cpus-per-task": 3}},
        URGENT | {"name": "denied"} | gpu,
    ]
    site.accept(*only("would_take"), targets=beyond)
    failed = {name.partition("[")[2]: why for name, why in lab.checks("failed").items()}
    assert failed.keys() == {"long]", "wide]", "denied]"}, failed
    assert "MaxWall" in failed["long]"]
    site.root("sacctmgr -i modify user alice set MaxTRES=cpu=-1 MaxWall=-1")

    site.root("sacctmgr -i modify user alice set DefaultQOS=urgent")
    site.accept(*only("plain_job"), targets=[BATCH])
    assert "the QOS urgent can preempt" in lab.checks("skipped")["test_plain_job_runs[batch]"]

    site.root("scontrol update reservation=upkeep Users=alice,bob")
    site.accept(*only("plain_job"), **inside)
    assert "Make one with Users=alice alone" in reason(lab)

    site.add_bystanders("bob -q scavenger --reservation upkeep -w n3")
    site.reserve("mine", "Nodes=n1 Users=alice Flags=IGNORE_JOBS")
    site.accept(*only("plain_job"), targets=[URGENT | {"reservation": "mine"}], consent=["mine"])
    assert "a job that PrivateData hides is on n1" in reason(lab)

    site.reserve("over", "Nodes=n4 Users=alice Flags=OVERLAP")
    site.accept(*only("plain_job"), targets=[URGENT | {"reservation": "over"}], consent=["over"])
    assert "upkeep overlaps it" in reason(lab)

    site.root("lab-daemon stop slurmdbd", host="db")
    site.accept(*only("plain_job"), targets=[URGENT | {"qos": "normal"}])
    assert "sacctmgr" in reason(lab)
    site.root("lab-daemon start slurmdbd", host="db")
    assert site.ran("qos") == set()


@pytest.mark.slow
@slow_on_both
def test_a_held_job_is_held_against_the_limits_of_the_accounts_above(lab, version):
    # Slurm itself would end the running jobs of an account whose budget is gone.
    site = StandIn(lab, "stage-qos", is_empty=True, slurm=version, slurm_conf={"PrivateData": None})
    site.root(
        "sacctmgr -i add account faculty && sacctmgr -i modify account science set parent=faculty"
    )

    for account, limit in (("science", "GrpTRESMins=cpu"), ("faculty", "GrpJobs")):
        site.root(f"sacctmgr -i modify account {account} set {limit}=0")
        site.accept(*only("would_take"), targets=[URGENT])
        assert f"{limit}=0 of the account {account}" in reason(lab, "failed")
        site.root(f"sacctmgr -i modify account {account} set {limit}=-1")
    assert site.accept(*only("would_take"), targets=[URGENT]).returncode == 0


@pytest.mark.slow
@slow_on_both
def test_no_job_runs_where_partitions_are_hidden(lab, version):
    site = StandIn(lab, slurm=version, slurm_conf={"PrivateData": "partitions"})

    site.accept(targets=[BATCH])

    assert lab.result()["verdict"] == "inconclusive"
    assert "PrivateData hides" in lab.checks("skipped")["test_plain_job_runs[batch]"]
    assert site.ran("partition") == set()


@on_both
def test_a_job_that_arrives_after_sbatch_gave_up_is_cancelled(lab, version):
    site = StandIn(lab, "stage-cloud", slurm=version)
    slow = BATCH | {"options": {"comment": "slow"}}

    run = site.start(*only("cancelled_job"), targets=[slow])
    site.wait_until(lambda: site.root("ls /lab/waiting 2>/dev/null; true"), "the submission")
    site.wait_until(lambda: not site.root("pgrep -x sbatch; true", "login"), "sbatch to give up")
    site.root("touch /lab/go-on")

    assert run.wait() != 0
    assert "Socket timed out" in reason(lab)
    assert [it[0].split()[0] for it in site.accounted("state")] == ["CANCELLED"]
    assert (site.run_folders(), lab.result()["stopped"]) == ([], "")
    site.require_no_harm()


@on_both
def test_a_sites_own_checks_run_under_the_same_guards(lab, version):
    site = StandIn(lab, slurm=version)
    (lab.folder / "checks").mkdir()
    own = shutil.copy(CHECKS / "on_a_site.py", lab.folder / "checks" / "test_own.py")

    site.accept("-e", f"lab_checks={own}", *only("test_own or nodes_are"), targets=[BATCH])

    assert set(lab.checks("passed")) == {
        "test_nodes_are_in_service",
        "test_reads",
        "test_sees_the_nodes",
        "test_holds_and_releases[batch]",
    }
    assert {"test_as_root[batch]", "test_as_bob[batch]", "test_unmarked"} <= {
        name for name, why in lab.checks("skipped").items() if "leaves it out" not in why
    }
    expected = {
        "test_cancels_by_hand": "only read, and scancel",
        "test_submits_by_hand": "only read, and sbatch",
        "test_submits_from_a_job[batch]": "script can't run sbatch",
        "test_goes_higher[batch]": "got the partition high, not main",
        "test_goes_higher_when_released[batch]": "got the partition high, not main",
        "test_goes_to_another_cluster[batch]": "can't have -Mother",
    }
    refused = lab.checks("inconclusive")
    assert refused.keys() == expected.keys()
    assert all(words in refused[name] for name, words in expected.items()), refused
    assert "was not refused" in lab.checks("failed")["test_expects_a_refusal[batch]"]
    assert site.ran("partition") == {("main",)}

    sound = "import pytest\n@pytest.mark.portable('cluster')\ndef test_it(slurm): slurm.config()"
    own.with_name("test_sound.py").write_text(sound)
    own.write_text("def test_unmarked(slurm):\n    assert slurm.nodes()\n")
    done = site.accept("-e", f"lab_checks={lab.folder / 'checks'}")
    assert "Verdict: inconclusive" in done.text
    assert "test_own.py was skipped" in done.text
    assert "Of your own 2 checks, 1 were skipped." in done.text
