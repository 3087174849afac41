"""What a pass needs, and what a report folder shows to whom."""

import json
import os
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import LabError
from slurmlab.lab.lua import lua_errors_in
from slurmlab.results.folder import UNFINISHED, ReportFolder
from slurmlab.results.masking import MASK, Mask
from slurmlab.results.model import NOT_RUN, Check, Result
from slurmlab.results.summary import summarise

TWIN = {"of": "heron", "changes": [], "findings": [], "not_rehearsed": []}
ENTRIES = st.lists(st.sampled_from(["scenario a", "scenario b", "path c.py"]), unique=True)
CHECKS = st.builds(
    Check,
    st.just("id"),
    st.just("a"),
    st.sampled_from(["passed", "passed", "passed", "skipped", "inconclusive", "failed"]),
    covers=ENTRIES,
    jobs_run=st.integers(0, 1),
    side_effects=st.sampled_from([{}, {"Lua errors": 0}, {"Lua errors": 1}]),
)


def proven(**changes):
    check = Check("a", "a", "passed", covers=["scenario a"], jobs_run=2)
    return Result(**{"asked": ["scenario a"], "checks": [check]} | changes)


@given(st.lists(CHECKS, max_size=3), ENTRIES, st.sampled_from([{}, TWIN]), st.booleans())
def test_a_run_passes_exactly_when_it_has_its_proof(checks, asked, twin, has_stopped):
    result = Result(checks=checks, asked=asked, twin=twin, stopped="why" * has_stopped)
    outcomes = {it.outcome for it in checks}

    assert (result.verdict == "passed") == bool(
        outcomes - {"skipped"} == {"passed"}
        and not has_stopped
        and asked
        and all(any(entry in it.covers for it in checks) for entry in asked)
        and not any(it.side_effects.get("Lua errors") for it in checks)
        and (not twin or any(it.jobs_run for it in checks if it.outcome == "passed"))
    )
    assert Result.from_document(json.loads(result.to_json())) == result


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"asked": []}, "did not record what it was asked"),
        ({"asked": ["scenario a", "target b"]}, "The target b gave no outcome."),
        (
            {"twin": TWIN, "checks": [Check("a", "a", "passed", covers=["scenario a"])]},
            "No job ran, so the twin is untested.",
        ),
    ],
)
def test_the_summary_and_the_report_say_which_proof_is_missing(tmp_path, changes, words):
    result = proven(**changes)
    ReportFolder(tmp_path).finish(result)

    assert result.verdict == "inconclusive"
    assert words in summarise(result, tmp_path)
    assert all(words in (tmp_path / it).read_text() for it in ("report.html", "junit.xml"))


@pytest.mark.parametrize(("faults", "verdict"), [([], "inconclusive"), (["hung"], "passed")])
def test_a_client_must_have_met_one_of_the_situations_that_were_chosen(faults, verdict):
    checks = [
        Check("success", "", "passed", covers=["situation success"], jobs_run=1),
        Check("purged", "", "skipped", covers=["situation purged"], faults=faults),
    ]
    asked = ["situation success", "situation purged"]

    assert Result(client={"name": "mine"}, asked=asked, checks=checks).verdict == verdict


def test_the_summary_ends_with_the_proof_in_numbers():
    *_, proof, verdict, _ = summarise(proven(twin=TWIN), Path()).splitlines()

    assert proof == "Checked: 1 of 1 scenarios; jobs run: 2."
    assert verdict.startswith("Verdict: passed for a twin of heron:")


def test_a_result_of_the_first_release_keeps_its_verdict(tmp_path):
    check = {"id": "a", "scenario": "s", "outcome": "passed"}
    twin = {"changes": [], "findings": [], "not_rehearsed": []}
    (tmp_path / "result.json").write_text(
        json.dumps({"format": 1, "twin": twin, "checks": [check]})
    )

    ReportFolder(tmp_path / "again").finish(Result.load(tmp_path))

    assert "Verdict: passed for a twin:" in summarise(Result.load(tmp_path / "again"), tmp_path)


def test_an_earlier_runs_result_is_not_this_runs(tmp_path):
    folder = ReportFolder(tmp_path)
    folder.finish(proven())
    with pytest.raises(LabError, match="an earlier run's"):
        folder.load(os.getpid())

    folder.begin(os.getpid())

    assert folder.load(os.getpid()).stopped == UNFINISHED


def test_parts_add_up_and_a_stop_keeps_their_outcomes(tmp_path):
    def part(own):
        checks = [Check(it, "", "inconclusive", NOT_RUN) for it in "abc"]
        checks["abc".index(own)] = Check(own, "", "passed")
        return Result(checks=checks, notes=[own])

    folder = ReportFolder(tmp_path)
    folder.begin(os.getpid())
    folder.merge(part("b"))
    folder.merge(part("a"))
    folder.stop(os.getpid(), "no engine")

    result = Result.load(tmp_path)
    assert [it.outcome for it in result.checks] == ["passed", "passed", "inconclusive"]
    assert (result.stopped, result.notes) == ("no engine", ["b", "a"])


def test_a_full_disk_is_named_and_spoils_no_file(tmp_path):
    folder = ReportFolder(tmp_path)
    folder.begin(os.getpid())
    (tmp_path / ".result.json.slurmlab").symlink_to("/dev/full")

    with pytest.raises(LabError, match="No space left on device"):
        folder.finish(proven())

    assert Result.load(tmp_path).stopped == UNFINISHED


def modes(folder):
    return {it.name: stat.S_IMODE(it.stat().st_mode) for it in folder.rglob("*") if it.is_file()}


def test_a_twins_report_is_private_and_the_users_own_files_stay_as_they_are(tmp_path):
    (tmp_path / "notes.txt").touch(0o644)
    folder = ReportFolder(tmp_path)
    folder.begin(os.getpid())
    folder.finish(proven(twin=TWIN))
    folder.write("matrix.json", b"{}")

    assert {name for name, mode in modes(tmp_path).items() if mode != 0o600} == {"notes.txt"}
    assert not (tmp_path / ".gitignore").exists()


def test_evidence_is_private_and_masked(tmp_path):
    folder = ReportFolder(tmp_path)
    script = b'local API_TOKEN = "tok-123"\n\xff url = "https://me:hunter2@example.org"'

    name = folder.add_evidence("a", [("job_submit.lua", script)])

    saved = (tmp_path / name / "job_submit.lua").read_bytes()
    assert saved == script.replace(b"tok-123", MASK.encode()).replace(b"hunter2", MASK.encode())
    assert modes(tmp_path)["job_submit.lua"] == 0o600


@given(
    st.text(st.characters(min_codepoint=33, max_codepoint=500, exclude_characters="*"), min_size=8)
)
def test_a_password_is_masked_wherever_it_stands(secret):
    settings = {"JobCompPass": secret, "MaxJobCount": "100000"}
    mask = Mask(settings)

    assert mask.data(settings) == {"JobCompPass": MASK, "MaxJobCount": "100000"}
    assert secret not in mask.text(f"* {secret} *")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("JobCompPass=slurm\nSlurmUser=slurm", f"JobCompPass={MASK}\nSlurmUser=slurm"),
        ('{"JobCompPass": "a b"}', f'{{"JobCompPass": "{MASK}"}}'),
        ("JobCompPass             = slurm", f"JobCompPass             = {MASK}"),
        ("JobCompParams=api_key=abc,b=1 PWD=/home", f"JobCompParams=api_key={MASK},b=1 PWD=/home"),
        ("AccountingStoragePass   = (null)", None),
        ("3 passed: token == 3, jwt_key=/etc/slurm/jwt.key", None),
    ],
)
def test_a_short_password_is_masked_beside_its_key(text, shown):
    mask = Mask({"JobCompPass": "slurm", "AuthAltParameters": ["jwt_key=/etc/slurm/jwt.key"]})
    assert mask.text(text) == (shown or text)


@pytest.mark.parametrize(
    ("line", "is_error"),
    [
        ("error: job_submit/lua: /etc/slurm/job_submit.lua: /etc/slurm/job_submit.lua:2: x", True),
        ("job_submit/lua: /etc/slurm/job_submit.lua: non-numeric return code", True),
        ("error: _set_job_field: unrecognized field: timelimit", True),
        ("error: /etc/slurm/burst_buffer.lua: bad argument", True),
        ("error: lua: see job_submit.lua: the script's own message", False),
        ("debug:  loading /etc/slurm/job_submit.lua: done", False),
    ],
)
def test_lua_errors_are_told_from_a_scripts_own_messages(line, is_error):
    assert (
        lua_errors_in(f"slurmctld-ctl.log:7:[2027-01-02T10:00:00.000] {line}") == [line] * is_error
    )
