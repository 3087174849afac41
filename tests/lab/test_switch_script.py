"""scenarios/lua-switch/switch.lua under the image's Lua, with a stand-in `slurm` table.

This tests the script alone. It says nothing about Slurm's switch/lua.
"""

import pytest
from driver import run

from slurmlab.core.paths import ROOT

PRELUDE = f"""
slurm = {{SUCCESS = 0, ERROR = -1}}
local loaded = (function()
{(ROOT / "scenarios/lua-switch/switch.lua").read_text()}
end)()
assert(loaded == slurm.SUCCESS)
local function start(network) return slurm_switch_job_start({{job_id = 7, network = network}}) end
local function info(network) return select(2, start(network)) end
local step = {{job_id = 7}}
local function journal(hook) return io.open("/tmp/switch-here-" .. hook):read("*a") end
"""
VALUES = (
    "{'count'=42,'inner'={'off'=false},'list'={1=1.5,2='two'},'mode'='values','on'=true,"
    "'token'='7'}"
)
CASES = {
    "declines": ("print(start('decline'))", "0 nil"),
    "empty": ("print(next(info('empty')))", "nil"),
    "output": (
        "print = function(text) io.write('logged: ', text, ' ') end "
        "io.stderr = {write = function(_, text) io.write('stderr: ', text) io.flush() end} "
        "local execute = os.execute "
        "os.execute = function(command) execute('exec 2>&1; ' .. command) end start('output')",
        "logged: printed for job 7 by io.write stderr: by io.stderr by a child by a child",
    ),
    "no-stepinfo": (
        "print(slurm_switch_step_preinit(step), slurm_switch_step_postfini(step), "
        "select(2, slurm_switch_step_init(step)).SWITCH_TOKEN)",
        "0 0 none",
    ),
    "child": ("os.execute = print print(info('child').mode)", "sleep 30 & child"),
    "environment": (
        "local _, env = slurm_switch_step_init(step, info('values'))"
        "print(env.SWITCH_JOB, env.SWITCH_TOKEN, journal('step_init'))",
        "7 7 7 -",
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
