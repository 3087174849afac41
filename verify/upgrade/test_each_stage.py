"""The stages themselves. This file comes first, so that a stage which went wrong is named here."""

import pytest

from slurmlab.cluster.cases import STAGES
from slurmlab.slurm.records import parse_config
from slurmlab.slurm.upgrades import why_unsupported


def versions_in_use(slurm, hosts, upgrade):
    """Return each host's version, as its running daemon or its commands give it."""
    found = {"login": slurm.must("sinfo", "--version").split()[-1]}
    found["ctl"] = slurm.watch.observer.config()["SLURM_VERSION"]
    if "accounting" not in upgrade.workload.missing:
        settings = parse_config(hosts["db"].check_output("sacctmgr show config"))
        found["db"] = settings["SLURMDBD_VERSION"]
    return found | {it.fields["NodeHostName"]: it.fields.get("Version") for it in slurm.nodes()}


@pytest.mark.stage(*STAGES)
def test_the_stage_is_carried_out(slurm, hosts, upgrade):
    """The stage's daemons start, and each host has the version that it should have by now."""
    if upgrade.trouble:
        raise upgrade.trouble
    if upgrade.stage.kind == "site-database":
        if refusal := upgrade.conversion["refusal"]:
            pytest.fail(refusal)
    elif not upgrade.down:

        def strays():
            found = versions_in_use(slurm, hosts, upgrade)
            return {host: it for host, it in found.items() if it != upgrade.versions[host]}

        upgrade.watch.until(
            "not every host has its version", lambda: not strays(), 60, lambda: str(strays())
        )


@pytest.mark.stage("before")
def test_slurm_supports_the_step(upgrade):
    """The two releases are within Slurm's window of compatibility."""
    if reason := why_unsupported(upgrade.stage.old.release, upgrade.stage.new.release):
        pytest.fail(reason)


@pytest.mark.stage("before")
def test_the_new_slurm_takes_the_sites_settings(upgrade):
    """The new Slurm refuses none of the site's settings. Change any that it does first."""
    refused = [
        f"{it.what} ({it.where}): {it.words}" for it in upgrade.findings() if it.how == "refuses"
    ]

    if refused:
        pytest.fail("\n".join([f"Slurm {upgrade.stage.new.version} refuses:", *refused]))
