import os
import subprocess

import pytest

from slurmlab.core import locks
from slurmlab.core.errors import Refused


@pytest.fixture
def child(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


def test_a_lock_holds_until_its_process_dies(child):
    locks.acquire("The lab a", child.pid)
    with pytest.raises(Refused, match=f"The lab a is in use by process {child.pid}"):
        locks.acquire("The lab a", os.getpid())
    assert locks.acquire("The lab b", os.getpid())
    child.kill()
    child.wait()
    assert locks.acquire("The lab a", os.getpid())


def test_a_runs_children_work_under_its_lock(child):
    assert locks.acquire("The lab a", os.getpid())
    assert locks.acquire("The lab a", child.pid) is False


def test_the_next_run_waits_for_what_an_interrupted_one_started(tmp_path, monkeypatch):
    subject = f"The lab {tmp_path}"
    monkeypatch.setattr(locks, "STRAGGLER_SECONDS", 0)
    locks.acquire(subject, os.getpid())
    with locks.work_on(subject) as descriptor:
        straggler = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[descriptor])

    with straggler, pytest.raises(Refused, match="interrupted run's checks"):
        locks.await_stragglers(subject)
    locks.await_stragglers(subject)
