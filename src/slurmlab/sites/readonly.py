"""What a check may say on a site. Only `slurm.submit` and a job's own methods change anything.

This catches a check that was written for a lab. It can't look into a program on the site.
"""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from slurmlab.core.errors import InputError
from slurmlab.slurm.scripts import DIRECTIVE

# The last ones are the wrappers that Slurm ships for other batch systems.
ALWAYS_CHANGE = {
    *("salloc", "sattach", "sbcast", "scancel", "scrun", "sjobexitmod", "sview"),
    *("bkill", "bsub", "qalter", "qdel", "qhold", "qrerun", "qrls", "qsub"),
}
HELP = {"--help", "--usage", "--version", "-V"}
# Each of these commands only reads if it begins with one of these words.
FIRST_WORDS = {
    "sacctmgr": {"help", "list", "ping", "show", "version"},
    "sbatch": {"--test-only"},
    "scontrol": {"completing", "getent", "help", "listpids", "pidinfo", "ping", "show", "version"},
    "scrontab": {"-l"},
    "srun": {"--test-only"},
    "strigger": {"--get"},
}
# They look at a file or a name, and run nothing.
INERT = {
    *("cat", "dpkg", "echo", "file", "grep", "ldd", "ls", "md5sum", "readlink", "rpm"),
    *("sha256sum", "stat", "test", "type", "which"),
}
TAKE_A_VALUE = ("-M", "--clusters", "-u", "--uid")
SEPARATORS = "();<>|&`\n"
# With these a job would escape the run's folder, cluster or guards. sbatch takes any prefix.
ESCAPES = ("chdir", "clusters", "gid", "quiet", "test-only", "uid", "wait", "wrap")
SHORT_ESCAPES = re.compile(r"-[HOkqsv]*[DMQW]")


def require_reading(words: Sequence[object]) -> None:
    texts = list(map(str, words))
    if texts and texts[0] not in INERT and (command := _change_in(texts)):
        raise InputError(
            f"on a site, run, ask and must only read, and {command} may submit or change "
            "something. Use slurm.submit, and the job's own cancel, requeue and release. "
            "For a dry run, put --test-only first."
        )


def require_contained(script: str, options: Mapping[str, object]) -> None:
    """Raise if the job could escape the guards, or would submit or change other jobs."""
    lines = script.splitlines()
    directives = (it.split()[1:] for it in map(str.strip, lines) if DIRECTIVE.match(it))
    words = [f"--{it.replace('_', '-')}" for it in options] + [it for on in directives for it in on]
    for word in words:
        name = word.removeprefix("--").partition("=")[0]
        is_long = word.startswith("--") and any(it.startswith(name) for it in ESCAPES)
        if is_long or SHORT_ESCAPES.match(word) or word.lower() in ("hetjob", "packjob"):
            raise InputError(f"on a site, a job can't have {word.partition('=')[0]}")
    code = "\n".join(it for it in lines if not it.lstrip().startswith("#"))
    # Inside a job, srun only starts a step.
    if command := _change_in([code], allowed={"srun"}):
        raise InputError(f"on a site, a job's script can't run {command}: no guard would see it")


def _change_in(texts: Iterable[str], allowed: Iterable[str] = ()) -> str:
    """Return the first Slurm command that changes something, or an empty text.

    Every word counts, since `env`, `timeout` and `sh -c` run what follows them.
    """
    quoteless = re.sub(r"""["'\\]""", "", " ".join(texts))
    for simple in re.split(f"[{re.escape(SEPARATORS)}]", quoteless):
        words = simple.split()
        for place, word in enumerate(words):
            begins = not place or re.fullmatch(r"-\w*c", words[place - 1])
            if begins and (word in INERT or words[place : place + 2] == ["command", "-v"]):
                break
            name = PurePosixPath(word).name
            if name not in allowed and _changes(name, words[place + 1 :]):
                return shlex.join([name, *words[place + 1 : place + 2]])
    return ""


def _changes(name: str, arguments: list[str]) -> bool:
    if len(arguments) == 1 and arguments[0] in HELP:
        return False
    if name == "sdiag":
        return any(re.fullmatch(r"-[a-z]*r[a-z]*|--r[a-z]*", it) for it in arguments)
    if name not in FIRST_WORDS:
        return name in ALWAYS_CHANGE
    if name in ("sacctmgr", "scontrol"):
        pairs = pairwise(["", *arguments])
        arguments = [it.lower() for last, it in pairs if it[0] != "-" and last not in TAKE_A_VALUE]
    # Having listed runaway jobs, sacctmgr goes on to end them.
    mends = name == "sacctmgr" and any(it.startswith(("runa", "orph", "lost")) for it in arguments)
    return mends or not arguments or arguments[0] not in FIRST_WORDS[name]
