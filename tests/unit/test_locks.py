import os
import subprocess

import pytest

from slurmlab.errors import Refused
from slurmlab.lab import locks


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
