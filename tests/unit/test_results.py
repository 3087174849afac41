import json
import os
from xml.etree import ElementTree

import pytest

from slurmlab.app.cli import main
from slurmlab.core.errors import InputError, Refused
from slurmlab.results.compare import compare
from slurmlab.results.folder import ReportFolder
from slurmlab.results.junit import to_junit
from slurmlab.results.matrix import Matrix
from slurmlab.results.model import Check, Result


def result(*outcomes, **observed):
    checks = [
        Check(f"c{n}", "s", it, "why\x1b", observed=observed, covers=["scenario s"])
        for n, it in enumerate(outcomes)
    ]
    return Result(checks=checks, asked=["scenario s"])


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        (["passed", "skipped"], "passed"),
        (["passed", "inconclusive", "failed"], "failed"),
        (["passed", "inconclusive"], "inconclusive"),
        (["skipped"], "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_the_verdict_and_junit_agree(outcomes, verdict):
    made = result(*outcomes)
    suite = ElementTree.fromstring(to_junit(made))[0]
    assert made.verdict == verdict
    assert (suite.get("failures") == suite.get("errors") == "0") == (verdict == "passed")


def test_the_least_that_format_1_promises_can_be_opened(tmp_path):
    check = {"id": "a", "scenario": "s", "outcome": "passed", "reason": "", "seconds": 5.1}
    document = {"format": 1, "verdict": "passed", "slurm": "26.05.5", "checks": [check]}
    (tmp_path / "result.json").write_text(json.dumps(document))
    assert Result.load(tmp_path).verdict == "passed"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "needs a newer"),
        ("[]", "not a result"),
        ("{", "not a result"),
        ('{"format": 1, "checks": [{"id": "a", "scenario": "", "outcome": "OK"}]}', "not a result"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Result.load(tmp_path)


def test_a_new_run_removes_only_what_the_last_one_wrote(tmp_path):
    folder = ReportFolder(tmp_path)
    folder.finish(result("passed"))
    folder.write("evidence/a/log", b"")
    folder.write("evidence/b/log", b"")
    (tmp_path / "evidence/b/notes.txt").write_text("mine")

    folder.begin(os.getpid())

    assert Result.load(tmp_path).verdict == "inconclusive"
    assert [str(it.relative_to(tmp_path)) for it in tmp_path.glob("evidence/*/*")] == [
        "evidence/b/notes.txt"
    ]
    assert not (tmp_path / "evidence/a").exists()


def test_a_matrixs_versions_are_cleared_with_it(tmp_path):
    ReportFolder(tmp_path).subfolder("22.05").finish(result("passed"))
    ReportFolder(tmp_path / "another-run").finish(result("passed"))

    ReportFolder(tmp_path).clear(os.getpid())

    assert [path.parent.name for path in tmp_path.glob("*/result.json")] == ["another-run"]


def test_somebody_elses_junit_xml_is_not_overwritten(tmp_path):
    (tmp_path / "junit.xml").write_text("mine")
    with pytest.raises(Refused, match="not written by slurmlab"):
        ReportFolder(tmp_path).begin(os.getpid())
    assert (tmp_path / "junit.xml").read_text() == "mine"


def test_differences_are_said_in_words():
    old = result("passed", **{"exit code": "0:0", "fields": ["a", "b"], "same": "x"})
    new = result("passed", **{"exit code": "0:54", "fields": ["b", "c"], "same": "x"})
    assert [it.sentence for it in compare({"A": old, "B": old, "C": new}).differences] == [
        "exit code: 0:0 on A and B; 0:54 on C.",
        "fields: from B, C adds c and drops a.",
    ]


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (result("passed", "passed"), 0),
        (result("passed", "failed"), 1),
        (result("passed", "inconclusive"), 2),
        (result("passed"), 2),
        (Result(stopped="no engine"), 2),
        (Result(checks=result("passed", "passed").checks, asked=["scenario other"]), 2),
    ],
    ids=["same", "differs", "inconclusive", "fewer", "stopped", "unproven"],
)
def test_diff_finds_nothing_only_if_it_compared_everything(tmp_path, other, status):
    ReportFolder(tmp_path / "a").finish(result("passed", "passed"))
    ReportFolder(tmp_path / "b").finish(other)
    assert main(["diff", str(tmp_path / "a"), str(tmp_path / "b")]) == status


def test_a_matrix_passes_only_if_every_version_does():
    assert Matrix({"a": result("passed"), "b": Result(stopped="x")}).verdict == "inconclusive"
    assert Matrix({}).verdict == "inconclusive"
