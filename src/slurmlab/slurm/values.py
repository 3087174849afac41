"""Whether a value as Slurm's files spell it is the one that Slurm shows."""

import re

from slurmlab.core.shapes import options_of
from slurmlab.slurm.ranges import expand
from slurmlab.slurm.settings import CLOCK_KEYS

MINUTE_KEYS = {key.lower() for key in CLOCK_KEYS} - {"preemptexempttime"} | {
    "maxwalldurationperjob"
}
CLOCK = re.compile(r"(?:([0-9]{1,9})-)?([0-9]{1,9})(?::([0-9]{1,9}))?(?::([0-9]{1,9}))?")
SYNONYMS = {
    **dict.fromkeys(("(null)", "none", "n/a"), ""),
    **dict.fromkeys(("infinite", "-1"), "unlimited"),
    **dict.fromkeys(("yes", "true"), "1"),
    **dict.fromkeys(("no", "false"), "0"),
}
LOG_LEVELS = "quiet fatal error info verbose debug debug2 debug3 debug4 debug5"
# Options that Slurm adds to the one that is written; those under "" it always adds.
IMPLIED = {
    "accountingstorageenforce": {
        "limits": "associations",
        "qos": "associations",
        "safe": "associations limits",
        "wckeys": "associations",
        "nojobs": "nosteps",
        "all": "associations limits qos safe wckeys",
    },
    "accountingstoragetres": {"": "cpu mem energy node billing fs/disk vmem pages"},
    "prologflags": {"contain": "alloc", "nohold": "alloc", "x11": "alloc contain"},
}


def clock_seconds(text: str) -> int | None:
    """Return the seconds of a time written as minutes, m:s, h:m:s, d-h, d-h:m or d-h:m:s."""
    match = CLOCK.fullmatch(text.strip())
    if not match:
        return None
    days, first, second, third = (int(it or 0) for it in match.groups())
    if match[1] or match[4]:
        return ((days * 24 + first) * 60 + second) * 60 + third
    return first * 60 + second


def meaning(key: str, value: str) -> frozenset[str]:
    """Return the options in a value, each in one standard spelling."""
    key = key.lower()
    if key == "nodes":
        return frozenset(expand(SYNONYMS.get(value.lower(), value)))
    if key in ("requeueexit", "requeueexithold") and re.fullmatch(r"[\d,\[\] -]+", value):
        return frozenset(expand(f"[{re.sub(r'[][ ]', '', value)}]"))
    if key == "state":
        value = value.replace("+", ",")
    # The sockets of a GRES are a list with commas of its own.
    value = re.sub(r"\(S:[\d,-]+\)", "", value)
    options = {_option(key, it) for it in options_of(value.strip('"'))} - {""}
    for option, implied in IMPLIED.get(key, {}).items():
        if not option or option in options:
            options |= set(implied.split())
    if "gres/gpu" in options and key == "accountingstoragetres":
        # Newer releases add these by themselves.
        options -= {"gres/gpumem", "gres/gpuutil"}
    return frozenset(options - ({"all"} if key == "accountingstorageenforce" else set()))


def _option(key: str, typed: str) -> str:
    if typed.startswith("/"):
        return typed
    # A unit, a uid or an address after a name.
    word = re.sub(r" (sec|min|usec|percent)$|(?<=\w)\([\w.:,-]+\)$", "", typed.lower())
    if re.search(r"(type|plugins?)$", key):
        word = word.rpartition("/")[2]
    if key == "oversubscribe" and word in ("yes", "force"):
        word += ":4"
    word = SYNONYMS.get(word, word)
    if key == "enforcepartlimits" and word == "1":
        return "any"
    if key in ("grpwall", "maxwall", "maxwalldurationperjob") and word == "unlimited":
        return ""
    if re.fullmatch(r"[0-9]+\.[0-9]+", word) and "version" not in key:
        return word.rstrip("0").rstrip(".")
    is_clock = key in MINUTE_KEYS or key == "preemptexempttime" or word.count(":") == 2
    if is_clock and (seconds := clock_seconds(word)) is not None:
        return str(-(-seconds // 60) * 60 if key in MINUTE_KEYS else seconds)
    if key.endswith("debug") and re.fullmatch("[0-9]", word):
        return LOG_LEVELS.split()[int(word)]
    if "mem" in key and word == "0":
        return "unlimited"
    if size := re.fullmatch(r"(mem=)?([0-9]{1,15}(?:\.[0-9]+)?)([mgt])", word):
        return f"{size[1] or ''}{round(float(size[2]) * 1024 ** 'mgt'.index(size[3]))}"
    return word
