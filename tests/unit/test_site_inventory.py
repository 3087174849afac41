import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import InputError
from slurmlab.core.paths import ROOT
from slurmlab.sites.inventory import read_site
from slurmlab.slurm.values import clock_seconds, meaning

BATCH = {"name": "batch", "partition": "main"}


@pytest.mark.parametrize(
    ("key", "written", "shown", "is_same"),
    [
        ("MaxTime", "2-0", "2-00:00:00", True),
        ("MaxTime", "90", "01:30:00", True),
        ("MaxTime", "10:00", "00:10:00", True),
        ("MaxTime", "10:00", "10:00:00", False),
        ("MaxTime", "-1", "UNLIMITED", True),
        ("KillWait", "30", "30 sec", True),
        ("KillWait", "3", "30 sec", False),
        ("TaskPlugin", "cgroup,task/affinity", "task/affinity,task/cgroup", True),
        ("TaskPlugin", "cgroup", "task/affinity,task/cgroup", False),
        ("PreemptType", "preempt/none", "(null)", True),
        ("PrologFlags", "contain", "Alloc,Contain", True),
        ("Nodes", "a1,a2", "a[1-2]", True),
        ("Nodes", "c[01-99],c[100-120]", "c[01-120]", True),
        ("Gres", "gpu:a100:4", "gpu:a100:4(S:1,3,5,7)", True),
        ("Gres", "gpu:a100:4", "gpu:a100:4(S:1,3),mps:100(S:1,3)", False),
        ("RequeueExit", "40,41-50", "40-50", True),
        ("RequeueExit", "44", "40-50", False),
        ("Prolog", "/a/B", "/a/b", False),
        ("SlurmUser", "slurm", "slurm(64030)", True),
        ("MaxTRES", "mem=2048M,cpu=2", "cpu=2,mem=2G", True),
    ],
)
def test_values_are_compared_by_meaning(key, written, shown, is_same):
    assert (meaning(key, written) == meaning(key, shown)) == is_same


@given(st.integers(0, 400), st.integers(0, 23), st.integers(0, 59))
def test_every_spelling_of_a_time_agrees(days, hours, minutes):
    total = (days * 24 + hours) * 60 + minutes
    spellings = (
        f"{days}-{hours}:{minutes}",
        f"{days * 24 + hours}:{minutes:02}:00",
        f"{total}",
        f"{total}:0",
    )

    assert {clock_seconds(it) for it in spellings} == {total * 60}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"site_target": []}, "Did you mean site_targets?"),
        ({"site_expect": {"partition": {}}}, "Did you mean partitions?"),
        ({"site_expect": {"partitions": {"p": {"MaxTime": 172800}}}}, "quote it"),
        ({"site_expect": {"slurm_conf": {"JobCompPass": "x"}}}, "looks secret"),
        ({"site_expect": {"slurm_conf": None}}, "nothing is promised"),
        ({"site_expect": {"slurm_conf": {"PrologFlags": []}}}, "holds for anything"),
        ({"site_targets": [{"name": "a"}]}, "give one partition"),
        ({"site_targets": [BATCH, BATCH]}, "given twice"),
        ({"site_targets": [BATCH | {"time": 300}]}, "time must be a limit in quotes"),
        ({"site_targets": [BATCH | {"time": "UNLIMITED"}]}, "time must be a limit"),
        ({"site_targets": [BATCH | {"time": "0"}]}, "time must be a limit"),
        ({"site_targets": [BATCH | {"options": {"chd": "/"}}]}, "chd can't be set"),
        ({"site_targets": [BATCH], "site_consent": ["bach"]}, "Did you mean batch?"),
        ({"site_policies": [{"name": "a", "accepted": True}]}, "name one of site_targets"),
        ({"site_targets": [BATCH], "site_policies": [{"name": "a"}]}, "give one of"),
        ({"site_targets": [BATCH], "site_policies": [{"name": "a", "refused": ""}]}, "empty"),
        ({"ansible_connection": "winrm"}, "by ssh or local"),
    ],
)
def test_mistakes_are_named(variables, message):
    with pytest.raises(InputError) as caught:
        read_site("site", variables)

    assert message in str(caught.value)


def test_the_example_only_reads():
    group = yaml.safe_load((ROOT / "inventory/example-site.yml").read_text())["login"]

    site = read_site("-oProxyCommand=x", group["vars"])

    assert (site.targets, len(site.expected.promises)) == ({}, 3)
    assert site.ssh == ["--", "-oProxyCommand=x"]


@pytest.mark.parametrize(
    ("key", "options", "shown", "holds"),
    [
        ("AuthType", ["-auth/none"], "auth/none", False),
        ("TaskPlugin", ["-task/affinity"], "task/affinity,task/cgroup", False),
        ("PrivateData", ["none"], "jobs", False),
        ("SchedulerParameters", ["bf_window", "-defer"], "bf_window=10", True),
        ("SchedulerParameters", ["bf_window=9"], "bf_window=10", False),
    ],
)
def test_a_list_promises_options(key, options, shown, holds):
    (promise,) = read_site("", {"site_expect": {"slurm_conf": {key: options}}}).expected.promises

    assert promise.holds_for(shown) == holds
