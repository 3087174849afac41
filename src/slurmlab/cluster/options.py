"""The one table of a run's options. It gives the variables, and pytest's options and ini keys.

`Variables` has a property of the same name for each, which reads and checks its value.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

LAB_PLAYBOOKS = ("apply", "client", "lab", "matrix", "scenario", "up", "upgrade")
CHOOSE_SCENARIOS = "Choose with lab_scenarios."
CHOOSE_SITUATIONS = "Choose with lab_situations."
USE_THE_KIT = "Judge a client with playbooks/client.yml."
LEAVE_IT_RUNNING = ("apply", "scenario", "up")
NO_TWIN = ("client", "scenario")
CHECKS_NOTHING = dict.fromkeys(LEAVE_IT_RUNNING, "it checks nothing")
KEEPS_IMAGE = dict.fromkeys(("apply", "scenario"), "the lab keeps its image")
OF_THE_IMAGE = ("lab_slurm", "lab_base", "lab_packages", "lab_pip")
IN_CLIENT_YML = {"client": "Name a client's packages in its client.yml."}
KIT_DECIDES = {"client": "the kit lays out its own labs"}


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    # How pytest takes it: not at all, as an option, or from its ini file too.
    in_pytest: Literal["", "option", "flag", "ini", "ini paths"] = ""
    # A value, for the command's help. A flag has none.
    example: str = ""
    # Several values are joined by commas.
    is_list: bool = False
    # An empty value, as from a shell variable that is not set, would quietly mean another run.
    needs_value: bool = False
    is_for_sites: bool = False
    # The playbooks that refuse it, with what to do. Ignoring it would run something else.
    refused_by: Mapping[str, str] = field(default_factory=dict)
    # Those that only say why they ignore it, since one file of variables may serve several.
    ignored_by: Mapping[str, str] = field(default_factory=dict)

    # Those that have no use for it, and need not say so.
    idle_in: tuple[str, ...] = ()

    @property
    def variable(self) -> str:
        return f"lab_{self.name}"

    @property
    def flag(self) -> str:
        return f"--{self.variable.replace('_', '-')}"


_TABLE = (
    Option(
        "slurm",
        "The Slurm of a lab: a version, or your own build. The matrix and an upgrade take a list.",
        "ini",
        example="22.05",
        is_list=True,
        ignored_by=KEEPS_IMAGE,
    ),
    Option(
        "base",
        "The base image to build on.",
        "ini",
        example="debian:trixie",
        ignored_by=KEEPS_IMAGE,
    ),
    Option(
        "packages",
        "System packages for every host.",
        "ini",
        example="jq,bc",
        is_list=True,
        needs_value=True,
        refused_by=IN_CLIENT_YML,
        ignored_by=KEEPS_IMAGE,
    ),
    Option(
        "pip",
        "Python packages for every host, as requirements or as paths of projects.",
        "ini",
        example="numpy,./my-tool",
        is_list=True,
        needs_value=True,
        refused_by=IN_CLIENT_YML,
        ignored_by=KEEPS_IMAGE,
    ),
    Option(
        "roles",
        "Your own Ansible roles, by name or path. ROLE@compute is for that group's hosts alone.",
        "option",
        example="my-prolog,nhc@compute",
        is_list=True,
        needs_value=True,
        refused_by={"client": "A client is judged on the kit's own cluster."},
    ),
    Option(
        "scenarios",
        "Names, globs or folders of the scenarios to check, as a list or with commas.",
        "option",
        example="'requeue-*'",
        is_list=True,
        needs_value=True,
        refused_by={
            "client": CHOOSE_SITUATIONS,
            **dict.fromkeys(
                ("apply", "scenario", "up", "upgrade"), "Choose one with lab_scenario."
            ),
        },
    ),
    Option(
        "scenario",
        "The one scenario of a lab that keeps running, as a name or a folder.",
        example="preempt-requeue",
        needs_value=True,
        refused_by={
            "client": CHOOSE_SITUATIONS,
            **dict.fromkeys(("lab", "matrix"), CHOOSE_SCENARIOS),
        },
    ),
    Option(
        "slurm_conf",
        "Settings that override every scenario's, as a mapping or a file.",
        "option",
        example="mine.yml",
        needs_value=True,
    ),
    Option(
        "checks",
        "Files or folders of checks.",
        example="test_mine.py",
        is_list=True,
        needs_value=True,
        is_for_sites=True,
        refused_by={"client": "Run checks with lab.yml."},
        ignored_by=CHECKS_NOTHING,
    ),
    Option(
        "pytest_args",
        "Options for pytest.",
        example="'-k retry'",
        is_for_sites=True,
        refused_by={"client": CHOOSE_SITUATIONS, "upgrade": "A rehearsal runs whole."},
        ignored_by=CHECKS_NOTHING,
    ),
    Option(
        "expect",
        "Judge by this release's expectations.",
        "option",
        example="24.11",
        refused_by={
            "client": "A client is held to the same on every release.",
            "upgrade": "Every release should keep its jobs.",
        },
        ignored_by=CHECKS_NOTHING,
    ),
    Option("nodes", "The number of compute nodes.", "ini", example="4", ignored_by=KIT_DECIDES),
    Option(
        "clock",
        "Whether a lab's clock is movable, or real and left alone.",
        "ini",
        example="real",
        needs_value=True,
        ignored_by={"upgrade": "it always has the real clock"},
    ),
    Option(
        "mounts",
        "Folders that the login and compute nodes see at the same path.",
        "ini paths",
        example="./data",
        idle_in=("apply", "upgrade"),
        is_list=True,
        ignored_by=KIT_DECIDES,
    ),
    Option(
        "client",
        "The folder that holds a client's client.yml.",
        example="./my-client",
        refused_by=dict.fromkeys(("lab", "upgrade"), USE_THE_KIT),
        ignored_by=KEEPS_IMAGE,
    ),
    Option(
        "situations",
        "Names or globs of the situations to put the client through.",
        example="'requeue*'",
        is_list=True,
        needs_value=True,
        refused_by=dict.fromkeys(("lab", "upgrade"), USE_THE_KIT),
        ignored_by=CHECKS_NOTHING,
    ),
    Option(
        "write_expect",
        "A new file, into which an acceptance writes what it found.",
        example="found.yml",
        needs_value=True,
        is_for_sites=True,
        refused_by=dict.fromkeys(LAB_PLAYBOOKS, "playbooks/accept.yml writes what a real site is."),
    ),
    Option(
        "name",
        "The lab's name, which its containers bear.",
        "ini",
        example="try",
        needs_value=True,
    ),
    Option("keep", "Leave the lab running afterwards.", "flag", idle_in=LEAVE_IT_RUNNING),
    Option(
        "report_dir",
        "Where results go. For pytest, it also turns the verdict on.",
        "option",
        example="reports/try",
        idle_in=LEAVE_IT_RUNNING,
        is_for_sites=True,
    ),
    Option(
        "parallel",
        "How many labs, versions or situations run at once.",
        example="2",
        idle_in=(*LEAVE_IT_RUNNING, "upgrade"),
    ),
    Option(
        "site_conf",
        "A site's slurm.conf to make a twin of.",
        example="my-site/slurm.conf",
        refused_by={
            "client": "A client is judged on the kit's own cluster.",
            "scenario": "up.yml switches a running lab to a twin.",
        },
    ),
    Option(
        "site_db",
        "A mysqldump of a site's accounting database, plain or gzipped, for an upgrade to convert.",
        example="acct.sql.gz",
        needs_value=True,
        refused_by=dict.fromkeys(LAB_PLAYBOOKS[:-1], "playbooks/upgrade.yml converts a dump."),
    ),
    Option(
        "site_nodes", "How many nodes of each kind the twin keeps.", example="3", idle_in=NO_TWIN
    ),
    Option(
        "site_accounts",
        "A file from sacctmgr dump.",
        example="accounts.cfg",
        idle_in=NO_TWIN,
        needs_value=True,
    ),
    Option(
        "site_qos",
        "The output of sacctmgr --parsable2 show qos.",
        example="qos.txt",
        idle_in=NO_TWIN,
        needs_value=True,
    ),
    Option(
        "site_user",
        "The user whose limits policies are checked with.",
        example="carol",
        idle_in=NO_TWIN,
        needs_value=True,
    ),
    Option(
        "site_inventory",
        "The file with site_targets and site_policies.",
        example="my-site.yml",
        idle_in=NO_TWIN,
        needs_value=True,
    ),
    Option(
        "site_programs",
        "The site's programs that the twin runs, and does not stub.",
        example="Prolog,Epilog",
        idle_in=NO_TWIN,
        is_list=True,
    ),
    Option(
        "site_job",
        "Options that the site's rules ask of every job.",
        example="--account=science",
        idle_in=NO_TWIN,
    ),
)
OPTIONS = {it.variable: it for it in _TABLE}
PYTEST_OPTIONS = [it for it in _TABLE if it.in_pytest]
