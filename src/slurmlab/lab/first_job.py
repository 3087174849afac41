"""The job that shows a lab to be ready, and the evidence when it does not run."""

import re
import shlex

from slurmlab.core.errors import LabError
from slurmlab.lab import daemons
from slurmlab.lab.cluster import Lab
from slurmlab.lab.lua import lua_errors_in
from slurmlab.scenarios.hosts import CONTROLLER, LOGIN
from slurmlab.scenarios.spec import ClusterSpec

NAME = "slurmlab-ready"
# A twin keeps its site's timers, under which a scheduler may rest for minutes.
SECONDS = 150
# An entry of a log goes on until the next time stamp, and a Lua error may take several lines.
ENTRY = re.compile(r"^\[.*(?:\n[^\[\n].*)*", re.MULTILINE)


def run_first_job(lab: Lab, spec: ClusterSpec) -> None:
    options = shlex.join(spec.job_options)
    srun = f"cd && timeout {SECONDS} srun --job-name={NAME} {options} echo ran"
    done = lab.shell(LOGIN, "alice").run(srun, timeout=SECONDS + 10)
    if not done.ok or "ran" not in done.stdout:
        raise LabError(
            f"{spec.source}: the lab is not ready, since its first job did not run. "
            + _explain(lab, spec, done.output)
        )


def _explain(lab: Lab, spec: ClusterSpec, srun_said: str) -> str:
    ctl = lab.shell(CONTROLLER)
    log = ctl.run(f"cat {daemons.LOG_DIR}/slurmctld-ctl.log").stdout
    lua_errors = [entry for entry in ENTRY.findall(log) if lua_errors_in(entry)]
    listing = f"squeue --all --states=all --noheader --name={NAME} --format=%N"
    nodes = ctl.run(f"{listing} | xargs -r scontrol show hostnames").stdout.split()
    if nodes:
        advice = f"It was given {', '.join(nodes)}, and failed there. Look for the cause below."
    elif lua_errors:
        advice = "A Lua script has an error. Mend the script."
    elif "queued and waiting" in srun_said:
        advice = (
            f"It got no node within {SECONDS} s. "
            "If it needs another partition, QOS or reservation, list the options under ready_job."
        )
    elif "Unable to allocate resources" in srun_said:
        advice = "Slurm refused it. If it needs options, list them under ready_job."
    else:
        advice = "srun gave up before the controller had taken it. Look for the cause below."
    parts = [advice, f"srun said:\n{srun_said}"]
    if lua_errors:
        parts += ["The controller's Lua errors:", *(f"  {it}" for it in lua_errors)]
    parts.append(f"The controller's log ends:\n{daemons.log_tail(ctl, 'slurmctld')}")
    for name in nodes[:3]:
        node = lab.shell(spec.conf.nodes[name].get("NodeHostname", name))
        parts.append(f"The log of {name} ends:\n{daemons.log_tail(node, 'slurmd')}")
    return "\n".join(parts)
