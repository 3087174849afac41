"""The conformance kit, on real clients and on one that is wrong on purpose."""

import contextlib
import json
import re
import shutil
from pathlib import Path

import pytest
from driver import run, wait_until

from slurmlab.clients.situations import SITUATIONS, user_of
from slurmlab.core.paths import ROOT

EXAMPLES = ROOT / "examples" / "clients"
SLOW = pytest.mark.slow
SNAKEMAKE = "snakemake==8.25.3, snakemake-executor-plugin-slurm=={}, 'setuptools<81', 'pulp<2.10'"

# For each situation, the flaw that it is there to find, and what the kit must call it.
FLAWS = {
    "failure": ("takes-any-end-for-success", "wrong"),
    "cancelled-running": ("keeps-the-canceller", "hung"),
    "cancelled-pending": ("waits-for-output", "hung"),
    "time-limit": ("waits-at:TIMEOUT", "hung"),
    "state-configuring": ("ends-at:CONFIGURING", "early"),
    "state-suspended": ("ends-at:SUSPENDED", "early"),
    "state-special-exit": ("ends-at:SPECIAL_EXIT", "early"),
    "long-wait": ("gives-up-on:PENDING", "early"),
    "preempt-requeue": ("believes-accounting:PREEMPTED", "early"),
    "preempt-cancel": ("waits-at:PREEMPTED", "hung"),
    "node-fail-requeue": ("believes-accounting:NODE_FAIL", "early"),
    "node-fail-final": ("waits-at:NODE_FAIL", "hung"),
    "prolog-requeue": ("believes-accounting:REQUEUED", "early"),
    "array-folded": ("chokes-on-folded-rows", "crashed"),
    "array-throttled": ("skips-folded-rows", "early"),
    "array-own-id": ("reads-the-own-id", "early"),
    "array-one-fails": ("reads-the-last-task", "wrong"),
    "array-task-requeued": ("believes-accounting:PREEMPTED", "early"),
    "array-task-vanishes": ("waits-for-every-task", "hung"),
    "array-overlap": ("watches-the-first", "early"),
    "submit-message": ("takes-any-number", "hung"),
    "submit-cluster-name": ("takes-the-whole-line", "crashed"),
    "environment-format": ("keeps-time-format", "crashed"),
    "environment-filter": ("keeps-filters", "early"),
    "hidden-partition": ("misses-hidden-partitions", "early"),
    "controller-down": ("takes-silence-for-an-end", "early"),
    "accounting-down": ("needs-accounting", "crashed"),
    "accounting-late": ("needs-a-row", "early"),
    "submit-timeout": ("submits-again", "submitted twice"),
    "accounting-absent": ("needs-accounting", "crashed"),
    "purged": ("takes-gone-for-failure", "wrong"),
    "purged-failure": ("takes-gone-for-success", "wrong"),
    "purged-unrecorded": ("waits-for-a-forgotten-job", "hung"),
    "accounting-old-id": ("believes-old-rows", "early"),
}
# Flaws that a client could get away with by luck, or by asking at the right moment.
SLY_FLAWS = {
    "time-limit": ("gives-up-on:RUNNING", "early"),
    "state-suspended": ("answers-slowly-at:SUSPENDED", "early"),
    "array-task-vanishes": ("ends-at-a-lost-task", "left a job behind"),
    "accounting-down": ("asks-accounting-once", "wrong"),
    "accounting-late": ("asks-accounting-once", "wrong"),
    "accounting-old-id": ("asks-accounting-once", "wrong"),
    "submit-timeout": ("gives-up-submitting", "left a job behind"),
}
# Right answers by clients that never met the fault.
UNPROVEN = {
    "state-configuring": ("asks-only-accounting", "skipped"),
    "array-overlap": ("watches-the-last", "skipped"),
    "environment-filter": ("asks-only-accounting", "skipped"),
    "hidden-partition": ("asks-only-accounting", "skipped"),
    "controller-down": ("asks-only-accounting", "skipped"),
    "accounting-absent": ("asks-only-the-controller", "skipped"),
}
# The poller asks accounting only about a job that the controller has forgotten.
NOT_MET_BY_THE_POLLER = (
    "accounting-down",
    "accounting-late",
    "accounting-absent",
    "accounting-old-id",
)


def faults(lab):
    return {it["id"]: (it["faults"] or [it["outcome"]])[0] for it in lab.result()["checks"]}


def variant(lab, source, pip=None, more=""):
    folder = shutil.copytree(source, lab.folder / "client", dirs_exist_ok=True)
    text = (folder / "client.yml").read_text()
    text = re.sub(r"(?m)^pip: .*", f"pip: [{pip}]", text) if pip else text
    (folder / "client.yml").write_text(text + more)
    return folder


def careless(lab, flaws, more=""):
    """A client that has one flaw in each of these situations, and none in the others."""
    folder = variant(lab, Path(__file__).with_name("careless"), more=more)
    users = {user_of(name): flaw for name, flaw in flaws.items()}
    (folder / "flaws.json").write_text(json.dumps(users))
    return folder


def case(example, pip, marks=(), **outcomes):
    outcomes = {name.replace("_", "-"): it for name, it in outcomes.items()}
    return pytest.param(
        example, pip, outcomes, marks=marks, id=re.findall(r"[\w-]+==[\d.]+", pip)[-1]
    )


@pytest.mark.parametrize(
    ("example", "pip", "outcomes"),
    [
        case("reframe", "reframe-hpc==4.10.3", array_folded="crashed"),
        case(
            "reframe", "reframe-hpc==4.10.4", SLOW, array_folded="passed", array_throttled="early"
        ),
        case(
            "reframe", "reframe-hpc==4.9.0", SLOW, preempt_requeue="early", preempt_cancel="passed"
        ),
        case("reframe", "reframe-hpc==4.9.1", SLOW, preempt_requeue="passed"),
        case("reframe", "reframe-hpc==4.9.1", SLOW, preempt_cancel="hung"),
        case("reframe", "reframe-hpc==4.10.4", SLOW, preempt_cancel="hung"),
        case("reframe", "reframe-hpc==4.10.1", SLOW, long_wait="crashed"),
        case("reframe", "reframe-hpc==4.10.2", SLOW, long_wait="passed"),
        case("snakemake", SNAKEMAKE.format("0.11.1"), SLOW, submit_message="hung"),
        case("snakemake", SNAKEMAKE.format("0.11.2"), SLOW, submit_message="passed"),
        case("snakemake", SNAKEMAKE.format("0.9.0"), SLOW, preempt_requeue="early"),
        case("snakemake", SNAKEMAKE.format("0.10.2"), SLOW, preempt_requeue="passed"),
        case("maestro", "maestrowf==1.1.9, 'setuptools<81'", SLOW, environment_format="crashed"),
        case("maestro", "maestrowf==1.1.10, 'setuptools<81'", SLOW, environment_format="passed"),
        case(
            "submitit",
            "submitit==1.5.4",
            SLOW,
            preempt_cancel="hung",
            preempt_requeue="passed",
            array_one_fails="passed",
        ),
    ],
)
def test_real_case(lab, example, pip, outcomes):
    # Snakemake 8 needs a package that has no wheel.
    compiler = "apt: [gcc, libc6-dev, python3-dev]\n" if example == "snakemake" else ""
    client = variant(lab, EXAMPLES / example, pip, compiler)

    lab.attempt("client", client=client, slurm="22.05", situations=list(outcomes))

    assert faults(lab) == {"success": "passed", **outcomes}, lab.result()
    assert lab.leftovers() == []


@SLOW
@pytest.mark.parametrize("version", ["22.05", "24.11", "26.05"])
def test_the_poller_is_right_in_every_situation(lab, version):
    output = lab.play("client", client=EXAMPLES / "slurmlab-poller", slurm=version).text

    not_met = dict.fromkeys(NOT_MET_BY_THE_POLLER, "skipped")
    assert faults(lab) == dict.fromkeys(SITUATIONS, "passed") | not_met
    assert lab.result()["asked"] == [it["covers"][0] for it in lab.result()["checks"]]
    assert 10 < lab.result()["load"]["queries_per_minute"] < 240
    assert "queries a minute" in output
    assert lab.leftovers() == []


def judge(lab, cases, **variables):
    """Runs the careless client with these flaws, and compares the outcomes with those given."""
    client = careless(lab, {name: flaw for name, (flaw, _) in cases.items()})
    lab.attempt("client", client=client, situations=list(cases), **variables)
    expected = {"success": "passed"} | {name: outcome for name, (_, outcome) in cases.items()}
    assert faults(lab) == expected, [it["reason"] for it in lab.result()["checks"]]
    return {it["id"]: it for it in lab.result()["checks"]}


@SLOW
@pytest.mark.parametrize("version", ["22.05", "26.05"])
def test_each_situation_fails_a_client_with_just_its_flaw(lab, version):
    assert {"success", *FLAWS} == set(SITUATIONS)

    judge(lab, FLAWS, slurm=version)

    lab.refused(
        "client", client=careless(lab, {"success": "answers-at-once"}), situations="success"
    )
    assert faults(lab) == {"success": "early"}


@SLOW
@pytest.mark.parametrize("version", ["22.05", "26.05"])
def test_each_situation_passes_that_client_once_it_is_mended(lab, version):
    checks = judge(lab, dict.fromkeys(FLAWS, ("", "passed")), slurm=version)

    (proof,) = checks["controller-down"]["details"].values()
    assert "Unable to contact slurm controller" in proof
    assert checks["array-overlap"]["jobs_run"] == 2


@SLOW
def test_a_wrong_client_does_not_pass_by_luck(lab):
    judge(lab, SLY_FLAWS)


@SLOW
def test_a_client_that_did_not_meet_the_fault_has_not_passed(lab):
    checks = judge(lab, UNPROVEN)

    assert all(checks[name]["reason"].startswith("not met: none of its") for name in UNPROVEN)


@SLOW
def test_a_client_whose_polls_are_not_seen_has_not_passed(lab):
    judge(
        lab, {"success": ("never-polls", "passed"), "state-suspended": ("never-polls", "skipped")}
    )


@SLOW
def test_a_client_that_kills_a_slow_query_has_met_the_outage(lab):
    checks = judge(lab, {"controller-down": ("kills-slow-queries", "passed")})

    assert "[killed]" in checks["controller-down"]["details"]["Where it met the fault"]


@SLOW
def test_an_interrupted_run_keeps_its_outcomes(lab):
    playbook = lab.start("client", client=careless(lab, {}), situations="failure,time-limit")

    def has_an_outcome():
        with contextlib.suppress(OSError, ValueError):
            return faults(lab).get("failure") == "passed"

    wait_until(has_an_outcome, "the outcome of `failure`")
    playbook.terminate()
    playbook.wait()

    assert faults(lab) == {"success": "passed", "failure": "passed", "time-limit": "inconclusive"}
    assert lab.result()["stopped"]
    assert lab.leftovers() == []


@SLOW
def test_an_unexpected_exception_costs_only_its_situation(lab, checkout):
    situations = "src/slurmlab/clients/situations"
    checkout.edit(f"{situations}/endings.py", r'driver\.finish\("failed"\)', "driver.copies //= 0")
    chosen = {"situations": "failure,submit-message", "parallel": 1}
    argv = lab.argv("client", {"client": careless(lab, {}), **chosen})

    run(*argv, cwd=checkout.path, env={"PYTHONPATH": str(checkout.path / "src")})

    assert list(faults(lab).values()) == ["passed", "inconclusive", "passed"]
    assert "ZeroDivisionError" in lab.result()["checks"][1]["reason"]


def test_flaws_known_failures_and_the_report(lab):
    known = "known_failures: {failure: wrong, cancelled-running: hung, hidden-partition: early}\n"
    flaws = {
        "failure": "takes-any-end-for-success",
        "cancelled-running": "takes-any-end-for-success",
        "hidden-partition": "prints-a-flood",
        "controller-down": "needs-the-controller",
    }

    lab.refused("client", client=careless(lab, flaws, known), situations=list(flaws))

    _, failure, cancelled, hidden, outage = lab.result()["checks"]
    assert (failure["outcome"], failure["faults"]) == ("skipped", ["wrong"])
    assert (hidden["outcome"], hidden["reason"][:6]) == ("failed", "fixed:")
    assert cancelled["outcome"] == "failed"
    assert (outage["outcome"], outage["faults"]) == ("failed", ["crashed", "left a job behind"])
    assert sum(it.stat().st_size for it in lab.reports.rglob("*")) < 1_000_000
    page = (lab.reports / "report.html").read_text()
    for words in (
        "but the job was cancelled",
        "A right client",
        "$ squeue --noheader",
        "timeline",
        "succeeded",
    ):
        assert words in page


@SLOW
def test_a_broken_adapter_stops_the_run_and_local_source_is_installed_again(lab, forget_images):
    client = careless(lab, {})
    (client / "client.yml").write_text("name: mine\npip: [./package]\nrun: srun python -m mine\n")
    package = client / "package"
    package.mkdir()
    (package / "pyproject.toml").write_text('[project]\nname = "mine"\nversion = "1"\n')

    for words in ("first words", "second words"):
        (package / "mine.py").write_text(f"raise SystemExit({words!r})")
        output = lab.refused("client", client=client, situations="failure,purged")
        forget_images(lab.result()["image"]["tag"])

        assert words in output
        assert "The adapter is the likely cause" in output
        assert list(faults(lab).values()) == ["crashed", "inconclusive", "inconclusive"]


@SLOW
def test_the_matrix_skips_a_python_that_is_too_old(lab):
    lab.play("matrix", client=EXAMPLES / "reframe", slurm="20.11,22.05", situations="failure")

    old = lab.result("20.11")["checks"]
    assert {it["outcome"] for it in old} == {"skipped"}
    assert "Python 3.9" in old[0]["reason"]
    assert json.loads((lab.reports / "matrix.json").read_text())["verdict"] == "passed"

    lab.refused(
        "client", client=variant(lab, EXAMPLES / "reframe", "reframe-hpc==99"), slurm="20.11"
    )
    assert "Installing the client failed" in lab.result()["stopped"]
