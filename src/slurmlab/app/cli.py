"""The slurmlab command."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from slurmlab.app import collection
from slurmlab.app.verbs import VERBS, add_options, play
from slurmlab.core.errors import LabError
from slurmlab.results.compare import compare
from slurmlab.results.model import Result
from slurmlab.results.summary import summarise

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
    for verb, it in VERBS.items():
        # An abbreviation must not take an option that is meant for ansible-playbook.
        own = verbs.add_parser(verb, help=it.meaning, description=it.meaning, allow_abbrev=False)
        add_options(own, verb)
    status = verbs.add_parser("status", help="show the labs that exist, and what each is doing")
    status.add_argument("--name", metavar="LAB", help="only this lab")
    logs = verbs.add_parser("logs", help="print the logs of a running lab's daemons")
    logs.add_argument("--name", default="lab", metavar="LAB")
    logs.add_argument("-f", "--follow", action="store_true", help="go on until Ctrl-C")
    logs.add_argument("-n", "--lines", type=int, metavar="N", help="only the last N of each log")
    logs.add_argument("host", nargs="?", metavar="HOST", help="ctl, db, n1, ...; all by default")
    listing = verbs.add_parser("list", help="list the scenarios, checks and situations")
    listing.add_argument("kind", nargs="?", choices=("scenarios", "checks", "situations"))
    packing = verbs.add_parser("collection", help="build the Ansible collection slurmlab.lab")
    packing.add_argument("folder", nargs="?", type=Path, default=Path(), help="where to put it")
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
    if rest and options.verb not in VERBS:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        return _carry_out(options, rest)
    except LabError as error:
        print(f"slurmlab: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # Whatever reads the output, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _carry_out(options: argparse.Namespace, rest: list[str]) -> int:
    match options.verb:
        case "diff":
            return _diff([options.first, *options.others])
        case "summary":
            print(summarise(Result.load(options.folder), options.folder))
        case "clean":
            _clean(options)
        case "clock":
            print(_clock(options))
        case "collection":
            print(collection.build(options.folder))
        case "list":
            print(_list(options), flush=True)
        case "status" | "logs":
            _inspect(options)
        case "shell":
            _shell(options)
        case verb if verb in ACCESS:
            print(_access(options))
        case verb:
            play(verb, options, rest)
    return 0


def _diff(folders: list[Path]) -> int:
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [f"{folder} ({number})" for number, folder in enumerate(folders, 1)]
    comparison = compare(dict(zip(names, map(Result.load, folders), strict=True)))
    print(comparison.text())
    return 1 if comparison.differences else 2 if comparison.gaps else 0


def _list(options: argparse.Namespace) -> str:
    from slurmlab.app.listing import listing

    return listing(options.kind)


def _inspect(options: argparse.Namespace) -> None:
    from slurmlab.app import inspection
    from slurmlab.lab import doctor

    doctor.require_engine()
    if options.verb == "status":
        print(inspection.status(options.name), flush=True)
    else:
        inspection.show_logs(options.name, options.host, options.lines, options.follow)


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
