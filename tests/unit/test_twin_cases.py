"""Where a twin's checks go, and what its result says. No Slurm is asked here."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from slurmlab.cluster.cases import Portable
from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import InputError
from slurmlab.core.paths import ROOT
from slurmlab.results.matrix import Matrix
from slurmlab.results.model import Check, Result
from slurmlab.results.pages import matrix_page
from slurmlab.scenarios.scenario import make_scenario
from slurmlab.twins.config import make_config
from slurmlab.twins.folder import unedited_record
from slurmlab.twins.placing import TwinCases
from slurmlab.twins.record import Twin, twins_among

SITES = ROOT / "tests/sites"
NODES = "NodeName=a[1-2] CPUs=8\n"
BY_QOS = f"PreemptType=preempt/qos\nPreemptMode=CANCEL\n{NODES}"


def twin_of(folder, conf=None, qos=None, **variables):
    if conf:
        (folder / "slurm.conf").write_text(conf)
    if qos:
        (folder / "qos.txt").write_text(qos)
    given = variables | {"conf": folder} | ({"qos": folder / "qos.txt"} if qos else {})
    draft = make_config(Variables({f"lab_site_{key}": str(it) for key, it in given.items()}))
    return Twin(make_scenario(Path("twin"), draft.description(), draft.files), draft.record)


def skips(twin, over, **arguments):
    return {it.name: it.skip for it in TwinCases(twin).cases(Portable(over, **arguments))}


def test_slurm_conf_alone_gets_a_job_into_every_open_partition():
    twin = twin_of(SITES / "heron")

    found = {it.name: it for it in TwinCases(twin).cases(Portable("partitions"))}

    assert {name: it.skip for name, it in found.items() if it.skip} == {
        "closed": "closed is not usable: its State is DOWN"
    }
    assert [(it.options.get("qos"), it.options.get("account")) for it in found.values()][:5] == [
        ("keeper", None),
        ("daily", None),
        ("daily", "members"),
        ("daily", None),
        ("standin", "standin"),
    ]
    assert skips(twin, "reserved partitions") == {"course": ""}


def test_general_checks_keep_out_of_a_hidden_partition():
    twin = twin_of(SITES / "heron")

    assert skips(twin, "jobs") == {"flock": ""}
    assert "--partition=flock" in twin.scenario.ready_job


def test_the_result_names_the_site_and_what_is_unknown():
    said = twin_of(SITES / "heron").for_a_result()

    assert said["of"] == "heron"
    unknown = " ".join(said["unknown_limits"])
    for words in ("keeper, daily and capped", "lab_site_qos", "lab_site_accounts", "use staff"):
        assert words in unknown
    assert "The rules of job_submit.lua are unknown" in unknown
    assert "Which QOS preempts which is unknown" in unknown


def test_nothing_is_unknown_of_a_site_without_limits(tmp_path):
    twin = twin_of(tmp_path, f"{NODES}PartitionName=p Nodes=ALL AllowGroups=ALL AllowQos=ALL")

    assert twin.for_a_result()["unknown_limits"] == []


def test_a_policy_that_depends_on_unknown_limits_is_skipped_with_the_remedy():
    ridge = SITES / "ridge"
    twin = twin_of(
        ridge, inventory=ridge / "inventory.yml", accounts=ridge / "accounts.cfg", user="realname1"
    )

    assert set(skips(twin, "policies").values()) == {
        "The limits of QOS capped and long are unknown, so the twin sets none. "
        "Give the output of `sacctmgr -P show qos` as lab_site_qos."
    }


def test_a_job_keeps_to_the_limits_that_are_known(tmp_path):
    qos = "Name|MaxJobsPU|MaxSubmitPU|MaxWall|MinTRES\noff|0|||\nbrief||1|00:03:00|gres/gpu=2\n"
    conf = f"{NODES}PartitionName=p Nodes=ALL AllowQos=off,brief\nPartitionName=q Nodes=a1 QOS=off"
    twin = twin_of(tmp_path, conf, qos)

    assert twin.record.jobs["p"] == {"partition": "p", "qos": "brief", "time": "3", "gres": "gpu:2"}
    assert "the QOS off has MaxJobsPU=0" in skips(twin, "partitions")["q"]
    assert skips(twin, "jobs") == {"p": ""}
    assert "MaxSubmitJobsPerUser=1" in skips(twin, "jobs", jobs=2)["p"]


def test_alice_works_in_an_account_that_is_open(tmp_path):
    (tmp_path / "dump").write_text(
        "Account - 'expired':GrpTRES=cpu=0\nAccount - 'guests'\n"
        "Parent - 'guests'\nAccount - 'visitors'\nParent - 'root'\nAccount - 'physics'\n"
    )
    conf = f"{NODES}PartitionName=p Nodes=ALL DenyAccounts=guests"

    twin = twin_of(tmp_path, conf, accounts=tmp_path / "dump")

    assert twin.record.jobs["p"]["account"] == "physics"


def test_each_way_of_preempting_by_qos_gets_a_pair(tmp_path):
    twin = twin_of(SITES / "pond")
    known = twin_of(
        tmp_path, *((SITES / "pond" / it).read_text() for it in ("slurm.conf", "qos.txt"))
    )

    assert {it: skips(known, "contests", mode=it) for it in ("CANCEL", "REQUEUE", "SUSPEND")} == {
        "CANCEL": {"free-by-urgent": ""},
        "REQUEUE": {"again-by-urgent": ""},
        "SUSPEND": {"normal-by-urgent": ""},
    }
    assert skips(known, "contests", mode="OFF") == {"normal-by-free": "", "urgent-by-normal": ""}
    assert skips(twin, "contests", mode="SUSPEND") == {"standin-by-standin-urgent": ""}


def test_lab_slurm_conf_changes_what_is_expected(tmp_path):
    twin = twin_of(tmp_path, f"{BY_QOS}PartitionName=p Nodes=ALL")

    changed = replace(twin, overlay={"PreemptMode": "REQUEUE"})

    assert skips(changed, "contests", mode="CANCEL") == {}
    assert skips(changed, "contests", mode="REQUEUE") == {"standin-by-standin-urgent": ""}


@pytest.mark.parametrize(
    ("columns", "low", "reason"),
    [
        ("MaxTRESPU", "cpu=4", "no job can have all of a1: the QOS low has MaxTRESPU=cpu=4"),
        ("GraceTime", "02:00:00", "take 7200 s, and no job may run so long"),
        ("PreemptExemptTime", "01:00:00", "take 3600 s, and no job may run so long"),
    ],
)
def test_a_contest_that_would_prove_nothing_is_skipped(tmp_path, columns, low, reason):
    qos = f"Name|Preempt|{columns}\nlow||{low}\nhigh|low|\n"

    twin = twin_of(tmp_path, f"{BY_QOS}PartitionName=p Nodes=ALL MaxTime=60", qos)

    assert reason in skips(twin, "contests", mode="CANCEL")["low-by-high"]


def test_a_twin_that_an_earlier_release_stored_still_opens(tmp_path):
    folder = shutil.copytree(SITES / "stored-twin", tmp_path / "twin")

    (twin,) = twins_among([folder])

    assert unedited_record(folder) == twin.record
    assert skips(twin, "partitions") == {"repair": "", "flock": ""}
    assert "created empty" in " ".join(twin.for_a_result()["unknown_limits"])
    (folder / "twin.json").write_text((folder / "twin.json").read_text().replace('"10"', '"9"'))
    with pytest.raises(InputError, match="has been edited"):
        unedited_record(folder)


def rehearsal(version, whats, failed=(), notes=()):
    findings = [{"what": it, "where": "line 1", "how": "refuses", "words": "no"} for it in whats]
    twin = {"of": "<heron>", "findings": findings, "not_rehearsed": ["cgroups"], "changes": []}
    checks = [Check(it, "twin", "failed") for it in failed]
    said = [f"Scenario twin-{version}: on Slurm {version}, {it} has no effect." for it in notes]
    return Result(f"{version}.1", twin=twin, checks=checks, notes=said)


def test_a_rehearsal_lists_first_what_is_new_in_the_later_version():
    matrix = Matrix(
        {
            "26.05": rehearsal("26.05", ["Old=1", "Gone=1"], ["a", "b"], ["stale", "defer"]),
            "22.05": rehearsal("22.05", ["Old=1"], ["a"], ["stale"]),
        }
    )

    assert matrix.summary().splitlines()[:5] == [
        "New in 26.05, since 22.05:",
        "  Slurm refuses Gone=1 (line 1):",
        "    no",
        "  Scenario twin-26.05: on Slurm 26.05, defer has no effect.",
        "  b now fails.",
    ]
    document = json.loads(matrix.to_json())
    assert list(document)[:3] == ["format", "verdict", "new"]
    assert [it["what"] for it in document["new"][0]["findings"]] == ["Gone=1"]
    page = matrix_page(matrix).decode().partition("<body>")[2]
    assert "for a twin of &lt;heron&gt; on" in page.partition("</h1>")[0]
    assert page.index("Gone=1") < page.index("Not rehearsed") < page.index("Old=1")
