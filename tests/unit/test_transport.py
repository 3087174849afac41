import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import LabError
from slurmlab.core.shell import Shell

pytestmark = pytest.mark.skipif(not shutil.which("timeout"), reason="this host has no `timeout`")


@pytest.fixture(scope="module")
def shell():
    shell = Shell("here", ["sh"])
    yield shell
    shell.close()


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_words_and_input_stay_text(shell, text):
    assert shell.must(["printf", "%s", text]) == text
    assert shell.must("cat", text.encode()) == text


def test_status_and_streams_are_kept_apart(shell):
    done = shell.run("printf out; printf err >&2; exit 124")
    assert (done.status, done.stdout, done.stderr) == (124, "out", "err")


def test_much_input_and_output_do_not_block(shell):
    assert len(shell.must("tee /dev/stderr", b"x" * 1_000_000)) == 1_000_000


def test_a_command_is_ended_at_its_deadline(shell):
    with pytest.raises(LabError, match="no answer within"):
        shell.run("tail -f /dev/null", timeout=0.2)
    assert shell.must("echo next") == "next\n"


def test_a_lost_host_is_not_a_failed_command():
    with pytest.raises(LabError, match=r"lost the connection to gone\. no route"):
        Shell("gone", ["sh", "-c", "echo no route >&2"]).run("true")
