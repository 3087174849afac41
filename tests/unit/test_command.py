"""The slurmlab command, and what a run shows while it goes on."""

import json
import os
import pty
import re
import sys
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import StillClock

from slurmlab.app.cli import main
from slurmlab.app.terminal import Board
from slurmlab.app.verbs import VERBS
from slurmlab.cluster.options import OPTIONS
from slurmlab.cluster.packages import split_requirements
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.core.clock import Deadline
from slurmlab.core.errors import InputError
from slurmlab.core.progress import Status


@pytest.fixture
def handed_on(monkeypatch):
    """Return what a verb gives ansible-playbook after the playbook's path."""

    def run(*words):
        seen = []
        monkeypatch.setattr(os, "execve", lambda _path, argv, _env: seen.extend(argv[5:]))
        main(words)
        return seen

    return run


def test_options_become_variables_that_stay_text(handed_on):
    words = ["--slurm", "22.05", "-v", "--scenarios=a b", "--scenarios", "{{ 6*7 }}", "--keep"]

    *others, variables = handed_on("run", *words, "--pytest-args", "-k retry")

    assert others == ["-v", "-e"]
    assert {name: it["__ansible_unsafe"] for name, it in json.loads(variables).items()} == {
        "lab_slurm": "22.05",
        "lab_scenarios": "a b,{{ 6*7 }}",
        "lab_keep": "yes",
        "lab_pytest_args": "-k retry",
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--nodes=2", "--nodes=3"], "--nodes is given twice"),
        (["--scenarios", "a", "b"], "'b' belongs to no option"),
        (["--scenarois", "a"], "Did you mean --scenarios?"),
    ],
)
def test_a_slip_in_the_options_is_named(handed_on, capsys, words, message):
    assert handed_on("run", *words) == []
    assert message in capsys.readouterr().err


def test_help_has_every_variable_with_an_example(capsys):
    pages = {}
    for verb in VERBS:
        with pytest.raises(SystemExit):
            main([verb, "--help"])
        pages[verb] = capsys.readouterr().out
        assert f"examples:\n  slurmlab {verb}" in pages[verb]

    for it in OPTIONS.values():
        assert f"[--{it.name.replace('_', '-')}" in "".join(pages.values())
        assert it.example or it.in_pytest == "flag"
    assert "--site-db" in pages["upgrade"] and "--site-db" not in pages["run"]


def test_list_gives_each_entry_its_sentence(capsys):
    main(["list"])

    lines = [it for it in capsys.readouterr().out.splitlines() if it and not it.endswith(":")]
    assert {"requeue-prolog", "success"} <= {it.split()[0] for it in lines}
    assert [it for it in lines if " " not in it] == []


def test_a_board_estimates_the_time_left_and_breaks_a_long_silence():
    clock, said = StillClock(), []
    board = Board(said.append, clock)
    board.begin("Run the checks")
    for seconds, done in ((0, 0), (9, 1)):
        clock.sleep(seconds)
        board.break_silence()
        board.hear(channel.Event("status", "Checks", asdict(Status("Checks", done, 10))))
    assert (said, board.rows()[0].figures) == ([], "1 of 10, 0:09 so far, about 1:21 left")

    clock.sleep(11)
    board.break_silence()
    board.break_silence()

    assert said == ["Still at work: Checks (1 of 10, 0:20 so far, about 3:00 left)"]


def test_only_a_long_wait_says_what_it_waits_for():
    heard = []
    with channel.showing(heard.append):
        for seconds in (9, 30):
            list(Deadline(seconds, clock=StillClock(), missed="job 1 did not end"))

    assert [it.text for it in heard] == ["Still waiting: job 1 did not end within 10 s."]


def test_a_terminal_gets_a_bar_and_a_plain_ending():
    script = """if True:
        import time
        from slurmlab.app import terminal
        from slurmlab.core import channel, progress
        with terminal.shown() as board:
            progress.count("Checks", 1, 4)
            while not board.rows()[0].share: time.sleep(0.01)
            input()
            channel.emit(channel.Event("ending", "Results: here"))
    """
    pid, terminal = pty.fork()
    if not pid:
        os.execve(sys.executable, [sys.executable, "-c", script], os.environ | {"TERM": "xterm"})
    seen = b""
    while b"1 of 4" not in seen:
        seen += os.read(terminal, 4096)
    os.write(terminal, b"\n")
    while not seen.rstrip().endswith(b"Results: here"):
        seen += os.read(terminal, 4096)

    assert os.waitpid(pid, 0)[1] == 0
    assert re.search(rb"\x1b\[.*Checks.*about 0:\d\d left", seen)


REQUIREMENT = st.from_regex(r"[a-z]{1,4}(\[a(,b)?\])?(>=1(, ?<2)?)?", fullmatch=True)


@settings(max_examples=100, derandomize=True, database=None)
@given(st.lists(REQUIREMENT, min_size=1, max_size=5), st.sampled_from([",", ", ", "\r\n"]))
def test_requirements_keep_their_own_commas(requirements, separator):
    assert split_requirements(separator.join(requirements)) == requirements


def test_roles_are_found_as_ansible_finds_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANSIBLE_ROLES_PATH", raising=False)
    for folder in ("roles/nhc", "galaxy/other", "a@b"):
        (tmp_path / folder / "tasks").mkdir(parents=True)
    (tmp_path / "ansible.cfg").write_text("\ufeff[defaults]\r\nroles_path = galaxy ; ours\r\n")

    found = Variables({"lab_roles": "nhc@Compute,other,a@b,ns.site.prolog"}).roles

    assert [str(it).removeprefix(f"{tmp_path}/") for it in found] == [
        *("roles/nhc@compute", "galaxy/other", "a@b", "ns.site.prolog")
    ]
    for entry, message in {
        "nhcc": "Did you mean nhc?",
        "nhc@computes": "Did you mean compute?",
        "roles/nhc/tasks": "is no role",
    }.items():
        with pytest.raises(InputError, match=re.escape(message)):
            assert Variables({"lab_roles": entry}).roles


@pytest.mark.parametrize(
    "given", [{"lab_packages": "jq;ls"}, {"lab_packages": "munge-"}, {"lab_pip": "--index-url=x"}]
)
def test_a_package_is_only_a_package(given):
    with pytest.raises(InputError, match="is not"):
        Variables(given).check()
