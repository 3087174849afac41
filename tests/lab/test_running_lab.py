"""What a lab from up.yml is, and what a user can do with it."""

import base64
import json
import os
import signal
import subprocess

import pytest
from driver import BIN, docker, run, wait_until


@pytest.fixture
def inspect():
    return lambda lab: json.loads(docker("inspect", *lab.containers()))


def test_a_running_lab(lab, inspect):
    lab.play("up", nodes=3)
    containers = lab.containers()

    assert "changed=0" in lab.play("up", nodes=3).text
    assert lab.containers() == containers

    hosts = inspect(lab)
    assert {it["Config"]["Hostname"] for it in hosts} == {"ctl", "db", "login", "n1", "n2", "n3"}
    for host in hosts:
        settings = host["HostConfig"]
        assert not any(settings[key] for key in ("Privileged", "CapAdd", "PortBindings", "Devices"))
        assert "host" not in [value for key, value in settings.items() if key.endswith("Mode")]
        assert {mount["Type"] for mount in host["Mounts"]} == {"volume"}
        assert list(host["NetworkSettings"]["Networks"]) == [f"{lab.name}_cluster"]
    assert docker("network", "inspect", "-f", "{{.Internal}}", f"{lab.name}_cluster") == "true"

    assert lab.shell("whoami; pwd; srun -N3 true").stdout.split() == ["alice", "/users/alice"]
    assert lab.shell("exit 7", host="n2", user="bob", check=False).returncode == 7
    ping = run(BIN / "ansible", "compute", "-m", "ping", "-e", f"lab_name={lab.name}", check=True)
    assert ping.text.count("SUCCESS") == 3

    assert "was started by up.yml or kept" in lab.refused("lab")
    assert "Remove it with down.yml first" in lab.refused("up", slurm="20.11")
    assert not lab.reports.exists()
    assert lab.pytest("verify", "-k", "test_step_spans_two_nodes").returncode == 0
    assert list(lab.checks("passed")) == ["test_step_spans_two_nodes"]
    assert lab.containers() == containers

    lab.pytest("verify", "-k", "test_step_spans_two_nodes", "--lab-slurm=20.11")
    assert "runs the image" in lab.checks("inconclusive")["test_step_spans_two_nodes"]
    assert lab.pytest("verify", "--lab-slurm=99.99").returncode != 0
    assert "unknown version" in lab.result()["stopped"]

    lab.shell("scontrol update PartitionName=main MaxTime=1", user="root")
    lab.play("up")
    assert "MaxTime=UNLIMITED" in lab.shell("scontrol show partition").text


def test_forwarded_commands_behave_as_local_ones(lab):
    work = lab.folder / "a $dir with blanks"
    work.mkdir()
    lab.play("up", mounts=[work])
    commands = run(BIN / "slurmlab", "commands", "--name", lab.name, check=True).text
    env = {"PATH": f"{commands}:{os.environ['PATH']}", "MINE": "a 'b'"}

    def shell(script, cwd=work):
        return run("sh", "-c", script, cwd=cwd, env=env)

    assert shell("name=mine srun sh -c 'echo $name; grep SigIgn /proc/$$/status'").text == (
        "mine SigIgn: 0000000000000000"
    )
    done = shell("echo in | srun sh -c 'cat >file; pwd; echo \"$MINE\"; exit 7' 2>/dev/null")
    assert (done.returncode, done.stdout) == (7, f"{work}\na 'b'\n")
    assert (work / "file").read_text() == "in\n"
    assert shell("seq 3 | while read -r n; do sbatch -H --wrap true; done").text.count("job") == 3
    assert shell("sinfo --noheader --format=%D <&-").text == "2"
    assert "Add it to lab_mounts" in shell("sbatch --wrap true", cwd=lab.folder).text
    assert "was started without" in lab.refused("up", mounts=[lab.folder])

    catch = 'trap "echo caught; exit 9" INT; echo ready; while :; do sleep 0.2; done'
    catchable = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    squeue = ["squeue", "--iterate=1"]

    def is_running(name):
        return not run("docker", "exec", f"{lab.name}-login", "pgrep", "-x", name).returncode

    def start(argv):
        process = subprocess.Popen(
            argv,
            cwd=work,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # The tests themselves may run under nohup, or after an `&`.
            preexec_fn=lambda: [signal.signal(it, signal.SIG_DFL) for it in catchable],
        )
        wait_until(lambda: is_running(argv[0]), f"{argv[0]} to start")
        return process

    for number in (*catchable, signal.SIGKILL):
        with start(squeue) as process:
            os.killpg(process.pid, number)
            assert process.wait(60) == -number
            wait_until(lambda: not is_running("squeue"), "squeue to end")

    # Under --disable-status, srun hands the first SIGINT to its tasks.
    for number, last_words in ((signal.SIGINT, "caught\n"), (signal.SIGKILL, "")):
        with start(["srun", "--disable-status", "--unbuffered", "sh", "-c", catch]) as process:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(number)
            assert process.communicate(timeout=60)[0] == last_words
        wait_until(lambda: not shell("squeue -h --name=sh").text, "the job to end")


def secrets_of(lab):
    key = lab.shell("base64 -w0 /etc/munge/munge.key", user="root").text
    line = lab.shell("grep StoragePass /etc/slurmdbd/slurmdbd.conf", host="db", user="root").text
    return key, line.partition("=")[2]


def test_two_labs_share_neither_secrets_nor_fate(new_lab, inspect):
    one, other = new_lab(), new_lab()
    one.play("up")
    other.play("up")
    key, password = secrets_of(one)

    assert not {key, password} & set(secrets_of(other))
    search = ("find", "/etc", "-name", "munge.key", "-o", "-name", "slurmdbd.conf")
    assert docker("run", "--rm", "--network=none", inspect(one)[0]["Image"], *search) == ""
    one.shell("chmod 755 ~")
    assert one.pytest("verify", "-k", "owner_and_mode and home").returncode == 1
    reports = [path.read_bytes() for path in one.reports.rglob("*") if path.is_file()]
    assert len(reports) > 10
    assert not any(password.encode() in it or base64.b64decode(key) in it for it in reports)

    one.play("down")
    assert one.leftovers() == []
    other.shell("srun true")


def test_host_checks_fail_on_broken_hosts(lab):
    """The negative control of the checks that no setting can break."""
    lab.play("up")
    lab.shell("chmod 644 /etc/slurmdbd/slurmdbd.conf", host="db", user="root")
    lab.shell(
        "chmod 440 /etc/munge/munge.key; chmod 664 /etc/slurm/slurm.conf;"
        "chmod 755 /var/lib/slurm/slurmctld /users/alice",
        user="root",
    )
    lab.shell(
        "lab-daemon stop munged; head -c 64 /dev/urandom >/tmp/key; chmod 400 /tmp/key;"
        "munged --force --key-file /tmp/key",
        host="n2",
        user="root",
    )

    lab.pytest("verify/test_hosts.py", "-k", "owner or munge or users")

    failed = lab.checks("failed")
    assert len(failed) == len(lab.result()["checks"]) == 7
    assert "on n2" in failed["test_munge_credentials_hold_between_hosts"]
    assert "munged on n2" in failed["test_daemons_run_as_their_users"]
    assert "'0o440'" in failed["test_file_has_its_owner_and_mode[munge-key]"]
