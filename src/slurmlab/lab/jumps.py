"""Moves a lab's clock, in such a way that only the time changes."""

import math
from datetime import timedelta
from pathlib import Path

from slurmlab.core.clock import Deadline
from slurmlab.core.errors import InputError, LabError
from slurmlab.core.shell import Shell
from slurmlab.jobs.commands import PARSABLE
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import CONTROLLER, LOGIN
from slurmlab.slurm.releases import release_data

STATE = "/var/lib/lab-clock"
LIBRARY = "/usr/local/lib/lab/clock.so"
NO_LIBRARY = (
    "This lab has the real clock, since its image lacks the library that moves it. "
    "That needs a base with a C compiler among its packages, and with no /etc/ld.so.preload."
)
# The file is written in place, since running processes have it mapped.
RESET = f"""
mkdir -p {STATE} && head -c 8 /dev/zero | dd of={STATE}/offset conv=notrunc status=none
"""
TURN = {"movable": f"echo {LIBRARY} >{STATE}/preload", "real": f": >{STATE}/preload"}
PROGRAM = Path(__file__).with_name("inside") / "jump.py"
PATIENCE_SECONDS = 120
# Slurm makes up for each period of PriorityCalcPeriod, which takes some ten seconds for a year.
MAX_JUMP = timedelta(days=366)
# Slurm keeps some times in 32 bits.
MAX_AHEAD = timedelta(days=3660)
MAX_STEPS = 500
# No command shows that a step's credential has reached its nodes, which is so within this time.
LAUNCH_SECONDS = 2
# The controller is asked only if it runs, since a command would try again for many seconds.
WHAT_RUNS = f"""
date '+now %s'
pgrep --runstates D,R,S --exact 'slurmctld(-wlm)?' >/dev/null || exit 0
export {PARSABLE}
squeue --all --noheader --states=RUNNING --format='job %A %S %B' &&
squeue --all --noheader --steps --format='step %i %S' &&
scontrol show config | sed -n 's/^InactiveLimit *= /inactive /p'
find /var/lib/slurm/slurmd-* -maxdepth 1 -type s -printf 'socket %f\\n' 2>/dev/null || true
"""
# sbatch --wait asks after its job at least every 32 seconds.
SBATCH_POLL_SECONDS = 34
LATEST_ENDS = f"""
date +%s
pgrep --runstates D,R,S --exact 'slurmctld(-wlm)?' >/dev/null || exit 0
{PARSABLE} squeue --all --noheader --states=CA,CD,F,NF,OOM,PR,TO --format=%e | grep -x '[0-9]*' || :
"""
INTERACTIVE_JOBS = "scontrol --all --oneliner show job | grep 'JobState=RUNNING .* BatchFlag=0 '"


def has_library(lab: Lab) -> bool:
    return lab.shell(CONTROLLER).run_short(["test", "-e", LIBRARY]).ok


def is_movable(lab: Lab) -> bool:
    return lab.shell(CONTROLLER).run_short(["test", "-s", f"{STATE}/preload"]).ok


def seconds_ahead(lab: Lab) -> int:
    """Return how far the lab's clock has been moved since the last reset."""
    return int(lab.shell(CONTROLLER).run_short(f"od -An -td8 {STATE}/offset").stdout or 0)


def advance(lab: Lab, seconds: int) -> None:
    """Move the clock on, and return once the controller has done all that fell due."""
    if seconds > MAX_JUMP.total_seconds():
        raise InputError(f"the clock advances by at most {MAX_JUMP.days} days at a time")
    if seconds + seconds_ahead(lab) > MAX_AHEAD.total_seconds():
        raise InputError(f"the clock goes at most {MAX_AHEAD.days} days ahead. Reset the lab.")
    ctl, left = lab.shell(CONTROLLER), seconds
    _await_waiting_sbatch(lab)
    while left:
        step = min(left, _longest_step(ctl, _await_launches(ctl), left))
        _run(lab, step)
        left -= step


def catch_up(lab: Lab) -> None:
    """Have the controller do now what it would do within two seconds. The time stays as it is."""
    _run(lab, 0)


def _run(lab: Lab, seconds: int) -> None:
    rests = lab.release.pick(release_data()["main_loop_rests"])
    command = ["python3", "-IS", "-", *map(str, (seconds, rests, PATIENCE_SECONDS))]
    done = lab.shell(CONTROLLER).run(command, PROGRAM.read_bytes(), PATIENCE_SECONDS + 10)
    if not done.ok:
        what = "has moved, but Slurm has not caught up" if done.stdout else "has not moved"
        raise LabError(f"the clock {what}: {done.stderr.strip()}")


def _await_waiting_sbatch(lab: Lab) -> None:
    """Let `sbatch --wait` see its job's end. If a jump purged the job first, it would exit 0."""
    login, ctl = lab.shell(LOGIN), lab.shell(CONTROLLER)
    for _ in Deadline(SBATCH_POLL_SECONDS):
        if not login.run_short("pgrep --runstates D,R,S --exact 'sbatch(.real)?'").ok:
            return
        now, *ends = map(int, ctl.must(LATEST_ENDS).split())
        if all(now - it > SBATCH_POLL_SECONDS for it in ends):
            return


def _await_launches(ctl: Shell) -> int:
    """Wait until no job or step is on its way to a node, and return InactiveLimit.

    A jump would make such a step's credential expire, and such a job count as missing.
    """
    for _ in Deadline(PATIENCE_SECONDS, max_pause=0.2):
        now, inactive_limit, launching, arrived = 0, 0, set(), set()
        for line in ctl.must(WHAT_RUNS).splitlines():
            match line.split():
                case ["now", seconds]:
                    now = int(seconds)
                case ["inactive", seconds, *_]:
                    inactive_limit = int(seconds)
                case ["socket", name]:
                    arrived.add(name.rpartition("_")[2].partition(".")[0])
                case [_, name, start, *_] if start.isdigit() and now - int(start) < LAUNCH_SECONDS:
                    launching |= set() if name.endswith((".batch", ".extern")) else {name}
        if launching <= arrived:
            return inactive_limit
    raise LabError(
        f"the clock has not moved, since steps kept starting for {PATIENCE_SECONDS} s, and a jump "
        "could have made one fail. Hold the job at a gate first."
    )


def _longest_step(ctl: Shell, inactive_limit: int, seconds: int) -> int:
    """Return how far the clock can jump at once. Slurm ends a job whose srun seems long silent."""
    step = max(1, inactive_limit // 3)
    if not inactive_limit or seconds <= step or not ctl.run_short(INTERACTIVE_JOBS).ok:
        return seconds
    if math.ceil(seconds / step) > MAX_STEPS:
        raise InputError(
            f"under InactiveLimit={inactive_limit}, a job of srun or salloc lets the clock advance "
            f"by at most {timedelta(seconds=step * MAX_STEPS)} at a time. Use a batch job."
        )
    return step
