"""Ways into a running lab for tools on this host: an SSH config, and a folder of commands."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import filelock

from slurmlab.core.errors import LabError
from slurmlab.core.paths import DATA, access_folder
from slurmlab.core.processes import python_module
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import LOGIN

COMMANDS = (
    "sacct sacctmgr salloc sbatch scancel scontrol sdiag sinfo sprio squeue srun sshare sstat"
)
RELAY = DATA / "relay.sh"
QUERY_CLIENT = Path(__file__).with_name("query_client.py")
# Runs a program that can trap SIGINT, whatever its caller does. Python itself ignores SIGPIPE.
WITH_SIGNALS = (
    sys.executable,
    "-ISc",
    "from signal import *; import os, sys; signal(SIGINT, SIG_DFL); signal(SIGPIPE, SIG_DFL); "
    "os.execv(sys.argv[1], sys.argv[1:])",
)
SSH_CONFIG = """\
Host {alias}
  User alice
  IdentityFile "{folder}/key"
  IdentitiesOnly yes
  HostKeyAlias {alias}
  UserKnownHostsFile "{folder}/known_hosts"
  StrictHostKeyChecking yes
  ProxyCommand {proxy}
"""


def ssh_alias(lab: Lab) -> str:
    return f"{lab.name}-login"


def ssh_config(lab: Lab) -> Path:
    """Return an SSH config for the login node, with a key of this lab's own.

    sshd runs as the proxy, so no port is opened.
    """
    login, folder = lab.member(LOGIN), _folder(lab)
    with filelock.FileLock(folder / "lock"):
        if not (folder / "key").exists():
            if not shutil.which("ssh-keygen"):
                raise LabError("ssh-keygen is missing. Install OpenSSH's client.")
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f"]
            subprocess.run([*keygen, folder / "key"], check=True, stdin=subprocess.DEVNULL)
        host_key = lab.shell(LOGIN).must("lab-sshd trust", (folder / "key.pub").read_bytes())
    (folder / "known_hosts").write_text(f"{ssh_alias(lab)} {host_key}", encoding="utf-8")
    proxy = shlex.join([*_docker(), "exec", "--interactive", login.id, "lab-sshd", "serve"])
    values = {"alias": ssh_alias(lab), "folder": str(folder), "proxy": proxy}
    text = SSH_CONFIG.format(**{key: it.replace("%", "%%") for key, it in values.items()})
    (folder / "ssh_config").write_text(text, encoding="utf-8")
    return folder / "ssh_config"


def tools_user(lab: Lab) -> str:
    """Return the container's user that can write to the mounted folders."""
    return "root" if lab.member(LOGIN).mounts and os.getuid() == 0 else "alice"


def commands_folder(lab: Lab) -> Path:
    login, folder = lab.member(LOGIN), _folder(lab) / "bin"
    folder.mkdir(exist_ok=True)
    patterns = [shlex.quote(f"{it}/") + "*" for it in login.mounts]
    user = tools_user(lab)
    address = str(folder.parent / f"queries-{login.id[:12]}-{user}")
    opener = [*_docker(), "exec", "--interactive", f"--user={user}", login.id, "sh"]
    server = shlex.join([*python_module("slurmlab.lab.query_server"), address, *opener])
    values = {
        "@ASK@": shlex.join([sys.executable, "-IS", str(QUERY_CLIENT), address, server]),
        "@BASH@": _bash(),
        "@WITH_SIGNALS@": shlex.join(WITH_SIGNALS),
        "@RELAY@": RELAY.read_text(encoding="utf-8"),
        "@DOCKER@": shlex.join(_docker()),
        "@CONTAINER@": login.id,
        "@USER@": user,
        "@MOUNTS@": " | ".join(patterns) or "''",
    }
    script = (DATA / "forward.sh").read_text(encoding="utf-8")
    script = re.sub("|".join(values), lambda found: values[found[0]], script)
    for name in COMMANDS.split():
        (folder / name).write_text(script, encoding="utf-8")
        (folder / name).chmod(0o755)
    return folder


def open_shell(lab: Lab, host: str, user: str, command: list[str]) -> NoReturn:
    """Become the command, or a login shell, in the user's home."""
    terminal = ["--tty"] if sys.stdin.isatty() and sys.stdout.isatty() else []
    options = ["--interactive", *terminal, f"--user={user}"]
    at_home = ["sh", "-c", 'cd 2>/dev/null; exec "$@"', "sh", *(command or ["bash", "-l"])]
    script = f"_docker=(docker) _container={lab.member(host).id} _options=({shlex.join(options)})\n"
    script += RELAY.read_text(encoding="utf-8")
    os.execv(sys.executable, [*WITH_SIGNALS, _bash(), "-pc", script, "slurmlab", *at_home])


def _bash() -> str:
    if not (path := shutil.which("bash")):
        raise LabError("bash is missing. Install it.")
    return path


def _folder(lab: Lab) -> Path:
    folder = access_folder(lab.name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _docker() -> list[str]:
    """Reach this engine, whatever a tool makes of PATH, HOME and the rest."""
    settings = {name: it for name, it in os.environ.items() if name.startswith("DOCKER_")}
    settings.setdefault("DOCKER_CONFIG", str(Path.home() / ".docker"))
    return ["/usr/bin/env", *map("=".join, settings.items()), shutil.which("docker") or "docker"]
