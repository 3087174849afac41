"""Ways into a running lab for tools on this host: an SSH config, and a folder of commands."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import filelock

from slurmlab.errors import LabError
from slurmlab.lab.cluster import Lab
from slurmlab.paths import DATA, access_folder

COMMANDS = (
    "sacct sacctmgr salloc sbatch scancel scontrol sdiag sinfo sprio squeue srun sshare sstat"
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
    """The key is this lab's own. sshd runs as the proxy, so no port is opened."""
    login, folder = lab.member("login"), _folder(lab)
    with filelock.FileLock(folder / "lock"):
        if not (folder / "key").exists():
            if not shutil.which("ssh-keygen"):
                raise LabError("ssh-keygen is missing. Install OpenSSH's client.")
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f"]
            subprocess.run([*keygen, folder / "key"], check=True, stdin=subprocess.DEVNULL)
        host_key = lab.shell("login").must("lab-sshd trust", (folder / "key.pub").read_bytes())
    (folder / "known_hosts").write_text(f"{ssh_alias(lab)} {host_key}", encoding="utf-8")
    proxy = shlex.join([*_docker(), "exec", "--interactive", login.id, "lab-sshd", "serve"])
    values = {"alias": ssh_alias(lab), "folder": str(folder), "proxy": proxy}
    text = SSH_CONFIG.format(**{key: it.replace("%", "%%") for key, it in values.items()})
    (folder / "ssh_config").write_text(text, encoding="utf-8")
    return folder / "ssh_config"


def tools_user(lab: Lab) -> str:
    """Who can write where this host's user can."""
    return "root" if lab.member("login").mounts and os.getuid() == 0 else "alice"


def commands_folder(lab: Lab) -> Path:
    login, folder = lab.member("login"), _folder(lab) / "bin"
    folder.mkdir(exist_ok=True)
    patterns = [shlex.quote(f"{it}/") + "*" for it in login.mounts]
    values = {
        "@DOCKER@": shlex.join(_docker()),
        "@CONTAINER@": login.id,
        "@USER@": tools_user(lab),
        "@MOUNTS@": " | ".join(patterns) or "''",
    }
    script = (DATA / "forward.sh").read_text(encoding="utf-8")
    for placeholder, value in values.items():
        script = script.replace(placeholder, value)
    for name in COMMANDS.split():
        (folder / name).write_text(script, encoding="utf-8")
        (folder / name).chmod(0o755)
    return folder


def _folder(lab: Lab) -> Path:
    folder = access_folder(lab.name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _docker() -> list[str]:
    """Reaches this engine, whatever a tool makes of PATH, HOME and the rest."""
    settings = {name: it for name, it in os.environ.items() if name.startswith("DOCKER_")}
    settings.setdefault("DOCKER_CONFIG", str(Path.home() / ".docker"))
    return ["/usr/bin/env", *map("=".join, settings.items()), shutil.which("docker") or "docker"]
