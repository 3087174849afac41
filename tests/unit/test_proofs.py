"""Whether a client's commands show that it met a fault, and how long the fault is kept up."""

import base64
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.clients import proofs
from slurmlab.clients.events import Command, Events
from slurmlab.clients.proofs import Exposure
from slurmlab.clients.showing import Seen, Showing

NO_CONTROLLER = "slurm_load_jobs error: Unable to contact slurm controller (connect failure)"
SUSPENDED = proofs.state(7, "SUSPENDED")
OUTAGE = proofs.unanswered("squeue")


def command(typed, reply="", status=0, began=1, ended=2, host="login"):
    name, *words = shlex.split(typed)
    return Command(host, name, words, began, ended, status, reply)


@pytest.mark.parametrize(
    ("sign", "found", "is_proof"),
    [
        (SUSPENDED, command("sacct -j7", "7|SUSPENDED"), True),
        (SUSPENDED, command("sacct -j7", "7 SUSPENDE+"), True),
        (SUSPENDED, command("sacct -j7", "7|RUNNING"), False),
        (SUSPENDED, command("squeue -n mine -o %t", "ST\nS\n"), True),
        (SUSPENDED, command("squeue -n mine -o %t", "ST\n"), False),
        (SUSPENDED, command("squeue --me -o %i", "JOBID\n7_[1-3]\n"), True),
        (SUSPENDED, command("squeue -o '%i %N %M'", "17 n7 0:07\n70 n1 7:00\n"), False),
        (SUSPENDED, command("squeue -h -j7 -o %M", "0:03\n"), True),
        (SUSPENDED, command("squeue -h -j7 -t running"), False),
        (SUSPENDED, command("scontrol show job 7", "JobId=7 JobState=SUSPENDED"), True),
        (SUSPENDED, command("scontrol update JobId=7 Nice=1", "7"), False),
        (SUSPENDED, command("squeue -j7", "7 S", host="n1"), False),
        (OUTAGE, command("squeue -j7", NO_CONTROLLER, 1), True),
        (OUTAGE, command("squeue -j7", status=None), True),
        (OUTAGE, command("squeue -j7", status=-15), True),
        (OUTAGE, command("squeue -j7", "7 R"), False),
        (OUTAGE, command("squeue --bogus", "unrecognized option", 1), False),
        (OUTAGE, command("squeue -j7", status=None, ended=None), False),
        (proofs.answered("sacct"), command("sacct --version", "slurm 22.05.8"), False),
        (proofs.timed_out_submission(), command("sbatch --test-only x", status=1), False),
        (proofs.timed_out_submission(), command("sbatch x", status=None), True),
    ],
)
def test_what_counts_as_proof(sign, found, is_proof):
    assert bool(Exposure(sign, 0).proof(Events(commands=[found]))) == is_proof


@pytest.mark.parametrize(("began", "ended"), [(4, 6), (9, 11)])
def test_a_query_that_overlaps_the_faults_edge_is_no_proof(began, ended):
    events = Events(commands=[command("squeue", "7 S", began=began, ended=ended)])

    assert not Exposure(SUSPENDED, 5, 10).proof(events)


def outcome(now, *commands):
    return Showing(0, 43, Exposure(OUTAGE, 0)).outcome(Events(commands=list(commands)), now)


def test_an_outage_lasts_until_a_query_has_failed_and_the_client_has_gone_on():
    others = [command("sacct", began=it, ended=it + 0.1) for it in range(1, 17)]
    trying = command("squeue", status=None, ended=None)
    failed = command("squeue", NO_CONTROLLER, 1, ended=19)

    assert outcome(17, trying, *others) is None
    assert outcome(50, failed) is None
    assert outcome(22, failed, command("squeue", began=21.5, ended=None)) is Seen.MET
    assert outcome(63, failed) is Seen.SILENT
    assert outcome(9, *others[:8]) is None
    assert outcome(17, *others) is Seen.MISSED


def test_a_command_that_left_no_end_was_killed_once_its_process_is_gone():
    events = Events.parse("1 begin login-5 squeue :\n1 begin login-6 squeue :\n")
    events.read_on("1 begin login-5 squeue :\n1 begin login-6 squeue :\n3 begin login-7 squeue :\n")

    events.end_the_killed({"6"}, at=2)

    assert [it.has_failed for it in events.commands] == [True, False, False]


def test_the_time_in_slow_commands_counts_once():
    spans = [(0, 4), (5, 5.1), (6, 10), (7, 9), (8, 12), (13, None)]
    events = Events(commands=[command("sacct", began=a, ended=b) for a, b in spans])

    assert events.seconds_in_slow_commands(since=3) == 7


@given(st.lists(st.text(min_size=1).filter(lambda it: "\0" not in it)), st.text(), st.data())
def test_any_words_and_reply_are_read_back_in_any_two_pieces(words, reply, data):
    typed, printed = (base64.b64encode(it.encode()).decode() for it in ("\0".join(words), reply))
    text = f"1 begin login-5 sacct :{typed}\n2 end login-5 0 :{printed}\n"

    events = Events.parse(text[: data.draw(st.integers(0, len(text)))])
    events.read_on(text)

    assert events.commands == [Command("login", "sacct", words, 1, 2, 0, reply)]
