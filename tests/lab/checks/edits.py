"""Checks that change their scenario under live jobs. test_apply.py runs them, in this order."""

import pytest

from slurmlab.core.errors import LabError

NAMING = """
    function slurm_job_submit(job) job.comment = "{}" return slurm.SUCCESS end
    function slurm_job_modify() return slurm.SUCCESS end
"""


def test_settings_and_lua_change_under_a_job(slurm, gate, apply):
    held = slurm.submit(gate.wait)
    held.wait_for_start()

    script = {"job_submit.lua": NAMING.format("one")}
    assert apply(slurm_conf={"JobSubmitPlugins": "lua"}, files=script) == "reconfigure"
    assert slurm.submit().record().fields["Comment"] == "one"
    assert apply(files={"job_submit.lua": NAMING.format("two")}) == ""
    assert slurm.submit().record().fields["Comment"] == "two"
    with pytest.raises(LabError, match="Lua script has an error"):
        apply(files={"job_submit.lua": "error('no')"})
    assert slurm.submit().record().fields["Comment"] == "two"

    gate.open()
    held.wait_for("COMPLETED", restarts=0)


def test_the_clock_still_moves_after_a_reconfigure(slurm, gate, apply, clock):
    job = slurm.submit(gate.wait, time=60)
    job.wait_for_start()
    apply(slurm_conf={"KillWait": "1"})

    clock.advance(hours=2)

    assert job.record().state in ("COMPLETING", "TIMEOUT")


def test_a_partition_and_a_node_are_added(slurm, gate, apply):
    held = slurm.submit(gate.wait)
    held.wait_for_start()

    assert apply(nodes=3, partitions={"new": {"Nodes": "n3"}}) == "restart"

    assert slurm.submit(partition="new").wait_for("COMPLETED").nodes == ["n3"]
    gate.open()
    held.wait_for("COMPLETED", restarts=0)


def test_no_edit_is_left(slurm):
    assert "lua" not in slurm.config()["JobSubmitPlugins"]
    assert slurm.must("sinfo", "-ho%R %N").split() == ["main", "n[1-2]"]
