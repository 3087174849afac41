"""A setting takes effect, or it is refused, or the plan says that it has none."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.cluster.sources import known_versions
from slurmlab.core import textyaml
from slurmlab.core.errors import InputError
from slurmlab.core.paths import ROOT
from slurmlab.scenarios import catalog
from slurmlab.scenarios.effects import refuse_mistakes
from slurmlab.scenarios.options import known_options
from slurmlab.scenarios.scenario import make_scenario, read_scenario
from slurmlab.scenarios.spec import make_spec
from slurmlab.slurm.releases import Release
from slurmlab.slurm.settings import known_keys, read_layer


def plan(overlay="", own="", release="26.05", files=None, **fields):
    description = {"slurm_conf": textyaml.parse(own, "own"), **fields}
    scenario = make_scenario(ROOT / "mine", description, files or {})
    layer = read_layer(textyaml.parse(overlay, "overlay"), "overlay")
    return make_spec(scenario, layer, 1, Release.parse(release))


MISTAKES = [
    ("SchedulerParameters: [bf_intervall=30]", "Did you mean bf_interval?"),
    ("schedulerparameters: defer,bf_contnue", "Did you mean bf_continue?"),
    ("SchedulerParameters: [defer_bach]", "has no effect, unless it is taken for defer"),
    ("SchedulerParameters: [enable_configless]", "It belongs in SlurmctldParameters"),
    ("SchedulerParameters:\n  -bf_interval=30\n  -bf_window=60", "a blank after each dash"),
    ("GresTypes:\n  -gpu", "a blank after each dash"),
    ("SchedulerParameters: bf_continue defer", "bf_continue is followed by a blank"),
    ("SchedulerParameters: [bf_window = 60]", "bf_window is followed by a blank"),
    ("SchedulerParameters: [bf_window]", "Write bf_window=VALUE"),
    ("SchedulerParameters: [bf_window=]", "Write bf_window=VALUE"),
    ("SchedulerParameters: [bf_continue=0]", "the value of bf_continue has no effect"),
    ("SchedulerParameters: [bf_window=2d]", "takes a whole number"),
    ("SchedulerParameters: bf_window=9;defer", "takes a whole number"),
    ("SchedulerParameters: bf_window=1,BF_window=2", "the later value has no effect"),
    ("SchedulerParameters: [bf_window=1, bf_window=2]", "the earlier value has no effect"),
    ("SchedulerParameters: [-bf_interval=30]", "leave the dash out"),
    ("SchedulerParameters: [-bf_intervall]", "Did you mean bf_interval?"),
    ("SchedulerParameters: ['bf_max_job_user={{ n }}']", "as text"),
    ("SchedulerParamters: [-bf_interval]", "Did you mean SchedulerParameters?"),
    ("ReturnToServce:", "Did you mean ReturnToService?"),
    ("SlurmctldParameters: [Enable_Stepmgr]", "Write enable_stepmgr"),
    ("SlurmdParameters: [config_overides]", "Did you mean config_overrides?"),
    ("DependencyParameters: [kill_invalid_depends]", "Did you mean kill_invalid_depend?"),
    ("LaunchParameters: [use_interactive_steps]", "Did you mean use_interactive_step?"),
    ("CommunicationParameters: [EnableIP6]", "Did you mean EnableIPv6?"),
    ("TopologyParam: [RouteTre]", "Did you mean RouteTree?"),
    ("AuthInfo: [cred_expiry=9]", "Did you mean cred_expire?"),
    ("PriorityFlags: [NO_FAIRTREE]", "Did you mean NO_FAIR_TREE?"),
    ("PrivateData: [jbos]", "no release of Slurm has such an option"),
    ("AccountingStoreFlags: [job_scrpt]", "Did you mean job_script?"),
    ("{PreemptType: preempt/qos, PreemptParameters: [strict]}", "no release"),
    ("{JobAcctGatherType: linux, JobAcctGatherParams: [OverMemKill]}", "OverMemoryKill?"),
]


@pytest.mark.parametrize(("settings", "words"), MISTAKES)
def test_a_mistake_is_refused_in_lab_slurm_conf_and_reported_in_a_scenario(settings, words):
    with pytest.raises(InputError, match=r"^lab_slurm_conf: ") as error:
        plan(overlay=settings)
    assert words in str(error.value)

    (sentence,) = plan(own=settings).without_effect
    assert sentence.startswith("Scenario mine: ")
    assert words in sentence


@pytest.mark.parametrize(
    ("settings", "release", "words"),
    [
        ("SchedulerParameters: [bf_licenses]", "20.11", "no effect: it came with 22.05"),
        ("SchedulerParameters: [defer_batch]", "22.05", "no effect, unless it is taken for defer"),
        ("SchedulerParameters: [no_env_cache]", "26.05", "it was last in 24.11"),
        ("SlurmctldParameters: [switch_timeout=5]", "26.05", "it came with 26.11"),
        ("SchedulerParameters: [bf_novel=1]", "26.11", "unless it is new"),
        ("SchedulerParameters: [-bf_continue]", "26.05", "where nothing sets that option"),
        ("PrologFlags: [-Aloc]", "26.05", "where nothing sets that option"),
        ("SchedulerParameters: []", "26.05", "its list is empty"),
        ("KillWait:", "26.05", "has no value"),
        ("GetEnvTimeout: 5", "26.05", "no longer reads it"),
        ("MailDomain: '{{ domain }}'", "26.05", "as text"),
        ("PriorityParameters: x", "26.05", "none of which reads it"),
        ("PriorityWeightAge: 9", "22.05", "priority/basic"),
        ("JobAcctGatherParams: [OverMemoryKill]", "26.05", "without a JobAcctGatherType"),
        ("SlurmctldParameters: [rl_bucket_size=9]", "26.05", "without rl_enable"),
        (
            "{SchedulerType: sched/builtin, SchedulerParameters: [bf_window=60]}",
            "26.05",
            "bf_window has no effect under sched/builtin",
        ),
        (
            "{SchedulerType: sched/builtin, SchedulerParameters: [interval=9]}",
            "26.05",
            "finds it first in sched_interval",
        ),
    ],
)
def test_what_is_right_elsewhere_is_only_reported(settings, release, words):
    for made in (plan(overlay=settings, release=release), plan(own=settings, release=release)):
        (sentence,) = made.without_effect
        assert words in sentence


@pytest.mark.parametrize(
    "settings",
    [
        "SchedulerParameters: [BF_Interval=30, ignore_numa, bf_hetjob_prio=max, delay_boot=1:00]",
        "SchedulerParameters: bf_interval=-1,defer,defer,",
        # The manual has none of these.
        "SchedulerParameters: [max_rpc_count=9, step_retry_count=2, whole_pack]",
        "SlurmctldParameters: [enable_rpc_queue, rl_enable, rl_bucket_size=9]",
        "SchedulerParameters: [-bf_interval]",
        "{SchedulerType: sched/builtin, SchedulerParameters: 'interval=9,bf_max_job_test=5'}",
        "{AuthInfo: /run/munge/socket, JobAcctGatherFrequency: 30, PrivateData: 'jobs,usage'}",
        "{InteractiveStepOptions: '-l --pty $SHELL', SwitchParameters: any, MailProg: null}",
        "{PriorityWeightAge: 9, KeyOfALaterSlurm: 1}",
    ],
)
def test_what_takes_effect_is_let_through_in_silence(settings):
    assert plan(overlay=settings).without_effect == []


def test_a_scenarios_option_is_judged_beside_lab_slurm_conf():
    made = plan("SchedulerType: sched/builtin", "SchedulerParameters: [bf_continue]")
    assert made.without_effect == [
        "Scenario mine: SchedulerParameters: bf_continue has no effect under sched/builtin."
    ]


def test_a_scenarios_misspelt_option_can_be_removed():
    overlay = "SchedulerParameters: [-bf_intervall]"
    made = plan(overlay, "SchedulerParameters: [bf_intervall=3]")
    assert "bf_intervall" not in made.conf.settings["SchedulerParameters"]
    refuse_mistakes(made.overlay, Release(26, 5))
    with pytest.raises(InputError, match="Did you mean"):
        refuse_mistakes({"SchedulerParameters": ["-defer", "bf_intervall=3"]}, Release(26, 5))


def test_a_list_keeps_the_value_that_slurm_would_read_from_the_text_below():
    made = plan("SchedulerParameters: [defer]", "SchedulerParameters: bf_window=1,bf_window=2")
    assert made.conf.settings["SchedulerParameters"] == "bf_window=1,defer"


def test_no_sentence_shows_a_value():
    own = "AuthAltParameters: ['jwt_pass=hunter2', 'jwks=a hunter2', '-jwt_key=hunter2']"
    sentences = plan(own=own).without_effect
    assert len(sentences) == 3
    assert "hunter2" not in "".join(sentences)


def test_keys_of_a_scenario_that_would_be_dropped_are_reported():
    made = plan(partitions={"low": {"MaxTim": None}}, nodes="3", named_nodes={"a": {}})
    assert "Did you mean MaxTime?" in made.without_effect[0]
    assert "nodes has no effect" in made.without_effect[1]


@pytest.mark.parametrize(
    ("own", "overlay", "files", "unused"),
    [
        ("", "", {"prolog.sh": b"#!/bin/sh"}, "prolog.sh"),
        ("", "", {"submit.lua": b""}, "submit.lua"),
        ("JobSubmitPlugins: lua", "JobSubmitPlugins:", {"job_submit.lua": b""}, "job_submit.lua"),
        ("JobSubmitPlugins: lua", "", {"job_submit.lua": b"require 'x'", "x.lua": b""}, ""),
        ("Prolog: p.sh", "", {"p.sh": b"#!/bin/sh\n./q.sh", "q.sh": b"#!", "README": b""}, ""),
        ("Prolog: /etc/slurm/prolog.d/*", "", {"prolog.d/10-a": b"#!"}, ""),
    ],
)
def test_a_script_that_nothing_runs_is_reported(own, overlay, files, unused):
    sentences = plan(overlay, own, files=files).without_effect
    assert [it.split()[2] for it in sentences] == unused.split()


@pytest.mark.parametrize("folder", [*catalog.shipped().values(), ROOT / "roles/client/cluster"])
def test_all_that_is_shipped_takes_effect(folder):
    scenario = read_scenario(folder)
    for version in ["26.11"] if "switch/lua" in scenario.plugins else [*known_versions(), "26.11"]:
        assert make_spec(scenario, {}, 2, Release.parse(version)).without_effect == []


@pytest.mark.parametrize(
    ("fields", "needs"),
    [
        ({"qos": {"small": {"MaxWall": "0:05:00"}}}, "AccountingStorageEnforce: [limits]"),
        ({"partitions": {"low": {"PreemptMode": "REQUEUE"}}}, "PreemptType: preempt/qos"),
        ({"files": {"topology.conf": b"SwitchName=s Nodes=n1"}}, "TopologyPlugin: topology/tree"),
        ({"overlay": "JobCompLoc: /lab/jobs"}, "JobCompType: jobcomp/filetxt"),
        ({"overlay": "SuspendTime: 60"}, "SuspendProgram: /bin/true"),
    ],
)
def test_what_needs_another_setting_is_reported_without_it(fields, needs):
    (sentence,) = plan(**fields).without_effect
    assert needs.partition(":")[0] in sentence
    assert plan(own=needs, **fields).without_effect == []


def test_every_key_with_options_is_found_in_any_letter_case():
    assert set(known_options()) <= set(known_keys().values())


@given(st.lists(st.sampled_from([*"-=, [{1", "{{", "defer", "interval", "bf_window"]), max_size=6))
def test_what_a_scenario_is_not_told_of_is_taken_in_lab_slurm_conf_too(pieces):
    for value in ("".join(pieces), ["".join(pieces)]):
        layer = read_layer({"SchedulerParameters": value}, "f")
        own = make_scenario(ROOT / "mine", {"slurm_conf": layer}, {})
        reported = make_spec(own, {}, 1, Release(26, 5)).without_effect
        try:
            overlaid = make_spec(make_scenario(ROOT, None, {}), layer, 1, Release(26, 5))
            assert len(overlaid.without_effect) == len(reported)
        except InputError:
            assert reported


def test_a_flood_of_unknown_options_is_cut_short():
    started = time.process_time()
    sentences = plan(own=f"SchedulerParameters: x{',bf_x'.join(map(str, range(50_000)))}")
    assert sentences.without_effect[100:] == ["Scenario mine has more settings without effect."]
    assert time.process_time() - started < 5
