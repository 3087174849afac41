"""`slurmlab clock`: shows a running lab's time, or moves it on."""

import os
import re
from datetime import timedelta

from slurmlab.core.errors import InputError, LabError
from slurmlab.lab import doctor, jumps
from slurmlab.lab.claims import Claim
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import CONTROLLER
from slurmlab.slurm.values import clock_seconds

UNITS = {"w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?"
PART += r"|s(?:ec(?:ond)?s?)?) *"


def read_duration(text: str) -> int:
    """Return the seconds of a text such as +90m, +2d12h or +1-00:00:00."""
    typed = text.strip().lower().removeprefix("+")
    if re.fullmatch(f"(?:{PART})+", typed):
        seconds = round(sum(float(n) * UNITS[unit[0]] for n, unit in re.findall(PART, typed)))
    else:
        # Slurm reads 90 as minutes and 1:30 as minutes and seconds, which few would expect here.
        seconds = (("-" in typed or typed.count(":") == 2) and clock_seconds(typed)) or 0
    if not seconds:
        raise InputError(
            f"{text!r} is not a time by which the clock can go forward. "
            "Write it as +90m, +2d12h or +1-00:00:00."
        )
    return seconds


def show_or_advance(name: str, duration: str) -> str:
    seconds = read_duration(duration) if duration else 0
    doctor.require_engine()
    lab = Lab(name)
    if not lab.member(CONTROLLER).running:
        raise LabError(f"The lab {name} has stopped. Run up.yml or down.yml.")
    is_movable = jumps.is_movable(lab)
    if seconds:
        # A jump must not come between the checks of a run.
        Claim(name, os.getpid())
        if not is_movable:
            chosen = f"The lab {name} has lab_clock=real. Switch it with -e lab_clock=movable."
            raise LabError(chosen if jumps.has_library(lab) else jumps.NO_LIBRARY)
        jumps.advance(lab, seconds)
    now = lab.shell(CONTROLLER).must("date -u +%FT%TZ").strip()
    ahead = timedelta(seconds=jumps.seconds_ahead(lab))
    return f"{now} ({ahead} ahead of this host)" if is_movable else f"{now} (the real clock)"
