"""The verbs that run a playbook, and their options, which come from the one table of variables."""

import argparse
import json
import os
from dataclasses import dataclass
from typing import Any, NoReturn

from slurmlab.cluster.options import OPTIONS, Option
from slurmlab.core.errors import InputError, nearest_name
from slurmlab.lab import playbooks

PASSES = "Any other option goes to ansible-playbook, such as -e NAME=VALUE or --ask-vault-pass."


@dataclass(frozen=True)
class Verb:
    playbook: str
    meaning: str
    examples: tuple[str, ...]

    def uses(self, option: Option) -> bool:
        if self.playbook == "accept":
            return option.is_for_sites
        if self.playbook in ("doctor", "down"):
            return (self.playbook, option.name) == ("down", "name")
        return self.playbook not in (*option.refused_by, *option.ignored_by, *option.idle_in)


VERBS = {
    "run": Verb(
        "lab",
        "build, start, run the checks, report, and remove the lab",
        ("--slurm 22.05 --scenarios 'requeue-*'", "--roles my-prolog --checks test_mine.py"),
    ),
    "matrix": Verb(
        "matrix", "run several Slurm versions and compare them", ("--slurm 22.05,26.05",)
    ),
    "upgrade": Verb(
        "upgrade",
        "rehearse an upgrade, with live jobs",
        ("--slurm 24.11,26.05", "--site-conf my-site/slurm.conf --site-db acct.sql.gz"),
    ),
    "client": Verb("client", "judge a tool that submits and polls jobs", ("--client ./my-client",)),
    "accept": Verb(
        "accept",
        "accept the real site in the inventory given with -i",
        ("-i my-site.yml --check", "-i my-site.yml"),
    ),
    "up": Verb(
        "up",
        "start a lab and leave it running",
        ("--scenario preempt-requeue --nodes 4", "--roles my-prolog --packages jq"),
    ),
    "apply": Verb(
        "apply",
        "put your edits in force on a running lab, and keep its jobs",
        ("", "--slurm-conf mine.yml"),
    ),
    "scenario": Verb(
        "scenario", "switch a running lab to a scenario, afresh", ("--scenario requeue-prolog",)
    ),
    "down": Verb("down", "remove a lab", ("", "--name try")),
    "doctor": Verb("doctor", "say what this host lacks, and the remedy", ("",)),
}


def add_options(parser: argparse.ArgumentParser, name: str) -> None:
    """Take every variable. The playbook explains one that it has no use for."""
    verb = VERBS[name]
    examples = "\n".join(f"  slurmlab {name} {it}".rstrip() for it in verb.examples)
    parser.epilog = f"examples:\n{examples}\n\n{PASSES}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    for it in OPTIONS.values():
        flag = _flag(it)
        words = f"{it.help} Such as: {it.example}" if it.example else it.help
        text = words.replace("%", "%%") if verb.uses(it) else argparse.SUPPRESS
        if it.in_pytest == "flag":
            parser.add_argument(
                flag, dest=it.variable, action="append_const", const="yes", help=text
            )
        else:
            metavar = "LIST" if it.is_list else "VALUE"
            parser.add_argument(flag, dest=it.variable, action="append", metavar=metavar, help=text)


def play(name: str, options: argparse.Namespace, rest: list[str]) -> NoReturn:
    given = {}
    for it in OPTIONS.values():
        if values := getattr(options, it.variable):
            if len(set(values)) > 1 and not it.is_list:
                raise InputError(f"{_flag(it)} is given twice. Keep one.")
            given[it.variable] = ",".join(dict.fromkeys(values))
    if rest and not rest[0].startswith("-"):
        raise InputError(
            f"{rest[0]!r} belongs to no option. Join the entries of a list with commas, and put "
            "quotes round a glob."
        )
    for word in rest:
        _refuse_a_typo(word.partition("=")[0])
    own = ["-e", json.dumps(playbooks.untemplated(given))] if given else []
    argv = [*playbooks.ANSIBLE_PLAYBOOK, str(playbooks.path_of(VERBS[name].playbook)), *rest, *own]
    os.execve(argv[0], argv, os.environ | playbooks.environment())


def _flag(option: Option) -> str:
    return option.flag.replace("--lab-", "--")


def _refuse_a_typo(word: str) -> None:
    """Name the nearest option of ours. Ansible would only print its own usage."""
    if word.startswith("--") and (nearest := nearest_name(word, map(_flag, OPTIONS.values()))):
        # Ansible is slow to import, so it is asked only about a word that is near.
        from ansible.cli.playbook import PlaybookCLI

        ansible: Any = PlaybookCLI(["ansible-playbook"])
        ansible.init_parser()
        if not any(it.startswith(word) for it in ansible.parser._option_string_actions):
            raise InputError(f"unknown option {word}. Did you mean {nearest}?")
