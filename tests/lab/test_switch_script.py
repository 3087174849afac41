"""scenarios/lua-switch/switch.lua under the image's Lua, with a stand-in `slurm` table.

This tests the script alone. It says nothing about Slurm's switch/lua.
"""

import pytest
from driver import run

from slurmlab.paths import ROOT

PRELUDE = f"""
slurm = {{SUCCESS = 0}}
local loaded = (function()
{(ROOT / "scenarios/lua-switch/switch.lua").read_text()}
end)()
assert(loaded == slurm.SUCCESS)
local function start(network) return slurm_switch_job_start({{job_id = 7, network = network}}) end
local function info(network) return select(2, start(network)) end
local step = {{job_id = 7}}
local function journal(hook) return io.open("/tmp/switch-here-" .. hook):read("*a") end
"""
VALUES = "{'count'=42,'inner'={'off'=false,1=1.5},'mode'='values','on'=true}"
CASES = {
    "declines": ("print(start('decline'))", "0 nil"),
    "empty": ("print(next(info('empty')))", "nil"),
    "prints": ("print(info('print').mode)", "noise on standard output print"),
    "child": ("os.execute = print print(info('child').mode)", "sleep 20 & child"),
    "environment": (
        "local _, env = slurm_switch_step_init(step, info('values'))"
        "print(env.SWITCH_JOB, env.SWITCH_MODE, journal('step_init'))",
        "7 values 7 -",
    ),
    "complete": (
        "slurm_switch_job_complete(step, info('values')) slurm_switch_job_complete(step, {})"
        "print(journal('job_complete'))",
        f"7 {VALUES} 7 {{}}",
    ),
    "preinit": (
        "for _, it in ipairs({'values', 'preinit-fails', 'preinit-error'}) do "
        "local ok, status = pcall(slurm_switch_step_preinit, step, info(it)) "
        "print(ok and status) end",
        "0 -1 false",
    ),
    "postfini": (
        "print(slurm_switch_step_postfini(step, {}), "
        "slurm_switch_step_postfini(step, info('postfini-fails')))",
        "0 -1",
    ),
    "special-steps": (
        "print(slurm_switch_setup_special_steps(), journal('setup_special_steps'))",
        "false 0 -",
    ),
}


@pytest.mark.parametrize(("calls", "printed"), CASES.values(), ids=CASES)
def test_hook(newest, calls, printed):
    container = ("--rm", "-i", "--network=none", "--hostname=here", "--env=SWITCH_JOURNAL=/tmp")
    done = run("docker", "run", *container, newest.tag, "lua", "-", input=PRELUDE + calls)
    assert done.text == printed
