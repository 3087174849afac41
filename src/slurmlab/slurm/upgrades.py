"""Which upgrades Slurm supports, and the releases that bridge the others."""

from slurmlab.slurm.releases import Release, release_data

LAST_LISTED = Release(23, 11)


def protocol_of(release: Release) -> int:
    """Return the number of the release's protocol, which grows by one with each release."""
    listed = int(release.pick(release_data()["protocols"]))
    months = 12 * (release.year - LAST_LISTED.year) + release.month - LAST_LISTED.month
    return listed + max(0, months // 6)


def release_of(protocol: int) -> Release:
    """Return the release that has this protocol, or the oldest one known."""
    listed: dict[str, int] = release_data()["protocols"]
    if (later := protocol - max(listed.values())) <= 0:
        return Release.parse(min(it for it in listed if listed[it] >= protocol))
    years, month = divmod(LAST_LISTED.month + 6 * later, 12)
    return Release(LAST_LISTED.year + years, month)


def is_supported(old: Release, new: Release) -> bool:
    return protocol_of(new) - protocol_of(old) <= int(new.pick(release_data()["upgrade_window"]))


def _between(old: Release, new: Release) -> list[Release]:
    return [release_of(it) for it in range(protocol_of(old) + 1, protocol_of(new))]


def bridge(old: Release, new: Release) -> list[Release]:
    """Return as few releases as lead from the old one to the new one. Often there are none."""
    if is_supported(old, new):
        return []
    furthest = max(it for it in _between(old, new) if is_supported(old, it))
    return [furthest, *bridge(furthest, new)]


def why_unsupported(old: Release, new: Release) -> str:
    """Name the releases to go through. The text is empty for a step that Slurm supports."""
    if is_supported(old, new):
        return ""
    single = [it for it in _between(old, new) if is_supported(old, it) and is_supported(it, new)]
    way = " or ".join(map(str, single)) or " and then ".join(map(str, bridge(old, new)))
    return f"Slurm does not support an upgrade from {old} to {new}. Go by way of {way}."
