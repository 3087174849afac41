"""Finds the files of a scenario that Slurm would never load."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from slurmlab.errors import InputError
from slurmlab.scenarios.settings import Layer, merge, options_of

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


def refuse_unloaded(source: Path, files: Mapping[str, bytes], slurm_conf: Layer) -> None:
    """Refuses a Lua script or a configuration file that is surely meant for Slurm and is missed."""
    settings = merge([slurm_conf])
    for name in files:
        key = LUA_KEYS.get(name, "")
        # A key that is null turns the plugin off on purpose.
        if key and slurm_conf.get(key, "") is not None and not _loads_lua(settings, key):
            problem = (
                f"{key} does not name lua" if key in slurm_conf else f"slurm_conf has no {key}"
            )
            raise InputError(f"{source}: Slurm would never load {name}: {problem}")
        meant = next((it for it in FOUND_BY_NAME if _letters(it) == _letters(name)), name)
        if meant not in files and not _is_named(name, files, settings):
            raise InputError(
                f"{source.parent / name}: Slurm would never load it. "
                f"Call it {meant}, and put it beside {source.name}."
            )


def unused_files(
    files: Mapping[str, bytes], own: Mapping[str, str], settings: Mapping[str, str]
) -> Iterator[str]:
    """Yields a sentence for each. `own` has the scenario's settings, and `settings` the lab's."""
    for name, content in files.items():
        if name in LUA_KEYS:
            if not _loads_lua(settings, LUA_KEYS[name]):
                yield f"{name} has no effect, since {LUA_KEYS[name]} does not name lua."
        elif (
            (content.startswith(b"#!") or re.search(r"(?i)\.(lua|conf)(\.txt)?$", name))
            and name not in FOUND_BY_NAME
            and not _is_named(name, files, own)
            and not _is_named(name, {}, settings)
        ):
            yield f"{name} has no effect on Slurm, since no setting and no other file names it."


def _loads_lua(settings: Mapping[str, str], key: str) -> bool:
    return any(it.lower().rpartition("/")[2] == "lua" for it in options_of(settings.get(key, "")))


def _letters(path: str) -> str:
    """A file's name without its folder, its signs, and the .txt that Notepad adds."""
    return re.sub(r"[^a-z]", "", PurePosixPath(path.lower().removesuffix(".txt")).name)


def _is_named(name: str, files: Mapping[str, bytes], settings: Mapping[str, str]) -> bool:
    path = PurePosixPath(name)
    # Lua's `require` leaves the ending out, and a pattern or a loop names only the folder.
    words = [path.name, f"{path.stem}'", f'{path.stem}"', *(f"{it}/*" for it in path.parts[:-1])]
    texts = [
        *(it for other, it in files.items() if other != name),
        *map(str.encode, settings.values()),
    ]
    return any(word.encode(errors="replace") in text for text in texts for word in words)
