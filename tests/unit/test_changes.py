"""What an edit of a scenario needs, and the commands that it gives."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slurmlab.core.errors import InputError
from slurmlab.lab.roles.settings import changes_in, read_conf
from slurmlab.lab.staging import render
from slurmlab.scenarios.changes import Changes
from slurmlab.scenarios.roles import ConfChanges, RoleChanges
from slurmlab.scenarios.scenario import make_scenario
from slurmlab.scenarios.spec import make_spec
from slurmlab.slurm.releases import Release

OLD, NEW = Release(22, 5), Release(26, 5)


def spec(files=(), roles=None, overlay=(), **description):
    scenario = make_scenario(Path("s"), description, dict(files))
    return make_spec(scenario, dict(overlay), 2, NEW, roles=roles)


@pytest.mark.parametrize(
    ("edit", "on_old", "on_new"),
    [
        ({"files": {"helper.lua": b"x = 1"}}, "", ""),
        ({"qos": {"fast": {}}}, "", ""),
        ({"slurm_conf": {"MaxArraySize": "5"}}, "reconfigure", "reconfigure"),
        ({"slurm_conf": {"JobSubmitPlugins": "lua"}}, "reconfigure", "reconfigure"),
        ({"users": {"carol": {}}}, "reconfigure", "reconfigure"),
        ({"slurm_conf": {"SchedulerType": "sched/builtin"}}, "restart", "reconfigure"),
        ({"slurm_conf": {"SchedulerParameters": ["bf_interval=9"]}}, "restart", "reconfigure"),
        ({"files": {"topology.conf": b"#"}}, "restart", "reconfigure"),
        ({"slurm_conf": {"SlurmdPort": "7000"}}, "restart", "restart"),
        ({"nodes": 3}, "restart", "restart"),
    ],
)
def test_an_edit_gets_the_least_that_it_needs(edit, on_old, on_new):
    changes = Changes(spec(), spec(**edit))

    assert changes.names()
    assert (changes.action(OLD)[0], changes.action(NEW)[0]) == (on_old, on_new)


def test_only_a_change_of_resources_counts_as_resizing():
    assert Changes(spec(), spec(node={"Features": "fast"})).resized_nodes == []
    assert Changes(spec(nodes=3), spec()).resized_nodes == ["n3"]


def test_names_exist_for_as_long_as_they_are_used():
    before = spec(qos={"a": {}}, accounts={"x": {"QOS": "a"}}, users={"bob": {"Account": "x"}})
    after = spec(qos={"b": {}}, accounts={"y": {"QOS": "b"}}, users={"bob": {"Account": "y"}})

    assert [" ".join(it) for it in Changes(before, after).accounting] == [
        "add qos b",
        "add account y QOS=b",
        "add user bob Account=y",
        "modify user where name=bob set DefaultAccount=y",
        "delete user name=bob account=x",
        "delete account x",
        "delete qos a",
    ]


def test_a_limit_that_is_taken_out_of_a_list_is_lifted():
    before, after = (spec(qos={"a": {"MaxTRES": it}}) for it in ("cpu=4,node=1", "cpu=8"))

    assert Changes(before, after).accounting == [
        ["modify", "qos", "a", "set", "MaxTRES=cpu=8,node=-1"]
    ]
    before, after = (spec(reservations={"r": {"Flags": it}}) for it in ("MAINT,DAILY", "MAINT"))
    with pytest.raises(InputError, match="DAILY can't be taken out of Flags"):
        assert Changes(before, after).reservations


def test_what_has_no_way_back_is_refused():
    with pytest.raises(InputError, match="a: MaxJobs was taken out"):
        assert Changes(spec(qos={"a": {"MaxJobs": "1"}}), spec(qos={"a": {}})).accounting
    moved = Changes(spec(users={"dan": {}}), spec(users={"carol": {}, "dan": {}}))
    assert "dan would get another uid" in moved.obstacle()


KEYS = st.sampled_from(["MaxArraySize", "Licenses", "MailProg", "ReturnToService", "KillWait"])


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.dictionaries(KEYS, st.none() | st.from_regex(r"/[a-z #=,]{0,6}[a-z]", fullmatch=True)))
def test_a_roles_edits_of_slurm_conf_are_found_again(tmp_path_factory, edits):
    file = tmp_path_factory.getbasetemp() / "slurm.conf"

    def read(conf):
        file.write_text(render(conf))
        return read_conf(file)

    edited = spec(slurm_conf=edits).conf
    found = changes_in(read(spec().conf), read(edited))

    assert spec(roles=RoleChanges("key", {}, found)).conf.settings == edited.settings


def test_roles_outrank_the_scenario_and_not_the_users_settings():
    partitions = {"main": {"MaxTime": "5"}, "extra": {"Nodes": "n1"}}
    conf = ConfChanges({"killwait": "1", "MinJobAge": "1"}, {"CPUs": "8"}, partitions)
    roles = RoleChanges("key", {"a": b"role"}, conf)
    own = {"slurm_conf": {"KillWait": "2"}, "partitions": {"low": {"Nodes": "ALL"}}}

    made = spec({"a": b"own"}, roles, {"MinJobAge": "3"}, **own)

    assert made.files["a"] == b"role"
    assert (made.conf.settings["killwait"], made.conf.settings["MinJobAge"]) == ("1", "3")
    assert made.conf.nodes["n2"]["CPUs"] == "8"
    assert list(made.conf.partitions) == ["low", "extra"]
    assert spec(roles=roles).conf.partitions["main"]["MaxTime"] == "5"
