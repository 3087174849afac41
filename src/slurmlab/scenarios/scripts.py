"""Finds the files of a scenario that Slurm would never load."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from slurmlab.core.errors import InputError
from slurmlab.core.shapes import options_of
from slurmlab.slurm.settings import Layer, merge

# Slurm loads each of these by name, but only when its key says so.
LUA_KEYS = {
    "job_submit.lua": "JobSubmitPlugins",
    "cli_filter.lua": "CliFilterPlugins",
    "jobcomp.lua": "JobCompType",
    "burst_buffer.lua": "BurstBufferType",
    "switch.lua": "SwitchType",
}
# Slurm looks for these beside slurm.conf, in this letter case.
FOUND_BY_NAME = (
    *LUA_KEYS,
    *("acct_gather.conf", "burst_buffer.conf", "cgroup.conf", "gres.conf", "helpers.conf"),
    *("job_container.conf", "mpi.conf", "oci.conf", "plugstack.conf", "topology.conf"),
)
# At these levels slurmctld does not log that a script returned no number.
QUIET_LEVELS = ("quiet", "fatal", "error", "0", "1", "2")
WORD = re.compile(rb"[\w.\x80-\xff-]+")


def refuse_unloaded(source: Path, files: Mapping[str, bytes], slurm_conf: Layer) -> None:
    """Refuse a Lua script or a configuration file that is surely meant for Slurm and is missed."""
    settings = merge([slurm_conf])
    for name in files:
        key = LUA_KEYS.get(name, "")
        # A key that is null turns the plugin off on purpose.
        if key and slurm_conf.get(key, "") is not None and not _loads_lua(settings, key):
            problem = (
                f"{key} does not name lua" if key in slurm_conf else f"slurm_conf has no {key}"
            )
            raise InputError(f"{source}: Slurm would never load {name}: {problem}")
    missing = {_letters(it): it for it in FOUND_BY_NAME if it not in files}
    for name in _unnamed([it for it in files if _letters(it) in missing], files, settings.values()):
        raise InputError(
            f"{source.parent / name}: Slurm would never load it. "
            f"Call it {missing[_letters(name)]}, and put it beside {source.name}."
        )


def unused_files(
    files: Mapping[str, bytes], own: Mapping[str, str], settings: Mapping[str, str]
) -> Iterator[str]:
    """Yield a sentence for each file that nothing uses.

    `own` has the scenario's settings, and `settings` the lab's.
    """
    for name, key in LUA_KEYS.items():
        if name in files and not _loads_lua(settings, key):
            yield f"{name} has no effect, since {key} does not name lua."
    scripts = [
        name
        for name, content in files.items()
        if (content.startswith(b"#!") or re.search(r"(?i)\.(lua|conf)(\.txt)?$", name))
        and name not in FOUND_BY_NAME
    ]
    for name in _unnamed(scripts, files, [*own.values(), *settings.values()]):
        yield f"{name} has no effect on Slurm, since no setting and no other file names it."


def loaded_scripts(names: Iterable[str], settings: Mapping[str, str]) -> list[str]:
    return [it for it in names if it in LUA_KEYS and _loads_lua(settings, LUA_KEYS[it])]


def hides_lua_errors(settings: Mapping[str, str]) -> bool:
    is_quiet = settings.get("SlurmctldDebug", "").lower() in QUIET_LEVELS
    return is_quiet and any(_loads_lua(settings, key) for key in LUA_KEYS.values())


def _loads_lua(settings: Mapping[str, str], key: str) -> bool:
    return any(it.lower().rpartition("/")[2] == "lua" for it in options_of(settings.get(key, "")))


def _letters(path: str) -> str:
    """Return the letters of a file's name, without the .txt that Notepad adds."""
    return re.sub(r"[^a-z]", "", PurePosixPath(path.lower().removesuffix(".txt")).name)


def _unnamed(names: list[str], files: Mapping[str, bytes], settings: Iterable[str]) -> list[str]:
    """Return those of the names that neither a setting nor another file mentions."""
    wanted = {name: _mentions_of(name) for name in names}
    texts = {"": " ".join(settings).encode(), **files}
    for source, text in texts.items() if wanted else ():
        words = set(WORD.findall(text))
        # Lua writes require("folder.name").
        words |= {word.rpartition(b".")[2] for word in words}
        wanted = {it: its for it, its in wanted.items() if it == source or words.isdisjoint(its)}
    return list(wanted)


def _mentions_of(name: str) -> set[bytes]:
    """Return the texts by which another file may name this one.

    A pattern or a loop names only the folder, and Lua's `require` leaves the ending out.
    """
    path = PurePosixPath(name)
    spellings = [*path.parts, path.name.removesuffix(".lua")]
    # The word lua in a setting names the plugin, and no folder.
    return {word for it in spellings for word in WORD.findall(os.fsencode(it))} - {b"lua"}
