"""Twins of the invented sites in tests/sites."""

import json
import shutil

import pytest

from slurmlab.paths import ROOT
from slurmlab.scenarios.plan import PROGRAM_KEYS
from slurmlab.slurm.records import host_names, parse_config, parse_fields
from slurmlab.slurm.values import meaning
from slurmlab.twins.siteconf import read_site_conf

SITES = ROOT / "tests" / "sites"
RIDGE = {
    "site_conf": SITES / "ridge/slurm.conf",
    "site_accounts": SITES / "ridge/accounts.cfg",
    "site_qos": SITES / "ridge/qos.txt",
    "site_inventory": SITES / "ridge/inventory.yml",
    "site_user": "realname1",
    "site_programs": "greet.sh",
}
ATTIC = {"site_conf": SITES / "attic/slurm.conf"}
PRIVATE = ("hunter2", "192.0.2", "ridge.example", "/srv/", "realname", "oldhead", "Généré")
# Some releases take these without a word, and do not show them.
NEVER_SHOWN = ("CacheGroups", "CheckpointType", "MpiDefault")
SHOWN_AS = {"priority": "prioritytier", "shared": "oversubscribe"}


@pytest.fixture
def twin(lab):
    """The folder that this lab's twin gets."""
    yield ROOT / "twins" / f"twin-{lab.name}"
    for folder in (ROOT / "twins").glob(f"twin-{lab.name}*"):
        shutil.rmtree(folder)


def disagreements(lab, site_conf, twin):
    """Between the site's files and the running twin, but for the changes that it lists."""
    record = json.loads((twin / "twin.json").read_text())
    changed = {it["what"].split(":")[0].split("=")[0] for it in record["changes"]}
    changed |= {it["what"].split("=")[0] for it in record["findings"]}
    conf = read_site_conf(site_conf)
    config = parse_config(lab.shell("scontrol show config").stdout)
    shown = parse_fields(lab.shell("scontrol -a show partition").stdout, "PartitionName")
    partitions = {it["PartitionName"]: it for it in shown}
    kept = set(lab.shell("sinfo -ahN -o %N").text.split())
    assert partitions.keys() == conf.partitions.keys()
    for name, members in conf.members.items():
        assert set(host_names(partitions[name]["Nodes"])) == members & kept != set()
    pairs = [(conf.settings, config), *((conf.partitions[it], partitions[it]) for it in partitions)]
    found = []
    for written, fields in pairs:
        small = {key.lower(): value for key, value in fields.items()}
        for key, it in written.items():
            key = SHOWN_AS.get(key, key)
            is_exempt = it.key in {*changed, *PROGRAM_KEYS, "Nodes", *NEVER_SHOWN}
            if not is_exempt and meaning(key, it.value) != meaning(key, small.get(key, "?")):
                found.append((it, small.get(key)))
    return found


def require_privacy(*places):
    texts = [place for place in places if isinstance(place, str)]
    files = [it for place in places if not isinstance(place, str) for it in place.rglob("*.*")]
    for text in [*texts, *(it.read_text() for it in files if it.is_file())]:
        assert not [word for word in PRIVATE if word in text]


def test_a_large_site_comes_up_as_written(lab, twin):
    output = lab.play("up", **RIDGE).stdout

    assert "8 of 1274 are kept" in output
    assert disagreements(lab, RIDGE["site_conf"], twin) == []
    assert lab.shell(
        "srun -I60 -p gpu --gres=gpu:x2:1 -L cad printenv SLURMD_NODENAME GREETING"
    ).text in (
        "g1-ib from-ridge",
        "g2-ib from-ridge",
    )
    assert (
        lab.shell("srun -I60 -p gpu --gres=gpu:2,scratch:1G printenv SLURMD_NODENAME").text == "h3"
    )
    assert lab.shell("srun -I60 -p big.mem -A physics -q long -C fat -N2 true").returncode == 0
    assert "top" in lab.shell("scontrol show topology").text
    nodes = parse_fields(lab.shell("scontrol -a show node").stdout, "NodeName")
    assert sorted(it["NodeAddr"] for it in nodes) == [f"n{number}" for number in range(1, 9)]
    assert "10:00:00" in lab.shell("sacctmgr -nP show assoc user=bob format=maxwall").text
    logs = lab.shell("cat /var/log/slurm/* /etc/slurm/*.*", user="root").stdout
    require_privacy(output, logs, twin)
    assert (twin / "job_submit.lua").read_bytes() == (SITES / "ridge/job_submit.lua").read_bytes()
    assert twin.stat().st_mode & 0o077 == 0
    assert "/twin-*/" in (twin.parent / ".gitignore").read_text()
    assert "changed=0" in lab.play("up", **RIDGE).text

    lab.pytest("verify", f"--lab-scenarios={twin}", "-k", "plain_job or policy or victim_finishes")
    assert lab.result()["verdict"] == "passed", lab.result()
    assert len(lab.checks("passed")) == 10
    assert "was dropped" in lab.checks("skipped")["test_plain_job_runs[staff]"]
    require_privacy(lab.reports)

    description = twin / "scenario.yml"
    description.write_text(description.read_text().replace("KillWait: '20'", "KillWait: '21'"))
    assert "has been edited, and is left alone" in lab.refused("up", **RIDGE)
    assert "KillWait: '21'" in description.read_text()


def test_an_upgrade_is_rehearsed(lab, twin):
    quick = "-k 'takes_every or plain_job'"
    output = lab.refused("matrix", **ATTIC, slurm="20.11,26.05", pytest_args=quick)

    matrix = json.loads((lab.reports / "matrix.json").read_text())
    old, new = ({it["what"]: it for it in matrix["findings"][at]} for at in ("20.11", "26.05"))
    assert {"SelectType=select/cons_res", "FutureKnob=7", "DefaultStorageHost"} <= new.keys()
    assert "SelectType=select/cons_res" not in old
    assert new["SelectType=select/cons_res"]["where"] == "slurm.conf, line 10"
    assert new["SelectType=select/cons_res"]["how"] == "refuses"
    assert "cons_res" in new["SelectType=select/cons_res"]["words"]
    for version in ("20.11", "26.05"):
        outcomes = {
            it["id"].partition("::")[2]: it["outcome"] for it in lab.result(version)["checks"]
        }
        assert outcomes["test_slurm_takes_every_setting"] == "failed"
        assert outcomes["test_plain_job_runs[work]"] == "passed"
        assert outcomes["test_plain_job_runs[club]"] == "skipped"
    page = (lab.reports / "matrix.html").read_text()
    assert page.index("Not rehearsed") < page.index("<h1>")
    require_privacy(output, lab.reports)
    assert lab.leftovers() == []


@pytest.mark.slow
@pytest.mark.parametrize("version", ["20.11", "22.05", "24.11", "26.05"])
@pytest.mark.parametrize("site", [RIDGE, ATTIC], ids=["ridge", "attic"])
def test_every_check_of_a_twin(lab, twin, site, version):
    lab.attempt("lab", **site, slurm=version, keep=True)

    assert lab.result()["stopped"] == ""
    assert lab.checks("inconclusive") == {}
    assert lab.checks("failed").keys() <= {"test_slurm_takes_every_setting"}
    passed = " ".join(lab.checks("passed"))
    for words in ("dead_node", "throttle", "victim", "not_preempted"):
        assert words in passed
    assert "prolog_failure_holds" in passed or "retry_moves" in passed
    assert disagreements(lab, site["site_conf"], twin) == []


@pytest.mark.slow
def test_a_twins_checks_fail_where_slurm_departs_from_its_file(lab, twin):
    site = shutil.copytree(SITES / "ridge", lab.folder / "site")
    script = site / "job_submit.lua"
    promote = '  if job.name == "preemptor" then job.partition = "main" end\n'
    demote = '  if job.name == "victim" then job.partition = "scavenge" end\n'
    script.write_text(
        script.read_text().replace("  return slurm.SUCCESS", promote + demote + "return 0", 1)
    )

    lab.refused("lab", **RIDGE | {"site_conf": site}, pytest_args="-k main-by-scavenge")

    assert (
        "it was preempted"
        in lab.checks("failed")["test_partition_is_not_preempted[main-by-scavenge]"]
    )


def test_a_broken_file_is_named_before_anything_starts(lab, twin):
    (lab.folder / "slurm.conf").write_text("ClusterName=x\nInclude gone.conf\n")

    assert "slurm.conf, line 2: the Include gone.conf is missing" in lab.refused(
        "up", site_conf=lab.folder
    )
    assert lab.leftovers() == []
    assert not twin.exists()
