"""A client's description, and the judgement of what it did."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.clients.description import read_client
from slurmlab.clients.driver import Truth
from slurmlab.clients.events import Events
from slurmlab.clients.judge import ANSWERS, Conduct, faults_of
from slurmlab.clients.situations import SITUATIONS
from slurmlab.core.errors import InputError
from slurmlab.slurm.releases import Release

LOG = "1 launch\n4 start 7 -\n6 finish 7 -\n8 exit 0\n"
RIGHT = Conduct(
    Events.parse(LOG),
    "noise\r\nSucceeded\r\n\n",
    Truth(("succeeded",), "completed", 5, 1),
    1,
    [7],
    [],
)


@pytest.mark.parametrize(
    ("changes", "faults"),
    [
        ({}, []),
        ({"stdout": "failed"}, ["wrong"]),
        ({"stdout": "succeeded\nTraceback", "left_active": [7]}, ["crashed", "left a job behind"]),
        ({"truth": None}, ["early"]),
        ({"events": Events.parse(LOG.replace("8 exit", "5.5 exit"))}, ["early"]),
        ({"events": Events.parse(LOG.replace("8 exit 0\n", ""))}, ["hung"]),
        (
            {"events": Events.parse(LOG + "9 finish 7 1\n"), "truth": Truth(ANSWERS, "", 5, 0)},
            ["early"],
        ),
        ({"submitted": [7, 8]}, ["submitted twice"]),
        ({"submitted": []}, ["wrong"]),
        ({"left_active": [7]}, ["left a job behind"]),
    ],
)
def test_each_fault_has_its_name(changes, faults):
    assert list(faults_of(replace(RIGHT, **changes))) == faults


@given(st.integers(0, len(LOG) - 1))
def test_a_log_that_is_still_being_written_shows_no_exit(length):
    assert Events.parse(LOG[:length]).exited is None


def described(folder, text):
    (folder / "client.yml").write_text(f"name: x\nrun: x\n{text}")
    return read_client(folder, SITUATIONS)


def test_a_known_failure_may_be_of_some_releases(tmp_path):
    client = described(
        tmp_path, "pip: tool>=1,<2\nknown_failures:\n  Purged: {outcome: Hung, slurm: [22.05]}"
    )

    assert client.packages.requirements == ["tool>=1,<2"]
    assert client.known_fault("purged", Release(22, 5)) == "hung"
    assert client.known_fault("purged", Release(26, 5)) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("array: true", "Did you mean arrays?"),
        ("pip: [tool>=1,<2]", "Quote a requirement that has commas"),
        ("pip: [./gone]", "does not exist"),
        ("apt: ['gcc; reboot']", "not the name of a package"),
        ("known_failures: {purge: hung}", "Did you mean purged?"),
        ("known_failures: {purged: slow}", "unknown outcome"),
        ("known_failures: {success: hung}", "can't be judged"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        described(tmp_path, text)

    assert message in str(caught.value)
