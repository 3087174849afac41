"""A user's own Ansible roles and packages, on real labs."""

import json
import textwrap

import pytest
from driver import BIN, docker, run

from slurmlab.core.paths import ROOT

EXAMPLE = ROOT / "examples" / "roles"
APPLYING = "Applying the roles"
SITE_ROLE = """
- {name: Count the runs, shell: "echo run >>{{ counter }}", delegate_to: localhost, run_once: true}
- name: Name the host
  copy: {content: "{{ inventory_hostname }} {{ ansible_facts.hostname }} {{ word }} {{ secret }}", dest: /etc/mark}
  become: true
- {name: Take a file from outside, copy: {src: "{{ outside }}", dest: /opt/outside, mode: "0640"}}
- {name: Add a user, user: {name: carol}}
- {name: Become her, command: whoami, become: true, become_user: carol, register: who}
- {name: See that, assert: {that: [who.stdout == 'carol', ansible_facts.service_mgr == 'systemd']}}
- {name: Remove a file, file: {path: /etc/issue, state: absent}}
- {name: Make a log, copy: {content: "", dest: /var/log/slurm/site.log, mode: "0666"}}
- {name: Outrank the scenario, copy: {content: role, dest: /etc/slurm/both}, run_once: true}
- name: Add a setting and a partition
  blockinfile: {path: /etc/slurm/slurm.conf, block: "MaxArraySize=77\\nPartitionName=extra Nodes=n1"}
  run_once: true
  notify: Restart slurmd
- {name: Stop, systemd: {name: slurmd.service, state: stopped}, when: inventory_hostname == 'n1'}
- {name: See that, command: pgrep -x slurmd, register: it, failed_when: it.rc == 0, when: inventory_hostname == 'n1'}
- {name: Start, service: {name: slurmd, state: started, enabled: true}}
- {name: See that, command: pgrep -x slurmd, when: "'compute' in group_names"}
"""  # noqa: E501


def role(lab, tasks, name="mine", **others):
    folder = lab.folder / "roles" / name
    for part, text in {"tasks": tasks, **others}.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        (folder / part / "main.yml").write_text(textwrap.dedent(text))
    return folder


def on(lab, host, script):
    return lab.shell(script, host, "root").text


def test_the_example_passes_and_its_checks_fail_without_the_role(lab):
    lab.play("lab", roles=EXAMPLE / "job_rules", checks=EXAMPLE)

    assert (len(lab.checks("passed")), lab.result()["roles"]) == (2, ["job_rules"])
    assert lab.leftovers() == []

    lab.refused("lab", checks=EXAMPLE)

    assert len(lab.checks("failed")) == 2


@pytest.mark.slow
def test_an_ordinary_role_runs_once_and_holds_on_every_node_after_every_switch(lab):
    restart = "- {name: Restart slurmd, service: {name: slurmd, state: restarted}}"
    mine = role(lab, SITE_ROLE, handlers=restart)
    counter, outside, password = (lab.folder / it for it in ("counter", "outside", "password"))
    outside.write_text("first")
    password.write_text("sesame")
    (lab.folder / "group_vars").mkdir()
    (lab.folder / "group_vars" / "all.yml").write_text("word: all\nansible_connection: ssh")
    (lab.folder / "group_vars" / "compute.yml").write_text("word: node")
    (vault := lab.folder / "vault.yml").write_text("secret: hush")
    run(BIN / "ansible-vault", "encrypt", f"--vault-password-file={password}", vault, check=True)
    own = ["-e", f"counter={counter} outside={outside}", "-e", f"@{vault}", f"--roles={mine}"]
    own += [f"--vault-password-file={password}"]
    scenario = lab.scenario("s", {"scenario.yml": "slurm_conf: {MaxArraySize: 5}", "both": "own"})

    assert APPLYING in lab.command("up", *own, check=True).text
    assert APPLYING not in lab.command("up", *own, check=True).text
    lab.command("scenario", f"--scenario={scenario}", check=True)

    assert counter.read_text() == "run\n"
    assert on(lab, "db", "cat /etc/mark") == "db db all hush"
    assert on(lab, "n2", "cat /etc/mark; echo; id -un carol; ls /etc/issue* -d") == (
        "n2 n2 node hush carol /etc/issue.net"
    )
    assert on(lab, "n1", "stat -c %a /opt/outside /var/log/slurm/site.log") == "640 666"
    assert on(lab, "ctl", "cat /etc/slurm/both; echo; sinfo -ho%R") == "role main extra"
    assert "MaxArraySize = 77" in on(lab, "ctl", "scontrol show config")
    networks = docker("network", "ls", "-q", f"--filter=name={lab.name}").split()
    assert [docker("network", "inspect", "-f{{.Internal}}", it) for it in networks] == ["true"]

    outside.write_text("second")
    assert "the vault's password again" in lab.command("apply").text
    lab.command("scenario", "--nodes=3", *own, check=True)

    assert on(lab, "n3", "cat /etc/mark /opt/outside") == "n3 n3 node hushsecond"
    assert on(lab, "n1", "cat /opt/outside") == "second"


@pytest.mark.slow
def test_an_edit_of_a_role_is_applied_under_a_live_job_and_a_broken_one_is_not(lab):
    lab.play("up", roles=role(lab, "- copy: {content: one, dest: /etc/one}"))
    job = lab.shell("sbatch --parsable --wrap='tail -f /dev/null'").text

    role(lab, "- copy: {content: two, dest: /etc/two}")
    assert "edited since" in lab.command("status").text
    assert "Applied your roles. No daemon" in lab.play("apply").text
    assert on(lab, "n2", "cat /etc/two; test ! -e /etc/one") == "two"

    role(lab, "- copy: {content: '{{ word }}', dest: /etc/two}")
    (variables := lab.folder / "variables.yml").write_text("word: first")
    lab.command("apply", "-e", f"@{variables}", check=True)
    variables.write_text("word: two")
    assert f"Give -e @{variables} again" in lab.command("apply").text
    lab.command("apply", "-e", f"@{variables}", check=True)

    role(
        lab,
        """
        - copy: {content: "#!/bin/sh", dest: /etc/three}
        - {lineinfile: {path: /etc/slurm/slurm.conf, line: Epilog=/etc/three}, run_once: true}
    """,
    )
    assert "/etc/three is not executable" in lab.refused("apply")
    assert on(lab, "n2", "cat /etc/two; test ! -e /etc/three") == "two"
    assert lab.shell(f"squeue -hj {job} -o%T").text == "RUNNING"


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ("- {name: Oops, command: 'false'}", "the task 'mine : Oops'"),
        ("- {command: 'true', when: \"'gpu' in group_names\"}", "no task of mine ran on any host"),
        ("- {command: 'true', delegate_to: head.invalid}", "head.invalid is no host of the lab"),
        ("- {command: sacctmgr -i add qos fast, run_once: true}", "changed Slurm's qos"),
        ("- lineinfile: {path: /etc/slurm/slurm.conf, line: NodeName=x}", "changed the nodes"),
        ("- service: {name: chrony, state: started}", "Could not find the requested service"),
    ],
)
@pytest.mark.slow
def test_a_role_that_goes_wrong_stops_the_run(lab, tasks, words):
    lab.refused("lab", roles=role(lab, tasks), scenarios="plain")

    assert words in lab.result()["stopped"]
    assert lab.leftovers() == []


@pytest.mark.slow
def test_a_role_installs_packages_for_parallel_labs_the_matrix_and_an_upgrade(lab):
    mine = role(lab, "- {package: {name: '{{ wanted }}'}, become: true}")
    (check := lab.folder / "test_bc.py").write_text(
        "import pytest\n@pytest.mark.scenario('plain', 'sched-gpu')\n"
        "def test_bc(hosts):\n"
        "    assert all(hosts[it].exists('bc') for it in hosts.compute)\n"
        "    assert not hosts['login'].exists('bc')\n"
    )
    own = [f"--roles={mine}@compute", "-ewanted=bc", f"--checks={check}", "--slurm=24.11,26.05"]
    own.append(f"--report-dir={lab.reports}")

    lab.command("matrix", *own, check=True)

    for version in ("24.11", "26.05"):
        assert [it["outcome"] for it in lab.result(version)["checks"]] == ["passed"] * 2

    check.write_text(check.read_text().replace("@pytest.mark.scenario('plain', 'sched-gpu')", ""))
    lab.command("upgrade", *own, check=True)

    assert {"test_bc[before]", "test_bc[commands]"} <= lab.checks("passed").keys()


@pytest.mark.slow
def test_a_secret_stays_out_of_the_report_and_a_script_must_be_loaded(lab):
    lua = "local hook = '{{ word }}'"
    mine = role(lab, f'- copy: {{content: "{lua}", dest: /etc/slurm/job_submit.lua}}')
    (password := lab.folder / "password").write_text("sesame")
    (lab.folder / "group_vars").mkdir()
    (vault := lab.folder / "group_vars" / "all.yml").write_text("word: hushhush")
    run(BIN / "ansible-vault", "encrypt", f"--vault-password-file={password}", vault, check=True)
    own = [f"--roles={mine}@controller", f"--vault-password-file={password}"]
    own += [f"--checks={lab.folder / 'test_it.py'}", f"--report-dir={lab.reports}"]

    (lab.folder / "test_it.py").write_text("def test_it(slurm):\n    assert slurm.nodes()")
    assert lab.command("run", *own).returncode
    assert lab.result()["unproven"] == ["The script job_submit.lua gave no outcome."]

    reading = "def test_it(slurm):\n    assert not slurm.must('cat', '/etc/slurm/job_submit.lua')"
    (lab.folder / "test_it.py").write_text(reading)
    said = lab.command("run", *own).text

    assert "local hook" in lab.checks("failed")["test_it"]
    assert "hushhush" not in said and run("grep", "-r", "hushhush", lab.reports).returncode == 1


def test_packages_reach_the_fixtures_jobs(lab, forget_images):
    (project := lab.folder / "tool").mkdir()
    (project / "pyproject.toml").write_text('[project]\nname = "tool"\nversion = "1"\n')
    (project / "tool.py").write_text(f"WORD = {lab.name!r}")
    ini = "[pytest]\nlab_packages = bc ed\nlab_pip =\n  six>=1,<2\n  ./tool\n"
    (lab.folder / "pytest.ini").write_text(ini)
    script = "echo 6*7 | bc; python3 -c 'import six, tool; print(tool.WORD)'"
    (test := lab.folder / "test_it.py").write_text(
        f"def test_it(slurm_lab):\n    job = slurm_lab.submit({script!r})\n"
        f"    job.wait_for('COMPLETED')\n    assert job.output().split() == ['42', {lab.name!r}]\n"
    )

    done = lab.pytest(test, "--lab-keep")

    forget_images(lab.result()["image"]["tag"])
    assert lab.result()["verdict"] == "passed", done.stdout
    (project / "tool.py").write_text("WORD = 'edited'")
    assert "still has the old code" in lab.refused("apply")


def test_the_collection_runs_from_a_users_playbook_with_no_configuration_of_ours(lab):
    here = {"cwd": lab.folder, "check": True, "env": {"ANSIBLE_COLLECTIONS_PATH": "installed"}}
    archive = run(BIN / "slurmlab", "collection", **here).text
    run(BIN / "ansible-galaxy", "collection", "install", "-p", "installed", archive, **here)
    given = {"lab_name": lab.name, "lab_checks": str(EXAMPLE), "job_rules_minutes": 7}
    given |= {"lab_roles": [str(EXAMPLE / "job_rules")], "lab_report_dir": str(lab.reports)}
    own = [{"import_role": {"name": "slurmlab.lab.image"}}, {"debug": {"var": "image_built.tag"}}]
    plays = [
        {"hosts": "localhost", "gather_facts": False, "tasks": own},
        {"import_playbook": "slurmlab.lab.lab", "vars": given},
    ]
    (lab.folder / "site.yml").write_text(json.dumps(plays))

    done = run(BIN / "ansible-playbook", "site.yml", **here | {"check": False})

    assert '"image_built.tag": "slurmlab:' in done.text
    assert "00:07:00" in lab.checks("failed")["test_default_time_limit"], done.stdout
    assert list(lab.checks("passed")) == ["test_scratch_folder"]
    assert done.returncode and done.stdout.splitlines()[-1].startswith("Results: ")
    assert "FAILED!" not in done.text and "PLAY RECAP" not in done.text
    skipping = run(BIN / "ansible-playbook", "slurmlab.lab.lab", "-tx", **here | {"check": False})
    assert "has no tags" in skipping.text
    assert "lab_slurm" in run(BIN / "ansible-doc", "slurmlab.lab.lab_image", **here).text
