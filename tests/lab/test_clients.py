"""The conformance kit, on real clients and on one that is wrong on purpose."""

import json
import re
import shutil
from pathlib import Path

import pytest

from slurmlab.clients.situations import SITUATIONS
from slurmlab.paths import ROOT

EXAMPLES = ROOT / "examples" / "clients"
SLOW = pytest.mark.slow
SNAKEMAKE = "snakemake==8.25.3, snakemake-executor-plugin-slurm=={}, 'setuptools<81', 'pulp<2.10'"


def faults(lab):
    return {it["id"]: (it["faults"] or [it["outcome"]])[0] for it in lab.result()["checks"]}


def variant(lab, source, pip=None, more="", flaw=None):
    folder = shutil.copytree(source, lab.folder / "client", dirs_exist_ok=True)
    text = (folder / "client.yml").read_text()
    text = re.sub(r"(?m)^pip: .*", f"pip: [{pip}]", text) if pip else text
    (folder / "client.yml").write_text(text + more)
    if flaw:
        (folder / "flaw").write_text(flaw)
    return folder


def careless(lab, flaw, more=""):
    return variant(lab, Path(__file__).with_name("careless"), more=more, flaw=flaw)


def case(example, pip, marks=(), **outcomes):
    outcomes = {name.replace("_", "-"): it for name, it in outcomes.items()}
    return pytest.param(
        example, pip, outcomes, marks=marks, id=re.findall(r"[\w-]+==[\d.]+", pip)[-1]
    )


@pytest.mark.parametrize(
    ("example", "pip", "outcomes"),
    [
        case("reframe", "reframe-hpc==4.10.3", array_folded="crashed"),
        case("reframe", "reframe-hpc==4.10.4", array_folded="passed", array_throttled="early"),
        case("reframe", "reframe-hpc==4.9.0", preempt_requeue="early", preempt_cancel="passed"),
        case("reframe", "reframe-hpc==4.9.1", preempt_requeue="passed"),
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


@pytest.mark.parametrize(
    "version", ["22.05", pytest.param("24.11", marks=SLOW), pytest.param("26.05", marks=SLOW)]
)
def test_the_poller_passes_every_situation(lab, version):
    output = lab.play("client", client=EXAMPLES / "slurmlab-poller", slurm=version).text

    assert faults(lab) == dict.fromkeys(SITUATIONS, "passed")
    assert 10 < lab.result()["load"]["queries_per_minute"] < 240
    assert "queries a minute" in output
    assert lab.leftovers() == []


@SLOW
def test_every_situation_fails_a_hasty_client(lab):
    lab.refused("client", client=careless(lab, "hasty"))

    assert {it["id"] for it in lab.result()["checks"] if it["outcome"] != "failed"} == {"success"}


@SLOW
@pytest.mark.parametrize(
    ("flaw", "found"),
    [
        ("twice", ["submitted twice"]),
        ("crash", ["crashed", "left a job behind"]),
        ("hang", ["hung"]),
    ],
)
def test_each_fault_has_its_name(lab, flaw, found):
    lab.refused("client", client=careless(lab, flaw), situations="hidden-partition")

    assert lab.result()["checks"][1]["faults"] == found


def test_known_failures_and_the_report(lab):
    known = "known_failures: {failure: wrong, cancelled-running: hung, hidden-partition: early}\n"
    chosen = "failure,cancelled-running,hidden-*"

    lab.refused("client", client=careless(lab, "none", known), situations=chosen)

    _, failure, cancelled, hidden = lab.result()["checks"]
    assert (failure["outcome"], failure["faults"]) == ("skipped", ["wrong"])
    assert (hidden["outcome"], hidden["reason"][:6]) == ("failed", "fixed:")
    assert cancelled["outcome"] == "failed"
    page = (lab.reports / "report.html").read_text()
    for words in (
        "but the job was cancelled",
        "A right client",
        "$ squeue -ah",
        "timeline",
        "succeeded",
    ):
        assert words in page


def test_a_broken_adapter_stops_the_run_and_local_source_is_installed_again(lab, forget_images):
    client = careless(lab, "none")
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
