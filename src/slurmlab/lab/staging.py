"""Puts a configuration beside the active one, and has the real tools check it there."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from slurmlab.core.archives import archive
from slurmlab.core.errors import InputError, nearest_name
from slurmlab.core.paths import ROOT
from slurmlab.core.shell import COMMAND_NOT_FOUND, Shell
from slurmlab.lab.cluster import STAGED, Lab
from slurmlab.lab.roles import unpack
from slurmlab.scenarios.hosts import CONTROLLER, LOGIN
from slurmlab.scenarios.spec import CONFIG_DIR, PROGRAM_KEYS, ClusterSpec
from slurmlab.slurm.conffile import SlurmConf
from slurmlab.slurm.settings import escape, known_keys

INTERPRETER = re.compile(rb"#![ \t]*(?:/usr/bin/env[ \t]+(?:-S[ \t]+)?(?=\w+(?![\w=])))?(\S+)")
NODE_PROGRAMS = {
    *("Prolog", "Epilog", "TaskProlog", "TaskEpilog"),
    *("HealthCheckProgram", "RebootProgram", "UnkillableStepProgram"),
}
ROLE = ROOT / "roles" / "scenario"
TEMPLATE = ROLE / "templates" / "slurm.conf.j2"


def digest(spec: ClusterSpec) -> str:
    """Return a digest that is equal for two specs that give the same cluster."""
    parts = (
        spec.lab_nodes,
        spec.overlay,
        spec.hosts,
        spec.conf,
        spec.files,
        spec.accounting,
        spec.reservations,
        spec.plugins,
        spec.job_options,
        spec.clock,
        spec.roles,
        # Editors keep their own files hidden.
        [it.read_bytes() for it in sorted(ROLE.rglob("[!.]*")) if it.is_file()],
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def render(conf: SlurmConf[str], template: Path = TEMPLATE) -> str:
    """Return the text of slurm.conf."""
    spelt = conf.map(lambda settings: {key: escape(it) for key, it in settings.items()})
    source = template.read_text(encoding="utf-8")
    return str(jinja2.Template(source, trim_blocks=True).render(conf=spelt))


def missing_plugins(shell: Shell, plugins: Sequence[str]) -> list[str]:
    """Return those that this host's Slurm lacks, of names such as job_submit/lua."""
    files = shell.must("ls /etc/lab-plugins/").split() if plugins else []
    return [it for it in plugins if f"{it.replace('/', '_')}.so" not in files]


def stage(lab: Lab, host: str, version: str, spec: ClusterSpec, template: Path = TEMPLATE) -> None:
    """Write the files to STAGED on a host that has this version of Slurm, and check them."""
    shell = lab.shell(host)
    for plugin in missing_plugins(shell, spec.plugins):
        raise InputError(f"{spec.source}: Slurm {version} has no plugin {plugin}")
    _check_gathering(spec)
    packed = archive(spec.files | {"slurm.conf": render(spec.conf, template).encode()})
    shell.must(f"rm -rf {STAGED} && mkdir -p {STAGED} && tar -xm -C {STAGED}", packed)
    unpack.into_folder(lab, spec.roles, "config", STAGED, host)
    _check_lua(shell, spec)
    for key in PROGRAM_KEYS.intersection(spec.conf.settings):
        # A role may put a program only on the hosts that run it.
        home = LOGIN if key.startswith("Srun") else "n1" if key in NODE_PROGRAMS else CONTROLLER
        _check_program(lab.shell(home) if spec.roles else shell, spec, key)
    _check_syntax(shell, version, spec)


def _check_gathering(spec: ClusterSpec) -> None:
    """Refuse UsePss.

    Under it, jobacct_gather/linux drops every sample whose smaps it can't open.
    """
    gathers = "linux" in spec.conf.settings.get("JobAcctGatherType", "")
    if gathers and "usepss" in spec.conf.settings.get("JobAcctGatherParams", "").lower():
        raise InputError(
            f"{spec.origin_of('JobAcctGatherParams')}: JobAcctGatherParams: with UsePss, Slurm "
            "would gather nothing, since a container without privileges can't read a job's "
            "/proc/PID/smaps. Leave UsePss out."
        )


def _check_lua(shell: Shell, spec: ClusterSpec) -> None:
    for name in (name for name in spec.files if name.endswith(".lua")):
        done = shell.run_short(["luac", "-p", "-"], spec.files[name])
        # A Slurm without Lua has no luac either, and will refuse the plugin in its own words.
        if not done.ok and done.status != COMMAND_NOT_FOUND:
            problem = done.output.partition("stdin:")[2] or done.output
            raise InputError(f"{spec.file_of(name)}: Lua syntax error, line {problem}")


def _check_program(shell: Shell, spec: ClusterSpec, key: str) -> None:
    program = spec.conf.settings[key]
    path = program.replace(f"{CONFIG_DIR}/", f"{STAGED}/")
    if not set("*?[") & set(path) and not shell.run_short(["test", "-x", path]).ok:
        if spec.roles and shell.run_short(["test", "-e", path]).ok:
            raise InputError(f"lab_roles: {key}: {program} is not executable. Give it mode 0755.")
        remedy = f", or have a role put it on {shell.host}" if spec.roles else ""
        raise InputError(
            f"{spec.origin_of(key)}: {key}: the lab has no program {program}. "
            f"Put it into the scenario's folder and give its name alone{remedy}."
        )
    # Slurm only logs that an epilog could not start, so every job would still complete.
    name = path.removeprefix(f"{STAGED}/")
    start = shell.run_short(["head", "-c256", path]).stdout.encode() if spec.roles else b""
    shebang = INTERPRETER.match(start or spec.files.get(name, b""))
    interpreter = shebang[1].decode(errors="replace") if shebang else ""
    if interpreter and not shell.run_short(["sh", "-c", 'command -v "$0"', interpreter]).ok:
        raise InputError(
            f"{spec.file_of(name) if name in spec.files else program}: the lab has no "
            f"{interpreter}, which its #! line names. Use bash or python3, or add it with "
            "lab_packages."
        )
    if start and not start.startswith(b"\x7fELF") and not re.match(rb"#![^\r\n]*(\n|$)", start):
        raise InputError(
            f"lab_roles: {key}: Slurm can't run {program}. "
            "It needs a #! line at its very start, and no CRLF line ends."
        )


def _check_syntax(shell: Shell, version: str, spec: ClusterSpec) -> None:
    """Have a command parse slurm.conf. What only a daemon finds shows when it starts."""
    done = shell.run_short(f"SLURM_CONF={STAGED}/slurm.conf scontrol show hostnames n1")
    if done.ok and "unrecognized key" not in done.stderr:
        return
    words = done.stderr.replace(f"{STAGED}/", "").strip()
    match = re.search(r"unrecognized key: (\w+)", words)
    if not match:
        raise refusal(spec, words)
    nearest = nearest_name(match[1], set(known_keys().values()) - {match[1]})
    hint = f" Did you mean {nearest}?" if nearest and match[1].lower() not in known_keys() else ""
    raise InputError(
        f"{spec.origin_of(match[1])}: Slurm {version} does not know the key {match[1]} "
        f"there.{hint} Slurm says:\n{words}"
    )


def refusal(spec: ClusterSpec, slurms_words: str) -> InputError:
    overlay = f" with lab_slurm_conf ({', '.join(spec.overlay)})" if spec.overlay else ""
    return InputError(f"{spec.source}{overlay}: Slurm refuses it:\n{slurms_words}")
