"""A run passes only if it ran whole, checked all that was named, and nothing went wrong beside."""

import json
import os
import signal
import stat
import subprocess

import pytest
from driver import BIN, CHECKS, run, wait_until

from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import Check, Result

PASSING = "def test_it(slurm):\n    slurm.submit().wait_for('COMPLETED')\n"
CRASHES = """function slurm_job_submit(job)
  if job.account:match("^banned") then return slurm.ERROR end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end"""
RETURNS_NIL = """function slurm_job_submit(job) return slurm.FAILED end
function slurm_job_modify() return slurm.SUCCESS end"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def lua_scenario(lab, name, script):
    settings = "slurm_conf: {JobSubmitPlugins: lua, SlurmctldDebug: error}"
    files = {"scenario.yml": settings, "job_submit.lua": script}
    return lab.scenario(name, files)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("playbook", "options", "message"),
    [
        ("lab", ["--tags", "verify"], "has no tags"),
        ("lab", ["--start-at-task", "Give the verdict"], "whole or not at all"),
        ("lab", ["-i", "other,", "--limit", "other"], "--limit leaves out localhost"),
        ("lab", ["-e", "lab_checks=a.py, b.py"], "would drop 'b.py'"),
        slow("lab", ["--skip-tags", "untagged"], "has no tags"),
        slow("lab", ["-e", "lab-slurm=22.05"], "Write lab_slurm."),
        slow("lab", ["-e", "KillWait=5"], "Put it under lab_slurm_conf"),
        slow("lab", ["--step"], "whole or not at all"),
        slow("lab", ["--start-at-task", "No such task"], "whole or not at all"),
        slow("client", ["--tags", "client"], "has no tags"),
        slow("accept", ["-i", "inventory/example-site.yml", "--tags", "x"], "has no tags"),
        slow("accept", ["-i", "inventory/example-site.yml", "-i", "b,", "-l", "b"], "login host"),
    ],
)
def test_no_option_of_ansible_skips_the_verdict(lab, playbook, options, message):
    ReportFolder(lab.reports).finish(Result(checks=[Check("a", "", "passed")], asked=None))

    done = run(*lab.argv(playbook, {}), *options, env={"ANSIBLE_CALLBACK_PLUGINS": "/nowhere"})

    assert done.returncode
    assert message in done.text
    assert "passed" not in done.text
    assert message in lab.result()["stopped"]
    assert lab.leftovers() == []


@pytest.mark.slow
@pytest.mark.parametrize("playbook", ["matrix", "up", "scenario", "down", "doctor"])
def test_the_other_playbooks_are_not_skipped_either(lab, playbook):
    done = run(*lab.argv(playbook, {}), env={"ANSIBLE_RUN_TAGS": "mine"})

    assert done.returncode
    assert "has no tags" in done.text


def test_wrong_checks_and_entries_without_a_check_do_not_pass(lab):
    lab.play("up")

    lab.pytest(CHECKS / "wrong.py")

    reasons = lab.checks("inconclusive") | lab.checks("failed")
    messages = {
        "test_command_as_one_string": "sinfo -h",
        "test_result_taken_as_a_truth": ".ok",
        "test_hosts_result_taken_as_a_truth": ".succeeded",
        "test_return_for_assert": "pytest warns about the check itself",
        "test_indented_directive": "nosuch",
        "test_two_markers[sched-builtin]": "'sched-builtin' == 'plain'",
        "test_vanishes": "'labs'. Did you mean lab?",
        "test_marker_with_a_keyword": "scenario(name='requeue-prolog') names no scenario",
        "test_parameter_for_a_marker[requeue-prolog]": "does not choose the scenario",
        "test_assertion_in_brackets": "is always true",
        "test_assertion_in_a_thread": "Exception in thread",
        "test_gate_without_its_f": "it held nothing",
        "test_async": "Leave `async` out",
        "test_copied_and_not_renamed": "is defined twice",
    }
    assert reasons.keys() == messages.keys()
    assert all(messages[name] in reasons[name] for name in messages), reasons
    assert lab.checks("passed").keys() == {"test_two_markers[plain]", "test_only_warns"}
    assert lab.checks("skipped").keys() == {"test_is_for_sites"}
    assert any("UserWarning: an old way" in it for it in lab.result()["notes"])

    marked = "import pytest\n@pytest.mark.{}('plain')\ndef {}(): pass\n"
    files = {"test_good.py": PASSING, "empty/notes.txt": "", "odd/my_checks.py": PASSING}
    files["test_misnamed.py"] = PASSING + marked.format("scenario", "check_it")
    files["test_misspelt.py"] = marked.format("senario", "test_it")
    files |= {"many/test_a.py": PASSING, "many/build/test_b.py": PASSING}
    files["test_unmarked.py"] = f"{PASSING}def tset_it(slurm): pass\nclass My:\n  def test_a(s): 1"
    write(lab.folder, files)
    for option, message in {
        lab.folder / "empty": "No check would run for: path",
        lab.folder / "odd": "my_checks.py holds checks",
        lab.folder / "test_misnamed.py": "Rename it to test_check_it,",
        lab.folder / "test_unmarked.py": "to _tset_it if it is none.",
        lab.folder / "many": "build/test_b.py holds checks",
        lab.folder / "test_misspelt.py": "Unknown pytest.mark.senario",
        "--lab-scenarios=plain,sched-builtin": "No check would run for: scenario sched-builtin.",
    }.items():
        done = lab.pytest(lab.folder / "test_good.py", option)
        assert done.returncode
        assert message in done.text
        assert (lab.result()["verdict"], lab.checks("passed")) == ("inconclusive", {})


@pytest.mark.parametrize("version", ["26.05", slow("24.11"), slow("22.05"), slow("20.11")])
def test_an_error_of_a_lua_script_fails_the_check(lab, version):
    folders = [lua_scenario(lab, "crashes", CRASHES), lua_scenario(lab, "nil", RETURNS_NIL)]

    output = lab.refused("lab", slurm=version, scenarios=folders)

    failed = lab.checks("failed")
    assert "job_submit.lua:2: attempt to index" in failed["test_plain_job_runs[crashes]"]
    assert "non-numeric return code" in failed["test_plain_job_runs[nil]"]
    assert "Checked: 2 of 2 scenarios" in output


@pytest.mark.slow
def test_an_error_of_cli_filter_counts_too_and_an_expected_error_must_come(lab):
    files = {
        "scenario.yml": "slurm_conf: {CliFilterPlugins: lua}",
        "cli_filter.lua": """
function slurm_cli_setup_defaults() return slurm.SUCCESS end
function slurm_cli_post_submit() return slurm.SUCCESS end
function slurm_cli_pre_submit(options)
  if options["comment"] == "x" then error("oops") end
  slurm.log_error("a message of the script's own")
  return slurm.SUCCESS
end""",
    }
    lab.scenario("mine", files)
    checks = """import pytest
pytestmark = pytest.mark.scenario("./mine")
def test_unexpected(slurm): slurm.submit(comment="x").wait_for("COMPLETED")
def test_in_a_job(slurm): slurm.submit("srun --comment=x true").wait_for("COMPLETED")
def test_on_a_host(hosts): hosts["login"].run("srun --comment=x true")
def test_blinds(admin): admin.must("scontrol", "setdebug", "error")
def test_unknown_user(slurm_as): slurm_as("bobb")
def test_expected(slurm, expect_lua_error): expect_lua_error("oops"); slurm.submit(comment="x")
def test_absent(slurm, expect_lua_error): expect_lua_error("oops"); slurm.submit().wait_for_end()
"""
    write(lab.folder, {"test_mine.py": checks})

    lab.refused("lab", checks=lab.folder / "test_mine.py")

    failed = lab.checks("failed")
    assert all("oops" in failed[f"test_{it}"] for it in ("unexpected", "in_a_job", "on_a_host"))
    assert "can't all be seen" in lab.checks("inconclusive")["test_blinds"]
    assert "no user 'bobb'" in lab.checks("inconclusive")["test_unknown_user"]
    assert "no Lua error with 'oops'" in failed["test_absent"]
    assert list(lab.checks("passed")) == ["test_expected"]


@pytest.mark.slow
def test_a_script_whose_interpreter_is_missing_is_refused(lab):
    settings = "slurm_conf: {EpilogSlurmctld: bad.sh, TaskProlog: good.sh}"
    files = {"bad.sh": "#!/usr/bin/env python9\n", "good.sh": "#!/usr/bin/env bash\n"}

    output = lab.refused("up", scenario=lab.scenario("mine", files | {"scenario.yml": settings}))

    assert "bad.sh: the lab has no python9" in output


def test_variables_are_filled_in_and_secrets_stay_out_of_the_report(lab):
    secret = "not-a-real-password"
    write(lab.folder, {"vault-key": "key"})
    vault = ("--vault-password-file", lab.folder / "vault-key")
    encrypt = (BIN / "ansible-vault", "encrypt_string", *vault, "--name=mine", secret)
    encrypted = subprocess.run(encrypt, input="", capture_output=True, text=True).stdout
    checks = lab.folder / "a,b" / "test_mine.py"
    variables = f"""
lab_checks: ["{checks}"]
site_name: of my own
n: 5
lab_slurm_conf:
  SchedulerParameters: ["bf_max_job_user={{{{ n }}}}"]
  JobCompPass{encrypted.removeprefix("mine").replace(chr(10), chr(10) + "  ")}
"""
    check = """
def test_took_effect(slurm):
    assert "bf_max_job_user=5" in slurm.config()["SchedulerParameters"]
    assert "JobCompPass=" + "-".join(["not", "a", "real", "password"]) in slurm.must(
        "cat", "/etc/slurm/slurm.conf")
def test_shows_it(slurm):
    assert not slurm.must("sed", "-n", "s/JobCompPass=//p", "/etc/slurm/slurm.conf")
"""
    write(lab.folder, {"vars.yml": variables, checks: check})

    done = run(*lab.argv("lab", {}), "-v", *vault, "-e", f"@{lab.folder}/vars.yml")

    assert list(lab.checks("passed")) == ["test_took_effect"], done.stdout
    assert "********" in lab.checks("failed")["test_shows_it"]
    files = [it for it in lab.reports.rglob("*") if it.is_file()]
    assert any(it.name == "slurm.conf" for it in files)
    assert [it for it in files if secret.encode() in it.read_bytes()] == []
    assert secret not in done.stdout


def test_a_variable_that_is_not_defined_is_named(lab):
    settings = {"SchedulerParameters": ["bf_max_job_user={{ nosuch }}"]}

    assert "'nosuch' is undefined" in lab.refused("lab", slurm_conf=settings)

    assert "lab_slurm_conf can't be read" in lab.result()["stopped"]


@pytest.mark.slow
def test_a_setting_that_a_file_of_variables_has_twice_is_refused(lab):
    write(lab.folder, {"vars.yml": "lab_slurm_conf:\n  KillWait: 1\n  KillWait: 2\n"})

    done = run(*lab.argv("lab", {}), "-e", f"@{lab.folder}/vars.yml")

    assert done.returncode
    assert "line 3: KillWait is given twice" in lab.result()["stopped"]


@pytest.mark.slow
def test_a_change_that_a_check_forgets_does_not_reach_the_next(lab):
    checks = """
def test_changes(admin): admin.must("scontrol", "update", "PartitionName=main", "MaxTime=7")
def test_next(slurm): assert "MaxTime=UNLIMITED" in slurm.must("scontrol", "show", "partition")
"""
    write(lab.folder, {"test_mine.py": checks})

    lab.play("lab", checks=lab.folder / "test_mine.py")

    assert (len(lab.checks("passed")), lab.result()["notes"]) == (2, [])


@pytest.mark.parametrize("number", [signal.SIGTERM, slow(signal.SIGINT), slow(signal.SIGHUP)])
def test_an_interrupted_run_shows_progress_keeps_its_outcomes_and_leaves_nothing(lab, number):
    checks = """import pytest
@pytest.mark.scenario("plain", "sched-builtin")
def test_quick(slurm): slurm.submit().wait_for("COMPLETED")
@pytest.mark.scenario("plain", "sched-builtin")
def test_waits(slurm, gate): slurm.submit(gate.wait).wait_for("COMPLETED", timeout=600)
"""
    write(lab.folder, {"test_mine.py": checks})
    log = lab.folder / "log"
    environment = {key: it for key, it in os.environ.items() if key != "PYTHONUNBUFFERED"}
    with log.open("w") as output:
        process = lab.start(
            "lab", output=output, env=environment, checks=lab.folder / "test_mine.py", parallel=2
        )
    wait_until(lambda: log.read_text().count("PASSED") == 2 or process.poll(), "the progress")

    process.send_signal(number)

    assert process.wait(200)
    assert lab.leftovers() == [], log.read_text()
    assert lab.checks("passed").keys() == {"test_quick[plain]", "test_quick[sched-builtin]"}
    assert lab.result()["verdict"] == "inconclusive"
    assert "containers are removed" in log.read_text()


@pytest.mark.slow
def test_a_session_fixture_lasts_as_long_as_its_lab(lab):
    checks = f"""import os, pytest
@pytest.fixture(scope="session")
def once():
    print("up", os.getpid(), file=open("{lab.folder}/events", "a"))
    yield
    print("down", os.getpid(), file=open("{lab.folder}/events", "a"))
@pytest.mark.scenario("plain", "sched-builtin", "sched-dependency")
def test_it(once, slurm): slurm.submit().wait_for("COMPLETED")
"""
    write(lab.folder, {"test_mine.py": checks})

    lab.play("lab", checks=lab.folder / "test_mine.py", parallel=2)

    events = (lab.folder / "events").read_text().splitlines()
    assert len(events) == len(set(events)) in (2, 4)
    assert len(lab.checks("passed")) == 3


@pytest.mark.slow
def test_the_report_of_a_twin_is_private_and_says_what_it_is(lab):
    conf = "ClusterName=heron\nNodeName=egg[1-2] CPUs=2\nPartitionName=flock Nodes=ALL\n"
    files = {"site/slurm.conf": f"{conf}SlurmctldHost=nest\nSchedulerParameters=sched_interval=1"}
    files["test_mine.py"] = "import pytest\n@pytest.mark.portable\ndef test_it(slurm): assert 0"
    write(lab.folder, files)
    given = {"name": lab.name, "report_dir": "reports", "site_conf": "site/slurm.conf"}
    given = {f"lab_{key}": it for key, it in given.items()} | {"lab_checks": "test_mine.py"}

    done = run(BIN / "slurmlab", "run", "-e", json.dumps(given), cwd=lab.folder)

    assert "failed for a twin of heron" in done.text
    files = [it for it in lab.reports.rglob("*") if it.is_file()]
    assert any(it.name == "slurm.conf" for it in files)
    assert {stat.S_IMODE(it.stat().st_mode) for it in files} == {0o600}
    assert "for a twin of heron" in (lab.reports / "report.html").read_text()
