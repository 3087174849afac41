"""The slurmlab command."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from slurmlab.core.errors import LabError
from slurmlab.lab import playbooks
from slurmlab.results.compare import compare
from slurmlab.results.model import Result
from slurmlab.results.summary import summarise

PLAYBOOKS = {
    "run": ("lab", "build, start, run the checks, report, and remove the lab"),
    "matrix": ("matrix", "run several Slurm versions and compare them"),
    "upgrade": ("upgrade", "rehearse an upgrade along the list in lab_slurm, with live jobs"),
    "client": ("client", "judge the Slurm client described in the folder lab_client"),
    "accept": ("accept", "accept the real site in the inventory given with -i"),
    "up": ("up", "start a lab and leave it running"),
    "scenario": ("scenario", "switch a running lab to lab_scenario"),
    "down": ("down", "remove a lab"),
    "doctor": ("doctor", "say what this host lacks, and the remedy"),
}
ACCESS = {
    "ssh-config": "print the path of an SSH config in which LAB-login is the lab's login node",
    "commands": "print a folder for PATH whose sbatch, squeue and so on run in a running lab",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="slurmlab", description="Find out what Slurm really does, on a cluster in containers."
    )
    parser.add_argument("--version", action="version", version=version("slurmlab"))
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for verb, (_, meaning) in PLAYBOOKS.items():
        passes = "Options go to ansible-playbook, such as -e lab_slurm=22.05."
        # An abbreviation must not take an option that is meant for ansible-playbook.
        own = verbs.add_parser(
            verb, help=meaning, description=meaning, epilog=passes, allow_abbrev=False
        )
        if verb == "accept":
            writes = "also write what the site is now into a new file, as a site_expect to edit"
            own.add_argument("--write-expect", metavar="FILE", help=writes)
    shell = verbs.add_parser("shell", help="open a shell in a running lab, or run one command")
    shell.add_argument("--name", default="lab", metavar="LAB")
    shell.add_argument("--host", default="login", help="login (default), ctl, db, n1, n2, ...")
    shell.add_argument("--user", default="alice", help="alice (default), bob or root")
    shell.add_argument("command", nargs="*", metavar="-- COMMAND")
    for verb, meaning in ACCESS.items():
        verbs.add_parser(verb, help=meaning).add_argument("--name", default="lab", metavar="LAB")
    clock = verbs.add_parser("clock", help="show a running lab's time, or move it on")
    clock.add_argument("--name", default="lab", metavar="LAB")
    clock.add_argument("duration", nargs="*", metavar="+DURATION", help="such as +90m or +2d12h")
    clean = verbs.add_parser("clean", help="list old images and state, or remove them")
    clean.add_argument("--remove", action="store_true")
    clean.add_argument("--all", action="store_true", help="also the newest image of each Slurm")
    diff = verbs.add_parser(
        "diff",
        help="say what differs between result folders",
        epilog="Exits with 0 if nothing differs, 1 if something does, and 2 if it can't tell.",
    )
    diff.add_argument("first", type=Path, metavar="A")
    diff.add_argument("others", type=Path, metavar="B", nargs="+")
    summary = verbs.add_parser("summary", help="print a result folder's summary again")
    summary.add_argument("folder", type=Path)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, rest = parser.parse_known_args(argv)
    if options.verb in PLAYBOOKS:
        if (file := getattr(options, "write_expect", None)) is not None:
            rest += ["-e", json.dumps(playbooks.untemplated({"lab_write_expect": file}))]
        _play(PLAYBOOKS[options.verb][0], rest)
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        if options.verb == "diff":
            return _diff([options.first, *options.others])
        if options.verb == "summary":
            print(summarise(Result.load(options.folder), options.folder))
            return 0
        if options.verb == "clean":
            _clean(options)
            return 0
        if options.verb == "clock":
            print(_clock(options))
            return 0
        if options.verb in ACCESS:
            print(_access(options))
            return 0
        _shell(options)
    except LabError as error:
        print(f"slurmlab: {error}", file=sys.stderr)
        return 2


def _diff(folders: list[Path]) -> int:
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [f"{folder} ({number})" for number, folder in enumerate(folders, 1)]
    comparison = compare(dict(zip(names, map(Result.load, folders), strict=True)))
    print(comparison.text())
    return 1 if comparison.differences else 2 if comparison.gaps else 0


def _play(playbook: str, options: list[str]) -> NoReturn:
    argv = [*playbooks.ANSIBLE_PLAYBOOK, str(playbooks.path_of(playbook)), *options]
    os.execve(argv[0], argv, os.environ | playbooks.environment())


def _clean(options: argparse.Namespace) -> None:
    from slurmlab.app import leftovers
    from slurmlab.lab import doctor

    doctor.require_engine()
    leftovers.clean(options.remove, not options.all, print)


def _clock(options: argparse.Namespace) -> str:
    from slurmlab.app.clock_command import show_or_advance

    return show_or_advance(options.name, " ".join(options.duration))


def _access(options: argparse.Namespace) -> Path:
    from slurmlab.lab import access, doctor
    from slurmlab.lab.cluster import Lab

    doctor.require_engine()
    lab = Lab(options.name)
    return (access.ssh_config if options.verb == "ssh-config" else access.commands_folder)(lab)


def _shell(options: argparse.Namespace) -> NoReturn:
    from slurmlab.lab import access, doctor
    from slurmlab.lab.cluster import Lab

    doctor.require_engine()
    access.open_shell(Lab(options.name), options.host, options.user, options.command)
