"""The programs that stand between a client and its commands, run here on plain shell scripts."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from slurmlab.clients.events import Events
from slurmlab.clients.inside import record, supervise
from slurmlab.core.clock import Deadline

PYTHON = [sys.executable, "-IS"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "events").touch()
    return tmp_path


def recorded(notes, script, *words):
    """The command line by which the recorder runs this script as squeue."""
    real = notes / "squeue.real"
    real.write_text(f"#!/bin/bash\n{script}\n")
    real.chmod(0o755)
    return [*PYTHON, record.__file__, notes / "events", notes / "squeue", *words]


def events_in(notes):
    return Events.parse((notes / "events").read_text())


def test_a_command_is_noted_and_nothing_about_it_changes(notes):
    argv = recorded(notes, 'cat; echo "$1|${LC_CTYPE-}" >&2; exit 3', "a 'b'\n", "")

    done = subprocess.run(argv, input=b"in\xff\n", env={"PATH": os.defpath}, **PIPES)

    assert (done.returncode, done.stdout, done.stderr) == (3, b"in\xff\n", b"a 'b'\n|\n")
    (command,) = events_in(notes).commands
    assert (command.name, command.words, command.status) == ("squeue", ["a 'b'\n", ""], 3)
    assert sorted(command.reply.split()) == ["'b'", "a", "in\ufffd", "|"]


def test_streams_that_are_one_keep_their_order(notes):
    argv = recorded(notes, "for n in $(seq 200); do echo $n >&$((n % 2 + 1)); done")

    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    assert list(map(int, done.stdout.split())) == list(range(1, 201))


def test_a_stream_may_be_closed(notes):
    argv = ["sh", "-c", '"$@" 2>&-', "sh", *recorded(notes, "echo lost >&2; echo kept")]

    assert subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout == b"kept\n"


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR1", "KILL"])
def test_a_signal_reaches_the_real_command(notes, name):
    argv = recorded(notes, "echo $$; exec sleep 60")
    number = signal.Signals[f"SIG{name}"]

    with subprocess.Popen(["env", "--default-signal", *argv], **PIPES) as wrapper:
        real = psutil.Process(int(wrapper.stdout.readline()))
        wrapper.send_signal(number)

        assert wrapper.wait(10) == -number
    assert any(has_ended(real) for _ in Deadline(10))
    assert events_in(notes).commands[0].status == (None if name == "KILL" else -number)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_command_may_catch_the_signal(notes):
    argv = recorded(notes, "trap 'echo caught; exit 7' TERM; echo; while :; do sleep 0.01; done")

    with subprocess.Popen(argv, **PIPES) as wrapper:
        wrapper.stdout.readline()
        wrapper.terminate()

        assert (wrapper.wait(10), wrapper.stdout.read()) == (7, b"caught\n")


def test_an_endless_reply_is_cut_and_ends_with_its_reader(notes):
    with subprocess.Popen(recorded(notes, "exec yes"), **PIPES) as wrapper:
        assert len(wrapper.stdout.read(5_000_000)) == 5_000_000
        wrapper.stdout.close()

        assert wrapper.wait(10) == -signal.SIGPIPE
    assert (notes / "events").stat().st_size < 2 * record.MAX_REPLY_BYTES


def test_a_full_record_grows_no_more(notes):
    os.truncate(notes / "events", record.MAX_EVENT_BYTES)

    assert subprocess.run(recorded(notes, "echo still"), **PIPES).stdout == b"still\n"
    assert (notes / "events").stat().st_size == record.MAX_EVENT_BYTES


def supervised(notes, script):
    return [*PYTHON, supervise.__file__, notes, "bash", "-c", script]


def test_only_the_end_of_a_flood_is_kept(notes):
    flood = "yes | head -c 30M; head -c 30M /dev/zero >/dev/stderr; echo succeeded; exit 4"

    subprocess.run(supervised(notes, flood), check=True)

    assert (notes / "stdout").read_text().endswith("y\nsucceeded\n")
    assert sum(it.stat().st_size for it in notes.iterdir()) < 2 * supervise.MAX_OUTPUT_BYTES + 100
    assert events_in(notes).status == 4


def test_a_child_that_stays_does_not_delay_the_exit(notes):
    gate = Path(notes, "gate")
    script = f"until [ -e {gate} ]; do sleep 0.01; done & echo failed"

    with subprocess.Popen(supervised(notes, script)):
        has_exited = any(events_in(notes).exited for _ in Deadline(10))
        answer = (notes / "stdout").read_text()
        gate.touch()

    assert (has_exited, answer) == (True, "failed\n")
