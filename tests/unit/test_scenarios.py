import json

import pytest

from slurmlab.core.errors import InputError
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import ClusterSpec, make_spec
from slurmlab.slurm.releases import Release

NEWEST = Release(26, 5)


@pytest.fixture
def plan(tmp_path):
    def make(text, files=None, overlay=None, release=NEWEST):
        for name, content in {"scenario.yml": text, **(files or {})}.items():
            (tmp_path / name).write_bytes(content.encode())
        return make_spec(read_scenario(tmp_path), overlay or {}, 2, release)

    return make


def test_settings_are_laid_in_order(plan):
    made = plan(
        "slurm_conf: {SchedulerParameters: [bf_interval=2, a], KillWait: 1}",
        overlay={"SchedulerParameters": ["bf_interval=30"]},
    )
    options = made.conf.settings["SchedulerParameters"].split(",")
    assert {"bf_interval=30", "a", "requeue_delay=0"} <= set(options)
    assert "bf_interval=2" not in options
    assert made.conf.settings["KillWait"] == "1"


def test_a_script_from_windows_can_be_run(plan):
    made = plan("Slurm_Conf: {prolog: ./p.sh}", {"p.sh": "\ufeff#!/bin/sh\r\necho ${a} {{b}}\r\n"})
    assert made.conf.settings["Prolog"] == "/etc/slurm/p.sh"
    assert made.files["p.sh"] == b"#!/bin/sh\necho ${a} {{b}}\n"


@pytest.mark.parametrize(
    ("release", "content"),
    [
        ("20.11", None),
        ("22.05", b"CgroupPlugin=cgroup/v1\n"),
        ("26.11", b"CgroupPlugin=disabled\n"),
    ],
)
def test_cgroup_conf_follows_the_release(plan, release, content):
    assert plan("", release=Release.parse(release)).files.get("cgroup.conf") == content


@pytest.mark.parametrize(
    ("text", "files", "message"),
    [
        ("partition: {}", {}, "unknown key 'partition'. Did you mean partitions?"),
        ("nodes: many", {}, "nodes: expected a number from 1 to 256"),
        ("slurm_conf: {slurmctldhost: x}", {}, "the lab decides SlurmctldHost itself"),
        ("node: {NodeAddr: x}", {}, "the lab decides NodeAddr itself"),
        ("slurm_conf: {Prolog: prolg.sh}", {"prolog.sh": "#!/bin/sh"}, "Did you mean prolog.sh"),
        ("slurm_conf: {Prolog: p.sh}", {"p.sh": "exit 0"}, "can't run it without #!"),
        ("", {"job_submit.lua": ""}, "would never load job_submit.lua"),
        ("slurm_conf: {JobSubmitPlugins: throttle}", {"job_submit.lua": ""}, "does not name lua"),
        ("", {"Job_Submit.lua": ""}, "Call it job_submit.lua"),
        ("slurm_conf: {CliFilterPlugins: lua}", {"cli-filter.lua.txt": ""}, "it cli_filter.lua"),
        ("", {"Gres.conf": ""}, "Call it gres.conf"),
        ("slurm_conf:\n  KillWait: 1\nslurm_conf:\n  MinJobAge: 9", {}, "given twice"),
        ("ready_job: [--gres=a,b]", {}, "quote an option that has commas"),
        (f"node: {{Features: {'a' * 20_000}}}", {}, "node: more than the limit"),
        ("", {"slurm.conf": ""}, "the lab writes this file"),
        ("partitions: {'a b': {}}", {}, "is not a name"),
        ("users: {Root: {}}", {}, "can't be a login name"),
    ],
    ids=lambda it: str(it)[:40],
)
def test_mistakes_are_named_with_their_file(plan, tmp_path, text, files, message):
    with pytest.raises(InputError, match=message) as error:
        plan(text, files)
    assert str(tmp_path) in str(error.value)


@pytest.mark.parametrize("name", catalog.shipped())
def test_shipped_scenarios_are_named_by_topic_and_described(name):
    topics = ("plain", "requeue-", "preempt-", "array-", "lua-", "sched-", "fault-")
    assert name.startswith(topics)
    scenario = read_scenario(catalog.find(name))
    assert scenario.description
    spec = make_spec(scenario, {}, 2, NEWEST)
    assert ClusterSpec.from_data(json.loads(json.dumps(spec.to_data()))) == spec


def test_a_users_folder_stands_in_for_the_shipped_one(tmp_path):
    own = tmp_path / "requeue-exit"
    own.mkdir()
    (own / "scenario.yml").touch()
    for references in (["requeue-*", str(own)], [f"{tmp_path}/*", "requeue-*"]):
        chosen = catalog.select(references)
        assert chosen["requeue-exit"] == own
        assert "requeue-prolog" in chosen


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("requeue-prolg", "Did you mean requeue-prolog?"),
        ("nothing-*", "no scenario matches"),
        ("./no**", "no scenario matches"),
        ("~no-such-user/mine", "holds no scenario.yml"),
        ("./nowhere", "holds no scenario.yml"),
    ],
)
def test_a_name_that_matches_nothing_is_an_error(reference, message):
    with pytest.raises(InputError, match=message):
        catalog.select([reference])


@pytest.mark.parametrize(
    "written", ["['--gres=a,b', -N1]", "--gres=a,b,-N1", "--gres=a,b -N1", "--gres=a,b, -N1"]
)
def test_an_option_of_the_ready_job_may_hold_a_comma(plan, written):
    assert plan(f"ready_job: {written}").job_options == ["--gres=a,b", "-N1"]


def test_a_lua_script_in_a_subfolder_is_refused(plan, tmp_path):
    (tmp_path / "lua").mkdir()
    with pytest.raises(InputError, match=r"put it beside scenario\.yml"):
        plan("slurm_conf: {JobSubmitPlugins: lua}", {"lua/job_submit.lua": ""})


def test_a_link_to_nothing_is_not_passed_over(plan, tmp_path):
    (tmp_path / "job_submit.lua").symlink_to("gone.lua")
    with pytest.raises(InputError, match=r"a link to gone\.lua, which does not exist"):
        plan("")
