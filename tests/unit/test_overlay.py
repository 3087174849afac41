"""The files that lab_slurm_conf may name."""

import json

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret, VaultSecretsContext

from slurmlab.core import textyaml
from slurmlab.core.errors import InputError
from slurmlab.scenarios.overlay import read_overlay

SECRETS = [("default", VaultSecret(b"open sesame"))]
EXPECTED = {"SchedulerParameters": "defer,bf_window=60", "TmpFS": "/a b#c", "MaxTime": "1:30:00"}
CONF = 'SchedulerParameters=defer,bf_window=60\nTmpFS="/a b\\#c"\nMaxTime=1:30:00\n'


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "mine").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_overlay(str(tmp_path / "mine"))

    return read


@pytest.fixture
def password(monkeypatch):
    """As ansible-playbook does when it is given one."""
    monkeypatch.setattr(VaultSecretsContext, "_current", VaultSecretsContext(SECRETS))


def encrypted(text):
    return VaultLib(SECRETS).encrypt(text).decode()


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(EXPECTED, indent=2),
        CONF,
        "\ufeff" + CONF.replace("\n", "  # why: not\r\n"),
        b"# Caf\xe9\n\n" + CONF.encode(),
        CONF.replace("SchedulerParameters=defer,", "  schedulerparameters = defer,\\\n"),
    ],
    ids=["yaml", "conf", "windows", "latin-1", "continued"],
)
def test_both_syntaxes_give_the_same_settings(read, saved):
    assert read(saved) == EXPECTED


def test_an_include_is_followed(read, tmp_path):
    (tmp_path / "more.conf").write_text(CONF)
    assert read("Include more.conf\n") == EXPECTED


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "holds no setting"),
        ("---\n# KillWait: 5\n", "holds no setting"),
        ("KillWait=5\nNodeName=a[1-2] CPUs=4", "line 2: .* give it as lab_site_conf"),
        ("PartitionName=a Nodes=ALL", "takes no PartitionName line"),
        ("KillWait=5\nkillwait=6", "line 2: killwait is given twice"),
        ("KillWait=5 MinJobAge=6", "nothing after KillWait"),
        ("KillWait=5\nMinJobAge: 6", "line 2"),
        ("lab_slurm_conf: {KillWait: 5}", "Give it as -e @"),
    ],
)
def test_mistakes_are_named(read, saved, message):
    with pytest.raises(InputError, match=message):
        read(saved)


@pytest.mark.parametrize(
    "saved",
    [f"JobCompPass: !vault {json.dumps(encrypted('hunter2'))}", encrypted("JobCompPass: hunter2")],
    ids=["value", "file"],
)
def test_a_vault_is_read_with_ansibles_password(read, saved, request):
    with pytest.raises(InputError, match="--ask-vault-pass"):
        read(saved)
    request.getfixturevalue("password")
    assert read(saved) == {"JobCompPass": "hunter2"}


def test_a_vault_value_that_is_not_used_needs_no_password():
    text = f"ansible_password: !vault {json.dumps(encrypted('hunter2'))}\nours: 1"
    assert textyaml.parse(text, "f", decrypt=True)["ours"] == "1"
