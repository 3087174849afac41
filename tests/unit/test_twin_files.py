"""Reading a site's files into a twin. tests/lab/test_twins.py puts the result to real Slurm."""

import shutil
import socket
import time
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import InputError
from slurmlab.core.paths import ROOT
from slurmlab.slurm.conffile import logical_lines, settings_in
from slurmlab.slurm.ranges import expand, fold
from slurmlab.slurm.releases import Release
from slurmlab.slurm.settings import escape
from slurmlab.twins.config import make_config, without_unsafe_stubs
from slurmlab.twins.dumps import read_dump, read_qos

RIDGE = ROOT / "tests/sites/ridge"
LEAST = "NodeName=a[1-9]\nPartitionName=p Nodes=ALL\n"


def draft_of(folder, text=None, **variables):
    if text is not None:
        (folder / "slurm.conf").write_text(text)
    given = {f"lab_site_{key}": str(it) for key, it in (variables | {"conf": folder}).items()}
    return make_config(Variables(given))


values = st.text(
    st.characters(codec="ascii", min_codepoint=32, max_codepoint=126, exclude_characters='"'),
    min_size=1,
)


@given(
    st.dictionaries(st.from_regex(r"[A-Za-z]{1,8}", fullmatch=True), values, min_size=1),
    st.sampled_from([" ", "\t", " \\\n", "\\\n "]),
)
def test_any_value_survives_a_line(settings, between):
    text = between.join(f"{key} = {escape(value)}" for key, value in settings.items())

    ((number, line),) = logical_lines(f"\n{text} # Pass=word\n")

    assert number == 2
    assert {it.key: it.value for it in settings_in(line, "")} == settings


@given(st.text(max_size=60) | st.text('ab1=," []{}-\\#\n', max_size=30))
def test_any_text_is_read_or_refused(text):
    try:
        for _, line in logical_lines(text):
            assert settings_in(line, "")
        assert all(expand(text))
    except InputError as error:
        assert str(error)


@given(st.sets(st.from_regex(r"[a-c][0-9]{2}(-[1-9])?(-ib)?", fullmatch=True)))
def test_folding_and_expanding_agree(names):
    assert set(expand(fold(names))) == names


@given(
    st.dictionaries(
        st.sampled_from(["MaxJobs", "GrpTRES", "QOS"]),
        st.from_regex(r"[a-z0-9+=,/]{1,9}(:[a-z0-9]{1,3}=2)?", fullmatch=True),
    ),
    st.sampled_from(["", "'"]),
)
def test_a_dump_keeps_its_options_and_no_description(tmp_path_factory, options, quote):
    path = tmp_path_factory.getbasetemp() / "dump"
    words = "".join(f":{key}={quote}{value}{quote}" for key, value in options.items())
    path.write_text(f"Parent - 'root'\nAccount - 'a':Description='x:MaxWall=1'{words}\n")

    assert read_dump(path).accounts == {"a": {"Parent": "root", **options}}


def test_a_qos_listing_becomes_sacctmgrs_options():
    long = read_qos(RIDGE / "qos.txt")["long"]

    assert (long["GraceTime"], long["MaxSubmitJobsPerUser"], long["MaxWall"]) == (
        "60",
        "50",
        "7-00:00:00",
    )


def test_ranges():
    assert expand("a[08-10,3],b7,c[1-2]-[1]-ib,a3") == [
        "a08",
        "a09",
        "a10",
        "a3",
        "b7",
        "c1-1-ib",
        "c2-1-ib",
    ]
    assert expand("a[98-100]")[-1] == expand("a[01-100]")[-1] == "a100"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nInclude slurm.conf", "line 2: an Include cycle: slurm.conf > slurm.conf"),
        ("include /etc/slurm/gone.conf", "line 1: the Include /etc/slurm/gone.conf is missing"),
        ("NodeName=a1\nPartitionName=p Nodes=big", "line 2: no node or node set is called big"),
        ("NodeName=a[3-1]", "line 1: NodeName: bad range"),
        ("NodeName=a[1-", "line 1: NodeName: bad range"),
        (
            "NodeName=n[1-999999999]",
            "line 1: NodeName: n[1-999999999]: more than the limit of 500,000",
        ),
        ("NodeName=n[1-999]-[1-999]", "more than the limit of 500,000"),
        ("NodeName=a[1-100] NodeAddr=hunter[1-2]", "line 1: 100 nodes have 2 values of NodeAddr"),
        ("NodeName=a1\nNodeName=a[1-2]", "line 2: the node a1 is defined twice"),
        ("JobCompPass=two hunter2", "line 1: expected Key=value after JobCompPass"),
        ("KillWait=1 WaitTime=2", "line 1: Slurm takes nothing after KillWait"),
        ("", "needs a NodeName"),
        ("KillWait=", "line 1: KillWait has no value, which Slurm refuses"),
        ("Include conf.d/*.conf", "line 1: Slurm refuses * in an Include"),
        ("NodeName=a1\nPartitionName=p Nodes=switch{s1}", "switch{s1} needs topology.conf"),
        (
            "Configuration data as of 2026-01-02T03:04:05\nAccountingStoragePass = hunter 2",
            "the output of `scontrol show config`",
        ),
        ("AuthType = auth/munge\nBOOT_TIME      = 2026-01-02", "output of `scontrol show config`"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        draft_of(tmp_path, text)

    assert message in str(caught.value)
    assert "hunter" not in str(caught.value)


@pytest.mark.parametrize(
    "line",
    [
        "NewToken=hunter2",
        "NewRelay=hunter2.example.org",
        "NewRelay=192.0.2.7",
        "NewRelay=[2001:db8::1]",
        "NewServer=hunter2",
        "NewThing=/opt/hunter2",
        "NewThing=bin/hunter2",
        "NewThing=https://hunter2",
        "NewThing=a3",
        "SchedulerParameters=defer,api_key=hunter2",
        "LaunchParameters=relay=hunter2.example.org",
    ],
)
def test_what_looks_private_is_withheld_and_listed(tmp_path, line):
    draft = draft_of(tmp_path, f"{LEAST}NewKnob=fast\n{line}\n")

    key, _, value = line.partition("=")
    assert value not in draft.description()["slurm_conf"].values()
    assert "hunter2" not in repr(draft.description()) + draft.record.to_json()
    assert [it.where for it in draft.record.changes if it.how == "withheld" and key in it.what] == [
        "slurm.conf, line 4"
    ]
    assert draft.description()["slurm_conf"]["NewKnob"] == "fast"


def test_the_import_looks_no_name_up(monkeypatch):
    for name in ("getaddrinfo", "gethostbyname", "socket"):
        monkeypatch.setattr(socket, name, None)

    nodes = draft_of(RIDGE).description()["named_nodes"]

    assert nodes["a01"] == {"CPUs": "4", "RealMemory": "8000", "Weight": "5", "Features": "thin"}


def test_partitions_keep_nodes_and_share_them_as_before(tmp_path):
    text = "NodeName=a[1-900]\n" + "".join(
        f"PartitionName={name} Nodes=a[{span}]\n"
        for name, span in (("p", "1-500"), ("q", "500-899"), ("r", "900"))
    )

    partitions = draft_of(tmp_path, text, nodes=1).description()["partitions"]

    assert [it["Nodes"] for it in partitions.values()] == ["a1,a500", "a500,a501", "a900"]


def test_what_is_missing_is_created_empty_and_leaves_gaps(tmp_path):
    site = shutil.copytree(RIDGE, tmp_path / "site")
    (site / "job_submit.lua").unlink()

    record = draft_of(site).record

    empty = {it.what for it in record.changes if it.how == "created empty"}
    assert empty == {"the account physics", "the account guests", "the QOS capped", "the QOS long"}
    assert {"submission", "accounts", "partition main", "partition big.mem"} <= record.gaps.keys()


def test_a_file_from_windows_gives_the_same_twin(tmp_path):
    site = shutil.copytree(RIDGE, tmp_path / "site")
    for path in site.rglob("*.conf"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_text().replace("\n", "\r\n").encode("latin-1"))

    assert draft_of(site).description() == draft_of(RIDGE).description()


def test_ten_times_the_nodes_take_at_most_twelve_times_the_memory(tmp_path):
    def peak(count):
        lines = "".join(
            f"NodeName=a{it} NodeAddr=a{it}-ib CPUs={2 + it % 3}\n" for it in range(count)
        )
        (tmp_path / "slurm.conf").write_text(f"{lines}PartitionName=p Nodes=a[0-{count - 1}]\n")
        tracemalloc.start()
        draft_of(tmp_path)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(20_000) <= 12 * peak(2_000)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("NodeName=f1 State=FUTURE Comment=hunter2\nPartitionName=f Nodes=f1", "partition f"),
        ("DownNodes=a[1-2] State=DRAIN\nPartitionName=f Nodes=a1", "partition f"),
        ("PartitionName=f Nodes=a1 NewGate=/opt/hunter2", "partition f"),
        ("AccountingStorageEnforce=1", "accounts"),
        ("AccountingStorageEnforce=wckeys", "accounts"),
        ("JobSubmitPlugins=ours", "submission"),
    ],
)
def test_what_is_lost_leaves_a_gap(tmp_path, text, topic):
    draft = draft_of(tmp_path, LEAST + text)

    assert draft.record.gaps.keys() - {"qos"} == {topic}
    assert "hunter2" not in repr(draft.description())


@pytest.mark.parametrize(
    ("release", "programs", "how"),
    [("20.11", "", "dropped"), ("20.11", "after.sh", "copied"), ("22.05", "", "stubbed")],
)
def test_a_stub_that_would_race_with_a_requeue_is_left_out(tmp_path, release, programs, how):
    (tmp_path / "after.sh").write_text("#!/bin/sh\n")
    draft = draft_of(tmp_path, f"{LEAST}epilogslurmctld=/srv/after.sh\n", programs=programs)

    twin = without_unsafe_stubs(draft, Release.parse(release))

    assert [it.how for it in twin.record.changes if it.what == "EpilogSlurmctld"] == [how]
    assert ("EpilogSlurmctld" in twin.description()["slurm_conf"]) == (how != "dropped")


def test_a_long_list_of_names_takes_time_in_proportion(tmp_path):
    def seconds(count):
        names = ",".join(f"node{it}" for it in range(count))
        (tmp_path / "slurm.conf").write_text(f"NodeName={names}\nPartitionName=p Nodes={names}\n")
        began = time.process_time()
        draft_of(tmp_path)
        return time.process_time() - began

    few, many = (min(seconds(count) for _ in range(3)) for count in (2_000, 20_000))

    assert many < 25 * few


@given(st.from_regex(r'[a-z",=]{0,6}[a-z,]"[a-z",=]{0,6}[a-z]', fullmatch=True))
def test_quotes_inside_a_value_belong_to_it(value):
    assert [it.value for it in settings_in(f"A={value} B+=2", "")] == [value, "2"]


def test_a_quoted_list_keeps_its_options_and_is_tried_as_written(tmp_path):
    draft = draft_of(tmp_path, f'{LEAST}SchedulerParameters="bf_interval=20","bf_continue"')

    assert draft.description()["slurm_conf"]["SchedulerParameters"] == "bf_interval=20,bf_continue"
    assert draft.replaced.settings["schedulerparameters"].value == '"bf_interval=20","bf_continue"'


@pytest.mark.parametrize(
    ("nodes", "members"),
    [
        ("feature{big}", "a1,a2"),
        ("feature{big},c", "a1,a2,c"),
        ("feature{none}", ""),
        ("switch{top}", "a1,a2,b"),
        ("switch{s[1-2]}", "a1,a2,b"),
        ("switchwith{a2}", "a2,b"),
    ],
)
def test_a_function_in_a_list_of_nodes_is_worked_out(tmp_path, nodes, members):
    (tmp_path / "topology.conf").write_text(
        "SwitchName=s1 Nodes=a1\nSwitchName=s2 Nodes=a2,b\nSwitchName=top Switches=s[1-2]\n"
    )
    text = (
        "PowerAction=up Location=slurmctld Program=/opt/hunter2\n"
        "NodeName=a[1-2] Features=x,big\nNodeName=b,c Features=bigger\n"
        f"PartitionName=all Nodes=ALL\nPartitionName=p Nodes={nodes}\n"
    )

    description = draft_of(tmp_path, text).description()

    assert description["partitions"]["p"].get("Nodes", "") == members
    assert "hunter2" not in repr(description)


def test_a_licences_server_is_numbered_wherever_it_stands(tmp_path):
    server = "@hunter2.example.org"
    (tmp_path / "qos").write_text(f"Name|GrpTRES\nnormal|license/cad{server}=2\n")
    (tmp_path / "hosts.yml").write_text(
        f"site_targets: [{{name: t, partition: p, options: {{licenses: cad{server}}}}}]\n"
    )
    text = (
        f"Licenses=cad{server}:10,fem@192.0.2.7,own:2\n"
        f"AccountingStorageTRES=license/cad{server.upper()}\n"
        f'{LEAST}PartitionName=q Nodes=a1 TRESBillingWeights="License/cad{server}=2"\n'
    )

    draft = draft_of(tmp_path, text, qos=tmp_path / "qos", inventory=tmp_path / "hosts.yml")

    assert "hunter2" not in repr(draft).lower()
    description = draft.description()
    assert description["slurm_conf"]["Licenses"] == "cad@server1:10,fem@server2,own:2"
    assert description["qos"]["normal"] == {"GrpTRES": "license/cad@server1=2"}
    assert "--licenses=cad@server1" in description["ready_job"]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("TaskPluginParam=Sched", "Sched"),
        ("AuthType=auth/mnuge", "auth/mnuge"),
        ("PrologFlags=Contain,NoHold", "Contain,NoHold"),
        ("CommunicationParameters=block_null_hash,relay=hunter2.example.org", "block_null_hash"),
        ("JobCompType=/opt/hunter2", None),
        ("JobCompParams=hunter2", None),
        ("SlurmUser=hunter2", None),
    ],
)
def test_only_what_is_not_private_is_tried_as_written(tmp_path, line, shown):
    tried = draft_of(tmp_path, LEAST + line).replaced.settings

    assert [it.value for it in tried.values()] == ([shown] if shown else [])


@pytest.mark.parametrize("plugin", ["linux", "cgroup"])
def test_usage_is_gathered_and_limits_memory(tmp_path, plugin):
    lines = f"JobAcctGatherType=jobacct_gather/{plugin}\nJobAcctGatherParams=OverMemoryKill,UsePss"

    kept = draft_of(tmp_path, LEAST + lines).description()["slurm_conf"]

    assert kept["JobAcctGatherType"] == "jobacct_gather/linux"
    assert kept["JobAcctGatherParams"] == "OverMemoryKill"


@pytest.mark.parametrize(
    ("code", "is_known"),
    [
        ('local staff = io.open("/etc/staff")', False),
        ('local groups = io.popen("id -Gn " .. uid)', False),
        ('local log = io.open("/tmp/log", "a")', True),
        ('x = 1 -- io.popen("id")', True),
    ],
)
def test_rules_that_read_the_sites_own_files_are_unknown(tmp_path, code, is_known):
    (tmp_path / "job_submit.lua").write_text(f"\n{code}\n")

    record = draft_of(tmp_path, f"{LEAST}JobSubmitPlugins=lua").record

    assert ("submission" not in record.gaps) == is_known


def test_a_twin_says_that_it_checks_no_promises(tmp_path):
    inventory = tmp_path / "site.yml"
    inventory.write_text("site_targets: [{name: a, partition: p}]\nsite_expect: {slurm: '24.11'}")

    draft = draft_of(tmp_path, "NodeName=a1\nPartitionName=p Nodes=a1", inventory=inventory)

    assert any("site_expect are not checked" in it for it in draft.record.unknown)
    assert "site_expect" not in draft.record.inventory


@pytest.mark.parametrize(
    ("line", "kept"),
    [("AuthInfo=socket=/site/munge,cred_expire=300", "cred_expire=300"), ("", None)],
)
def test_the_wait_before_a_requeue_is_the_sites(tmp_path, line, kept):
    assert draft_of(tmp_path, LEAST + line).description()["slurm_conf"]["AuthInfo"] == kept
