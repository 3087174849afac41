"""Shells that are kept open, and shared with the processes that a run starts."""

import os
import subprocess
import sys

import pytest

from slurmlab.core import pool
from slurmlab.core.errors import LabError

CHILD = """
from slurmlab.core import pool
pool.share()
print(pool.PooledShell("here", ["sh"]).must("echo $$"), end="")
"""


@pytest.fixture
def shell():
    made = pool.PooledShell("here", ["sh"])
    yield made
    made.close()


def test_a_child_uses_the_shell_of_the_process_that_started_it(shell):
    own = shell.must("echo $$")

    environment = os.environ | pool.share()
    childs = subprocess.check_output([sys.executable, "-c", CHILD], env=environment, text=True)

    assert childs == own


def test_a_short_command_changes_nothing_in_the_open_shell(shell):
    before = shell.must("echo $$ $PWD $MINE")

    statuses = [shell.run_short(it).status for it in ("cd /; MINE=1; set -e; exit 3", "if (")]

    assert statuses == [3, 2]
    assert shell.must("echo $$ $PWD $MINE") == before


def test_a_command_with_a_deadline_is_still_ended(shell):
    with pytest.raises(LabError, match="no answer within"):
        shell.run("sleep 30", timeout=0.1)
