"""The hosts themselves, through testinfra."""

import pytest

pytestmark = pytest.mark.scenario("plain")

DAEMONS = [("ctl", "slurmctld", "slurm", 6817), ("db", "slurmdbd", "slurm", 6819)]


def daemons(hosts):
    return [*DAEMONS, *((node, "slurmd", "root", 6818) for node in hosts.compute)]


def test_daemons_run_as_their_users(hosts):
    """Each host runs its own daemon, and munged runs everywhere."""
    munge = [(name, "munged", "munge", None) for name in hosts]
    for name, daemon, user, _ in [*daemons(hosts), *munge, ("db", "mariadbd", "mysql", None)]:
        users = {process.user for process in hosts[name].process.filter(comm=daemon)}
        assert users == {user}, f"{daemon} on {name}"


def test_daemons_listen_on_their_ports(hosts):
    """Each daemon can be reached from the login node on Slurm's usual port."""
    for name, daemon, _, port in daemons(hosts):
        assert hosts[name].socket(f"tcp://0.0.0.0:{port}").is_listening, f"{daemon} on {name}"
        assert hosts["login"].run("bash -c %s", f": </dev/tcp/{name}/{port}").succeeded


@pytest.mark.parametrize(
    ("name", "path", "owner", "mode"),
    [
        ("n1", "/etc/munge/munge.key", "munge", 0o400),
        ("db", "/etc/slurmdbd/slurmdbd.conf", "slurm", 0o600),
        ("login", "/etc/slurm/slurm.conf", "root", 0o644),
        ("ctl", "/var/lib/slurm/slurmctld", "slurm", 0o700),
        ("n1", "/users/alice", "alice", 0o750),
    ],
    ids=["munge-key", "slurmdbd-conf", "slurm-conf", "controller-state", "home"],
)
def test_file_has_its_owner_and_mode(hosts, name, path, owner, mode):
    """Secrets and state belong to their daemon alone."""
    file = hosts[name].file(path)
    assert (file.user, oct(file.mode)) == (owner, oct(mode)), f"{path} on {name}"


def test_munge_credentials_hold_between_hosts(hosts):
    """What the login node signs, every host accepts."""
    for name, host in hosts.items():
        credential = hosts["login"].check_output("munge --string hello")
        decoded = host.run("echo %s | unmunge --metadata /dev/null", credential)
        assert decoded.stdout == "hello", f"on {name}: {decoded.stderr}"


@pytest.mark.portable(needs=("two nodes",), starts=2)
def test_step_spans_two_nodes(slurm):
    """srun starts a task on each of two nodes, and both write into one shared folder."""
    job = slurm.submit("mkdir seen && srun sh -c 'touch \"seen/$SLURMD_NODENAME\"'", nodes=2)

    nodes = job.wait_for("COMPLETED").nodes

    def seen():
        return set(slurm.must("ls", f"{job.folder}/seen").split())

    assert len(nodes) == 2
    slurm.wait_until("both nodes' files were there", lambda: seen() == set(nodes))
