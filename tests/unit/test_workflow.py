import shutil
import subprocess

import pytest
import yaml

from slurmlab.cluster.sources import known_versions
from slurmlab.core.paths import ROOT

WORKFLOW = ROOT / ".github/workflows/matrix.yml"


def test_the_workflow_has_a_job_for_each_version():
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"]
    assert jobs["lab"]["strategy"]["matrix"]["slurm"] == known_versions()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_actionlint():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
