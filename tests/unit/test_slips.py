import pytest

from slurmlab.core.errors import InputError
from slurmlab.pytest_plugin.source import slip_in
from slurmlab.scenarios.overlay import read_overlay


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("assert (0, 'why')", "always true"),
        ("assert (it for it in [0])", "always true"),
        ("job.wait_until('', lambda r: r.state == 'RUNNING' or 'COMPLETED')", "always true"),
        ("def test_inner(slurm): assert 0", "test_inner in line 2 is indented"),
        ("with pytest.raises(Exception): slurm.submit(partiton='x')", "takes any slip"),
        ("assert record.state != 'failed'", "Did you mean FAILED?"),
        ("assert record.state not in ('FAILED', 'CANCELED')", "Did you mean CANCELLED?"),
        ("assert record.state != 'FAILED' and node.state not in ('DOWN', 'IDLE+DRAIN')", ""),
        ("with pytest.raises(Exception, match='denied'): name = given or 'default'", ""),
    ],
)
def test_a_slip_in_the_source_is_named(tmp_path, body, words):
    (tmp_path / "test_it.py").write_text(f"def test_it():\n    {body}\n")

    slip = slip_in(tmp_path / "test_it.py", "test_it")

    assert words in slip
    assert bool(slip) == bool(words)


@pytest.mark.parametrize(
    "text",
    [
        "JobCompPass: !SEKRET",
        "JobCompPass: *SEKRET",
        "JobCompPass SEKRET\nMinJobAge=5",
        "KillWait: 5\nJobCompPass=SEKRET: x",
        "JobCompPass=a SEKRET",
    ],
)
def test_a_refusal_of_settings_quotes_no_password(tmp_path, text):
    (tmp_path / "mine").write_text(text)

    with pytest.raises(InputError) as refusal:
        read_overlay(str(tmp_path / "mine"))

    assert "SEKRET" not in str(refusal.value)
